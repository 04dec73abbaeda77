// What chooses the tests. Each change is an unsaved edit of hil.toml, whose cost `hil` works out.

import { h } from "../dom.js";
import { startRun } from "../header.js";
import { refine } from "../route.js";
import { act } from "../server.js";
import { button, entry, number } from "../widgets.js";

/** The table of this model in hil.toml, with the unsaved edits. */
export class Choices {
  /**
   * @param {Source} source
   * @param {Edit[]} edits
   */
  constructor(source, edits) {
    this.source = source;
    this.edits = edits;
  }

  /** @param {string[]} key */
  #saved(key) {
    return key.reduce((/** @type {any} */ table, name) => (table && Object.hasOwn(table, name) ? table[name] : undefined), this.source.choices.saved);
  }

  /** @param {string[]} key */
  #below(key) {
    return this.edits.filter((edit) => edit.key[0] === "models" && key.every((name, at) => edit.key[at + 2] === name));
  }

  /**
   * @param {string[]} key
   * @returns {any}
   */
  get(...key) {
    const [edit] = this.#below(key);
    return (edit ? edit.value : this.#saved(key)) ?? undefined;
  }

  /**
   * @param {string[]} key Of a table.
   * @returns {[string, any][]}
   */
  entries(...key) {
    const edited = Object.fromEntries(this.#below(key).map((it) => [it.key.at(-1), it.value]));
    return Object.entries({ ...this.#saved(key), ...edited }).filter(([, value]) => value !== null);
  }

  /**
   * @param {string[]} key
   * @param {unknown} value `null` removes the key.
   */
  set(key, value) {
    return act("edits", { key: ["models", this.source.name, ...key], was: this.#saved(key), value });
  }
}

/**
 * @param {Choices} choices
 * @param {string[]} key
 * @param {string[]} inherited Those that hold where the key is not set.
 * @param {string} origin Whose those are.
 */
function strategies(choices, key, inherited, origin) {
  /** @type {string[] | undefined} */
  const own = choices.get(...key);
  const [chosen, known] = [own ?? inherited, choices.source.choices.strategies];
  const names = [...new Set([...known.map((it) => it.name), ...chosen])].filter((it) => key.length === 1 || !it.endsWith("-walks"));
  const toggle = (/** @type {string} */ name) =>
    choices.set(key, (chosen.includes(name) ? chosen.filter((it) => it !== name) : [...chosen, name]).filter((it) => names.includes(it)));
  return h("details", { "data-key": key.join() },
    h("summary", {}, "Strategies ", h("span", { class: "faint" }, own ? `${own.length} of its own` : `as ${origin}`)),
    names.map((name) => h("label", { class: "item", title: known.find((it) => it.name === name)?.summary },
      h("input", { type: "checkbox", checked: chosen.includes(name), "data-key": `${key} ${name}`, change: () => toggle(name) }), h("span", {}, name))),
    own && button(`Use them as ${origin}`, () => choices.set(key, null)));
}

/**
 * @param {Child} text
 * @param {string} what
 * @param {() => unknown} remove
 */
function removable(text, what, remove) {
  return h("div", { class: "item" }, h("code", { class: "wraps" }, text), button("×", remove, { class: "plain", "data-key": what, "aria-label": `Remove ${what}` }));
}

/**
 * @param {Choices} choices
 * @param {string} name
 * @param {string[]} inherited
 */
function ofOperation(choices, name, inherited) {
  const key = (/** @type {string[]} */ ...rest) => ["operations", name, ...rest];
  /** @type {any[]} */
  const steps = choices.get(...key("derive")) ?? [];
  const words = (/** @type {any} */ step) => (step.split?.join("  |  ") ?? step.strategy ?? step) + (step.within ? ` within ${step.within}` : "");
  const without = (/** @type {number} */ at) => (steps.length > 1 ? steps.toSpliced(at, 1) : null);
  return h("div", { class: "own" },
    strategies(choices, key("strategies"), inherited, "the model has"),
    steps.map((step, at) => removable(["split ", words(step)], `the split ${at + 1}`, () => choices.set(key("derive"), without(at)))),
    entry("Split on a predicate…", (text) => choices.set(key("derive"), [...steps, { split: [text, `not(${text})`] }]), { title: "Tests it with the predicate true, and with it false" }),
    choices.entries(...key("purposes")).map(([purpose, text]) => removable(["purpose ", text], `the purpose ${purpose}`, () => choices.set(key("purposes", purpose), null))),
    entry("Add a purpose…", (text) => choices.set(key("purposes", text), text), { title: "Tests it with the predicate true" }));
}

/**
 * @param {Choices} choices
 * @param {Status} status
 * @param {URLSearchParams} parameters
 */
export function choicesPanel(choices, status, parameters) {
  const { operations, choices: { levels, model } } = choices.source;
  const costs = (status.draft?.cost ?? status.saved.cost)?.operations ?? [];
  const level = choices.get("level") ?? "standard";
  const ofLevel = levels.find((it) => it.name === level)?.strategies ?? [];
  const [opened, skipped] = [parameters.get("operation"), parameters.get("skip")?.split(",") ?? []];
  const picked = operations.filter((it) => !skipped.includes(it));
  const skip = (/** @type {string[]} */ names) => refine({ skip: names.join(",") });
  const total = (/** @type {"tests" | "steps"} */ what) => number(costs.filter((it) => picked.includes(it.name)).reduce((sum, it) => sum + it[what], 0));
  const row = (/** @type {string} */ name) => {
    const [cost, isPicked] = [costs.find((it) => it.name === name), picked.includes(name)];
    return [
      h("div", { class: "cost", "aria-current": name === opened && "true" },
        h("input", { type: "checkbox", checked: isPicked, "aria-label": `Run ${name}`, "data-key": `run ${name}`, change: () => skip(isPicked ? [...skipped, name] : skipped.filter((it) => it !== name)) }),
        button(name, () => refine({ operation: name === opened ? null : name }), { class: "plain tail", title: name, "aria-expanded": String(name === opened) }),
        h("span", {}, cost && number(cost.tests)), h("span", { class: "faint" }, cost && number(cost.steps))),
      name === opened && ofOperation(choices, name, choices.get("strategies") ?? ofLevel),
    ];
  };
  const scenarios = choices.entries("scenarios");
  const keep = (/** @type {string} */ job) => act("edits", { key: ["rig", "jobs", job], value: { model, operations: picked, targets: [status.target] } });
  return [
    h("h2", {}, "Level"),
    h("div", { class: "tabs wide", role: "group", "aria-label": "Level" }, levels.map(({ name }) =>
      button(name, () => name !== level && choices.set(["level"], name), { "aria-pressed": String(name === level) }))),
    strategies(choices, ["strategies"], ofLevel, "the level has"),
    h("div", { class: "cost heading" },
      h("input", { type: "checkbox", checked: !skipped.length, "aria-label": "Run all operations", "data-key": "run all", change: () => skip(skipped.length ? [] : operations) }),
      h("span", {}, "Operations"), h("span", {}, "Tests"), h("span", {}, "Steps")),
    operations.map(row),
    skipped.length > 0 && picked.length > 0 && status.target && h("div", { class: "own" },
      button(`Run these ${total("tests")} tests of ${total("steps")} steps`, () => startRun({ operations: picked }), { "data-key": "run these", disabled: Boolean(status.draft), title: status.draft && "Save the changes first" }),
      entry("Keep as the rig's job…", keep)),
    scenarios.length > 0 && h("h2", {}, "Scenarios"),
    scenarios.map(([name, calls]) => removable(h("span", { title: calls.join("; ") }, name), `the scenario ${name}`, () => choices.set(["scenarios", name], null))),
  ];
}
