// The view Tests: the template tree, the tests, their B machines, and what chooses them.

import { fill, h, redraw } from "../dom.js";
import { List, filtering, remembering } from "../list.js";
import { refine, route } from "../route.js";
import { Resource, act } from "../server.js";
import { absent, badge, baseName, busy, button, counted, download, empty, note, number, problems, prose, searchField, tabs } from "../widgets.js";
import { Choices, choicesPanel } from "./choices.js";
import { explain } from "./explanation.js";

/** A browser takes seconds to lay out more. */
const MAX_MACHINE_CHARACTERS = 300_000;

/**
 * @param {Status} status
 * @param {Source} source
 */
function summary({ saved, draft }, source) {
  const { stage, cost, progress } = draft ?? saved;
  const difference = (/** @type {"tests" | "steps"} */ what) => {
    const more = draft && cost && saved.cost && cost[what] - saved.cost[what];
    return typeof more === "number" && h("span", { class: "faint" }, ` (${more < 0 ? "−" : "+"}${number(Math.abs(more))})`);
  };
  return [
    cost && h("span", { class: stage !== "done" && "faint", id: "cost" }, h("b", {}, counted(cost.tests, "test")), difference("tests"), " of ", h("b", {}, counted(cost.steps, "step")), difference("steps")),
    cost && stage === "done" && Object.entries(cost.classes).map(([name, count]) => count > 0 && badge(name, `${number(count)} ${name}`)),
    cost && stage !== "done" && badge("stale"),
    stage === "busy" && [busy(progress ? `Generating: ${progress}` : "Generating"), button("Cancel", () => act("tests/cancel"))],
    stage === "cancelled" && ["Generating was cancelled.", button("Generate", () => act("tests/generate"))],
    h("span", { class: "grow" }),
    draft && [button("Discard", () => act("edits/discard")), button(`Save to ${baseName(source.choices.file)}`, () => act("edits/save"), { class: "primary" })],
  ];
}

/**
 * @param {Generation} generation
 * @param {Edit[]} edits
 * @param {Problem[]} warnings
 */
function remarks({ error, cost, stage }, edits, warnings) {
  return [
    error && problems(error),
    edits.length > 0 && note("open", "Not saved, and so not yet used by runs: ", edits.map((it) => h("code", { class: "edit" }, it.line))),
    stage === "done" && cost?.guarantee && note("quiet", prose(cost.guarantee.statement)),
    warnings.length > 0 && h("details", { "data-key": "warnings" }, h("summary", {}, badge("open", counted(warnings.length, "warning"))),
      warnings.map((it) => note("open", prose(it.message), it.help && h("p", { class: "faint" }, prose(it.help))))),
  ];
}

/** The tree, less what is below a folded template. With words to look for, it is a flat list. */
function createTree() {
  /** @type {Set<TemplateRow>} */
  let folded = new Set();
  /** @type {Rows | undefined} */
  let shown;
  const find = filtering((/** @type {TemplateRow} */ row) => row.join(" "));
  // Each operation gets a row of its own, which has no id.
  const headed = remembering((/** @type {Rows} */ { templates, operations }) => templates.flatMap((row, at) =>
    (row[1] === templates[at - 1]?.[1] ? [row] : [/** @type {TemplateRow} */ (["", row[1], "", -1, "", operations[row[1]], null]), row])));
  const unfolded = remembering((/** @type {TemplateRow[]} */ rows, /** @type {Set<TemplateRow>} */ folded, /** @type {number} */ operation) => {
    let limit = Infinity;
    return rows.filter((row) => {
      if (row[3] > limit) return false;
      limit = folded.has(row) ? row[3] : Infinity;
      return operation < 0 || row[1] === operation;
    });
  });
  const parents = remembering((/** @type {TemplateRow[]} */ rows) => new Set(rows.filter((row, at) => rows[at + 1]?.[3] > row[3])));

  /**
   * @param {TemplateRow} row
   * @param {boolean} folds
   */
  function fold(row, folds) {
    folded = new Set(folds ? [...folded, row] : [...folded].filter((it) => it !== row));
    redraw();
  }

  /** @param {TemplateRow} row */
  function cells(row) {
    const [, operation, kind, depth, strategy, conditions, status] = row;
    const isParent = shown && parents(headed(shown)).has(row);
    const name = depth >= 0 && route().parameters.has("q") && shown?.operations[operation];
    return [
      h("span", { class: "fold", style: `margin-left: ${(depth + 1) * 14}px`, click: () => isParent && fold(row, !folded.has(row)) }, isParent && (folded.has(row) ? "▸" : "▾")),
      h("code", { class: "grow", title: conditions }, name && [h("b", {}, name), " "], depth < 0 ? h("b", {}, conditions) : conditions || h("i", { class: "faint" }, "any call")),
      h("span", { class: "faint strategy" }, depth > 0 ? strategy : kind),
      h("span", { class: "status" }, status && badge(status)),
    ];
  }

  /** @type {TemplateRow | undefined} */
  let picked;
  const list = new List("Templates", cells, (row) => refine({ id: (picked = row)[0] }));
  list.element.addEventListener("keydown", ({ key }) => picked && /^Arrow(Left|Right)$/.test(key) && fold(picked, key === "ArrowLeft"));
  return {
    element: list.element,
    /**
     * @param {Rows} rows
     * @param {number} operation
     * @param {string} query
     * @param {string | null} id
     */
    show(rows, operation, query, id) {
      shown = rows;
      const visible = find(unfolded(headed(rows), query ? NONE : folded, operation), query);
      list.show(visible, (row) => (id ? row[0] === id : row === picked));
      return visible.length;
    },
  };
}

/** @type {Set<TemplateRow>} */
const NONE = new Set();

/** @returns {View} */
export function createTests() {
  const [rows, edits, explanation, machine] = /** @type {[Resource<Rows | null>, Resource<Edit[]>, Resource<Explanation>, Resource<{name: string, text: string, command: string}>]} */ (
    ["tests", "edits", "tests/explanation", "tests/machine"].map((path) => new Resource(path)));
  const [top, notes, side, detail] = [h("div", { class: "bar" }), h("div", { class: "remarks scroll" }), h("aside", { class: "scroll" }), h("aside", { class: "detail scroll", "aria-label": "Explanation" })];
  const [switches, count, body, search] = [h("div"), h("span", { class: "faint", role: "status" }), h("div", { class: "column grow" }), searchField("Filter by any words")];
  const tree = createTree();
  const ofOperation = remembering((/** @type {TestRow[]} */ all, /** @type {number} */ operation) => all.filter((it) => operation < 0 || it[1] === operation));
  const find = filtering((/** @type {TestRow} */ [id, , kind, , call]) => `${id} ${kind} ${call}`);
  const tests = new List("Tests", (/** @type {TestRow} */ [id, , kind, steps, call]) => [
    h("code", { class: "grow", title: call }, call), h("code", { class: "faint id" }, id.slice(id.lastIndexOf("-") + 1)),
    h("span", { class: "faint kind" }, kind), h("span", { class: "faint steps" }, counted(steps, "step")),
  ], ([id]) => refine({ id }));

  /**
   * @param {number} revision
   * @param {boolean} valid
   */
  function showMachine(revision, valid) {
    const { value, failure } = machine.at(revision, { valid });
    fill(body, [value, failure], () => (!value ? absent(machine) : [
      h("div", { class: "bar" }, h("code", { class: "faint grow", title: value.command }, `$ ${value.command}`), button(`Download ${value.name}`, () => download(value.name, value.text))),
      h("pre", { class: "scroll padded grow machine", tabindex: 0 }, value.text.slice(0, MAX_MACHINE_CHARACTERS), value.text.length > MAX_MACHINE_CHARACTERS && "\n… The download has the rest."),
    ]));
  }

  return {
    element: h("div", { class: "view tests" }, h("div", { class: "top" }, top, notes), side,
      h("section", { class: "column" }, h("div", { class: "bar" }, switches, search, count), body), detail),
    update(status, source, parameters) {
      const [{ revisions }, generation] = [status, status.draft ?? status.saved];
      const [suite, unsaved] = [rows.at(revisions.tests).value, edits.at(revisions.edits).value];
      const [tab, query, id] = [parameters.get("show") ?? "classes", parameters.get("q") ?? "", parameters.get("id")];
      const state = [generation.stage, status.saved.stage, revisions.tests, Boolean(status.draft), source];
      fill(top, [...state, generation.progress], () => summary(status, source));
      fill(notes, [...state, unsaved, suite], () => remarks(generation, unsaved ?? [], suite?.warnings ?? []));
      fill(side, [...state, unsaved, status.target, parameters.get("operation"), parameters.get("skip")], () => source.name && choicesPanel(new Choices(source, unsaved ?? []), status, parameters));
      fill(switches, [tab], () => tabs("show", tab, [["classes", "Classes"], ["tests", "Tests"], ["valid", "Valid B"], ["invalid", "Invalid B"]]));
      if (search.value !== query) search.value = query;
      search.hidden = count.hidden = !suite || tab.endsWith("valid");

      const operation = suite?.operations.indexOf(parameters.get("operation") ?? "") ?? -1;
      if (!suite) {
        fill(body, [generation.stage, rows.failure], () => (rows.failure || generation.stage === "done" ? absent(rows)
          : empty("There are no tests yet", generation.stage === "busy" ? "They are being generated. The other views can be used meanwhile." : "See above why.")));
      } else if (tab.endsWith("valid")) {
        showMachine(revisions.tests, tab === "valid");
      } else if (tab === "tests") {
        fill(body, [tests], () => tests.element);
        const found = find(ofOperation(suite.tests, operation), query);
        tests.show(found, (row) => row[0] === id);
        count.textContent = counted(found.length, "test");
      } else {
        fill(body, [tree], () => tree.element);
        count.textContent = counted(tree.show(suite, operation, query, id), "row");
      }

      const story = suite && id ? explanation.at(revisions.tests, { id }) : undefined;
      const canRun = Boolean(status.target) && !status.draft;
      fill(detail, [story, story?.value, story?.failure, canRun], () => (story?.value ? explain(story.value, canRun) : story && !story.failure ? absent(story)
        : empty("Pick a class or a test", story?.failure?.message, "Here you then see why it exists, and how it is reached.", h("code", {}, `$ ${source.commands.classes}`))));
    },
  };
}
