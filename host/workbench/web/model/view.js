// The view Model: the source, and where the project stands.

import { fill, h } from "../dom.js";
import { pickedTarget } from "../header.js";
import { queue } from "../oracles/view.js";
import { address, refine } from "../route.js";
import { Resource } from "../server.js";
import { badge, baseName, busy, counted, empty, note, prose, sourceLink, staleness } from "../widgets.js";
import { listing } from "./listing.js";

/**
 * The way from a model to a verdict, with how far each stage is.
 * @param {Status} status
 * @param {Source} source
 * @param {Evidence | null | undefined} evidence
 */
function stages(status, source, evidence) {
  const errors = source.diagnostics.filter((it) => it.severity === "error").length;
  const [{ stage, cost }, cases] = [status.saved, queue.value];
  const open = cases ? cases.undecided + cases.stale : 0;
  const tests = stage === "busy" ? busy("generating") : stage === "done" && cost ? badge("pass", counted(cost.tests, "test")) : badge(stage);
  // Until there is a suite to compare with, any other text counts as a change.
  const isSameText = evidence?.files.every((then) => source.files.some((now) => now.digest === then.digest));
  const stale = evidence && staleness(evidence.changes ?? (isSameText ? [] : ["model's text"]));
  const next = errors || evidence === undefined ? "–" : `none yet: ${pickedTarget(status, source) ? "press Run tests" : "there is no target"}`;
  /** @type {[string, string, Child][]} */
  const rows = [
    ["Model", address("model"), errors ? badge("error", counted(errors, "error")) : badge("pass", counted(source.operations.length, "operation"))],
    ["Tests", address("tests"), errors ? "once it has no errors" : tests],
    ["Oracles", address("oracles"), !cases || errors ? "–" : open ? badge("open", `${open} to decide`) : badge("pass", "none to decide")],
    ["Last run", address("runs", { run: evidence?.number }), evidence && !errors ? badge(stale ? "stale" : evidence.verdict.verdict, evidence.verdict.headline + (stale ? ", stale" : "")) : next],
  ];
  return [
    rows.map(([name, href, state]) => h("a", { class: "item", href }, h("span", {}, name), h("span", { class: "faint" }, state))),
    stale && note("open", stale),
    !source.targets.length && !errors && note("quiet", prose("To run tests, describe a target in `hil.toml`, or start the workbench with `--port`. `hil init` writes a project with one.")),
  ];
}

/**
 * @param {Source} source
 * @param {SourceFile | undefined} shown
 * @param {Evidence | null | undefined} evidence
 * @param {Map<string, string>} verdicts
 */
function outline(source, shown, evidence, verdicts) {
  const names = [...new Set(source.requirements.map((it) => it.name))].sort(new Intl.Collator("en", { numeric: true }).compare);
  const requirement = (/** @type {string} */ name) => {
    const [place, verdict] = [source.requirements.find((it) => it.name === name)?.place, verdicts.get(name)];
    return h("a", { class: "item", href: address("model", { file: place?.file, line: place?.line }) }, h("span", {}, name), verdict && badge(verdict));
  };
  return [
    source.diagnostics.length > 0 && h("h2", {}, "Problems"),
    source.diagnostics.map((it) => note(it.severity === "error" ? "bad" : "open", prose(it.message), " ", sourceLink(it.place),
      !it.place && it.help && h("p", { class: "faint" }, prose(it.help)))),
    h("h2", {}, "Files"),
    source.files.map((it) => h("a", { class: "item", href: address("model", { file: it.path }), title: it.path, "data-key": it.path, "aria-current": it === shown && "true" }, baseName(it.path))),
    Boolean(evidence?.ratios.length) && h("h2", {}, `Coverage in run ${evidence?.number}`),
    evidence?.ratios.map(([name, covered, total]) =>
      h("div", { class: "item" }, h("span", {}, name), h("span", { class: "faint" }, `${covered} of ${total}`), h("meter", { value: covered, max: total, "aria-label": name }))),
    names.length > 0 && h("h2", {}, "Requirements"),
    names.map(requirement),
  ];
}

/** @returns {View} */
export function createModel() {
  /** @type {Resource<Evidence | null>} */
  const latest = new Resource("evidence");
  const [progress, side, bar] = [h("div"), h("div"), h("div", { class: "bar" })];
  const text = h("div", { class: "listing scroll", tabindex: 0, "aria-label": "Source" });
  let visited = "";
  /** @type {Diagnostic | undefined} The view goes to each new one. */
  let lastError;
  return {
    element: h("div", { class: "view model" }, h("aside", { class: "scroll" }, h("h2", {}, "Project"), progress, side), h("section", { class: "column" }, bar, text)),
    update(status, source, parameters) {
      const { runs, tests, oracles, source: revision } = status.revisions;
      const evidence = latest.at([runs, tests, oracles, revision]).value;
      const error = source.diagnostics.find((it) => it.severity === "error" && it.place);
      if (error !== lastError && error?.place) refine({ file: error.place.file, line: error.place.line });
      lastError = error;
      // A stored run may name the file from another folder.
      const wanted = parameters.get("file") ?? "";
      const file = source.files.find((it) => it.path === wanted) ?? source.files.find((it) => baseName(it.path) === baseName(wanted)) ?? source.files.at(0);
      const own = evidence?.files.find((it) => it.digest === file?.digest);
      const verdicts = new Map(evidence?.changes?.length === 0 ? evidence.requirements : []);

      fill(progress, [source, evidence, queue.value, status.saved.stage, tests, status.target], () => stages(status, source, evidence));
      fill(side, [source, file, evidence], () => outline(source, file, evidence, verdicts));
      fill(bar, [source, file, evidence], () => [
        h("code", {}, file?.path),
        h("span", { class: "faint grow" }, "follows the file as you save it"),
        evidence && (own ? h("span", { class: "faint" }, `covered points, from run ${evidence.number}`) : badge("stale", `no coverage: run ${evidence.number} did not have this text`)),
      ]);
      const isNew = fill(text, [source, file, evidence], () => {
        if (!file) return empty("The model cannot be read", source.path);
        return file.text === null ? empty("This file is outside the project", "The workbench does not show it.") : listing(file, source, own, verdicts);
      });

      const line = Number(parameters.get("line"));
      const place = `${file?.path}:${line}`;
      if (isNew || place !== visited) {
        text.querySelector(".picked")?.classList.remove("picked");
        const row = text.querySelector(`[data-line="${line}"]`);
        row?.classList.add("picked");
        if (row && (place !== visited || !text.scrollTop)) row.scrollIntoView({ block: "center" });
        else if (place !== visited) text.scrollTop = 0;
      }
      visited = place;
    },
  };
}
