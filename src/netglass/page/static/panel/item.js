// A node, a group, a value, or several nodes at once.

import * as edits from "../chrome/edit-actions.js";
import { canEdit } from "../chrome/editing.js";
import { button, html, icon } from "../dom.js";
import { figure, plural } from "../format.js";
import { peek } from "../graph/peek.js";
import { enterGroup, isOpen, selection, toggleGroup, toggleTrace } from "../state/actions.js";
import { findingCard } from "../tabs/findings.js";
import { heading, jump, nodeList, rows, section, shortList } from "./parts.js";
import { attributeList, portList } from "./signature.js";
import { accuracyOf } from "../state/running.js";

/** @import { Context } from "./parts.js" */

const GROUP_KINDS = new Map(
  Object.entries({
    scope: "Group",
    subgraph: "Subgraph",
    function: "Function call",
    run: "Consecutive nodes",
    shapes: "Nodes that compute a shape",
    quantization: "A quantise and dequantise pair",
  }),
);

/**
 * @param {Context} context
 * @param {string} id
 */
export async function itemPanel(context, id) {
  const { app } = context;
  const item = await app.ask("item", { id });
  if (item.kind === "input" || item.kind === "output") {
    const [value] = [...item.inputs, ...item.outputs][0].values;
    return describeValue(context, value, item.kind === "input" ? "Input" : "Output", item);
  }
  const operator = item.node?.operator;
  const reference = operator && jump(context, "Reference", { operator });
  const own = await ownData(app, id, !!item.members);
  const snr = accuracyOf(app)?.points.find((point) => point.id === id);
  return [
    heading(item.title, [
      GROUP_KINDS.get(item.kind) ?? `Operator · ${item.node?.category}`,
      reference && " · ",
      reference,
    ]),
    html("div", { class: "actions" }, item.members && groupActions(app, item), traceButtons(app)),
    html("div", { class: "actions" }, canEdit(app) && editButtons(app, item)),
    ...remarks(app, item),
    rows([...item.rows, ...pathRow(context, item)]),
    section("Accuracy", snr && rows([["SNR", snr.text]])),
    section("Attributes", attributeList(context, item)),
    section("Inputs", portList(context, id, item.inputs)),
    section("Outputs", portList(context, id, item.outputs)),
    section("Metadata", rows(item.node?.metadata ?? [])),
    section(
      "Your data",
      rows(own.map(([key, x]) => [key, typeof x === "number" ? figure(x) : `${x}`])),
    ),
    section("Members", nodeList(context, item.members ?? [])),
  ];
}

/**
 * @param {Context} context
 * @param {ValueId} id
 */
export async function valuePanel(context, [producer, name]) {
  const { outputs } = await context.app.ask("item", { id: producer });
  const value = outputs.flatMap((port) => port.values).find((each) => each.name === name);
  return value ? describeValue(context, value, "Value", null) : heading(name, "No such value");
}

/** @param {Context} context */
export function selectionPanel(context) {
  const ids = selection(context.app.view);
  return [
    heading(plural(ids.length, "item"), "Selection"),
    html(
      "div",
      { class: "actions" },
      traceButtons(context.app),
      canEdit(context.app) && button("Extract", () => edits.extract(context.app, ids)),
    ),
    section(
      "Selected",
      nodeList(
        context,
        ids.map((id) => ({ id, title: id })),
      ),
    ),
  ];
}

/**
 * @param {Context} context
 * @param {Value} value
 * @param {string} role
 * @param {Item | null} pill
 */
function describeValue(context, value, role, pill) {
  const [{ app }, { producer, tensor }] = [context, value];
  const rename = () =>
    edits.renameValue(
      app,
      value.value?.[1] ?? value.name,
      producer ? { ids: [producer.id] } : { tensor },
    );
  const changes = [
    button("Rename", rename),
    button("Add a node after", () => edits.insertNodes(app, value.name)),
    pill
      ? button("Set the type", () => edits.setType(app, value.name))
      : button("Make an output", () => edits.addOutput(app, value.name)),
  ];
  return [
    heading(value.name, role),
    html("div", { class: "actions" }, producer && traceButtons(app)),
    html("div", { class: "actions" }, canEdit(app) && changes),
    ...(pill ? remarks(app, pill) : []),
    rows([
      ["type", html("code", {}, value.type || "unknown")],
      ...(value.scale ? [/** @type {Row} */ (["quantisation", value.scale])] : []),
      ...value.rows,
    ]),
    section("Made by", producer && producer.id !== pill?.id && nodeList(context, [producer])),
    section("Values", tensor && jump(context, value.role ?? "", { tensor })),
    section("Read by", nodeList(context, value.consumers ?? [])),
  ];
}

/**
 * What a comparison or the checker says of an item.
 * @param {Context["app"]} app
 * @param {Item} item
 */
function remarks(app, { id, change, changes }) {
  const findings =
    app.report?.findings.filter((f) => f.items.includes(id) || f.groups.includes(id)) ?? [];
  return [
    changes.length > 0 &&
      html(
        "ul",
        { class: `finding ${change}` },
        changes.map((text) => html("li", {}, text)),
      ),
    shortList("Findings", findings, (finding) => findingCard(finding, null), 3),
  ];
}

/**
 * @param {Context["app"]} app
 * @param {Item} item
 */
function editButtons(app, item) {
  const isNode = !!item.node;
  return [
    isNode && button("Rename", () => edits.renameNode(app, item)),
    isNode && button("Replace", () => edits.replaceNode(app, item)),
    isNode && button("Delete", () => edits.removeNode(app, item.id)),
    button("Extract", () => edits.extract(app, [item.id]), {
      title: "Keep only this, as a model of its own",
    }),
  ];
}

/** @param {Context["app"]} app */
function traceButtons(app) {
  const ways = /** @type {const} */ ([
    ["up", "upstream", "Upstream"],
    ["down", "downstream", "Downstream"],
  ]);
  return ways.map(([way, picture, label]) =>
    button([icon(picture), label], () => toggleTrace(app, way), {
      "aria-pressed": app.view.trace.includes(way),
    }),
  );
}

/**
 * @param {Context["app"]} app
 * @param {Item} group
 */
function groupActions(app, group) {
  const { id } = group;
  const inPlace = [
    button(isOpen(app, id) ? "Close" : "Open", () => toggleGroup(app, id), {
      "data-key": "toggle",
    }),
    button("Open all within", () => app.go({}, { within: id, anchor: id, reveal: id })),
  ];
  return [
    ...(app.source.isLive ? inPlace : []),
    button("Enter", () => enterGroup(app, id)),
    button("Peek", () => app.attempt(() => peek(app, group))),
  ];
}

/**
 * @param {Context} context
 * @param {Item} item
 * @returns {[string, import("../dom.js").Children][]}
 */
function pathRow(context, { path }) {
  const steps = path.flatMap(({ id, title }) => [" › ", jump(context, title, { item: id })]);
  return path.length ? [["within", steps.slice(1)]] : [];
}

/**
 * A group's numbers are the sums over it, as in the colouring.
 * @param {import("../state/app.js").App} app
 * @param {string} id
 * @param {boolean} isGroup
 */
async function ownData(app, id, isGroup) {
  const nodes = app.data.nodesOf(app.view.model);
  const own = new Map(nodes.get(id));
  for (const key of isGroup ? app.data.keys.numeric : []) {
    const total = (await app.treeOf(nodes.keys())).sums(nodes, key).get(id);
    if (total !== undefined) own.set(key, total);
  }
  return [...own];
}
