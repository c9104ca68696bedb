// An operator's reference.

import { html } from "../dom.js";
import { heading, rows, section, webLink } from "./parts.js";

/**
 * Paragraphs and code. The rest of the Markdown stays as it is written.
 * @param {string} text
 */
function prose(text) {
  const inline = (/** @type {string} */ words) =>
    words.split(/`([^`]+)`/).map((part, at) => (at % 2 ? html("code", {}, part) : part));
  const unwrapped = (/** @type {string} */ words) =>
    words
      .replace(/\n(?!\s*[-*\d])\s*/g, " ")
      .replace(/\[(.*?)\]\(.*?\)/g, "$1")
      .replaceAll("**", "");
  /** @type {(part: string, at: number) => HTMLElement[]} */
  const blocks = (part, at) => {
    const paragraphs = part.split(/\n\s*\n/).filter((each) => each.trim());
    if (at % 2) return [html("pre", { tabindex: 0 }, part.replace(/^\n|\s+$/g, ""))];
    return paragraphs.map((each) => html("p", { class: "prose" }, inline(unwrapped(each.trim()))));
  };
  return text.split(/```\w*/).flatMap(blocks);
}

/**
 * @param {import("./parts.js").Context} context
 * @param {OperatorId} id
 */
export async function operatorPanel({ app }, id) {
  const operator = await app.source.ask("operator", { operator: id });
  const slots = (/** @type {"inputs" | "outputs" | "attributes"} */ side) =>
    rows(
      operator[side].map(({ name, type, option }) => [
        name,
        [
          html("code", {}, [type, option].filter(Boolean).join(" · ")),
          ...prose(operator.prose?.notes[side][name] ?? ""),
        ],
      ]),
    );
  const example = (/** @type {Row} */ [name, code]) =>
    html("details", {}, html("summary", {}, name), html("pre", { tabindex: 0 }, code));
  return [
    heading(operator.name, [operator.version, " · ", webLink(operator.url, "Specification")]),
    ...prose(operator.prose?.text ?? ""),
    section("Attributes", slots("attributes")),
    section("Inputs", slots("inputs")),
    section("Outputs", slots("outputs")),
    section("Type constraints", rows(operator.constraints)),
    section("Examples", operator.prose?.examples.map(example)),
  ];
}
