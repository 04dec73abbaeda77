// What is around every view: the target with its arming and its stop, and the status bar.

import { fill, h, redraw } from "./dom.js";
import { go } from "./route.js";
import { act, live } from "./server.js";
import { busy, button, confirmed, note, problems, prose } from "./widgets.js";

/**
 * @param {Status} status
 * @param {Source} source
 */
export function pickedTarget(status, source) {
  return source.targets.find((it) => it.name === status.target);
}

/** @param {{operations?: string[], tests?: string[]}} selection */
export async function startRun(selection = {}) {
  if (await act("runs", selection)) go("runs", { run: "live" });
}

/** @param {KnownTarget} target */
function nature({ is_physical, is_emulated }) {
  return is_physical ? "physical" : is_emulated ? "emulated" : "host process";
}

/** @param {string} name */
async function arm(name) {
  const warning = `${name} will be given calls that the model rules out, and calls that break its invariant. ` +
    "They may move actuators in forbidden ways. Stop, or closing this page, disarms it.";
  if (await confirmed(`Arm ${name}?`, warning, `Arm ${name}`)) await act("target", { name, is_armed: true });
}

/**
 * @param {Status} status
 * @param {Source} source
 */
function controls(status, source) {
  const target = pickedTarget(status, source);
  const isRunning = status.usage?.purpose === "run";
  if (!target) return h("span", { class: "faint", title: "Describe one in hil.toml, or start the workbench with --port" }, "No target");
  const select = h("select", {
    "aria-label": "Target", "data-key": "target", disabled: isRunning,
    change: (event) => act("target", { name: event.target.value, is_armed: false }),
  }, source.targets.map((it) => h("option", { value: it.name, selected: it === target }, `${it.name} (${nature(it)})`)));
  const canArm = target.is_physical && !target.is_always_armed && !status.is_armed;
  return [
    select,
    canArm && button("Arm…", () => arm(target.name), { disabled: isRunning, title: "Allow invalid calls on this physical target" }),
    button("Run tests", () => startRun(), { class: "primary", disabled: isRunning || !source.name }),
  ];
}

/**
 * @param {Status} status
 * @param {Source} source
 */
function banner(status, source) {
  const target = pickedTarget(status, source);
  const name = status.usage?.is_armed ? status.usage.target : (status.is_armed || target?.is_always_armed) && target?.name;
  return [
    live.isLost && h("div", { class: "banner lost", role: "alert" }, "The connection to hil is lost. What is shown may be out of date."),
    name && h("div", { class: "banner armed", role: "alert" }, h("b", {}, "⚠ ARMED"),
      `${name} may be given invalid calls, which can move actuators in forbidden ways.`,
      target?.is_always_armed ? prose(" `allow_invalid` in hil.toml arms it.") : button("Stop and disarm", () => act("stop"))),
  ];
}

/** @param {Status} status */
function activity({ usage, notice, saved }) {
  if (usage?.is_stopping) return busy(`Making ${usage.target} safe`);
  if (usage?.purpose === "run") return busy(`Running on ${usage.target}${usage.total ? `: ${usage.done} of ${usage.total}` : ""}`);
  if (usage) return h("b", {}, `● Driving ${usage.target}. Esc stops it`);
  if (saved.stage === "busy") return busy("Generating tests");
  if (notice) return notice.purpose === "run" ? `Last run: ${notice.text.split("\n")[0]}` : !notice.exit_status && `✓ ${notice.text}`;
  return "No target is in use";
}

/** Follows the system's until it is changed. */
function switchTheme() {
  const isDark = (document.documentElement.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "")) === "dark";
  localStorage.theme = document.documentElement.dataset.theme = isDark ? "light" : "dark";
}

export function createFrame() {
  if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
  const [title, nav, target] = [h("h1"), h("nav", { "aria-label": "Views" }), h("div", { class: "row" })];
  const [banners, alerts, doing, command] = [h("div"), h("div", { class: "alerts" }), h("span"), h("span", { class: "command" })];
  const stop = button("■ Stop", () => act("stop"), { class: "stop", title: "End whatever uses the target, make it safe, and disarm it" });
  const theme = button("◐", switchTheme, { class: "plain", "aria-label": "Switch between light and dark" });
  /** @type {string | undefined} */
  let dismissed;

  /**
   * What has gone wrong with the target stays until it is dismissed.
   * @param {Status["notice"]} notice
   */
  function trouble(notice) {
    const isTrouble = notice?.exit_status && (notice.purpose !== "run" || notice.run === null || notice.text.includes("\n"));
    return isTrouble && notice.text !== dismissed ? notice.text : undefined;
  }

  return {
    nav,
    top: [h("header", {}, title, nav, target, stop, theme), banners],
    bottom: [alerts, h("footer", {}, doing, command)],
    /**
     * @param {Status} status
     * @param {Source} source
     */
    update(status, source) {
      const { usage, notice } = status;
      if (!notice) dismissed = undefined;
      fill(title, [source], () => [h("span", { class: "faint" }, "hil "), source.name ?? source.path]);
      fill(target, [source, status.target, status.is_armed, usage?.purpose, live.failure], () => controls(status, source));
      fill(banners, [source, status.target, status.is_armed, usage?.is_armed, live.isLost], () => banner(status, source));
      stop.classList.toggle("danger", Boolean(usage || status.is_armed));
      fill(doing, [usage?.purpose, usage?.is_stopping, usage?.done, notice?.text, status.saved.stage], () => activity(status));
      const line = status.command || source.commands.check;
      fill(command, [line], () => [h("code", { title: line }, `$ ${line}`), button("Copy", () => navigator.clipboard.writeText(line), { class: "plain" })]);
      const text = trouble(notice);
      const dismiss = () => {
        [live.failure, dismissed] = [undefined, notice?.text];
        redraw();
      };
      fill(alerts, [live.failure, text], () => (live.failure || text) && [
        h("div", {}, live.failure && problems(live.failure), text && note("bad", h("span", { class: "lines" }, prose(text)))),
        button("Dismiss", dismiss),
      ]);
    },
  };
}
