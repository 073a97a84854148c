function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export default {
  render({ model, el }) {
    const list = element("ul", { className: "hpso-roster" });
    function entry() {
      const [box, remove] = [element("input", { title: "Click to rename" }), element("button", { title: "Remove" }, "×")];
      box.addEventListener("change", () => {
        model.send({ name: box.defaultValue, to: box.value });
        box.value = box.defaultValue; // until Python agrees
      });
      // The second click of a double click lands on the next voice, which has moved up.
      remove.addEventListener("click", ({ detail }) => detail > 1 || model.send({ name: box.defaultValue }));
      return element("li", {}, element("b"), box, element("span"), remove);
    }
    // The rows are changed in place, since one of them may be under the pointer or half typed.
    function show() {
      const [rows, before] = [model.get("rows"), list.children.length];
      while (list.children.length > rows.length) list.lastChild.remove();
      while (list.children.length < rows.length) list.append(entry());
      rows.forEach(({ name, colour, note }, index) => {
        const [dot, box, length, remove] = list.children[index].children;
        if (box.defaultValue !== name) box.defaultValue = box.value = name;
        [box.ariaLabel, remove.ariaLabel] = [`Rename ${name}`, `Remove ${name}`];
        [dot.style.background, length.textContent] = [colour, note];
      });
      if (rows.length > before) list.scrollTop = list.scrollHeight;
    }
    model.on("change:rows", show);
    show();
    el.append(list);
  },
};
