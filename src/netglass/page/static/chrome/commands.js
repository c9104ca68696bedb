// Every command once. The keys, the menus and the list of keys all come from here.

import { byId, chooseFiles } from "../dom.js";
import { ZOOM_STEP } from "../graph/stage.js";
import * as actions from "../state/actions.js";
import { IS_WIDGET } from "../state/kernel.js";
import { NOTHING_PICKED } from "../state/view.js";
import { stepThroughChanges } from "../tabs/compare.js";
import { copy } from "./dialogs.js";
import { removeNode } from "./edit-actions.js";
import { canEdit, canRedo, canUndo, redo, undo } from "./editing.js";
import { exportDialog, exportRules, exportView } from "./exporting.js";
import { loadNotes } from "./notes.js";
import { askForUrl, chooseAndOpen, openExample } from "./opening.js";
import { savedViewsDialog } from "./saved-views.js";

/**
 * @typedef {object} Command
 * @property {string} label
 * @property {string[]} keys As `Mod+Shift+E`. Mod is Ctrl or Cmd.
 * @property {() => unknown} run
 * @property {() => unknown} when Whether it can be used.
 * @property {() => boolean} [isOn] For one that switches something.
 */

/**
 * @param {string} label
 * @param {string} keys Parted by spaces.
 * @param {Command["run"]} run
 * @param {Command["when"]} when
 * @returns {Command}
 */
const command = (label, keys, run, when) => ({
  label,
  keys: keys.split(" ").filter(Boolean),
  run,
  when,
});

/**
 * By the heading under which they are listed.
 * @param {import("../panel/parts.js").Context} context
 * @param {import("./search.js").Search} search
 */
export function commandsOf(context, search) {
  const { app, stage } = context;
  const isLive = () => app.source.isLive;
  const hasModel = () => app.shown;
  const canLayOut = () => isLive() && hasModel();
  const hasGraph = () => hasModel() && !byId("stage").inert;
  const selected = () => actions.selection(app.wanted);
  const canTrace = () => selected().length || app.view.pick?.value;
  const isOnCanvas = () =>
    [stage.canvas.element, document.body].some((x) => x === document.activeElement);

  /** @type {(label: string, keys: string, key: "weights" | "attributes" | "names" | "ports" | "sideways") => Command} */
  const viewSwitch = (label, keys, key) => ({
    ...command(label, keys, () => app.go({ [key]: !app.wanted[key] }), canLayOut),
    isOn: () => app.wanted[key],
  });
  /** @type {(label: string, keys: string, key: "wheelZooms" | "legend" | "minimap") => Command} */
  const settingSwitch = (label, keys, key) => ({
    ...command(label, keys, () => app.configure({ [key]: !app.settings[key] }), hasModel),
    isOn: () => app.settings[key],
  });

  const activate = () =>
    stage.picked?.group ? actions.toggleGroup(app, stage.picked.id) : byId("panel").focus();
  const copyLink = () => {
    app.note({ at: stage.canvas.camera.spot });
    return copy(location.href, "the link");
  };
  const copyNames = () => {
    const { value, tensor } = app.view.pick ?? {};
    return copy(value?.[1] ?? tensor?.[1].toString() ?? selected().join("\n"), "the names");
  };
  const loadData = async () => loadNotes(app, await chooseFiles({ accept: ".json" }));
  const fullScreen = () =>
    document.fullscreenElement
      ? document.exitFullscreen()
      : document.documentElement.requestFullscreen();

  return {
    File: [
      command("Open…", "Mod+O", () => chooseAndOpen(app), isLive),
      command("Open a URL…", "", () => askForUrl(app), isLive),
      command("Open the example", "", () => openExample(app), isLive),
      command("Export…", "", () => exportDialog(context), hasModel),
      command(
        "Export as PNG",
        "Mod+Shift+E",
        () => exportView(context, { format: "png" }),
        hasModel,
      ),
      command("Export as SVG", "Mod+Alt+E", () => exportView(context, { format: "svg" }), hasModel),
      command("Copy a link to this view", "", copyLink, () => hasModel() && !IS_WIDGET),
      command("Saved views…", "", () => savedViewsDialog(context), hasModel),
      command("Load data for nodes…", "", loadData, hasModel),
      command(
        "Save colour rules",
        "",
        () => exportRules(app),
        () => app.data.rules.length,
      ),
    ],
    Show: [
      viewSwitch("Weights", "Mod+I", "weights"),
      viewSwitch("Attributes", "Mod+D", "attributes"),
      viewSwitch("Names", "Mod+U", "names"),
      viewSwitch("Ports", "", "ports"),
      viewSwitch("Left to right", "Mod+K", "sideways"),
      settingSwitch("Legend", "L", "legend"),
      settingSwitch("Minimap", "M", "minimap"),
      settingSwitch("The wheel zooms", "Mod+M", "wheelZooms"),
    ],
    Groups: [
      command("Overview", "O", () => actions.regroup(app, "overview"), canLayOut),
      command("Open all", "E", () => actions.regroup(app, "all"), canLayOut),
      command("Close all", "C", () => actions.regroup(app, "none"), canLayOut),
      command("Flatten", "", () => actions.regroup(app, "flat"), canLayOut),
    ],
    Move: [
      command("Search", "/ Mod+F", () => search.focus(), hasModel),
      command("Zoom in", "Shift+ArrowUp + =", () => stage.zoomBy(ZOOM_STEP), hasGraph),
      command("Zoom out", "Shift+ArrowDown -", () => stage.zoomBy(1 / ZOOM_STEP), hasGraph),
      command(
        "Actual size",
        "Shift+Backspace",
        () => stage.zoomBy(1 / stage.canvas.camera.scale),
        hasGraph,
      ),
      command(
        "Fit",
        "Space",
        () => stage.fit(),
        () => hasGraph() && isOnCanvas(),
      ),
      command("Full screen", "F", fullScreen, () => document.fullscreenEnabled),
    ],
    Edit: [
      command(
        "Delete the node",
        "Delete",
        () => removeNode(app, selected()[0]),
        () =>
          canEdit(app) &&
          hasGraph() &&
          isOnCanvas() &&
          selected().length === 1 &&
          stage.canvas.byId.get(selected()[0])?.kind === "operator",
      ),
      command(
        "Undo",
        "Mod+Z",
        () => undo(app),
        () => canUndo(app),
      ),
      command(
        "Redo",
        "Mod+Shift+Z Mod+Y",
        () => redo(app),
        () => canRedo(app),
      ),
    ],
    Compare: [
      command(
        "Next change",
        "N",
        () => stepThroughChanges(app, 1),
        () => app.changes.length,
      ),
      command(
        "Previous change",
        "P",
        () => stepThroughChanges(app, -1),
        () => app.changes.length,
      ),
    ],
    Select: [
      command(
        "Open or close a group; read a node",
        "Enter",
        activate,
        () => isOnCanvas() && stage.picked,
      ),
      command(
        "Enter a group",
        "Shift+Enter",
        () => actions.enterGroup(app, selected()[0]),
        () => isOnCanvas() && stage.picked?.group,
      ),
      command(
        "Back",
        "Alt+ArrowLeft",
        () => app.trail.back(),
        () => app.trail.canGoBack,
      ),
      command("Step out", "Backspace", () => actions.stepOut(app), hasGraph),
      command(
        "Leave",
        "Escape",
        () => (isOnCanvas() || app.isBusy ? actions.leave(app) : stage.canvas.element.focus()),
        () => app.isBusy || hasGraph(),
      ),
      command("Trace upstream", "U", () => actions.toggleTrace(app, "up"), canTrace),
      command("Trace downstream", "D", () => actions.toggleTrace(app, "down"), canTrace),
      command("Copy names", "Mod+C", copyNames, () => app.view.pick && getSelection()?.isCollapsed),
      command("Show the model's overview", "Mod+Enter", () => app.go(NOTHING_PICKED), hasModel),
    ],
  };
}
