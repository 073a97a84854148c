// While the sound plays, veil the part of the figure that is still to come.
function sweep(model, frame, audio, track) {
  const veil = Object.assign(document.createElement("div"), { className: "hpso-playhead" });
  frame.append(veil);
  const [left, bottom, width, height] = track.map((share) => 100 * share);
  (function move() {
    if (audio.paused) return veil.remove();
    const now = left + (width * audio.currentTime) / model.get("seconds");
    veil.style.inset = `${100 - bottom - height}% ${100 - left - width}% ${bottom}% ${now}%`;
    requestAnimationFrame(move);
  })();
}

export default {
  render({ model, el }) {
    const audio = Object.assign(document.createElement("audio"), { controls: true });
    audio.style.cssText = "display: block; height: 32px; max-width: 100%";
    function load() {
      const [old, wav] = [audio.src, model.get("wav")];
      if (wav.byteLength) audio.src = URL.createObjectURL(new Blob([wav], { type: "audio/wav" }));
      else (audio.removeAttribute("src"), audio.load());
      setTimeout(() => URL.revokeObjectURL(old), 10_000); // the browser may still be fetching it
    }
    model.on("change:wav", load);
    load();
    audio.addEventListener("play", () => {
      const frame = el.closest(".hpso-page")?.querySelector(".hpso-frame");
      for (const track of JSON.parse(frame?.dataset.timelines ?? "[]")) sweep(model, frame, audio, track);
    });
    el.append(audio);
    return () => URL.revokeObjectURL(audio.src);
  },
};
