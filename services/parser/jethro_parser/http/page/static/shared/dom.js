// Building the page. Strings only ever become text nodes or attribute values, so nobody's text can become markup.

const SVG = "http://www.w3.org/2000/svg";

export const byId = (id) => document.getElementById(id);

/** Make an element. An attribute such as `onclick` is a listener, and children that are false or empty are left out. */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else made.setAttribute(name, value);
  }
  made.append(...children.filter(Boolean));
  return made;
}

/** One of the symbols at the end of index.html. */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.classList.add("icon");
  svg.appendChild(document.createElementNS(SVG, "use")).setAttribute("href", `#${name}`);
  return svg;
}

/** A box with a title. Its tone is "note", "warning" or "failure". */
export function notice(tone, title, ...body) {
  const text = element("div", {}, element("strong", {}, title), " ", ...body);
  return element("div", { class: `notice ${tone}` }, icon(tone === "note" ? "info" : "triangle"), text);
}

/** Have screen readers say this. */
export function announce(text) {
  byId("announcements").textContent = text;
}
