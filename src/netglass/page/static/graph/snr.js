// Colouring a comparison by how much of the signal is left.

import { accuracyOf } from "../state/running.js";

/** The lowest SNR of each step, from the palest. */
const STEPS_DB = [80, 50, 30, 15, 0];

/**
 * A group has the colour of its worst member.
 * @param {import("../state/app.js").App} app
 */
export async function snrColouring(app) {
  /** @type {Map<string, string>} */
  const tints = new Map();
  const points = accuracyOf(app)?.points ?? [];
  const tree = await app.treeOf(points.map(({ id }) => id));
  for (const [step, lowest] of STEPS_DB.entries()) {
    const within = points.filter(({ snr }) => snr >= lowest && !(snr >= STEPS_DB[step - 1]));
    for (const id of tree.withGroups(within.map(({ id }) => id))) tints.set(id, `heat-${step + 1}`);
  }
  const steps = STEPS_DB.map((lowest, at) => (lowest ? `≥ ${lowest}` : `< ${STEPS_DB[at - 1]}`));
  return { tints, legend: points.length ? { title: "SNR (dB)", steps } : null };
}
