// The small things that all views are made of.

import { h } from "./dom.js";
import { address, refine } from "./route.js";
import { Failure } from "./server.js";

/** @type {[tone: string, sign: string, words: string[]][]} No status is told by its colour alone. */
const TONES = [
  ["good", "✓", ["pass", "passed", "tested", "decided", "fixed", "agrees"]],
  ["bad", "✗", ["fail", "failed", "error", "differs", "newly failing", "still failing"]],
  ["quiet", "–", ["infeasible", "unreachable", "waived", "unused"]],
];

/** @param {string} word */
export function toneOf(word) {
  const [tone, sign] = TONES.find((it) => it[2].includes(word.toLowerCase())) ?? ["open", "!"];
  return { tone, sign };
}

/**
 * @param {string} word A status or a verdict.
 * @param {string} text
 */
export function badge(word, text = word) {
  const { tone, sign } = toneOf(word);
  return h("span", { class: `badge ${tone}` }, h("span", { "aria-hidden": "true" }, sign), text);
}

const NUMBERS = new Intl.NumberFormat("en");

/** @param {number} count */
export const number = (count) => NUMBERS.format(count);

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}

/** @param {string} path */
export const baseName = (path) => path.split(/[/\\]/).at(-1) ?? path;

/** @param {string} time */
export function localTime(time) {
  return new Date(time).toLocaleString("en-GB", { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });
}

/**
 * `hil` puts code in backquotes.
 * @param {string} text
 */
export function prose(text) {
  return text.split("`").map((part, at) => (at % 2 ? h("code", {}, part) : part));
}

/** @param {Line | string | null | undefined} place A string is `FILE:LINE`. */
export function sourceLink(place) {
  if (!place) return null;
  const [, file, line] = typeof place === "string" ? (/^(.*):(\d+)$/.exec(place) ?? [0, place, 1]) : [0, place.file, place.line];
  return h("a", { class: "place", href: address("model", { file, line }) }, `${baseName(String(file))}:${line}`);
}

/**
 * @param {"good" | "bad" | "open" | "quiet"} tone
 * @param {Child[]} children
 */
export function note(tone, ...children) {
  const sign = { good: "✓", bad: "✗", open: "!", quiet: "i" }[tone];
  return h("div", { class: `note ${tone}`, role: tone === "bad" ? "alert" : "status" },
    h("b", { "aria-hidden": "true" }, sign), h("div", {}, children));
}

/** @param {Failure | Rejection} failure */
export function problems(failure) {
  const all = (failure instanceof Failure ? failure : Failure.of(failure)).problems;
  return all.slice(0, 3).map(({ message, help, file, line }) =>
    note("bad", prose(message), " ", file && line ? sourceLink({ file, line }) : null, help && h("p", { class: "faint" }, prose(help))));
}

/**
 * @param {string} title
 * @param {Child[]} children
 */
export function empty(title, ...children) {
  return h("div", { class: "empty" }, h("h2", {}, title), children.map((it) => it && h("p", {}, it)));
}

/** @param {string} text */
export function busy(text) {
  return h("span", { class: "busy", role: "status" }, text);
}

/**
 * What stands in for an answer that has failed, or has not come yet.
 * @param {{failure?: Failure}} resource
 */
export function absent({ failure }) {
  return failure ? h("div", { class: "padded" }, problems(failure)) : h("div", { class: "empty" }, busy("Loading"));
}

/**
 * @param {string} text
 * @param {() => unknown} click
 * @param {Attributes} attributes
 */
export function button(text, click, attributes = {}) {
  return h("button", { type: "button", "data-key": text, click, ...attributes }, text);
}

/**
 * A field that is sent with Enter, and emptied if that has worked.
 * @param {string} label
 * @param {(text: string) => Promise<boolean>} send
 * @param {Attributes} attributes
 */
export function entry(label, send, attributes = {}) {
  const input = h("input", { type: "text", placeholder: label, "aria-label": label, "data-key": label, spellcheck: "false", autocomplete: "off", ...attributes });
  input.addEventListener("keydown", async ({ key }) => {
    const text = input.value.trim();
    if (key !== "Enter" || !text) return;
    input.value = "";
    if (!(await send(text))) input.value ||= text;
  });
  return input;
}

/**
 * Buttons, of which the address names one under `parameter`.
 * @param {string} parameter
 * @param {string} current
 * @param {[value: string, text: string][]} all
 */
export function tabs(parameter, current, all) {
  return h("div", { class: "tabs", role: "group" }, all.map(([value, text]) =>
    button(text, () => refine({ [parameter]: value }), { "data-key": `${parameter} ${value}`, "aria-pressed": String(value === current) })));
}

/**
 * A field for words to look for, which the address keeps as `q`.
 * @param {string} label
 */
export function searchField(label) {
  return h("input", { type: "search", placeholder: label, "aria-label": label, input: ({ target }) => refine({ q: target.value }) });
}

/**
 * A part of the HTML report. Its templates have escaped every fact in it.
 * @param {string} html
 */
export function reportPart(html) {
  const part = h("div", { class: "report" }, [...new DOMParser().parseFromString(html, "text/html").body.childNodes]);
  for (const place of part.querySelectorAll("code")) {
    const { file, line } = place.dataset;
    if (file) place.replaceWith(h("a", { href: address("model", { file, line }) }, place.cloneNode(true)));
  }
  return part;
}

/**
 * @param {string} name
 * @param {string} text
 */
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Asks in a dialog. Enter and Escape both say no.
 * @param {string} title
 * @param {Child} text
 * @param {string} yes
 * @returns {Promise<boolean>}
 */
export function confirmed(title, text, yes) {
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-label": title }, h("h2", {}, title), h("p", {}, text),
    h("div", { class: "row end" },
      button("Cancel", () => dialog.close(), { autofocus: true }),
      button(yes, () => dialog.close("yes"), { class: "danger" })));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "yes");
  }));
}

/**
 * Why a verdict is not about the project as it is now.
 * @param {string[] | null} changes
 */
export function staleness(changes) {
  const listed = changes?.length && new Intl.ListFormat("en-GB").format(changes.map((it) => `the ${it}`));
  return listed ? `Stale: ${listed} changed after this run.` : null;
}
