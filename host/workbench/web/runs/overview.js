// The stored runs over time: a row for each board of each job, and what has changed.

import { h } from "../dom.js";
import { address } from "../route.js";
import { badge, localTime, number } from "../widgets.js";

const MAX_COLUMNS = 14;
const MAX_NAMED = 50;
/** @type {ChangeKind[]} */
const KINDS = ["newly_failing", "still_failing", "flaky", "fixed", "slower"];

/** @param {Change} change */
function story({ test, first_failure, by, last, micros = 0, usual_micros = 0 }) {
  const seen = first_failure ?? by ?? last;
  const words = first_failure ? "first failed" : by ? "passed" : "last failed";
  return h("li", {}, h("code", {}, test), " ", h("span", { class: "faint" }, seen
    ? [`${words} on ${seen.board} in `, h("a", { href: address("runs", { run: seen.run, show: "tests", q: test }) }, `run ${seen.run}`)]
    : `${(micros / 1e3).toFixed(1)} ms, usually ${(usual_micros / 1e3).toFixed(1)} ms`));
}

/**
 * @param {StoredRuns["jobs"][0]} job
 * @param {StoredRun[]} all
 */
function ofJob(job, all) {
  const own = (/** @type {StoredRun} */ run) => run.jobs.find((it) => it.name === job.name);
  const runs = all.filter((it) => ["run", "rig"].includes(it.command) && own(it)).slice(0, MAX_COLUMNS).reverse();
  const boards = [...new Set(runs.flatMap((run) => own(run)?.boards.map((it) => it.name) ?? []))];
  const cell = (/** @type {StoredRun} */ run, /** @type {string} */ name) => {
    const board = own(run)?.boards.find((it) => it.name === name);
    if (!board) return h("td");
    const { passed, failed, build } = board;
    return h("td", {}, h("a", { href: address("runs", { run: run.id }), title: `${passed} pass and ${failed} fail, with build ${build}` },
      failed ? badge("fail", number(failed)) : passed ? badge("pass", number(passed)) : badge("open", "none")));
  };
  const changes = KINDS.filter((kind) => job[kind].length);
  return h("section", { class: "job" }, h("h3", {}, job.name),
    h("table", { class: "nights" },
      h("thead", {}, h("tr", {}, h("th", {}, "Board"), runs.map((run) => h("th", { title: localTime(run.started) }, `run ${run.id}`)))),
      h("tbody", {}, boards.map((name) => h("tr", {}, h("th", { scope: "row" }, name), runs.map((run) => cell(run, name)))))),
    !changes.length && h("p", { class: "faint" }, "Nothing is failing, fixed, flaky or slower."),
    changes.map((kind) => h("details", { "data-key": `${job.name} ${kind}` },
      h("summary", {}, badge(kind.replace("_", " "), `${number(job[kind].length)} ${kind.replace("_", " ")}`)),
      h("ul", {}, job[kind].slice(0, MAX_NAMED).map(story), job[kind].length > MAX_NAMED && h("li", { class: "faint" }, "and more, which ", h("code", {}, "hil history --verbose"), " lists")))));
}

/** @param {StoredRuns} stored */
export function overview({ runs, jobs }) {
  return h("div", { class: "padded scroll" },
    h("p", { class: "faint" }, "Each cell counts the tests that failed on a board, or else those that passed. A run's verdict takes more into account. ", h("code", {}, "$ hil history")),
    jobs.map((job) => ofJob(job, runs)));
}
