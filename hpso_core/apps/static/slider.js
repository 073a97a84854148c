// The browser's own slider, beside a box in which its number can be typed.
const PARTS = `<label class="widget-label"></label>
  <input class="hpso-number" type="text" inputmode="decimal" autocomplete="off">
  <input type="range"><small role="alert"></small>`;

// The number that was typed, or NaN. A comma is a decimal mark, so 1,000 is no whole number.
function read(text, whole) {
  const plain = text.trim().replace("−", "-");
  const number = plain ? Number(whole ? plain : plain.replace(",", ".")) : NaN;
  return whole && !Number.isSafeInteger(number) ? NaN : number;
}

export default {
  render({ model, el }) {
    el.innerHTML = PARTS;
    const [label, box, range, fault] = el.children;
    const [log, whole, step] = ["log", "whole", "step"].map((name) => model.get(name));
    const place = (value) => (log ? Math.log10(value) : value);
    const decimals = log ? 0 : (String(step).split(".")[1] ?? "").length;
    const written = (value) => (Number(value.toFixed(decimals)) === value ? value.toFixed(decimals) : String(value));
    let typing = false;

    function show() {
      const value = model.get("value");
      Object.assign(range, { min: place(model.get("min")), max: place(model.get("max")), step });
      range.value = place(value);
      range.ariaValueText = written(value);
      range.style.setProperty("--filled", `${(100 * (range.value - range.min)) / (range.max - range.min)}%`);
      if (!typing) box.value = written(value);
      box.style.width = `${Math.max(4, box.value.length + 1)}ch`;
    }
    function apply(value) {
      typing = false;
      fault.textContent = "";
      model.set("value", value);
      model.save_changes();
      show();
    }
    function applyTyped() {
      if (!typing) return;
      const [text, value] = [box.value, read(box.value, whole)];
      const [low, high] = model.get("limits") ?? [model.get("min"), model.get("max")];
      const valid = low <= value && value <= high;
      apply(valid ? value : model.get("value"));
      const wanted = `a ${whole ? "whole " : ""}number from ${low} to ${high}`;
      if (valid) return;
      fault.textContent = `“${text}” is not ${wanted}, so it stays at ${box.value}.`;
      const clear = () => (fault.textContent = "");
      for (const next of ["pointerdown", "input"]) addEventListener(next, clear, { once: true, capture: true });
    }

    label.innerHTML = model.get("description");
    label.htmlFor = range.id = `slider-${Math.random()}`;
    label.title = range.title = model.get("tooltip");
    box.ariaLabel = `${label.textContent}, as a number`;
    range.addEventListener("input", () => apply(log ? +(10 ** range.value).toPrecision(2) : +range.value));
    box.addEventListener("focus", () => box.select());
    box.addEventListener("input", () => ((typing = true), show()));
    box.addEventListener("blur", applyTyped);
    box.addEventListener("keydown", ({ key }) => {
      if (key === "Enter") applyTyped();
      if (key === "Escape") apply(model.get("value"));
    });
    model.on("change:value", () => ((fault.textContent = ""), show()));
    model.on("change:max", show);
    show();
  },
};
