// The overview of the model.

import { chooseData, openMember } from "../chrome/opening.js";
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
  const { files = [], subject } = app.shown ?? {};
  const models = subject?.models ?? [];
  const isMain = app.view.body === "graph";
  const end = (/** @type {End} */ { id, name, type, notes }) =>
    html(
      "li",
      {},
      isMain ? jump(context, name, { item: id }) : name,
      html("code", {}, type),
      notes.map((note) => html("small", {}, note)),
    );
  const ends = (/** @type {End[]} */ some, /** @type {number} */ count) => [
    some.length > 0 && html("ul", { class: "list" }, shortList(some[0].id, some, end, 8)),
    count > some.length &&
      html("small", {}, `The search finds the other ${whole(count - some.length)}.`),
  ];
  const vector = (/** @type {string} */ name) =>
    html("li", {}, jump(context, name, { tensor: ["named", name] }));
  return [
    heading(overview.name, overview.format),
    figures(overview.figures),
    models.map((model, at) => missingData(app, model, files[at].missing)),
    section(
      "Contents",
      models.length === 1 && files[0].members.length > 1 && memberChoice(app, models[0], files[0]),
    ),
    section("Inputs", ends(overview.inputs, overview.inputCount)),
    section("Outputs", ends(overview.outputs, overview.outputCount)),
    section(
      "Dimensions",
      app.source.isLive && overview.symbols.map((name) => sizeField(app, name)),
    ),
    section("Properties", rows(overview.rows.map(([key, text]) => [key, webLink(text)]))),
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
 * @param {VersionId} model
 * @param {string[]} missing
 */
function missingData(app, model, missing) {
  if (!missing.length) return null;
  const names = missing.slice(0, 3).join(", ") + (missing.length > 3 ? ", …" : "");
  return html(
    "div",
    { class: "problem" },
    html("strong", {}, `some weights of ${app.catalog.name(model)} can't be read`),
    html("p", {}, `They are in ${names}. Drop the data here, or `),
    button("Choose the data…", () => chooseData(app, model)),
  );
}

/**
 * @param {Context["app"]} app
 * @param {VersionId} model
 * @param {Files} files
 */
function memberChoice(app, model, { members, member }) {
  const options = members.map((name) => /** @type {Row} */ ([name, name]));
  return choice("Member", options, member, (name) => openMember(app, model, name));
}

/**
 * @param {Context["app"]} app
 * @param {string} name
 */
function sizeField(app, name) {
  const value = Object.hasOwn(app.wanted.dims, name) ? app.wanted.dims[name] : "";
  return textField(name, { type: "number", min: 0, placeholder: "any", value }, (text) => {
    const others = Object.entries(app.wanted.dims).filter(([key]) => key !== name);
    app.go({ dims: Object.fromEntries(text ? [...others, [name, Number(text)]] : others) });
  });
}

/**
 * @param {Context["app"]} app
 * @param {Overview} overview
 */
function graphList(app, { bodies, subgraphs }) {
  const entry = (/** @type {Link} */ { id, title: name }, /** @type {typeof enterGroup} */ show) =>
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
      shortList("Graphs", entries, (make) => make(), 8),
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
  return (
    operators.length > 0 &&
    html("ul", { class: "bars" }, shortList("Operators", operators, bar, 10))
  );
}
