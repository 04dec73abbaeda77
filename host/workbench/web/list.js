// A list of any length. Only the rows that can be seen are in the document.

import { fill, h } from "./dom.js";

/** In pixels, as in the style sheet. */
const ROW = 24;
const SPARE_ROWS = 10;

/** @template T */
export class List {
  /** @type {T[]} */
  #rows = [];
  #picked = -1;
  #window = h("div", { class: "rows" });
  #sheet = h("div", {}, this.#window);
  #cells;
  #pick;
  #name;

  /**
   * @param {string} name
   * @param {(row: T) => Child} cells
   * @param {(row: T) => void} pick
   */
  constructor(name, cells, pick) {
    this.#name = name;
    this.#cells = cells;
    this.#pick = pick;
    this.element = h("div", {
      class: `list ${name.toLowerCase()}`, role: "listbox", tabindex: 0, "aria-label": name,
      scroll: () => this.#draw(),
      keydown: (event) => this.press(event.key) && event.preventDefault(),
    }, this.#sheet);
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  /**
   * @param {T[]} rows
   * @param {(row: T) => boolean} isPicked
   */
  show(rows, isPicked) {
    const stays = rows === this.#rows && this.#picked >= 0 && isPicked(rows[this.#picked]);
    const picked = stays ? this.#picked : rows.findIndex(isPicked);
    const hasMoved = picked >= 0 && rows[picked] !== this.#rows[this.#picked];
    [this.#rows, this.#picked] = [rows, picked];
    this.#sheet.style.height = `${rows.length * ROW}px`;
    if (hasMoved) this.#reveal();
    this.#draw();
  }

  /**
   * @param {string} key
   * @returns {boolean} Whether it is one that moves in a list.
   */
  press(key) {
    const page = Math.floor(this.element.clientHeight / ROW);
    const by = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity }[key];
    if (by === undefined || !this.#rows.length) return false;
    this.#choose(Math.max(0, Math.min(this.#rows.length - 1, this.#picked + by)));
    this.#reveal();
    return true;
  }

  /** @param {number} index */
  #choose(index) {
    this.#picked = index;
    this.#pick(this.#rows[index]);
  }

  #reveal() {
    const { scrollTop, clientHeight } = this.element;
    const top = this.#picked * ROW;
    this.element.scrollTop = Math.min(top, Math.max(scrollTop, top + ROW - clientHeight));
  }

  #draw() {
    const first = Math.max(0, Math.floor(this.element.scrollTop / ROW) - SPARE_ROWS);
    const end = first + Math.ceil(this.element.clientHeight / ROW) + 2 * SPARE_ROWS;
    const id = (/** @type {number} */ index) => `${this.#name}-${index}`;
    this.#window.style.translate = `0 ${first * ROW}px`;
    this.element.setAttribute("aria-activedescendant", id(this.#picked));
    fill(this.#window, [this.#rows, first, end, this.#picked], () => this.#rows.slice(first, end).map((row, at) =>
      h("div", {
        id: id(first + at), role: "option", "aria-selected": String(first + at === this.#picked),
        "aria-posinset": first + at + 1, "aria-setsize": this.#rows.length, click: () => this.#choose(first + at),
      }, this.#cells(row))));
  }
}

/**
 * Gives the same result as last time while its arguments are the same.
 * @template {unknown[]} A
 * @template R
 * @param {(...all: A) => R} compute
 * @returns {(...all: A) => R}
 */
export function remembering(compute) {
  /** @type {{all: A, result: R} | undefined} */
  let last;
  return (...all) => {
    if (!last?.all.every((it, at) => it === all[at])) last = { all, result: compute(...all) };
    return /** @type {{result: R}} */ (last).result;
  };
}

/**
 * Makes a function that finds the rows which have all of some words.
 * @template T
 * @param {(row: T) => string} text
 */
export function filtering(text) {
  const texts = remembering((/** @type {T[]} */ rows) => rows.map((row) => text(row).toLowerCase()));
  return remembering((/** @type {T[]} */ rows, /** @type {string} */ query) => {
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    if (!words.length) return rows;
    const all = texts(rows);
    return rows.filter((_, index) => words.every((word) => all[index].includes(word)));
  });
}
