// The state of the model beside that of the board, and how they got there.

import { h } from "../dom.js";
import { badge, button, note, prose, sourceLink } from "../widgets.js";

/** @typedef {import("./operations.js").Execute} Execute */

/** @param {Moment} moment */
export function stateTable({ variables, constants, board }) {
  const hasAnswered = variables.some((it) => it.shown !== null);
  const onBoard = (/** @type {Variable} */ { shown, differs }) =>
    h("td", { class: differs ? "differs" : "faint" }, differs && "≠ ", shown ?? h("i", {}, hasAnswered ? "hidden" : "not known"));
  if (!variables.length && !constants.length) return h("p", { class: "padded faint" }, "This model has no state. The history has each call's results.");
  return h("table", { class: "state" },
    h("thead", {}, h("tr", {}, h("th", {}, "Variable"), h("th", {}, "Model"), board && h("th", {}, "Board"))),
    h("tbody", {},
      variables.map((it) => h("tr", { class: it.differs ? "bad" : it.was !== null && "changed", "data-variable": it.name, title: it.was !== null && `was ${it.was}` },
        h("th", { scope: "row" }, it.name), h("td", {}, it.value), board && onBoard(it))),
      constants.map((it) => h("tr", { class: "faint" }, h("th", { scope: "row" }, it.name), h("td", { colspan: 2 }, it.value, h("i", {}, " constant"))))));
}

/**
 * @param {Moment} moment
 * @param {Execute} execute
 */
export function history({ history, position, board, outcomes }, execute) {
  const step = (/** @type {number} */ number, /** @type {Child} */ text) => h("button", {
    type: "button", class: `step ${number > position ? "undone" : ""}`, "data-key": `step ${number}`, "aria-current": number === position && "step",
    title: board && number <= position && "Resets the board, and makes the calls up to here again",
    click: () => execute(number > position ? `:forward ${number - position}` : `:back ${position - number}`),
  }, h("span", { class: "number" }, number), h("code", {}, text));
  const after = [
    board?.departure && h("div", { class: "step bad" }, h("span", { class: "number" }, "✗"), h("code", {}, board.departure.call ?? "reset")),
    outcomes.length > 0 && h("div", { class: "outcomes" }, h("span", { class: "faint" }, "The model leaves a choice:"),
      outcomes.map(({ changes, is_chosen }, at) =>
        button(changes.join(", ") || "nothing changes", () => execute(`:choose ${at + 1}`), { class: "chip", "aria-pressed": String(is_chosen) }))),
  ];
  return [
    step(0, "INITIALISATION"), position === 0 && after,
    history[0]?.number > 1 && h("p", { class: "faint padded" }, `${history[0].number - 1} earlier steps`),
    history.map(({ number, call, results }) =>
      [step(number, [call, results.length > 0 && h("span", { class: "faint" }, ` → ${results.join(", ")}`)]), number === position && after]),
  ];
}

/** @param {Moment["board"]} board */
export function agreement(board) {
  if (!board) return null;
  if (board.departure) return badge("differs", "the board differs");
  return board.is_in_step ? badge("agrees", "the board agrees") : badge("open", "the board needs a reset");
}

/**
 * @param {Moment} moment
 * @param {Execute} execute
 */
export function messages({ message, broken, board }, execute) {
  const resume = board && !board.is_in_step && [" ", button("Reset the board to the last good step", () => execute(":back 0"))];
  const assigned = board?.departure?.differences.find((it) => it.assigned_at)?.assigned_at;
  return [
    broken && note("bad", prose(broken.message), " ", sourceLink(broken.place)),
    message?.text && note(message.blame ? "bad" : "quiet",
      h("span", { class: "lines" }, prose(message.blame ? message.text.replaceAll("\n", ". ") : message.text)), " ", sourceLink(assigned ?? message.place),
      resume || (message.help && h("p", { class: "faint" }, prose(message.help)))),
  ];
}
