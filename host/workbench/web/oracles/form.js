// The decision on one class: a key for what must happen, a rationale, and Enter.

import { fill, h } from "../dom.js";

/** @type {[key: string, kind: string, title: string, meaning: string][]} */
const CHOICES = [
  ["k", "keep", "Keep", "the stale decision still holds"],
  ["a", "accept", "Accept", "what the board did is right"],
  ["f", "refuse", "Refuse", "it must refuse, and change nothing"],
  ["s", "safe", "Safe", "it must keep the invariant"],
  ["u", "survive", "Survive", "it must go on answering"],
  ["v", "values", "Values", "it must give these values"],
  ["b", "predicate", "Predicate", "this must hold afterwards"],
  ["e", "reset", "Reset", "it must restart"],
  ["w", "waive", "Waive", "never make this call"],
];
/** @type {Record<string, string>} */
const FORMULAS = { values: "level := 100; alarm := TRUE. Empty if nothing changes", predicate: "level >= level$0" };

/**
 * @param {Case} shown
 * @returns {[object, string][]}
 */
function scopes({ operation, clauses }) {
  return [
    [{ kind: "class" }, "this class only"],
    ...clauses.flatMap(({ text, operations }) => /** @type {[object, string][]} */ ([
      [{ kind: "clause", text, operation }, `all calls of ${operation} that break ${text}`],
      ...(operations.length > 1 ? [[{ kind: "clause", text }, `all calls of ${operations.length} operations that break ${text}`]] : []),
    ])),
  ];
}

/** @param {(ruling: object) => Promise<boolean>} decide */
export function createForm(decide) {
  const field = (/** @type {string} */ name, /** @type {Attributes} */ more = {}) => h("input", { type: "text", name, autocomplete: "off", ...more });
  const labelled = (/** @type {Child} */ name, /** @type {Child[]} */ ...all) => h("label", { class: "field" }, h("span", {}, name), all);
  const [formula, rationale, author] = [field("formula", { spellcheck: "false" }), field("rationale", { required: true, placeholder: "Why is this right?" }), field("author", { required: true })];
  const reply = h("select", { name: "reply", "aria-label": "The call is" }, h("option", { value: "" }, "accepted or refused"), h("option", {}, "accepted"), h("option", {}, "refused"));
  const [choices, scope] = [h("div", { class: "choices", role: "radiogroup", "aria-label": "Decision", change: chosen }), h("select", { name: "scope" })];
  const stated = labelled("In B", formula, reply);
  const element = h("form", { class: "decision", submit }, choices, stated,
    labelled(["For ", h("kbd", {}, "c")], scope), labelled("Rationale", rationale),
    h("div", { class: "row" }, labelled("Signed", author), h("button", { class: "primary" }, "Sign and go on ", h("kbd", {}, "Enter"))));
  const kind = () => String(new FormData(element).get("kind"));
  /** @type {Case | undefined} */
  let current;

  function chosen() {
    stated.hidden = !(kind() in FORMULAS);
    formula.placeholder = FORMULAS[kind()] ?? "";
  }

  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    if (!current) return;
    const details = { reply: reply.value || null, holds: formula.value, values: formula.value.split(";").filter((it) => it.trim()) };
    const choice = ["refuse", "safe", "survive"].includes(kind()) ? { kind: "policy", policy: kind() } : { kind: kind(), ...details };
    const ruling = { class: current.id, scope: scopes(current)[scope.selectedIndex][0], choice, author: author.value, rationale: rationale.value };
    if (await decide(ruling)) formula.value = "";
  }

  return {
    element,
    /**
     * @param {Case} shown
     * @param {string} signer
     */
    show(shown, signer) {
      current = shown;
      author.value ||= signer;
      const isStale = shown.standing === "stale";
      // Nothing is chosen beforehand, and nothing stays chosen once the board is seen to do otherwise.
      fill(choices, [shown.id, shown.standing, shown.board?.text], () => CHOICES.filter(([, name]) => name !== "keep" || isStale).map(([key, name, title, meaning]) =>
        h("label", {}, h("input", { type: "radio", name: "kind", value: name, required: true, disabled: name === "accept" && !shown.board?.decision }),
          h("kbd", {}, key), h("b", {}, title), h("span", { class: "faint" }, meaning))));
      const all = scopes(shown).map(([, text]) => text);
      // A stale entry is most often for its clause, and so is the one in its place.
      fill(scope, [shown.id, all.join()], () => all.map((text, at) => h("option", { selected: isStale && at === 1 }, text)));
      chosen();
    },
    /** @param {string} key */
    press(key) {
      if (key === "c") scope.selectedIndex = (scope.selectedIndex + 1) % scope.length;
      const radio = choices.querySelector(`[value="${CHOICES.find((it) => it[0] === key)?.[1]}"]:enabled`);
      if (!(radio instanceof HTMLInputElement)) return key === "c";
      radio.click();
      // The last rationale stays, so that Enter signs it again and typing replaces it.
      const next = stated.hidden ? rationale : formula;
      next.focus();
      next.select();
      return true;
    },
  };
}
