// The Data tab: the user's own figures for nodes.

import { button, html } from "../dom.js";
import { figure, plural } from "../format.js";
import { jump } from "../panel/parts.js";
import { sortableTable } from "./table.js";

/** @typedef {import("./table.js").KeyedColumn<[string, Map<string, unknown>]>} Column */

/** @param {import("../panel/parts.js").Context} context */
export async function dataTab(context) {
  const { app } = context;
  const nodes = app.data.nodesOf(app.view.model);
  const tree = await app.treeOf(nodes.keys());
  const { all, numeric } = app.data.keys;
  /** @returns {Column} */
  const column = (/** @type {string} */ key) => {
    const isNumber = numeric.includes(key);
    const text = (/** @type {unknown} */ x) => (typeof x === "number" ? figure(x) : `${x ?? ""}`);
    const order = (/** @type {unknown} */ x) => (isNumber ? Number(x) || 0 : text(x));
    return {
      title: key,
      isNumber,
      key: ([, x]) => order(x.get(key)),
      show: ([, x]) => text(x.get(key)),
    };
  };
  /** @type {Column} */
  const node = {
    title: "Node",
    key: ([id]) => id,
    show: ([id]) => (tree.has(id) ? jump(context, id, { item: id }) : id),
  };
  const rows = [...nodes];
  const table = sortableTable(app, "Your data", [node, ...all.map(column)], rows);
  const strays = rows.filter(([id]) => !tree.has(id)).length;
  const total = `${plural(rows.length, "node")}${strays ? `, ${strays} not in this model` : ""}`;
  const forget = async () => {
    await app.go({ tab: "graph", color: "" });
    app.annotate(app.data.with({ nodes: new Map() }));
  };
  const tools = [button("Remove this data", forget), html("span", { class: "muted" }, total)];
  return [html("div", { class: "toolbar" }, tools), table];
}
