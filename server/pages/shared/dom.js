// Building pages from data. Text only ever becomes text nodes, so no name can turn into markup.

const SVG = "http://www.w3.org/2000/svg";
const PROPERTIES = ["value", "checked"];
const given = new WeakMap();

export function part(id) {
  return document.getElementById(id);
}

/** h("button.primary", { onclick, disabled: false }, "Fire"). Null and false children are skipped. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag || "div"), classes, rest);
}

/** As `h`, for SVG. */
export function s(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS(SVG, tag), classes, rest);
}

/**
 * Makes `parent` hold these children, reusing the nodes that it has. So a page may redraw on every change without
 * losing focus, scroll or a tap in progress. An element with another `key` is replaced, and one marked `keep` is
 * inserted as it is. Handlers should find their element by `event.currentTarget`.
 */
export function patch(parent, ...children) {
  const wanted = nodesOf(children);
  wanted.forEach((node, index) => {
    const present = parent.childNodes[index];
    if (!present) parent.append(node);
    else if (present === node) return;
    else if (isLike(present, node)) update(present, node);
    else parent.replaceChild(node, present);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function build(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  const names = [...classes, attributes.class].flat().filter(Boolean).join(" ");
  element.append(...nodesOf(rest));
  assign(element, { ...attributes, class: names || null }, {});
  return element;
}

function nodesOf(children) {
  return children
    .flat(Infinity)
    .filter((child) => child !== null && child !== undefined && child !== false && child !== "")
    .map((child) => (child instanceof Node ? child : document.createTextNode(String(child))));
}

function assign(element, attributes, before) {
  for (const name of Object.keys({ ...before, ...attributes })) {
    const value = attributes[name];
    if (name === "key" || name === "keep") continue;
    if (name.startsWith("on")) element[name] = value || null;
    else if (PROPERTIES.includes(name)) setUnlessTyping(element, name, value);
    else if (value === before[name]) continue;
    else if (name.startsWith("--")) element.style.setProperty(name, value ?? null);
    else if (value === null || value === undefined) element.removeAttribute(name);
    else if (typeof value === "boolean" && !name.startsWith("aria-")) element.toggleAttribute(name, value);
    else element.setAttribute(name, value);
  }
  given.set(element, attributes);
}

function setUnlessTyping(element, name, value) {
  const typing = element === document.activeElement && name === "value" && element.tagName !== "SELECT";
  if (!typing) element[name] = value ?? "";
}

function isLike(present, node) {
  if (present.nodeName !== node.nodeName) return false;
  if (node.nodeType === Node.TEXT_NODE) return true;
  const [was, now] = [given.get(present), given.get(node)];
  return Boolean(was && now) && !was.keep && !now.keep && was.key === now.key;
}

function update(present, node) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (present.data !== node.data) present.data = node.data;
    return;
  }
  patch(present, ...node.childNodes);
  assign(present, given.get(node), given.get(present));
}
