// A user's SVG, which follows the state. Nothing in it can run, load or reach the page around it.

import { SVG, h, svg } from "../dom.js";

/** Left out are scripts, links, foreign objects, and the animations that could set an `href`. */
const ELEMENTS = new Set(("svg g defs symbol use switch title desc style path rect circle ellipse line polyline polygon text tspan " +
  "textPath image marker pattern clipPath mask linearGradient radialGradient stop filter").split(" "));

/** @param {string} tag */
const isAllowed = (tag) => ELEMENTS.has(tag) || /^fe[A-Z]/.test(tag);

/**
 * @param {Element} element
 * @param {string} name
 * @param {string} value
 */
function setAttribute(element, name, value) {
  const plain = name.replace(/^xlink:/, "");
  const isHarmless = plain.toLowerCase() === "href" ? /^(#|data:image\/)/.test(value) : /^(?!on)[a-z][\w-]*$/i.test(plain);
  if (isHarmless) element.setAttribute(plain, value);
}

/**
 * @param {Node} node
 * @returns {Node[]} A copy of what is allowed in it.
 */
function copied(node) {
  if (node instanceof Text) return [new Text(node.data)];
  if (!(node instanceof Element)) return [];
  // A link is drawn as what it holds.
  const tag = node.localName === "a" ? "g" : node.localName;
  if (!isAllowed(tag)) return [];
  const copy = document.createElementNS(SVG, tag);
  for (const { name, value } of node.attributes) setAttribute(copy, name, value);
  for (const child of node.childNodes) copy.append(...copied(child));
  return [copy];
}

export class Picture {
  element = h("div", { class: "picture" });
  /** @type {string[]} */
  problems = [];
  /** Its styles and ids hold only in here. */
  #root = this.element.appendChild(h("div")).attachShadow({ mode: "open" });

  /**
   * @param {PictureFile} file
   * @param {(id: string) => void} [click]
   */
  constructor(file, click) {
    const parsed = new DOMParser().parseFromString(file.svg ?? `<svg xmlns="${SVG}"/>`, "image/svg+xml");
    const isSound = parsed.documentElement.localName === "svg" && !parsed.querySelector("parsererror");
    if (!isSound) this.problems.push("The picture's file is no well-formed SVG.");
    const drawing = /** @type {SVGSVGElement} */ (isSound ? copied(parsed.documentElement)[0] : svg("svg"));
    for (const [name, value] of Object.entries(file.box ?? {})) setAttribute(drawing, name, String(value));
    const [width, height] = [drawing.width, drawing.height].map(({ baseVal }) => (baseVal.unitType === baseVal.SVG_LENGTHTYPE_PERCENTAGE ? 0 : baseVal.value));
    if (!drawing.hasAttribute("viewBox") && width && height) drawing.setAttribute("viewBox", `0 0 ${width} ${height}`);
    Object.assign(drawing.style, { width: "100%", height: "100%", display: "block" });
    for (const { id, tag } of file.objects) {
      if (id && tag && isAllowed(tag)) drawing.appendChild(document.createElementNS(SVG, tag)).id = id;
    }
    this.#root.append(drawing);
    if (click) file.events.forEach((event) => this.#listen(event, click));
  }

  /**
   * @param {PictureFile["events"][0]} event
   * @param {(id: string) => void} click
   */
  #listen({ id, operation, hovers }, click) {
    const element = id && this.#root.getElementById(id);
    if (!element) return void this.problems.push(`The picture has no element \`${id}\`.`);
    for (const { id: other, attr, enter, leave } of hovers ?? []) {
      element.addEventListener("pointerenter", () => this.#set(other ?? id, String(attr), String(enter)));
      element.addEventListener("pointerleave", () => this.#set(other ?? id, String(attr), String(leave)));
    }
    // `hil` picks among the events of one element.
    if (!operation || element.dataset.operation) return;
    [element.dataset.operation, element.style.cursor, element.tabIndex] = [operation, "pointer", 0];
    [element.role, element.ariaLabel] = ["button", operation];
    element.addEventListener("click", (event) => {
      event.stopPropagation();
      click(id);
    });
    element.addEventListener("keydown", ({ key, repeat }) => key === "Enter" && !repeat && click(id));
  }

  /**
   * @param {string} id
   * @param {string} name
   * @param {string} value
   * @returns {boolean} Whether there is such an element.
   */
  #set(id, name, value) {
    const element = this.#root.getElementById(id);
    if (element && name === "text") element.textContent = value;
    else if (element) setAttribute(element, name, value);
    return element !== null;
  }

  /**
   * @param {PictureState} state
   * @returns {string[]} All that is wrong with the picture now.
   */
  show({ values, problems }) {
    const missing = new Set(values.filter(([id, name, value]) => !this.#set(id, name, value)).map(([id]) => id));
    return [...this.problems, ...problems, ...Array.from(missing, (id) => `The picture has no element \`${id}\`.`)];
  }
}
