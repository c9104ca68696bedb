// A node, a group, a value, or several nodes at once.

import { button, html, icon } from "../dom.js";
import { figure, plural } from "../format.js";
import { peek } from "../graph/peek.js";
import { enterGroup, isOpen, selection, toggleGroup, toggleTrace } from "../state/actions.js";
import { heading, jump, nodeList, rows, section, shortList } from "./parts.js";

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
  const reference = item.operator && jump(context, "Reference", { operator: item.operator });
  const own = [...(app.data.nodes.get(id) ?? [])];
  return [
    heading(item.title, [
      GROUP_KINDS.get(item.kind) ?? `Operator · ${item.category}`,
      reference && " · ",
      reference,
    ]),
    html("div", { class: "actions" }, item.members && groupActions(app, item), traceButtons(app)),
    rows([...item.rows, ...pathRow(context, item)]),
    section("Attributes", attributeList(context, item.attributes ?? [])),
    section("Inputs", portList(context, item.inputs)),
    section("Outputs", portList(context, item.outputs)),
    section("Metadata", rows(item.metadata ?? [])),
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
export async function valuePanel(context, [maker, name]) {
  const { outputs } = await context.app.ask("item", { id: maker });
  const value = outputs.flatMap((port) => port.values).find((each) => each.name === name);
  return value ? describeValue(context, value, "Value", null) : heading(name, "No such value");
}

/** @param {Context} context */
export function selectionPanel(context) {
  const ids = selection(context.app.view);
  return [
    heading(plural(ids.length, "item"), "Selection"),
    html("div", { class: "actions" }, traceButtons(context.app)),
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
  const { maker, tensor } = value;
  return [
    heading(value.name, role),
    html("div", { class: "actions" }, pill && traceButtons(context.app)),
    rows([["type", html("code", {}, value.type || "unknown")], ...value.rows]),
    section("Made by", maker && maker.id !== pill?.id && nodeList(context, [maker])),
    section("Values", tensor && jump(context, value.role ?? "", { tensor })),
    section("Read by", nodeList(context, value.readers ?? [])),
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
    button(isOpen(app, id) ? "Close" : "Open", () => toggleGroup(app, id)),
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
 * @param {Context} context
 * @param {Port[]} ports
 */
function portList(context, ports) {
  const entry = (/** @type {Value} */ { name, type, value, tensor, role, rows: facts }) => {
    const target = tensor ? { tensor } : value && { value };
    const scale = facts.find(([label]) => label === "quantisation")?.[1];
    return html(
      "div",
      { class: "value" },
      target ? jump(context, name, target) : name,
      html("code", {}, type),
      [role, scale].map((text) => text && html("span", { class: "tag" }, text)),
    );
  };
  if (ports.some((port) => port.name)) {
    return rows(ports.map(({ name, values }) => [name, shortList(values, entry, 8)]));
  }
  return shortList(
    ports.flatMap((port) => port.values),
    entry,
    8,
  );
}

/**
 * @param {Context} context
 * @param {Attribute[]} attributes
 */
function attributeList(context, attributes) {
  const describe = (/** @type {Attribute} */ each) => {
    const { value, graphs = [], tensors = [] } = each;
    const enter = (/** @type {Link} */ { id, title }) =>
      button(`Enter ${title}`, () => enterGroup(context.app, id), { class: "link" });
    const facts = [
      each.type,
      each.note,
      !each.isDefault && each.default && `default ${each.default}`,
    ];
    return html(
      "div",
      { class: each.given ? "value" : "value muted" },
      html("code", { class: "plain" }, value),
      each.isDefault && html("span", { class: "tag" }, "default"),
      html("small", {}, facts.filter(Boolean).join(" · ")),
      each.doc && html("small", {}, each.doc),
      graphs.map(enter),
      tensors.map((tensor, at) =>
        jump(context, tensors.length > 1 ? `Values ${at}` : "Values", { tensor }),
      ),
    );
  };
  return rows(attributes.map((each) => [each.name, describe(each)]));
}
