// The address after `#`, which holds the view and all that is picked in it.

import { redraw } from "./dom.js";

/** @typedef {Record<string, string | number | null | undefined>} Parameters */

export function route() {
  const [view, query] = location.hash.replace(/^#\/?/, "").split("?");
  return { view: view || "model", parameters: new URLSearchParams(query) };
}

/**
 * @param {string} view
 * @param {Parameters} parameters Those without a value are left out.
 */
export function address(view, parameters = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) {
    if (value || value === 0) query.set(name, String(value));
  }
  return `#/${view}${query.size ? "?" : ""}${query}`;
}

/**
 * @param {string} view
 * @param {Parameters} [parameters]
 */
export function go(view, parameters) {
  location.hash = address(view, parameters);
}

/**
 * Changes some parameters of this view, with no new entry in the browser's history.
 * @param {Parameters} changes
 */
export function refine(changes) {
  const { view, parameters } = route();
  history.replaceState(null, "", address(view, { ...Object.fromEntries(parameters), ...changes }));
  redraw();
}
