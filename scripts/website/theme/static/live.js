// Swaps the pictures that Python drew ahead of time, and plays the front page's films. It computes nothing.
function fill(range) {
  range.style.setProperty("--filled", `${(100 * range.value) / range.max}%`);
}

function liveFigure(form) {
  const views = JSON.parse(form.dataset.views);
  const fields = [...form.elements].map((field) => ({ field, labels: JSON.parse(field.dataset.labels) }));
  const [source, image] = form.querySelector("picture").children;
  const viewAt = (places) => views[fields.reduce((index, { labels }, k) => index * labels.length + places[k], 0)];
  const places = () => fields.map(({ field }) => +field.value);
  const fetched = (view) => Object.assign(new Image(), { src: view.pictures[+matchMedia(source.media).matches] });

  function label() {
    for (const { field, labels } of fields.filter(({ field }) => field.type === "range")) {
      field.previousElementSibling.textContent = field.ariaValueText = labels[field.value];
      fill(field);
    }
  }
  function loadSounds(view) {
    for (const [id, address] of Object.entries(view.sounds ?? {})) {
      const player = document.getElementById(id);
      if (player.getAttribute("src") !== address) player.src = address;
    }
  }
  // The picture and its sentence change together, and stay dimmed if the picture does not come.
  async function show() {
    label();
    const view = viewAt(places());
    form.classList.add("hpso-stale");
    const arrived = await fetched(view).decode().then(() => true, () => false);
    if (!arrived || view !== viewAt(places())) return;
    [image.src, source.srcset] = view.pictures;
    image.alt = view.about;
    form.querySelector("[role=status]").textContent = view.sentence;
    loadSounds(view);
    form.classList.remove("hpso-stale");
  }

  form.addEventListener("input", show);
  fields.forEach(({ field, labels }, k) => {
    const fetchAhead = () => labels.forEach((_, place) => fetched(viewAt(places().with(k, place))));
    field.addEventListener("focus", fetchAhead);
    field.addEventListener("touchstart", fetchAhead, { passive: true });
  });
  label();
  loadSounds(viewAt(places()));
}

async function film(figure) {
  const [video, button, range] = ["video", "button", "input"].map((name) => figure.querySelector(name));
  const frames = +range.max + 1;
  const moveTo = (frame) => ((range.value = frame), fill(range));
  moveTo(range.max);
  const address = figure.dataset[matchMedia(figure.dataset.phone).matches ? "narrow" : "wide"];
  // A browser can seek only if the server sends parts of files, or if it holds the whole film.
  video.src = location.protocol === "file:" ? address : URL.createObjectURL(await (await fetch(address)).blob());

  function follow() {
    if (!video.paused || video.ended) moveTo(Math.floor((frames * video.currentTime) / video.duration));
    if (!video.paused) requestAnimationFrame(follow);
  }
  video.addEventListener("playing", () => (figure.classList.add("moved"), follow()));
  for (const [event, words] of [["play", "Pause"], ["pause", "Play"]]) {
    video.addEventListener(event, () => (button.textContent = words));
  }
  const play = () => video.play().catch(() => {}); // it is refused in a low-power mode, or cut short by a drag
  button.addEventListener("click", () => (video.paused ? play() : video.pause()));
  range.addEventListener("input", () => {
    video.pause();
    if (video.duration) video.currentTime = (video.duration * (+range.value + 0.5)) / frames;
    figure.classList.add("moved");
    fill(range);
  });
  if (!matchMedia("(prefers-reduced-motion)").matches) play();
}

document.querySelectorAll("form.hpso-live").forEach(liveFigure);
document.querySelectorAll("figure.film").forEach(film);
