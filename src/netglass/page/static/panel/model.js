// The overview of the model.

import { chooseAndOpen, reopen } from "../chrome/opening.js";
import { button, choice, html, textField } from "../dom.js";
import { whole } from "../format.js";
import { enterGroup, showBody } from "../state/actions.js";
import { figures, heading, jump, rows, section, shortList, webLink } from "./parts.js";

/** @import { Context } from "./parts.js" */

/**
 * @param {Context} context
 * @param {Overview} overview
 */
export function modelPanel(context, overview) {
  const { app } = context;
  const [[, format], ...properties] = overview.rows;
  const isMain = app.view.body === "graph";
  const end = (/** @type {End} */ { id, name, type, notes }) =>
    html(
      "li",
      {},
      isMain ? jump(context, name, { item: id }) : name,
      html("code", {}, type),
      notes.map((note) => html("small", {}, note)),
    );
  const ends = (/** @type {End[]} */ some) =>
    some.length > 0 && html("ul", { class: "list" }, shortList(some, end, 8));
  const vector = (/** @type {string} */ name) =>
    html("li", {}, jump(context, name, { tensor: ["named", name] }));
  return [
    heading(overview.name, format),
    figures(overview.figures),
    missingData(app, overview.missing),
    section("Pack", overview.members.length > 0 && memberChoice(app, overview)),
    section("Inputs", ends(overview.inputs)),
    section("Outputs", ends(overview.outputs)),
    section(
      "Dimensions",
      app.source.isLive && overview.symbols.map((name) => sizeField(app, name)),
    ),
    section(
      "Properties",
      rows(properties.map(([key, text]) => [key, key === "license url" ? webLink(text) : text])),
    ),
    section("Metadata", rows([...overview.metadata, ...app.data.metadata])),
    section(
      "Test vectors",
      overview.vectors.length > 0 && html("ul", {}, overview.vectors.map(vector)),
    ),
    section("Graphs", graphList(app, overview)),
    section("Operators", operatorBars(overview.operators)),
  ];
}

/**
 * @param {Context["app"]} app
 * @param {string[]} missing
 */
function missingData(app, missing) {
  if (!missing.length) return null;
  const names = missing.slice(0, 3).join(", ") + (missing.length > 3 ? ", …" : "");
  return html(
    "div",
    { class: "problem" },
    html("strong", {}, "some weights can't be read"),
    html("p", {}, `They are in ${names}. Drop the data here, or `),
    button("Choose the data…", () => chooseAndOpen(app)),
  );
}

/**
 * @param {Context["app"]} app
 * @param {Overview} overview
 */
function memberChoice(app, { members, member }) {
  const options = members.map((name) => /** @type {Row} */ ([name, name]));
  const open = (/** @type {string} */ name) =>
    reopen(app, app.firstView(app.view.doc), { member: name });
  return choice("Member", options, member ?? "", open);
}

/**
 * @param {Context["app"]} app
 * @param {string} name
 */
function sizeField(app, name) {
  const value = Object.hasOwn(app.view.dims, name) ? app.view.dims[name] : "";
  return textField(name, { type: "number", min: 0, placeholder: "any", value }, (text) => {
    const others = Object.entries((app.pending ?? app.view).dims).filter(([key]) => key !== name);
    app.go({ dims: Object.fromEntries(text ? [...others, [name, Number(text)]] : others) });
  });
}

/**
 * @param {Context["app"]} app
 * @param {Overview} overview
 */
function graphList(app, { bodies, subgraphs }) {
  const entry = (/** @type {Row} */ [id, name], /** @type {typeof enterGroup} */ show) =>
    html(
      "li",
      {},
      button(name, () => show(app, id), { class: "link" }),
      id !== name && html("small", {}, id),
    );
  const entries = [
    ...(bodies.length > 1 ? bodies : []).map((body) => () => entry(body, showBody)),
    ...subgraphs.map((group) => () => entry(group, enterGroup)),
  ];
  return (
    entries.length > 0 &&
    html(
      "ul",
      { class: "list" },
      shortList(entries, (make) => make(), 8),
    )
  );
}

/** @param {Overview["operators"]} operators */
function operatorBars(operators) {
  const bar = (/** @type {[string, number]} */ [name, count]) => {
    const length = html("i");
    length.style.width = `${(100 * count) / operators[0][1]}%`;
    return html("li", {}, html("span", {}, name), html("span", {}, length), whole(count));
  };
  return operators.length > 0 && html("ul", { class: "bars" }, shortList(operators, bar, 10));
}
