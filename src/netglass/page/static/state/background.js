// What is worked out once the graph is drawn: its findings, or the changes between two models.

/** To check more would slow the first clicks, so that waits until the Findings tab is opened. */
const MOST_CHECKED_UNASKED = 20_000;

/** @param {import("./app.js").App} app */
export function workInBackground(app) {
  let latest = 0;
  const work = async () => {
    const [ticket, { other, target, scan }] = [++latest, app.view];
    Object.assign(app, { report: null, changes: [] });
    if (!app.shown || (other === null && !app.source.isLive)) return;
    if (other === null && !target && !scan && app.shown.overview.nodes > MOST_CHECKED_UNASKED)
      return;
    // After the first paint, so that it delays nothing.
    await new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));
    if (ticket !== latest) return;
    const check = (/** @type {AbortSignal | undefined} */ signal) =>
      app.ask("findings", { target, scan }, signal);
    // What the user has asked for may take long.
    const checked = () =>
      target || scan ? app.tasks.run("Checking…", ({ signal }) => check(signal)) : check(undefined);
    const learn = async () =>
      other === null
        ? { report: await checked() }
        : { changes: (await app.ask("comparison", {})).changes };
    // The tab asks again, and then shows the problem.
    const learned = await learn().catch(() => ({}));
    if (ticket === latest) app.update(learned);
  };
  app.watch(() => [app.shown?.subject, app.view.target, app.view.scan], work);
}
