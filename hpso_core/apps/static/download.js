export default {
  initialize({ model }) {
    const pieces = [];
    model.on("msg:custom", ({ filename }, buffers) => {
      pieces.push(...buffers);
      if (!filename) return; // only the last piece has it
      const link = document.createElement("a");
      link.href = URL.createObjectURL(new Blob(pieces.splice(0)));
      link.download = filename;
      link.click();
      setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    });
  },
  render({ model, el }) {
    const button = document.createElement("button");
    button.className = "jupyter-button hpso-download";
    button.textContent = model.get("label");
    button.title = `Download: ${model.get("label")}`;
    button.addEventListener("click", () => model.send({}));
    el.append(button);
  },
};
