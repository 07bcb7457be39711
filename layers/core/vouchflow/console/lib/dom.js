// Builds elements. A string always becomes a text node, so nothing that we show can turn into markup.

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Props} props `on…` adds a listener and `style` takes an object. False and null leave an attribute out.
 */
export function set(element, props) {
  for (const [name, value] of Object.entries(props)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const key in value) element.style.setProperty(key, value[key]);
    else if (value == null || (value === false && !name.startsWith("aria-"))) element.removeAttribute(name);
    else element.setAttribute(name, String(value));
  }
  return element;
}

/** @param {Child} child @returns {(Node | string)[]} */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  if (child == null || child === false || child === "") return [];
  return [child instanceof Node ? child : String(child)];
}

/** @template {Element} E @param {E} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...flatten(children));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Props | string} props A string is the class.
 * @param {Child[]} children
 */
export function h(tag, props = {}, ...children) {
  const element = document.createElement(tag);
  return fill(set(element, typeof props === "string" ? { class: props || null } : props), children);
}

/** @template {keyof SVGElementTagNameMap} T @param {T} tag @param {Props} props @param {Child[]} children */
export function svg(tag, props, ...children) {
  return fill(set(document.createElementNS("http://www.w3.org/2000/svg", tag), props), children);
}

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * Refills an element only if what it shows has changed, so that a live view keeps focus and selections.
 * @param {Element} element @param {unknown} data @param {() => Child} render
 */
export function refill(element, data, render) {
  const signature = JSON.stringify(data ?? null);
  if (shown.get(element) === signature) return;
  shown.set(element, signature);
  fill(element, render());
}

/** A link if the address is http(s), else plain text. @param {string} url */
export function externalLink(url, text = url) {
  if (!/^https?:\/\//i.test(url)) return h("span", "", text);
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, text);
}

/** @param {unknown} value @returns {value is Record<string, any>} */
export const isObject = (value) =>
  typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
