// A figure. It says how much room it has, and where it was clicked, in shares from the bottom left.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };
const KEYS = "Arrow keys move the cursor, with Shift for long steps. Enter clicks.";

// JupyterLab takes the arrow keys and Enter for itself, unless the focused element itself says otherwise.
function keepKeys({ target }) {
  if (target.closest?.(".hpso")) target.setAttribute("data-lm-suppress-shortcuts", "");
}

function watchRoom(model, el) {
  let timer, told;
  function tell() {
    const room = { width: el.clientWidth, density: devicePixelRatio };
    if (!room.width || JSON.stringify(room) === told) return;
    told = JSON.stringify(room);
    model.send(room);
  }
  function soon() {
    clearTimeout(timer);
    timer = setTimeout(tell, told ? 100 : 0);
  }
  const observer = new ResizeObserver(soon);
  observer.observe(el);
  addEventListener("resize", soon); // zooming changes the density
  return () => (observer.disconnect(), removeEventListener("resize", soon));
}

// The keyboard's way to click: a cursor that walks over the target panel.
function addCursor(model, frame) {
  const [cursor, place] = frame.querySelectorAll(".hpso-cursor, output");
  let at = [0.5, 0.5]; // in shares of the panel
  function paint() {
    const { box: [left, bottom, width, height], across, up } = model.get("geometry").target;
    const point = { x: left + at[0] * width, y: bottom + at[1] * height };
    Object.assign(cursor.style, { left: `${100 * point.x}%`, bottom: `${100 * point.y}%` });
    const [x, y] = [across, up].map(([low, high], axis) => +(low + at[axis] * (high - low)).toPrecision(3));
    place.value = `At ${x} across and ${y} up`;
    return point;
  }
  frame.addEventListener("focus", () => model.get("geometry").target && paint());
  frame.addEventListener("keydown", (event) => {
    const steps = model.get("geometry").target?.steps;
    if (!steps || !(event.key in ARROWS || event.key === "Enter" || event.key === " ")) return;
    event.preventDefault();
    event.stopPropagation();
    const move = ARROWS[event.key] ?? [0, 0];
    const length = event.shiftKey ? 5 : 1;
    at = at.map((share, axis) => Math.floor(share * steps) + length * move[axis]);
    at = at.map((step) => (Math.min(Math.max(step, 0), steps - 1) + 0.5) / steps);
    const point = paint();
    if (!(event.key in ARROWS)) model.send(point);
  });
}

export default {
  render({ model, el }) {
    el.innerHTML = `<div class="hpso-frame" tabindex="0">
      <img alt=""><b class="hpso-cursor"></b><output class="hpso-unseen"></output><small>${KEYS}</small></div>`;
    const [frame, image] = el.querySelectorAll(".hpso-frame, img");
    function show() {
      const [png, { size, target, timelines }, old] = [model.get("png"), model.get("geometry"), image.src];
      frame.hidden = !png.byteLength;
      if (frame.hidden) image.removeAttribute("src");
      else {
        [image.width, image.height] = size;
        image.src = URL.createObjectURL(new Blob([png], { type: "image/png" }));
      }
      setTimeout(() => URL.revokeObjectURL(old), 1000);
      frame.classList.toggle("hpso-clicks", Boolean(target));
      frame.role = target ? "application" : "img";
      frame.ariaLabel = model.get("about") + (target ? `. ${KEYS}` : "");
      frame.dataset.timelines = JSON.stringify(timelines ?? []);
    }
    // Both may change in one message.
    let due = false;
    const soon = () => due || ((due = true), queueMicrotask(() => ((due = false), show())));
    for (const name of ["png", "geometry", "about"]) model.on(`change:${name}`, soon);
    show();
    frame.addEventListener("click", (event) => {
      const box = image.getBoundingClientRect();
      model.send({ x: (event.clientX - box.left) / box.width, y: (box.bottom - event.clientY) / box.height });
    });
    addCursor(model, frame);
    if (!window.hpsoKeepsKeys) addEventListener("focusin", (window.hpsoKeepsKeys = keepKeys));
    return watchRoom(model, el);
  },
};
