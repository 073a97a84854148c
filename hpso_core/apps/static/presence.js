// Tells Python how long to wait for this page, and asks before unsaved recordings are left behind.
export default {
  render({ model, el }) {
    const mark = () => el.classList.toggle("hpso-unsaved", model.get("unsaved"));
    model.on("change:unsaved", mark);
    mark();
    if (document.body.dataset.voila) return; // its template asks, and its process ends with the page

    const say = (state) => model.send({ state });
    const answer = () => say(document.hidden ? "away" : "open");
    const listening = new AbortController();
    const on = (name, action) => addEventListener(name, action, { signal: listening.signal });
    on("visibilitychange", () => closed || answer());
    on("beforeunload", (event) => model.get("unsaved") && (say("away"), event.preventDefault()));
    let closed = false;
    on("pagehide", () => ((closed = true), say("closed")));
    model.on("msg:custom", answer);
    answer();
    return () => (model.off("msg:custom", answer), listening.abort());
  },
};
