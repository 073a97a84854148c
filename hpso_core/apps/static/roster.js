function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export default {
  render({ model, el }) {
    const list = element("ul", { className: "hpso-roster" });
    function entry({ name, colour, note }) {
      const box = element("input", { value: name, title: "Click to rename", ariaLabel: `Rename ${name}` });
      box.addEventListener("change", () => {
        model.send({ name, to: box.value });
        box.value = name; // until Python agrees
      });
      const remove = element("button", { title: "Remove", ariaLabel: `Remove ${name}` }, "×");
      // The second click of a double click lands on the next voice, which has moved up.
      remove.addEventListener("click", ({ detail }) => detail > 1 || model.send({ name }));
      return element("li", {}, element("b", { style: `background: ${colour}` }), box, element("span", {}, note), remove);
    }
    function show() {
      const before = list.children.length;
      const focused = [...list.querySelectorAll("input, button")].indexOf(document.activeElement);
      list.replaceChildren(...model.get("rows").map(entry));
      const fields = list.querySelectorAll("input, button");
      if (focused >= 0) fields[Math.min(focused, fields.length - 1)]?.focus(); // the keyboard keeps its place
      if (list.children.length > before) list.scrollTop = list.scrollHeight;
    }
    model.on("change:rows", show);
    show();
    el.append(list);
  },
};
