// The view Oracles: the calls about which the model promises nothing, as a queue to decide.

import { fill, h, redraw } from "../dom.js";
import { pickedTarget } from "../header.js";
import { List, remembering } from "../list.js";
import { refine } from "../route.js";
import { Resource, act, post } from "../server.js";
import { absent, badge, baseName, busy, button, confirmed, empty, note, problems, prose, sourceLink, tabs } from "../widgets.js";
import { createForm } from "./form.js";

/** @type {Resource<Queue | null>} */
export const queue = new Resource("oracles");

/** @param {Signed} entry */
const signature = ({ author, date, rationale }) => h("p", { class: "faint" }, `${author}, ${date}: ${rationale}`);

/**
 * @param {Case} shown
 * @param {Child} run What makes the call now.
 */
function facts({ id, standing, call, clauses, state, steps, predicate, board, oracles, policy }, run) {
  const row = (/** @type {string} */ name, /** @type {Child[]} */ ...all) => [h("dt", {}, name), h("dd", {}, all)];
  return [
    h("div", { class: "row" }, h("h3", { class: "grow" }, h("code", {}, call)), h("code", { class: "faint" }, id), badge(standing)),
    h("dl", {},
      row("Breaks", clauses.map(({ text, place }) => h("div", {}, h("code", { class: "broken" }, text), " ", sourceLink(place)))),
      row("State", h("div", { class: "values" }, Object.entries(state).map(([name, value]) => h("code", {}, h("span", { class: "faint" }, `${name} = `), value)))),
      row("After", h("code", {}, ["reset", ...steps].join("; "))),
      row("Class", h("code", { class: "faint" }, predicate)),
      row("Board", h("div", { class: "row" }, h("div", { class: "grow seen" },
        board ? [h("b", {}, prose(board.text)), h("p", { class: "faint" }, board.source)] : h("span", { class: "faint" }, "Not known: no run has made this call.")), run)),
      policy && row("Policy", prose(`\`${policy}\`, from hil.toml and unsigned. An entry overrules it.`)),
      oracles.map((it) => row("Entry", h("b", {}, it.decision), signature(it), it.stale && note("open", "Stale, as ", prose(it.stale), ". Signing replaces this entry.")))),
  ];
}

/** @param {Queue} shown */
function entries({ entries, version, file }) {
  const subject = (/** @type {Queue["entries"][0]} */ it) => (it.class ? `the class \`${it.class}\`` : `\`${it.operation}\` breaking \`${it.clause}\``);
  const remove = async (/** @type {number} */ index) =>
    (await confirmed("Remove this entry?", prose(`The decision on ${subject(entries[index])} is taken out of ${baseName(file)}.`), "Remove")) && act("oracles/remove", { index, version });
  if (!entries.length) return empty("There are no entries", `Each decision is written to ${file}.`);
  return h("table", {}, h("thead", {}, h("tr", {}, ["Calls", "Decision", "Classes", ""].map((it) => h("th", {}, it)))),
    h("tbody", {}, entries.map((it, index) => h("tr", {},
      h("td", {}, prose(subject(it))),
      h("td", {}, h("b", {}, it.summary), signature(it), it.stale && note("open", "Stale, as ", prose(it.stale))),
      h("td", {}, it.stale ? badge("stale") : it.classes || badge("unused")),
      h("td", {}, button("Remove", () => remove(index), { "data-key": `remove ${index}` }))))));
}

/** @returns {View} */
export function createOracles() {
  const [bar, pane, about, trouble] = [h("div", { class: "bar" }), h("section", { class: "scroll padded" }), h("div"), h("div")];
  const isOpen = (/** @type {Case} */ it) => it.standing !== "decided";
  const listed = remembering((/** @type {Case[]} */ all, /** @type {string} */ tab) => all.filter((it) => tab === "all" || isOpen(it)));
  const list = new List("Cases", (/** @type {Case} */ it) => [
    h("code", { class: "tail", title: it.call }, h("bdi", {}, it.call)),
    h("code", { class: "faint grow", title: it.predicate }, it.predicate),
    it.standing !== "undecided" && badge(it.standing),
  ], ({ id }) => refine({ id }));
  const [columns, body] = [h("div", { class: "queue" }, list.element, pane), h("div", { class: "column grow scroll" })];
  /** @type {{shown?: Case, rows: Case[], canRun: boolean, failure?: import("../server.js").Failure}} */
  const state = { rows: [], canRun: false };

  /**
   * @param {string} path
   * @param {object} request
   */
  async function change(path, request) {
    [queue.value, state.failure] = await post(path, request).then((it) => [it, undefined], (it) => [queue.value, it]);
    redraw();
    return !state.failure;
  }

  const observe = () => state.canRun && change("oracles/observe", { class: state.shown?.id });
  const form = createForm(async (ruling) => {
    const later = state.rows.slice(state.rows.findIndex((it) => it === state.shown) + 1).map((it) => it.id);
    if (!(await change("oracles/decide", { ...ruling, version: queue.value?.version }))) return false;
    const open = queue.value?.classes.filter(isOpen) ?? [];
    refine({ id: (open.find((it) => later.includes(it.id)) ?? open.at(0) ?? state.shown)?.id });
    list.element.focus();
    return true;
  });
  pane.append(about, form.element, trouble);

  /**
   * @param {Status} status
   * @param {Source} source
   */
  function runner(status, source) {
    const target = pickedTarget(status, source);
    const needsArming = target?.is_physical && !target.is_always_armed && !status.is_armed;
    state.canRun = Boolean(target) && !needsArming && (status.usage?.purpose ?? "animation") === "animation";
    if (status.usage?.purpose === "observation") return busy(`Running it on ${status.usage.target}`);
    if (needsArming) return h("span", { class: "faint" }, `Arm ${target.name} to run it there.`);
    return target && h("button", { type: "button", click: observe, disabled: !state.canRun, "data-key": "run" }, `Run it on ${target.name} `, h("kbd", {}, "r"));
  }

  return {
    element: h("div", { class: "view column oracles" }, bar, body),
    press(key) {
      if (!state.shown) return false;
      if (key === "r") observe();
      return key === "r" || (!form.element.contains(document.activeElement) && list.press(key)) || form.press(key);
    },
    update(status, source, parameters) {
      const [cases, tab, { stage, error }] = [queue.value, parameters.get("show") ?? "open", status.saved];
      const before = state.shown?.id;
      state.rows = cases && tab !== "entries" ? listed(cases.classes, tab) : [];
      const shown = (state.shown = state.rows.find((it) => it.id === parameters.get("id")) ?? state.rows.at(0));
      if (shown?.id !== before) state.failure = undefined;
      fill(bar, [cases, tab, stage], () => [
        tabs("show", tab, [["open", `To decide${cases ? ` ${cases.undecided + cases.stale}` : ""}`], ["all", `All cases${cases ? ` ${cases.classes.length}` : ""}`], ["entries", `Entries${cases ? ` ${cases.entries.length}` : ""}`]]),
        h("span", { class: "faint grow" }, "Outside a precondition the model promises nothing. You decide what the controller must do."),
        cases && stage === "busy" && busy("Generating"), cases && h("code", { class: "faint" }, baseName(cases.file)),
      ]);
      if (!cases) {
        fill(body, [queue.failure, stage], () => (error ? h("div", { class: "padded" }, problems(error))
          : stage === "cancelled" ? empty("There are no tests yet", "Generating was cancelled.", button("Generate", () => act("tests/generate")))
            : stage === "busy" ? h("div", { class: "empty" }, busy("Generating the tests")) : absent(queue)));
      } else if (tab === "entries") {
        fill(body, [cases, tab], () => entries(cases));
      } else if (!shown) {
        const stale = cases.entries.filter((it) => it.stale).length;
        fill(body, [cases, tab], () => empty("Nothing is left to decide",
          cases.classes.length ? `All ${cases.classes.length} classes outside a precondition have an entry or a policy.` : "No test of this model lies outside a precondition.",
          stale > 0 && note("open", `${stale} of the entries are stale, and speak of no class. `, button("Show the entries", () => refine({ show: "entries" })))));
      } else {
        fill(body, [columns], () => columns);
        list.show(state.rows, (it) => it === shown);
        const run = runner(status, source);
        fill(about, [shown, state.canRun, status.target, status.usage?.purpose], () => facts(shown, run));
        form.show(shown, source.author);
        if (fill(trouble, [state.failure], () => state.failure && problems(state.failure)) && state.failure) trouble.scrollIntoView({ block: "nearest" });
      }
    },
  };
}
