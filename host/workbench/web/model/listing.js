// The text of one file, with what is known about each line.

import { h } from "../dom.js";
import { badge, prose } from "../widgets.js";

const MAX_LINES = 20_000;
const MAX_MISSES = 3;
/** Each group is a class of the style sheet. */
const SYNTAX = {
  b: /(?<comment>\/\*[^]*?\*\/|\/\/.*)|(?<string>"(?:[^"\\\n]|\\.)*")|(?<keyword>\b(?:MACHINE|REFINEMENT|IMPLEMENTATION|REFINES|SEES|USES|INCLUDES|IMPORTS|EXTENDS|PROMOTES|SETS|(?:ABSTRACT_|CONCRETE_)?(?:CONSTANTS|VARIABLES)|CONSTRAINTS|PROPERTIES|VALUES|DEFINITIONS|INVARIANT|ASSERTIONS|INITIALISATION|OPERATIONS|BEGIN|END|PRE|ASSERT|THEN|IF|ELSIF|ELSE|SELECT|WHEN|CASE|OF|EITHER|OR|CHOICE|ANY|WHERE|LET|BE|IN|VAR|WHILE|DO|VARIANT)\b)/dg,
  xml: /(?<comment><!--[^]*?-->)|(?<string>"[^"]*")|(?<keyword><[/?]?[\w:]+|[/?]?>)/dg,
  tex: /(?<comment>(?<!\\)%.*)|(?<keyword>\\[a-zA-Z]+)/dg,
};

/**
 * For each character, the classes that it is drawn with.
 * @param {string} path
 * @param {string} text
 * @param {[span: [number, number], style: string][]} marks Their spans count bytes of UTF-8.
 */
function styles(path, text, marks) {
  /** @type {string[]} */
  const all = new Array(text.length + 1).fill("");
  const syntax = /\.(sc)?xml$/i.test(path) ? SYNTAX.xml : /\.(tex|zed)$/i.test(path) ? SYNTAX.tex : SYNTAX.b;
  for (const { 0: found, index, groups } of text.matchAll(syntax)) {
    all.fill(Object.keys(groups ?? {}).find((it) => groups?.[it]) ?? "", index, index + found.length);
  }
  const bytes = new TextEncoder().encode(text);
  const index = (/** @type {number} */ byte) => (bytes.length === text.length ? byte : new TextDecoder().decode(bytes.subarray(0, byte)).length);
  for (const [[start, end], style] of marks) {
    const from = index(start);
    const lineEnd = text.indexOf("\n", from);
    const to = Math.min(Math.max(index(end), from + 1), lineEnd < 0 ? text.length : lineEnd);
    for (let at = from; at < to; at++) all[at] += ` ${style}`;
  }
  return all;
}

/**
 * @template T
 * @param {T[]} all
 * @param {(it: T) => number | undefined} line
 */
function byLine(all, line) {
  /** @type {Map<number | undefined, T[]>} */
  const lines = new Map();
  for (const it of all) lines.set(line(it), [...(lines.get(line(it)) ?? []), it]);
  return (/** @type {number} */ number) => lines.get(number) ?? [];
}

/**
 * @param {SourceFile} file
 * @param {Source} source
 * @param {FileEvidence | undefined} evidence Of a run of this very text.
 * @param {Map<string, string>} verdicts By requirement.
 */
export function listing(file, source, evidence, verdicts) {
  const text = file.text ?? "";
  const own = source.diagnostics.filter((it) => it.place?.file === file.path);
  const diagnostics = byLine(own, (it) => it.place?.line);
  const labels = byLine(source.requirements.filter((it) => it.place.file === file.path), (it) => it.place.line);
  const points = byLine(evidence?.points ?? [], (it) => it.line);
  const style = styles(file.path, text, [
    ...own.flatMap(({ place, severity }) => (place ? [/** @type {[[number, number], string]} */ ([place.span, severity])] : [])),
    ...(evidence?.points ?? []).filter((it) => it.miss).map((it) => /** @type {[[number, number], string]} */ ([it.span, "missed"])),
  ]);
  const lines = text.split("\n");
  let start = 0;

  /**
   * @param {string} line
   * @param {number} at
   */
  function row(line, at) {
    const [number, end, parts] = [at + 1, start + line.length, /** @type {Child[]} */ ([])];
    for (let to = start + 1; start < end; to++) {
      if (to < end && style[to] === style[start]) continue;
      parts.push(style[start] ? h("span", { class: style[start] }, text.slice(start, to)) : text.slice(start, to));
      start = to;
    }
    start = end + 1;
    const [total, misses] = [points(number).length, points(number).flatMap((it) => it.miss ?? [])];
    const isBlamed = evidence?.blamed.includes(number);
    const tone = isBlamed ? "bad" : !total ? "" : misses.length ? "open" : "good";
    const more = misses.length > MAX_MISSES ? `; and ${misses.length - MAX_MISSES} more` : "";
    return h("div", { class: `line ${tone}`, "data-line": number },
      h("span", { class: "number" }, number),
      h("span", { class: "covered", title: total > 0 && `${total - misses.length} of ${total} points are covered` },
        isBlamed && "✗ ", total > 0 && `${total - misses.length}/${total}`),
      h("span", { class: "text" }, parts,
        misses.length > 0 && h("small", { class: "open" }, misses.slice(0, MAX_MISSES).join("; "), more),
        isBlamed && h("small", { class: "bad" }, "a failure points at this line"),
        diagnostics(number).map((it) => h("small", { class: it.severity === "error" ? "bad" : "open" },
          h("b", {}, `${it.severity}: `), prose(it.message), it.help && [" — ", prose(it.help)]))),
      h("span", { class: "labels" }, labels(number).map(({ name }) => requirement(name, verdicts))));
  }

  return [
    lines.slice(0, MAX_LINES).map(row),
    lines.length > MAX_LINES && h("p", { class: "padded faint" }, `${lines.length - MAX_LINES} more lines are not shown.`),
  ];
}

/**
 * @param {string} name
 * @param {Map<string, string>} verdicts
 */
function requirement(name, verdicts) {
  const verdict = verdicts.get(name);
  return verdict ? badge(verdict, `${name} ${verdict}`) : h("span", { class: "badge quiet" }, name);
}
