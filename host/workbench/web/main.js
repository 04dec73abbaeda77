// Puts the page together, and keeps it in step with the address and with the status.

import { createAnimation } from "./animation/view.js";
import { fill, h, onRedraw, redraw } from "./dom.js";
import { createFrame } from "./header.js";
import { createModel } from "./model/view.js";
import { createOracles, queue } from "./oracles/view.js";
import { address, route } from "./route.js";
import { createRuns } from "./runs/view.js";
import { Resource, act, follow, live } from "./server.js";
import { createTests } from "./tests/view.js";
import { absent } from "./widgets.js";

const VIEWS = Object.entries({ Model: createModel, Animation: createAnimation, Tests: createTests, Oracles: createOracles, Runs: createRuns })
  .map(([title, create]) => ({ title, name: title.toLowerCase(), view: create(), address: address(title.toLowerCase()) }));

/** @type {Resource<Source>} */
const source = new Resource("source");
const [frame, main] = [createFrame(), h("main")];
const current = () => VIEWS.find((it) => it.name === route().view) ?? VIEWS[0];

function draw() {
  const [{ status }, shown] = [live, current()];
  if (!status || !source.at(status.revisions.source).value || !source.value) {
    fill(main, [source.failure], () => absent(source));
    return;
  }
  const errors = source.value.diagnostics.filter((it) => it.severity === "error").length;
  const cases = queue.at(status.revisions.oracles).value;
  /** @type {Record<string, number>} What waits for a person in each view. */
  const waiting = { model: errors, oracles: cases ? cases.undecided + cases.stale : 0 };
  shown.address = location.hash || shown.address;
  document.title = `${shown.title} · ${source.value.name ?? source.value.path} · hil`;
  fill(frame.nav, [shown.address, waiting.model, waiting.oracles], () => VIEWS.map((it, at) =>
    h("a", { href: it.address, "data-key": it.name, "aria-current": it === shown && "page", title: `Key ${at + 1}` },
      it.title, waiting[it.name] > 0 && h("span", { class: `count ${it.name}` }, waiting[it.name]))));
  frame.update(status, source.value);
  fill(main, [shown], () => shown.view.element);
  shown.view.update(status, source.value, route().parameters);
}

/** @param {KeyboardEvent} event */
function press(event) {
  const { key, target } = event;
  const usage = live.status?.usage;
  if (key === "Escape" && usage && usage.purpose !== "run") act("stop");
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || !(target instanceof HTMLElement)) return;
  if (target.closest("dialog, select, textarea, input:not([type=radio], [type=checkbox])")) {
    if (key === "Escape" && !target.closest("dialog")) target.blur();
  } else if (/^[1-5]$/.test(key)) {
    location.hash = VIEWS[Number(key) - 1].address;
  } else if (key === "/") {
    /** @type {HTMLElement | null} */ (main.querySelector("[type=search], .prompt"))?.focus();
    event.preventDefault();
  } else if (current().view.press?.(key)) {
    event.preventDefault();
  }
}

document.body.replaceChildren(...frame.top, main, ...frame.bottom);
onRedraw(draw);
addEventListener("hashchange", redraw);
addEventListener("keydown", press);
addEventListener("pageshow", (event) => event.persisted && follow());
follow();
redraw();
