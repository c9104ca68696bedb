// Running the model, on the user's click: its times, and in a comparison its accuracy.

import { TIME } from "./own-data.js";

/** @import { App } from "./app.js" */

/** The value of `View.color` for the accuracy of a comparison. */
export const SNR = "snr";

const MOST_EVENTS = 50_000;
const LEAST_TRACED = 0.5;

/** @type {Map<string, Accuracy>} By the pair of models and their sizes. */
const accuracies = new Map();

/** @param {App} app */
const pairOf = ({ shown }) => JSON.stringify([shown?.subject.models, shown?.subject.dims]);

/** @param {App} app */
export const accuracyOf = (app) => accuracies.get(pairOf(app));

/** @param {App} app */
export function runBoth(app) {
  const pair = pairOf(app);
  const work = async (/** @type {import("./tasks.js").Task} */ { signal }) => {
    accuracies.set(pair, await app.ask("accuracy", {}, signal));
    if (pair === pairOf(app)) await app.reach({ color: SNR }, { replace: true });
  };
  return app.attempt(() => app.tasks.run("Running both models…", work));
}

/** @param {App} app */
export function measure(app) {
  const { model } = app.view;
  const work = async (/** @type {import("./tasks.js").Task} */ { signal }) =>
    showTimes(app, model, await app.ask("measure", {}, signal));
  return app.attempt(() => app.tasks.run("Measuring…", work));
}

/**
 * @param {App} app
 * @param {any[]} events What onnxruntime's profiler wrote.
 * @returns {Promise<boolean>} False if it is of another model.
 */
export async function loadProfile(app, events) {
  const { model } = app.view;
  const times = await app.ask("trace_profile", { events: lastRuns(events) });
  if (times.traced >= LEAST_TRACED) await showTimes(app, model, times);
  return times.traced >= LEAST_TRACED;
}

/**
 * As many whole runs as a request can carry, with only what the server reads.
 * @param {any[]} events
 */
function lastRuns(events) {
  const isRun = (/** @type {any} */ event) => event?.name === "model_run";
  const timed = events
    .filter((event) => isRun(event) || event?.cat === "Node")
    .toSorted((a, b) => a.ts - b.ts || b.dur - a.dur);
  const first = timed.findIndex((event, at) => isRun(event) && timed.length - at <= MOST_EVENTS);
  return timed
    .slice(first < 0 ? Math.max(timed.findLastIndex(isRun), 0) : first)
    .map(({ cat, name, ts, dur, args: { op_name, node_index, output_type_shape } = {} }) => ({
      ...{ cat, name, ts, dur },
      args: { op_name, node_index, output_type_shape },
    }));
}

/**
 * Times are own data, so they colour, sort, export and outlast a reload as that does.
 * @param {App} app
 * @param {VersionId | null} model The one that was timed.
 * @param {Times} times
 */
async function showTimes(app, model, { microseconds, summary }) {
  const { unnamed } = await app.treeOf([
    ...app.data.nodes.keys(),
    ...microseconds.map(([id]) => id),
  ]);
  if (model === null || model !== app.view.model) return;
  const nodes = new Map([...app.data.nodesOf(model)].map(([id, held]) => [id, new Map(held)]));
  for (const held of nodes.values()) held.delete(TIME);
  for (const [id, time] of microseconds) nodes.set(id, new Map(nodes.get(id)).set(TIME, time));
  const kept = [...nodes].filter(([, held]) => held.size);
  app.annotate(app.data.with({ nodes: new Map(kept), model, unnamed }));
  await app.reach({ color: `data:${TIME}` });
  app.update({ remark: { text: summary } });
}
