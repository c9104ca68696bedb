// Colouring by where a target would run each node.

export const PLACEMENT = "placement";

const [ON_TARGET, ELSEWHERE, BOTH] = ["tint-0", "tint-2", "tint-4"];

/**
 * A node that the runtime folds or fuses away has no colour.
 * @param {import("../state/app.js").App} app
 */
export async function placementColouring(app) {
  const { report } = app;
  /** @type {Map<string, string>} */
  const tints = new Map();
  if (!report?.placement) return { tints, legend: null };
  const { taken, elsewhere } = report.placement;
  const tree = await app.treeOf([...taken, ...elsewhere]);
  for (const id of tree.withGroups(taken)) tints.set(id, ON_TARGET);
  for (const id of tree.withGroups(elsewhere)) tints.set(id, tints.has(id) ? BOTH : ELSEWHERE);
  const swatches = [
    { look: ON_TARGET, label: `on ${report.target}` },
    { look: ELSEWHERE, label: "refused, or on the CPU" },
    { look: BOTH, label: "some of each" },
  ];
  const used = new Set(tints.values());
  return { tints, legend: null, swatches: swatches.filter(({ look }) => used.has(look)) };
}
