// The parts of a sheet as SVG.

import { svg } from "../dom.js";
import { shortened } from "../format.js";
import { METRICS } from "../generated/shared.js";
import { overlap } from "./camera.js";

const [FAR_TITLE_SIZE, MOST_FAR_TITLES] = [12, 150];

/** @param {Box} box */
export const isPill = ({ kind, family }) => family || kind === "input" || kind === "output";

/**
 * @param {Box} box
 * @param {Decor} decor
 */
export function boxClasses(box, decor) {
  const own = [isPill(box) && "pill", box.group && "group", box.faint && "faint", box.change];
  const heat = box.heat && `heat-${box.heat}`;
  return [`kind-${box.kind}`, ...own, heat, decor.box(box)].filter(Boolean).join(" ");
}

/**
 * @param {Edge} edge
 * @param {Decor} decor
 */
export const edgeClasses = (edge, decor) =>
  ["edge", edge.faint && "faint", edge.former && "former", decor.edge(edge)]
    .filter(Boolean)
    .join(" ");

/** @param {Box} box */
export function paintBox(box) {
  const [x, y, width, height] = box.bounds;
  const [left, rx] = isPill(box) ? [width / 2, 14] : [METRICS.indent, 6];
  const stripe = `M3.5 1a6 6 0 0 0-3 5v${height - 12}a6 6 0 0 0 3 5z`;
  const bar = { class: "share", x: 6, y: height - 3.5, height: 2, rx: 1 };
  return svg(
    "g",
    { "data-node": box.id, transform: `translate(${x} ${y})` },
    svg("title", {}, box.id),
    box.group && svg("rect", { class: "stack", x: 3, y: 3, width, height, rx }),
    svg("rect", { class: "card", width, height, rx }),
    box.kind === "operator" && svg("path", { class: `stripe ${box.category}`, d: stripe }),
    !!box.share && svg("rect", { ...bar, width: Math.max((width - 12) * box.share, 2) }),
    svg("text", { class: "title", x: left, y: METRICS.title_baseline }, box.title),
    (box.lines ?? []).map((line, at) =>
      svg(
        "text",
        { class: "line", x: left, y: METRICS.line_baseline + at * METRICS.line_height },
        line,
      ),
    ),
  );
}

/** @param {Box} frame */
export function paintFrame({ id, title, lines = [], bounds: [x, y, width, height] }) {
  return svg(
    "g",
    { "data-group": id, transform: `translate(${x} ${y})` },
    svg("rect", { class: "card", width, height, rx: 8 }),
    svg("text", { class: "title", x: METRICS.indent, y: METRICS.title_baseline }, title),
    svg("text", { class: "line", x: METRICS.indent, y: METRICS.line_baseline }, lines[0]),
  );
}

/** @param {Edge} edge */
export function paintEdge({ value, type, line, head }) {
  return svg(
    "g",
    { "data-edge": value[1] },
    svg("title", {}, `${value[1]}\n${type}`),
    svg("path", { class: "reach", d: line }),
    svg("path", { class: "wire", d: line }),
    svg("path", { class: "head", d: head }),
  );
}

/** @param {EdgeLabel} label */
export const paintLabel = ([text, x, y]) => svg("text", { class: "label", x, y }, text);

/**
 * A sign at the box's corner, since colour is never the only one.
 * @param {Box} box
 * @param {string} sign
 */
export function paintBadge({ bounds }, sign) {
  const props = { class: "badge", transform: `translate(${bounds[2] - 2} 2)` };
  return svg("g", props, svg("circle", { r: 8 }), svg("text", { y: 4 }, sign));
}

/**
 * More than can be told apart, as one path for each look.
 * @param {Box[]} boxes
 * @param {Edge[]} edges
 * @param {Decor} decor
 */
export function paintCrowd(boxes, edges, decor) {
  const outline = (/** @type {Box} */ { bounds: [x, y, w, h] }) => `M${x} ${y}h${w}v${h}h${-w}z`;
  const wires = Map.groupBy(edges, (edge) => edgeClasses(edge, decor));
  const cards = Map.groupBy(boxes, (box) => `box ${box.category} ${boxClasses(box, decor)}`);
  return [
    ...[...wires].map(([look, some]) =>
      svg(
        "g",
        { class: look },
        svg("path", { class: "wire", d: some.map((e) => e.line).join("") }),
      ),
    ),
    ...[...cards].map(([look, some]) =>
      svg("g", { class: look }, svg("path", { class: "card", d: some.map(outline).join("") })),
    ),
  ];
}

/**
 * Titles that stay legible from afar, for as many groups as there is room.
 * @param {Box[]} frames Outer ones first.
 * @param {Box[]} boxes
 * @param {number} scale
 */
export function paintFarTitles(frames, boxes, scale) {
  const size = FAR_TITLE_SIZE / scale;
  /** @type {Bounds[]} */
  const taken = [];
  const titles = [];
  const large = frames.filter(({ bounds }) => Math.max(bounds[2], bounds[3]) > 3 * size);
  const closed = boxes.filter((box) => (box.group && !box.faint) || isPill(box));
  for (const [at, { title, bounds }] of [...large, ...closed].entries()) {
    const text = shortened(title, 28);
    const [width, height] = [text.length * size * 0.6, size * 1.25];
    const [x, y] =
      at < large.length
        ? [bounds[0] + METRICS.indent, bounds[1]]
        : [bounds[0] + (bounds[2] - width) / 2, bounds[1] + (bounds[3] - height) / 2];
    if (taken.some((other) => overlap(other, [x, y, width, height]))) continue;
    const place = at < large.length ? { x } : { x: x + width / 2, "text-anchor": "middle" };
    const look = { class: "far-title", "font-size": size, "stroke-width": size / 4 };
    titles.push(svg("text", { ...look, ...place, y: y + size }, text));
    if (taken.push([x, y, width, height]) === MOST_FAR_TITLES) break;
  }
  return titles;
}
