// The browser's own clean-up would change the very things that tell voices apart.
const RAW = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const MAX_SAMPLES = 4_000_000; // as 16 bits, under the 10 MiB that a Jupyter server takes in one message
const FLOOR_DB = 60;

const TAP = `registerProcessor("tap", class extends AudioWorkletProcessor {
  process([[samples]]) {
    if (samples) this.port.postMessage(samples);
    return true;
  }
})`;

const RECORDER = `
  <h2>Read this aloud</h2>
  <blockquote></blockquote>
  <div class="hpso-gauge"><span>Level</span><meter min="0" max="1" low="0.3" high="0.98" optimum="0.7"></meter><output></output></div>
  <div class="hpso-gauge"><span>Time</span><progress value="0"></progress><output role="timer"></output></div>
  <form method="dialog">
    <p>The sound stays in memory, and goes within a minute of closing this page.</p>
    <button class="jupyter-button">Cancel</button>
    <button class="jupyter-button mod-primary" value="done" autofocus>Done</button>
  </form>`;

// Shows the recorder until it closes. Resolves to the samples, or to null if it was cancelled.
async function record(stream, context, dialog, seconds) {
  const script = URL.createObjectURL(new Blob([TAP], { type: "text/javascript" }));
  await context.audioWorklet.addModule(script).finally(() => URL.revokeObjectURL(script));
  const tap = new AudioWorkletNode(context, "tap", { channelCount: 1, channelCountMode: "explicit" });
  context.createMediaStreamSource(stream).connect(tap).connect(context.destination); // the tap puts out silence

  const samples = new Int16Array(Math.min(seconds * context.sampleRate, MAX_SAMPLES));
  const [meter, advice, progress, clock] = dialog.querySelectorAll("meter, progress, output");
  let count = 0;
  let level = 0;
  let loudest = 0;
  tap.port.onmessage = ({ data }) => {
    level *= 0.98;
    for (const value of data.subarray(0, samples.length - count)) {
      samples[count++] = Math.round(32767 * Math.max(-1, Math.min(1, value)));
      level = Math.max(level, Math.abs(value));
    }
    loudest = Math.max(0.999 * loudest, level);
    if (count === samples.length) dialog.close("done");
  };
  function paint() {
    const elapsed = count / context.sampleRate;
    meter.value = Math.max(0, 1 + (20 * Math.log10(level)) / FLOOR_DB);
    advice.value = level > 0.95 ? "Too loud" : loudest > 0.01 ? "Good" : elapsed > 1 ? "Speak up" : "";
    progress.value = count / samples.length;
    clock.value = `${Math.floor(elapsed)} of ${Math.round(samples.length / context.sampleRate)} s`;
  }
  const painter = setInterval(paint, 33);
  paint();
  stream.getTracks()[0].onended = () => dialog.close("done"); // unplugged: keep what there is
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  clearInterval(painter);
  tap.port.onmessage = null;
  return dialog.returnValue ? samples.slice(0, count) : null;
}

export default {
  render({ model, el }) {
    const button = document.createElement("button");
    button.className = "jupyter-button mod-primary hpso-record";
    button.textContent = model.get("label");
    button.title = isSecureContext ? `Record up to ${model.get("seconds")} s` : "Needs localhost or HTTPS";
    const dialog = Object.assign(document.createElement("dialog"), { className: "hpso-recorder", innerHTML: RECORDER });
    let takes = 0;

    button.addEventListener("click", async () => {
      if (!isSecureContext) return model.send({ fault: "InsecureContext" });
      const scripts = model.get("scripts");
      dialog.querySelector("blockquote").textContent = scripts[takes++ % scripts.length];
      button.disabled = true;
      for (const player of document.querySelectorAll("audio")) player.pause();
      let stream, context;
      try {
        context = new AudioContext();
        stream = await navigator.mediaDevices.getUserMedia({ audio: RAW });
        const samples = await record(stream, context, dialog, model.get("seconds"));
        if (samples) model.send({ rate: context.sampleRate }, undefined, [samples.buffer]);
      } catch (error) {
        model.send({ fault: error.name });
      }
      stream?.getTracks().forEach((track) => track.stop());
      context?.close();
      button.disabled = false;
    });
    el.append(button, dialog);
    return () => dialog.close();
  },
};
