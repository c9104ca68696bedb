// The edits of a node or a value, and what each asks first.

import { NOTHING_OPENED, NOTHING_PICKED } from "../state/view.js";
import { prompt } from "./edit-prompt.js";
import { tryEdit } from "./editing.js";

/** @import { App } from "../state/app.js" */

/** @type {import("./editing.js").Landing} */
const IN_PLACE = { changes: {} };
const DTYPES = [
  "float32",
  "float16",
  "bfloat16",
  "float64",
  "uint8",
  "int8",
  "int32",
  "int64",
  "bool",
];

/** @param {string} name */
const inSyntax = (name) => (/^[a-z_]\w*$/i.test(name) ? name : JSON.stringify(name));

/**
 * @param {App} app
 * @param {Item} node
 */
export function renameNode(app, { id, kind, node }) {
  prompt(app, "Rename the node", [{ label: "Name", text: node?.name }], (name) => {
    const item = kind === "operator" ? name : id;
    const landing = { changes: { pick: { item } }, move: { reveal: item } };
    return [{ flag: "--rename-node", ids: [id], parts: [name] }, landing];
  });
}

/**
 * @param {App} app
 * @param {string} name
 * @param {Pick<EditRequest, "ids" | "tensor">} origin The item that makes the value, or its tensor.
 */
export function renameValue(app, name, origin) {
  prompt(app, "Rename the value", [{ label: "Name", text: name }], (text) => [
    { flag: "--rename", ...origin, parts: [name, text] },
  ]);
}

/**
 * @param {App} app
 * @param {string} id
 * @param {Attribute} attribute
 */
export function editAttribute(app, id, { name, type, text }) {
  prompt(app, `Set ${name} (${type})`, [{ label: "Value", text: text ?? "" }], (typed) => [
    { flag: "--set-attribute", ids: [id], parts: [name, typed] },
    IN_PLACE,
  ]);
}

/**
 * @param {App} app
 * @param {string} id
 * @param {Row[]} unset The names and types of those that its operator takes.
 */
export function addAttribute(app, id, unset) {
  const choices = unset.map(([name]) => name);
  const questions = [
    { label: "Name", draft: choices[0], choices },
    { label: "Value", hint: "1, 0.5, [1, 2] or text" },
  ];
  prompt(app, "Add an attribute", questions, (...parts) => [
    { flag: "--set-attribute", ids: [id], parts },
    IN_PLACE,
  ]);
}

/**
 * @param {App} app
 * @param {string} id
 * @param {string} name
 */
export const removeAttribute = (app, id, name) =>
  tryEdit(app, { flag: "--remove-attribute", ids: [id], parts: [name] }, IN_PLACE);

/**
 * @param {App} app
 * @param {string} id
 */
export const removeNode = (app, id) => tryEdit(app, { flag: "--remove-node", ids: [id] });

/**
 * @param {App} app
 * @param {string[]} ids
 */
export function extract(app, ids) {
  const changes = { ...NOTHING_PICKED, ...NOTHING_OPENED, body: "graph" };
  return tryEdit(app, { flag: "--extract-nodes", ids }, { changes, move: { home: true } });
}

/**
 * @param {App} app
 * @param {string} id
 * @param {Value} input
 */
export async function rewire(app, id, { name, position }) {
  const choices = await app.ask("earlier_values", { id });
  prompt(app, "Read another value", [{ label: "Value", text: name, choices }], (value) => [
    { flag: "--set-input", ids: [id], parts: [`${position}`, value] },
    IN_PLACE,
  ]);
}

/**
 * @param {App} app
 * @param {string} value The one that they are likely to follow, if any.
 */
export function insertNodes(app, value) {
  const draft = value && `${inSyntax(value)} = Relu(${inSyntax(value)})`;
  const hint = "In ONNX's syntax. x = Relu(x) comes between x and its consumers.";
  prompt(app, "Add nodes", [{ label: "Nodes", draft, hint }], (text) => [
    { flag: "--insert", parts: [text] },
  ]);
}

/**
 * @param {App} app
 * @param {Item} node
 */
export function replaceNode(app, { id, inputs }) {
  const draft = `Identity(${inSyntax(inputs[0]?.values[0].name ?? "x")})`;
  const hint =
    "In ONNX's syntax, as LeakyRelu <alpha = 0.2> (x). The last node's outputs take over.";
  prompt(app, "Replace the node", [{ label: "Nodes", draft, hint }], (text) => [
    { flag: "--replace", ids: [id], parts: [text] },
  ]);
}

/**
 * @param {App} app
 * @param {string} name Of an input or an output.
 */
export function setType(app, name) {
  prompt(app, `Set the element type of ${name}`, [{ label: "Type", choices: DTYPES }], (dtype) => [
    { flag: "--set-type", parts: [name, dtype] },
    IN_PLACE,
  ]);
}

/**
 * @param {App} app
 * @param {string} name
 */
export const addOutput = (app, name) => tryEdit(app, { flag: "--add-outputs", parts: [name] });
