// A node's ports and attributes.

import { addAttribute, editAttribute, removeAttribute, rewire } from "../chrome/edit-actions.js";
import { canEdit } from "../chrome/editing.js";
import { button, html, iconButton } from "../dom.js";
import { enterGroup } from "../state/actions.js";
import { jump, rows, shortList } from "./parts.js";

/** @import { Context } from "./parts.js" */

/**
 * @param {Context} context
 * @param {string} id Of the item that has them.
 * @param {Port[]} ports
 */
export function portList(context, id, ports) {
  const { app } = context;
  const entry = (/** @type {Value} */ each) => {
    const { name, type, value, tensor, role, scale, position } = each;
    const target = tensor ? { tensor } : value && { value };
    return html(
      "div",
      { class: "value" },
      target ? jump(context, name, target) : name,
      html("code", {}, type),
      [role, scale].map((text) => text && html("span", { class: "tag" }, text)),
      canEdit(app) &&
        position !== undefined &&
        iconButton("edit", `Rewire ${name}`, () => app.attempt(() => rewire(app, id, each))),
    );
  };
  if (ports.some((port) => port.name)) {
    return rows(ports.map(({ name, values }) => [name, shortList(name, values, entry, 8)]));
  }
  return shortList(
    "Values",
    ports.flatMap((port) => port.values),
    entry,
    8,
  );
}

/**
 * @param {Context} context
 * @param {Item} node
 */
export function attributeList(context, { id: node, node: described }) {
  if (!described) return null;
  const describe = (/** @type {Attribute} */ each) => {
    const { value, graphs = [], tensors = [] } = each;
    const isTypable = canEdit(context.app) && each.text !== null;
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
      isTypable &&
        iconButton("edit", `Edit ${each.name}`, () => editAttribute(context.app, node, each)),
      canEdit(context.app) &&
        each.given &&
        iconButton("close", `Remove ${each.name}`, () =>
          removeAttribute(context.app, node, each.name),
        ),
      each.doc && html("small", {}, each.doc),
      graphs.map(enter),
      tensors.map((tensor, at) =>
        jump(context, tensors.length > 1 ? `Values ${at}` : "Values", { tensor }),
      ),
    );
  };
  // An operator that is not known may take any.
  const takesMore = canEdit(context.app) && (described.unset.length > 0 || !described.operator);
  const add = () => addAttribute(context.app, node, described.unset);
  return [
    rows(described.attributes.map((each) => [each.name, describe(each)])),
    takesMore && button("Add an attribute…", add, { class: "link" }),
  ];
}
