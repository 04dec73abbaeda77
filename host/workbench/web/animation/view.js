// The view Animation: steps through the model, alone or in step with a target.

import { fill, h, redraw } from "../dom.js";
import { pickedTarget } from "../header.js";
import { refine } from "../route.js";
import { Resource, act, live, post } from "../server.js";
import { absent, busy, button, empty, entry, note, problems, prose, reportPart, tabs } from "../widgets.js";
import { drawDiagram } from "./diagram.js";
import { operation } from "./operations.js";
import { Picture } from "./picture.js";
import { agreement, history, messages, stateTable } from "./state.js";

/** @type {Resource<Moment | (Rejection & {revision: number}) | null>} */
const fetched = new Resource("animation");
/** @type {typeof fetched.value} The answer to an action comes sooner than the status that tells of it. */
let answered;
let isActing = false;

/**
 * One at a time: a click while a slow board works is not kept for later.
 * @param {unknown} action
 * @returns {Promise<boolean>} Whether it has worked.
 */
async function send(action) {
  if (isActing) return false;
  isActing = true;
  redraw();
  [answered, live.failure] = await post("animation", action).then((it) => [it, undefined], (it) => [answered, it]);
  isActing = false;
  redraw();
  return !live.failure && !(answered && "message" in answered && answered.message?.blame);
}

/** @param {string} line */
const execute = (line) => send({ execute: line });

/** The picture, the diagrams and the signals, one at a time. */
function createVisual() {
  /** @type {Resource<Diagram[]>} */
  const diagrams = new Resource("diagrams");
  const [bar, body, remarks] = [h("div", { class: "bar" }), h("div", { class: "visual scroll" }), h("div", { class: "remarks" })];
  /** @type {{file: PictureFile, model: Picture, board: Picture} | undefined} */
  let pictures;

  /**
   * @param {Animator["picture"]} file
   * @param {Moment} moment
   */
  function showPicture(file, { picture, board_picture }) {
    if (!file || file.error || !picture) {
      fill(body, [file], () => (file?.error ? h("div", { class: "padded" }, note("bad", file.error, file.help && h("p", { class: "faint" }, prose(file.help))))
        : empty("This model has no picture", prose("Put a file in VisB's JSON format beside it as `MODEL.visb.json`, or name one with `--visb`."))));
      return [];
    }
    if (pictures?.file !== file) pictures = { file, model: new Picture(file, (click) => send({ click })), board: new Picture(file) };
    const { model, board } = pictures;
    fill(body, [pictures, Boolean(board_picture)], () => h("div", { class: "pictures" }, board_picture
      ? [h("figure", {}, h("figcaption", {}, "Model"), model.element), h("figure", { class: "bad" }, h("figcaption", {}, "≠ Board"), board.element)]
      : h("figure", {}, model.element)));
    if (board_picture) board.show(board_picture);
    return [...file.problems, ...model.show(picture)];
  }

  return {
    elements: [bar, body, remarks],
    /**
     * @param {number} revision
     * @param {Animator} animator
     * @param {Moment} moment
     * @param {URLSearchParams} parameters
     */
    update(revision, animator, moment, parameters) {
      const { picture, drawable, is_chart } = animator;
      const tab = parameters.get("show") ?? (picture ? "picture" : drawable.length ? "diagram" : "signals");
      const variable = parameters.get("variable") ?? (is_chart ? "" : (drawable[0] ?? ""));
      const choice = (/** @type {string} */ name) => h("option", { value: name, selected: name === variable }, name || "the chart");
      const isWide = parameters.has("wide");
      fill(bar, [animator, tab, variable, isWide], () => [
        tabs("show", tab, [["picture", "Picture"], ["diagram", "Diagram"], ["signals", "Signals"]]),
        tab === "diagram" && drawable.length > 0 &&
          h("select", { "aria-label": "What to draw", "data-key": "variable", change: ({ target }) => refine({ variable: target.value }) }, is_chart && choice(""), drawable.map(choice)),
        h("span", { class: "grow" }),
        button(isWide ? "Narrow" : "Widen", () => refine({ wide: isWide ? null : 1 }), { "data-key": "wide" }),
      ]);
      const wrong = tab === "picture" ? showPicture(picture, moment) : [];
      fill(remarks, [wrong.join()], () => wrong.length > 0 && note("open", prose(wrong[0]), wrong.length > 1 && h("span", { title: wrong.join("\n") }, ` And ${wrong.length - 1} more.`)));
      if (tab === "diagram") {
        const { value, failure } = diagrams.at(revision, variable ? { variable } : {});
        fill(body, [moment, value, failure], () => (!value ? absent(diagrams) : !value.length ? empty("There is nothing to draw", "A diagram needs a chart, or a variable of an enumeration.")
          : h("div", { class: "diagrams" }, value.map((it) => drawDiagram(it, moment.variables)),
            variable && h("p", { class: "faint" }, "Each change that some state within the invariant allows."))));
      } else if (tab !== "picture") {
        const plot = () => (moment.signals_html ? reportPart(moment.signals_html) : empty("Nothing has changed yet", "The variables that change are plotted here, step by step."));
        fill(body, [moment], plot);
      }
    },
  };
}

/** @returns {View} */
export function createAnimation() {
  /** @type {Resource<Animator | null>} */
  const animator = new Resource("animator");
  const [moves, connection, said, steps] = [h("div", { class: "row" }), h("div", { class: "row" }), h("div", { class: "said" }), h("div", { class: "history scroll" })];
  const [operations, state, log] = [h("section", { class: "scroll", "aria-label": "Operations" }), h("section", { class: "scroll", "aria-label": "State" }), h("pre", { class: "log scroll" })];
  const [visual, keeping] = [createVisual(), h("div", { class: "bar" })];
  const prompt = entry("Type a call, a formula, or: invalid CALL", execute, { class: "prompt grow" });
  const panes = h("div", { class: "view animation" },
    h("div", { class: "bar" }, moves, prompt, connection), operations,
    h("div", { class: "column" }, state, log), h("section", { class: "column" }, visual.elements, keeping, steps), said);
  const element = h("div", { class: "view" });
  /** @type {{revision: number, name: string} | undefined} */
  let kept;

  /**
   * @param {Status} status
   * @param {Source} source
   * @param {Moment} moment
   */
  function connectionControls(status, source, { board }) {
    const target = pickedTarget(status, source);
    if (board) return [agreement(board), button("Disconnect", () => act("disconnect"))];
    if (status.usage?.purpose === "animation") return busy(status.usage.is_stopping ? "Disconnecting" : `Starting ${status.usage.target}`);
    const title = "Resets the target, and then makes each step on it too";
    return target && button(`Connect to ${target.name}`, () => send("connect"), { disabled: Boolean(status.usage), title });
  }

  return {
    element,
    update(status, source, parameters) {
      const { revisions, usage } = status;
      if ((answered?.revision ?? 0) < revisions.animation && !isActing) fetched.at(revisions.animation);
      const moment = (answered?.revision ?? 0) > (fetched.value?.revision ?? 0) ? answered : fetched.value;
      const setting = animator.at(revisions.animator).value;
      if (moment && "diagnostics" in moment) return void fill(element, [moment], () => h("div", { class: "padded" }, h("h2", {}, "The model cannot be animated"), problems(moment)));
      if (!moment || !setting) return void fill(element, [fetched.failure], () => absent(fetched));

      const { position, length, revision } = moment;
      fill(element, [panes], () => panes);
      panes.classList.toggle("wide", parameters.has("wide"));
      panes.setAttribute("aria-busy", String(isActing));
      fill(moves, [moment], () => [
        button("Reset", () => execute(":reset")),
        button("← Back", () => position && execute(":back"), { "aria-disabled": String(!position) }),
        button("Forward →", () => position < length && execute(":forward"), { "aria-disabled": String(position === length) }),
      ]);
      fill(connection, [moment, source, status.target, usage?.purpose, usage?.is_stopping], () => connectionControls(status, source, moment));
      fill(said, [moment], () => messages(moment, execute));
      fill(operations, [moment], () => moment.operations.map((it) => operation(it, execute)));
      if (fill(state, [moment], () => stateTable(moment))) state.querySelector(".bad")?.scrollIntoView({ block: "nearest" });
      if (fill(steps, [moment], () => history(moment, execute))) (steps.querySelector(".bad") ?? steps.querySelector("[aria-current]"))?.scrollIntoView({ block: "nearest" });
      const keep = async (/** @type {string} */ name) => {
        kept = (await act("scenario", { name })) ? { revision, name } : undefined;
        redraw();
        return Boolean(kept);
      };
      fill(keeping, [moment, kept], () => [
        h("h2", { class: "grow" }, "History"),
        kept?.revision === revision && h("span", { class: "good", role: "status" }, `✓ ${kept.name} is in hil.toml`),
        position > 0 && entry("Keep as the scenario…", keep),
      ]);
      // The first line only says that the target is started.
      const printed = usage?.purpose === "animation" ? status.log.slice(1).join("\n") : "";
      if (fill(log, [printed], () => printed || null)) log.scrollTop = log.scrollHeight;
      visual.update(revisions.animator, setting, moment, parameters);
    },
  };
}
