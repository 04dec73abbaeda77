// Draws a state diagram that `hil` has laid out.

import { h, svg } from "../dom.js";

/** In pixels. */
const LINE = 13;
const CHARACTER = 7;
const MARGIN = 8;
/** A diagram that would be smaller is scrolled. */
const MIN_SCALE = 0.75;

/**
 * @param {Diagram} diagram
 * @returns {number[]} The left, top, width and height of all that is drawn.
 */
function extent({ nodes, labels, arrows }) {
  const corners = [
    ...nodes.flatMap(({ box: [x, y, width, height] }) => [[x - 2 * MARGIN, y], [x + width, y + height]]),
    ...labels.flatMap(({ x, y, lines }) => {
      const [across, down] = [(Math.max(...lines.map((it) => it.length)) * CHARACTER) / 2, (lines.length * LINE) / 2];
      return [[x - across, y - down], [x + across, y + down]];
    }),
    ...arrows.flatMap(({ path }) => Array.from(path.matchAll(/(-?[\d.]+) (-?[\d.]+)/g), ([, x, y]) => [Number(x), Number(y)])),
  ];
  const [left, top] = [0, 1].map((axis) => Math.min(...corners.map((it) => it[axis])) - MARGIN);
  const [right, bottom] = [0, 1].map((axis) => Math.max(...corners.map((it) => it[axis])) + MARGIN);
  return [left, top, right - left, bottom - top];
}

/**
 * @param {Diagram} diagram
 * @param {Variable[]} variables
 */
export function drawDiagram(diagram, variables) {
  const { title, nodes, arrows, labels, common_label, left_out } = diagram;
  if (!nodes.length) return h("p", { class: "faint" }, `${title} has ${left_out} arrows, which are too many to draw.`);
  const variable = variables.find((it) => it.name === diagram.variable);
  const current = nodes.findIndex((it) => it.value === variable?.value);
  const node = (/** @type {Diagram["nodes"][0]} */ { name, value, is_initial, box: [x, y, width, height] }, /** @type {number} */ at) => {
    const isAstray = variable?.differs && value === variable.shown;
    return svg("g", { class: `node ${at === current ? "current" : isAstray ? "astray" : value === null ? "any" : ""}` },
      is_initial && svg("circle", { cx: x - 7, cy: y + height / 2, r: 3.5 }, svg("title", {}, "entered first")),
      svg("rect", { x, y, width, height, rx: 7 }),
      svg("text", { x: x + width / 2, y: y + height / 2 }, at === current ? "▸ " : isAstray && "✗ ", name));
  };
  const box = extent(diagram);
  const summary = `${title}: ${current < 0 ? "not active" : `in ${nodes[current].name}`}`;
  return h("figure", { class: "diagram" }, h("figcaption", {}, title, common_label && `: every arrow is ${common_label}`),
    svg("svg", { viewBox: box.join(" "), width: box[2], style: `min-width: ${box[2] * MIN_SCALE}px`, role: "img", "aria-label": summary },
      svg("marker", { id: "head", viewBox: "0 0 10 10", refX: 9, refY: 5, markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse", orient: "auto-start-reverse" },
        svg("path", { d: "M0 0L10 5L0 10z" })),
      arrows.map(({ leaves, path, heads: [atStart, atEnd], text }) => svg("path",
        { class: leaves.includes(current) ? "arrow open" : "arrow", d: path, "marker-start": atStart && "url(#head)", "marker-end": atEnd && "url(#head)" },
        svg("title", {}, text))),
      nodes.map(node),
      labels.map(({ x, y, lines }) => lines.map((line, at) => svg("text", { class: "label", x, y: y + (at - (lines.length - 1) / 2) * LINE }, line)))));
}
