// Taking a view away: as a picture, a page, a layout, or a set of rules.

import { checkbox, choice, download } from "../dom.js";
import { ownKey } from "../graph/decor.js";
import { exportPicture } from "../graph/export.js";
import { downloadOffer } from "../state/sources.js";
import { layoutOf } from "../state/view.js";
import { form, openDialog } from "./dialogs.js";

/** @import { Context } from "../panel/parts.js" */
/** @import { Options } from "../graph/export.js" */

/** @param {Context["app"]} app */
const stemOf = (app) => app.shown?.overview.name.replace(/\.\w+$/, "") || "model";

/**
 * @param {Context} context
 * @param {Options} options
 */
export function exportView({ app, stage }, options) {
  return app.tasks.queue("Exporting…", async ({ signal }) => {
    const layout = layoutOf(app.view);
    if (options.format === "json")
      await downloadOffer(await app.ask("layout_file", { layout }, signal), signal);
    else if (options.format === "html") {
      await downloadOffer(
        await app.ask("page_file", { layout, notes: notesOf(app) }, signal),
        signal,
      );
    } else await exportPicture(stage.canvas, stage.key, stemOf(app), options);
  });
}

/**
 * @param {Context["app"]} app
 * @returns {Source["notes"]}
 */
function notesOf({ data, view }) {
  const held = data.with({ nodes: data.nodesOf(view.model), model: null, unnamed: [] });
  return { data: held, color: ownKey(view.color) === undefined ? "" : view.color };
}

/** @param {Context} context */
export function exportDialog(context) {
  const { app } = context;
  const options = { format: "svg", onScreen: false, transparent: false };
  const served = { html: "HTML page, without weights", json: "Layout as JSON" };
  const formats = Object.entries({ svg: "SVG", png: "PNG", ...(app.source.isLive && served) });
  const forPictures = [
    checkbox("Only what is on the screen", false, (isOn) => (options.onScreen = isOn)),
    checkbox("Transparent background", false, (isOn) => (options.transparent = isOn)),
  ];
  const format = choice("Format", formats, options.format, (chosen) => {
    options.format = chosen;
    for (const field of forPictures) field.hidden = chosen in served;
  });
  const submit = () => {
    dialog.close();
    app.attempt(() => exportView(context, options));
  };
  const dialog = openDialog("Export", form("Export", submit, format, forPictures));
}

/** @param {Context["app"]} app */
export function exportRules(app) {
  const text = JSON.stringify({ rules: app.data.rules }, null, 2);
  download(new Blob([text], { type: "application/json" }), `${stemOf(app)}-rules.json`);
}
