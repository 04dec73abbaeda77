// The view Runs: the run that is going on, the stored ones, and those over time.

import { fill, h, redraw } from "../dom.js";
import { startRun } from "../header.js";
import { address, refine } from "../route.js";
import { Resource, act, get } from "../server.js";
import { absent, badge, busy, button, empty, localTime, number, prose } from "../widgets.js";
import { overview } from "./overview.js";
import { createRun } from "./run.js";

/** A verdict takes reading the whole run, so that of a larger one waits until it is opened. */
const MAX_TESTS_READ = 20_000;

/** @type {Map<string, Verdict | null>} `null` if it could not be read. */
const verdicts = new Map();
let isReading = false;

/** @param {RunHead} run */
const keyOf = ({ id, started, ending, milliseconds }) => `${id} ${started} ${ending} ${milliseconds}`;

/** @param {StoredRun[]} runs */
async function readNextVerdict(runs) {
  const next = runs.find((run) => !verdicts.has(keyOf(run)) && run.jobs.every((job) => job.tests <= MAX_TESTS_READ));
  if (!next || isReading) return;
  isReading = true;
  verdicts.set(keyOf(next), await get("run/verdict", { number: next.id }).catch(() => null));
  isReading = false;
  redraw();
}

/**
 * @param {StoredRun} run
 * @param {boolean} isShown
 */
function listed(run, isShown) {
  const verdict = verdicts.get(keyOf(run));
  const scope = verdict?.headline.slice(verdict.verdict.length).trim();
  return h("a", { class: "stored", href: address("runs", { run: run.id }), "aria-current": isShown && "true", "data-key": run.id },
    h("b", {}, `Run ${run.id}`), h("span", { class: "faint grow" }, localTime(run.started)), verdict && badge(verdict.verdict),
    h("span", { class: "faint what" }, run.jobs.map((it) => it.name).join(", ") || "no job was started", scope && ` ${scope}`));
}

/** @param {Usage} usage */
function progress({ target, done, total, failed, is_stopping }) {
  return [
    h("div", { class: "row" }, h("h3", { class: "grow" }, busy(is_stopping ? `Stopping, and making ${target} safe` : `Running on ${target}`)),
      failed > 0 && badge("fail", `${number(failed)} failed`),
      h("span", {}, !total ? "preparing" : `${number(done)} of ${number(total)} tests${done === total && failed ? "; shrinking the failures" : ""}`)),
    h("progress", { max: total || null, value: total ? done : null, "aria-label": "Tests that have run" }),
  ];
}

/** @returns {View} */
export function createRuns() {
  /** @type {Resource<StoredRuns>} */
  const stored = new Resource("runs");
  /** @type {Resource<RunParts>} */
  const parts = new Resource("run");
  const [side, body, run] = [h("aside", { class: "scroll", "aria-label": "Runs" }), h("section", { class: "column" }), createRun()];
  const [meter, log] = [h("div"), h("pre", { class: "log scroll grow", "aria-label": "Log", tabindex: 0 })];
  const going = h("div", { class: "column grow padded going" }, meter, log, h("div", { class: "row end" }, button("Stop the run", () => act("stop"))));

  return {
    element: h("div", { class: "view runs" }, side, body),
    update(status, source, parameters) {
      const { revisions, notice } = status;
      const usage = status.usage?.purpose === "run" ? status.usage : undefined;
      const runs = stored.at(revisions.runs).value?.runs ?? [];
      const wanted = parameters.get("run") ?? (usage ? "live" : String(runs.at(0)?.id ?? ""));
      const isLive = wanted === "live" && usage;
      if (wanted === "live" && !usage) refine({ run: notice?.run });
      readNextVerdict(runs);

      fill(side, [stored.value, wanted, verdicts.size, Boolean(usage)], () => [
        usage && h("a", { class: "stored", href: address("runs", { run: "live" }), "aria-current": wanted === "live" && "true" }, busy("Running now")),
        runs.length > 0 && h("a", { class: "stored", href: address("runs", { run: "all" }), "aria-current": wanted === "all" && "true", "data-key": "all" }, h("b", {}, "Over time"), h("span", { class: "faint" }, "by job and board")),
        runs.map((it) => listed(it, String(it.id) === wanted)),
      ]);
      if (isLive) {
        fill(body, [going], () => going);
        fill(meter, [usage.done, usage.total, usage.failed, usage.is_stopping], () => progress(usage));
        const [text, isAtEnd] = [status.log.join("\n"), log.scrollTop + log.clientHeight >= log.scrollHeight - 20];
        if (fill(log, [text], () => text) && isAtEnd) log.scrollTop = log.scrollHeight;
      } else if (/^\d+$/.test(wanted)) {
        const { value, failure } = parts.at([revisions.runs, revisions.tests, revisions.oracles], { number: wanted });
        fill(body, [Boolean(value), failure], () => (value ? run.element : absent(parts)));
        if (value) run.update(value, status, source, parameters);
        if (value) verdicts.set(keyOf(value.run), { verdict: value.verdict, headline: value.headline });
      } else {
        const all = stored.value;
        fill(body, [all, stored.failure, status.target, wanted], () => (!all ? absent(stored) : all.runs.length ? overview(all)
          : empty("No tests have been run yet", status.target ? button(`Run the tests on ${status.target}`, () => startRun(), { class: "primary" })
            : prose("Describe a target in `hil.toml`, or start the workbench with `--port`."), prose("The runs of `hil run` and `hil rig` are listed here too."))));
      }
    },
  };
}
