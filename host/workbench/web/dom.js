// Makes elements. A string is always text, never markup.

export const SVG = "http://www.w3.org/2000/svg";

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child === false || child === null || child === undefined) return [];
  return [child instanceof Node ? child : String(child)];
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function listens to the event of its name.
 * @param {Child[]} children
 */
function equipped(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== null && value !== undefined) element.setAttribute(name, String(value));
  }
  for (const node of nodes(children)) element.append(node);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return equipped(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return equipped(document.createElementNS(SVG, tag), attributes, children);
}

/** @type {WeakMap<Element, unknown[]>} */
const shownFacts = new WeakMap();

/**
 * Draws an element's children again if any of `facts` has changed. What has a `data-key` keeps the
 * focus, and stays unfolded or keeps what was typed into it.
 * @param {Element} element
 * @param {unknown[]} facts
 * @param {() => Child} draw
 * @returns {boolean} Whether it did.
 */
export function fill(element, facts, draw) {
  const before = shownFacts.get(element);
  if (before?.length === facts.length && before.every((fact, at) => fact === facts[at])) return false;
  shownFacts.set(element, facts);
  const keyed = () => Array.from(element.querySelectorAll("[data-key]"), (it) => /** @type {HTMLElement} */ (it));
  const focused = document.activeElement;
  const old = new Map(keyed().map((it) => [it.dataset.key, it]));
  const children = new DocumentFragment();
  for (const node of nodes(draw())) children.append(node);
  element.replaceChildren(children);
  for (const now of keyed()) {
    const was = old.get(now.dataset.key);
    if (was instanceof HTMLDetailsElement && now instanceof HTMLDetailsElement) now.open = was.open;
    if (was instanceof HTMLInputElement && now instanceof HTMLInputElement && was.type === "text") now.value = was.value;
    if (was === focused) now.focus({ preventScroll: true });
  }
  return true;
}

/** @type {() => void} */
let drawPage = () => {};
let isDue = false;

/** @param {() => void} draw */
export function onRedraw(draw) {
  drawPage = draw;
}

/** Brings the page up to date, once for any number of calls in a row. */
export function redraw() {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    drawPage();
  });
}
