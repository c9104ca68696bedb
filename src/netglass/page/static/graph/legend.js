// What the colours mean, above the graph and in an exported picture.

import { html, iconButton } from "../dom.js";
import { tintOf } from "./decor.js";

/** @import { App } from "../state/app.js" */
/** @typedef {{look: string, label: string, remove?: () => unknown}} Swatch */
/** @typedef {{swatches: Swatch[], heat: Legend | null}} Key */

/**
 * @param {App} app
 * @param {Sheet} sheet
 * @param {import("./decor.js").Colouring} colouring
 * @returns {Key}
 */
export function keyOf(app, sheet, colouring) {
  const { data } = app;
  const operators = app.settings.legend ? sheet.boxes.filter((box) => box.kind === "operator") : [];
  const categories = [...new Set(operators.map((box) => box.category))].sort();
  const changes = [...new Set(sheet.boxes.flatMap((box) => box.change ?? []))].sort();
  const kinds = [
    { look: "group", label: "group" },
    { look: "faint", label: "computes a shape" },
  ];
  const leaving = (/** @type {Partial<typeof data>} */ rest) => () => app.annotate(data.with(rest));
  const swatches = [
    ...(colouring.swatches ?? []),
    ...[...categories, ...changes].map((name) => ({ look: name, label: name })),
    ...(app.settings.legend ? kinds : []),
    ...data.rules.map((rule) => ({
      look: tintOf(rule.color),
      label: rule.query,
      remove: leaving({ rules: data.rules.filter((each) => each !== rule) }),
    })),
    ...[...data.overlays.keys()].map((name, at) => ({
      look: `overlay ${tintOf(at)}`,
      label: name,
      remove: leaving({ overlays: new Map([...data.overlays].filter(([key]) => key !== name)) }),
    })),
  ];
  return { swatches, heat: colouring.legend ?? sheet.legend };
}

/** @param {Swatch} swatch */
const entry = ({ look, label, remove }) =>
  html(
    "li",
    {},
    html("i", { class: `swatch ${look}` }),
    label,
    remove && iconButton("close", `Remove ${label}`, remove),
  );

/** @param {Key} key */
export function legendOf({ swatches, heat }) {
  const steps = heat?.steps.map((label, at) => entry({ look: `heat-${at + 1}`, label }));
  return [
    swatches.length > 0 && html("ul", {}, swatches.map(entry)),
    heat && [html("strong", {}, heat.title), html("ul", { class: "ramp" }, steps)],
  ].flat();
}
