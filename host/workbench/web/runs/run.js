// One run: its verdict, its findings, its requirements and its tests.

import { fill, h } from "../dom.js";
import { List, filtering } from "../list.js";
import { go, refine } from "../route.js";
import { act, get, live } from "../server.js";
import { badge, button, counted, download, localTime, note, number, prose, reportPart, searchField, staleness, tabs, toneOf } from "../widgets.js";

/** @param {RunParts} parts */
function heading({ verdict, headline, run, counts, closing, changes }) {
  const { tone, sign } = toneOf(verdict);
  const save = async (/** @type {string} */ format) => {
    const text = await get("run/report", { number: run.id, format }).catch((failure) => void (live.failure = failure));
    if (text !== undefined) download(`run-${run.id}.${format}`, text);
  };
  const stale = staleness(changes);
  return [
    h("div", { class: `verdict ${tone}` },
      h("h2", {}, h("span", { "aria-hidden": "true" }, `${sign} `), headline),
      h("span", { class: "grow" }, counts.map(([name, count]) => `${number(count)} ${name}`).join(", ")),
      button("Report", () => save("html"), { title: "Download it as one HTML file" }), button("JUnit", () => save("xml")), button("Matrix", () => save("csv"))),
    stale && note("open", stale),
    !changes && note("quiet", "Whether this run is stale is not known until the tests have been generated."),
    !run.id && note("open", "This run could not be stored."),
    closing.map((line) => note("open", prose(line))),
  ];
}

/**
 * @param {RunHead} run
 * @param {JobParts} job
 */
function identity(run, { boards, steps, notes, flaky, guarantee }) {
  const where = boards.map(({ name, kind, build }) => `${name} (${kind}), build ${build}`).join("; ");
  return [
    h("p", { class: "faint" }, `Run ${run.id}, ${localTime(run.started)}: ${counted(steps, "step")} in ${(run.milliseconds / 1e3).toFixed(1)} s on ${where}`, run.label && `; ${run.label}`),
    boards.map(({ name, problem }) => problem && note("bad", `${name}: `, prose(problem.message), problem.help && h("p", { class: "faint" }, prose(problem.help)))),
    notes.map((it) => note(it === guarantee ? "quiet" : "open", prose(it), it.includes("`hil oracle") && [" ", button("Decide them", () => go("oracles"))])),
    flaky > 0 && note("open", `${counted(flaky, "test")} both failed and passed.`),
  ];
}

/**
 * @param {JobParts} job
 * @param {{number: number, job: number}} which
 * @param {boolean} isOwn Whether it is a job of the model that is open.
 * @param {string | null} target
 */
function findings(job, which, isOwn, target) {
  const part = reportPart(job.findings_html);
  part.querySelectorAll(".finding h3").forEach((title, finding) => {
    const send = async (/** @type {string} */ what, /** @type {() => void} */ then) => (await act(`finding/${what}`, { ...which, finding })) && then();
    if (!isOwn) return;
    title.before(h("div", { class: "row actions" },
      button("Step through it", () => send("animate", () => go("animation")), { "data-key": `animate ${finding}` }),
      target && button(`Replay on ${target}`, () => send("replay", () => go("runs", { run: "live" })), { "data-key": `replay ${finding}` })));
  });
  return part;
}

export function createRun() {
  const [top, about, switches, count] = [h("div"), h("div"), h("div", { class: "row" }), h("span", { class: "faint", role: "status" })];
  const [body, search, message] = [h("div", { class: "column grow" }), searchField("Filter by any words"), h("div", { class: "remarks" })];
  const find = filtering((/** @type {ResultRow} */ row) => row.join(" "));
  const results = new List("Results", (/** @type {ResultRow} */ [verdict, id, kind, call, , why]) => [
    h("span", { class: "status" }, badge(verdict)), h("code", { class: "id tail", title: id }, id), h("span", { class: "faint kind" }, kind),
    h("code", { class: "call", title: call }, call), h("span", { class: "faint grow", title: why }, why),
  ], (row) => refine({ id: row[1] }));

  return {
    element: h("div", { class: "column grow run" }, h("div", { class: "summary scroll" }, top, about), h("div", { class: "bar" }, switches, search, count), body),
    /**
     * @param {RunParts} parts
     * @param {Status} status
     * @param {Source} source
     * @param {URLSearchParams} parameters
     */
    update(parts, status, source, parameters) {
      const own = Math.max(0, parts.jobs.findIndex((it) => it.model === source.name));
      const index = Number(parameters.get("job") ?? own);
      const [job, query] = [parts.jobs.at(index), parameters.get("q") ?? ""];
      const tab = parameters.get("show") ?? (job?.tests[0]?.[0] === "fail" ? "findings" : "tests");
      const log = status.notice?.run === parts.run.id ? status.log.join("\n") : null;
      fill(top, [parts], () => heading(parts));
      fill(about, [job], () => job && identity(parts.run, job));
      fill(switches, [parts, job, tab, log === null], () => job && [
        parts.jobs.length > 1 && h("select", { "aria-label": "Job", "data-key": "job", change: ({ target }) => refine({ job: target.value }) },
          parts.jobs.map((it, at) => h("option", { value: at, selected: it === job }, `${it.name}: ${it.verdict}`))),
        tabs("show", tab, [["findings", "Findings"], ["requirements", "Requirements"], ["tests", "Tests"], ...(log === null ? [] : [/** @type {[string, string]} */ (["log", "Log"])])]),
      ]);
      search.hidden = count.hidden = !job || tab !== "tests";
      if (search.value !== query) search.value = query;
      if (!job) {
        fill(body, [], () => null);
      } else if (tab === "tests") {
        fill(body, [results], () => [results.element, message]);
        const [found, id] = [find(job.tests, query), parameters.get("id")];
        results.show(found, (row) => row[1] === id);
        count.textContent = counted(found.length, "test");
        fill(message, [job, id], () => job.tests.filter((row) => row[1] === id).map(([verdict, , , call, board, why]) =>
          note("quiet", h("code", {}, id), ` on ${board || "no board"}: ${verdict}${call && `, at ${call}`}`, h("p", { class: "lines" }, prose(why)))));
      } else if (tab === "log") {
        fill(body, [log], () => h("pre", { class: "log scroll grow" }, log));
      } else {
        fill(body, [job, tab, status.target], () => h("div", { class: "scroll padded" },
          tab === "findings" ? findings(job, { number: parts.run.id, job: index }, job.model === source.name, status.target) : reportPart(job.requirements_html)));
      }
    },
  };
}
