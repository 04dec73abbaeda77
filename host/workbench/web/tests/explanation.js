// Why a class exists, and how its tests reach it.

import { h } from "../dom.js";
import { startRun } from "../header.js";
import { go } from "../route.js";
import { act } from "../server.js";
import { badge, button, counted, note, prose, sourceLink } from "../widgets.js";

const MAX_SHOWN = 5;
const MAX_CALLS = 60;

/**
 * Equal calls in a row are one item, as `hil` already gives long runs. The body is always its own.
 * @param {Explanation["tests"][0]} test
 */
function calls({ calls, body }) {
  /** @type {{call: string, at: number, first: number, times: number}[]} */
  const runs = [];
  calls.forEach((line, at) => {
    const [[, call, count], last] = [/^(.*), (\d+) times$/.exec(line) ?? [line, line, 1], runs.at(-1)];
    if (last?.call === call && at !== body && last.at !== body) last.times += Number(count);
    else runs.push({ call, at, first: last ? last.first + last.times : 1, times: Number(count) });
  });
  return h("ol", { class: "calls" }, runs.length > MAX_CALLS && h("li", { class: "faint unnumbered" }, "…"),
    runs.slice(-MAX_CALLS).map(({ call, at, first, times }) => h("li", { value: first, class: at === body && "body" },
      h("code", {}, call), times > 1 && `, ${counted(times, "time")}`, at >= body && h("span", { class: "faint" }, at === body ? " under test" : " shows the state"))));
}

/** @param {Explanation["templates"][0]["splits"][0]} split */
function splitting({ strategy, children, covers, gap, disjoint, overlap }) {
  const checks = covers === undefined ? [] : [
    covers ? "they cover it" : gap ? `they do not cover it: ${gap}` : "it is not known whether they cover it",
    disjoint ? "they are disjoint" : overlap ? `they overlap: ${overlap}` : "it is not known whether they are disjoint",
  ];
  return h("li", {}, `by ${strategy} into ${counted(children.length, "template")}`, checks.length > 0 && `: ${checks.join("; ")}`);
}

/**
 * @param {Explanation} explanation
 * @param {boolean} canRun
 */
export function explain({ templates, tests }, canRun) {
  const first = templates.find((it) => it.status) ?? templates.at(0);
  const aims = [...new Map(templates.flatMap(({ strategy, aims }) => aims.map((it) => [it.text, { ...it, strategy }]))).values()];
  const splits = templates.flatMap((it) => it.splits);
  const animate = async (/** @type {string[]} */ load) => (await act("animation", { load })) && go("animation");
  return [
    first && [
      h("h3", {}, h("code", {}, first.id)),
      h("p", { class: "row" }, first.status ? badge(first.status) : h("span", { class: "badge quiet" }, "split further"), h("span", { class: "faint" }, `${first.kind} calls`)),
      first.reason && note(first.status === "unknown" ? "open" : "quiet", prose(first.reason)),
      h("h2", {}, "Calls where"), h("pre", {}, first.predicate.replaceAll(" & ", " &\n")),
      h("h2", {}, "Why it exists"),
      h("ul", {}, aims.length ? aims.slice(0, MAX_SHOWN).map((it) => h("li", {}, h("span", { class: "faint" }, `${it.strategy}: `), prose(it.text), " ", sourceLink(it.place))) : h("li", {}, first.strategy),
        aims.length > MAX_SHOWN && h("li", { class: "faint" }, `and ${aims.length - MAX_SHOWN} more`)),
      first.oracle && [h("h2", {}, "What must happen"), h("pre", {}, first.oracle)],
      splits.length > 0 && [h("h2", {}, "It is split"), h("ul", {}, splits.map(splitting))],
    ],
    tests.slice(0, MAX_SHOWN).map((test) => [
      h("h2", {}, "How it is reached"),
      h("p", {}, h("code", {}, test.id), test.aim && [": ", prose(test.aim)]),
      calls(test),
      h("div", { class: "row" },
        button("Step through it", () => animate(test.calls), { "data-key": `animate ${test.id}` }),
        canRun && button("Run it", () => startRun({ tests: [test.id] }), { "data-key": `run ${test.id}` })),
    ]),
    tests.length > MAX_SHOWN && h("p", { class: "faint" }, `${counted(tests.length - MAX_SHOWN, "more test")} lie in it.`),
  ];
}
