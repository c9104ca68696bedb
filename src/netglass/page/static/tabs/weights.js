// The Weights tab.

import { checkbox, fill, html } from "../dom.js";
import { bytes, count, plural, whole } from "../format.js";
import { jump } from "../panel/parts.js";
import { sortableTable } from "./table.js";

/** @param {import("../panel/parts.js").Context} context */
export async function weightsTab(context) {
  const weights = await context.app.ask("weights");
  const isConstant = (/** @type {Weight} */ { role }) => role === "Constant";
  const storage = (/** @type {Weight} */ each) =>
    [each.role !== "Initializer" && each.role, each.storage].filter(Boolean).join(", ");
  /** @type {import("./table.js").Column<Weight>[]} */
  const columns = [
    {
      title: "Name",
      key: (w) => w.name,
      show: (w) => jump(context, w.name, { tensor: ["named", w.name] }),
    },
    { title: "Type", key: (w) => w.type, show: (w) => html("code", {}, w.type) },
    { title: "Values", key: (w) => w.values, show: (w) => whole(w.values), isNumber: true },
    { title: "Size", key: (w) => w.bytes, show: (w) => bytes(w.bytes), isNumber: true },
    {
      title: "Read by",
      key: (w) => w.readers[0]?.title ?? "",
      show: (w) => w.readers.map(({ id, title }) => jump(context, title, { item: id })),
    },
    { title: "Storage", key: storage },
  ];
  const table = sortableTable("Weights", columns);
  const filter = html("input", { type: "search", placeholder: "Filter", "aria-label": "Filter" });
  const total = html("span", { class: "muted" });
  const sum = (/** @type {Weight[]} */ some, /** @type {"bytes" | "values"} */ key) =>
    some.reduce((all, weight) => all + weight[key], 0);
  // Some exporters keep their weights in Constant nodes.
  let withConstants = sum(weights.filter(isConstant), "bytes") > sum(weights, "bytes") / 2;

  const update = () => {
    const words = filter.value.toLowerCase().split(" ");
    const fits = (/** @type {Weight} */ { name, type }) =>
      words.every((word) => `${name} ${type}`.toLowerCase().includes(word));
    const shown = weights.filter((each) => (withConstants || !isConstant(each)) && fits(each));
    const [values, size] = [count(sum(shown, "values")), bytes(sum(shown, "bytes"))];
    fill(total, `${plural(shown.length, "tensor")}, ${values} values, ${size}`);
    table.show(shown);
  };
  const constants = checkbox("Constant nodes", withConstants, (checked) => {
    withConstants = checked;
    update();
  });
  filter.addEventListener("input", update);
  update();
  const tools = html(
    "div",
    { class: "toolbar" },
    filter,
    weights.some(isConstant) && constants,
    total,
  );
  return [tools, table.element];
}
