// What the colours mean.

import { html, iconButton } from "../dom.js";
import { RULE_COLOURS } from "../state/own-data.js";

/** @import { App } from "../state/app.js" */

/**
 * @param {string} look
 * @param {import("../dom.js").Children} label
 */
const entry = (look, label) => html("li", {}, html("i", { class: `swatch ${look}` }), label);

/**
 * @param {App} app
 * @param {Sheet} sheet
 * @param {Legend | null} heat
 */
export function legendOf(app, sheet, heat) {
  const { data } = app;
  const operators = app.settings.legend ? sheet.boxes.filter((box) => box.kind === "operator") : [];
  const categories = [...new Set(operators.map((box) => box.category))].sort();
  const changes = [...new Set(sheet.boxes.flatMap((box) => box.change ?? []))].sort();
  const remove = (/** @type {string} */ name, /** @type {Partial<typeof data>} */ rest) =>
    iconButton("close", `Remove ${name}`, () => app.annotate(data.with(rest)));
  const entries = [
    ...[...categories, ...changes].map((name) => entry(name, name)),
    app.settings.legend && [entry("group", "group"), entry("faint", "computes a shape")],
    ...data.rules.map((rule) =>
      entry(`tint-${Math.abs(rule.color) % RULE_COLOURS}`, [
        rule.query,
        remove(rule.query, { rules: data.rules.filter((each) => each !== rule) }),
      ]),
    ),
    ...[...data.overlays.keys()].map((name, at) =>
      entry(`overlay tint-${at % RULE_COLOURS}`, [
        name,
        remove(name, { overlays: new Map([...data.overlays].filter(([key]) => key !== name)) }),
      ]),
    ),
  ].flatMap((each) => each || []);
  const steps = heat?.steps.map((text, at) => entry(`heat-${at + 1}`, text));
  return [
    entries.length > 0 && html("ul", {}, entries),
    heat && [html("strong", {}, heat.title), html("ul", { class: "ramp" }, steps)],
  ].flat();
}
