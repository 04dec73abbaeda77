// The operations: the calls that each allows now, or why it allows none.

import { h } from "../dom.js";
import { button, entry, sourceLink } from "../widgets.js";

/** @typedef {(line: string) => Promise<boolean>} Execute */

/** @param {Offer} offer */
function whyNot({ obstacles, error, is_complete }) {
  if (error) return h("span", { class: "why bad" }, `✗ ${error}`);
  if (!is_complete) return h("span", { class: "why" }, "may be enabled: its calls are too many to try");
  if (!obstacles.length) return h("span", { class: "why" }, "no call of it is allowed here");
  const needs = obstacles.map((it) => it.text).join(" & ");
  const values = [...new Set(obstacles.flatMap((it) => it.values))].join(", ");
  const lead = obstacles[0].is_over_arguments ? "no arguments meet " : "needs ";
  return [
    h("span", { class: "why", tabindex: 0 }, lead, h("code", {}, needs), values && h("span", { class: "now" }, ", and now ", h("code", {}, values))),
    sourceLink(obstacles[0].place),
  ];
}

/**
 * Each takes two lines whatever the state, so that no button moves under the pointer.
 * @param {Offer} offer
 * @param {Execute} execute
 */
export function operation(offer, execute) {
  const { name, parameters, is_complete } = offer;
  const isEnabled = offer.arguments.length > 0;
  const take = (/** @type {string} */ given) => execute(parameters.length ? `${name}(${given})` : name);
  const call = (/** @type {string} */ given) =>
    button(given || "call", () => take(given), { class: "chip", "data-key": `${name}(${given})`, "aria-label": given ? `${name}(${given})` : name });
  return h("div", { class: `operation ${isEnabled ? "" : "disabled"}`, "data-operation": name },
    h("code", { class: "name" }, isEnabled ? "" : "⊘ ", name, parameters.length > 0 && h("span", { class: "faint" }, `(${parameters.join(", ")})`)),
    h("div", { class: "calls" },
      isEnabled ? offer.arguments.map(call) : whyNot(offer),
      !is_complete && parameters.length > 0 && entry("other…", take, { "data-key": name, "aria-label": `Arguments of ${name}` })));
}
