// What the page shows beside or instead of a model: the welcome, progress, errors and questions.

import { button, byId, chooseFiles, fill, html, icon, iconButton } from "../dom.js";
import { offerButtons, problemNote, shortList } from "../panel/parts.js";
import { refill } from "../refill.js";
import { findingCard } from "../tabs/findings.js";
import { form } from "./dialogs.js";
import { outdatedEdits, reload, reloadEdited } from "./following.js";
import { askForUrl, chooseAndOpen, openExample, openMember, unlock } from "./opening.js";

/** @import { Children } from "../dom.js" */
/** @import { App } from "../state/app.js" */

/** @param {App} app */
function welcome(app) {
  return html(
    "div",
    { class: "drop-target" },
    icon("upload"),
    html("h1", {}, "Drop a model here"),
    html(
      "p",
      {},
      "ONNX or ESP-DL, with its data files or its key. Archives and text forms open too.",
    ),
    html(
      "div",
      { class: "actions" },
      button("Choose files…", () => chooseAndOpen(app), { class: "primary" }),
      button("Open a URL…", () => askForUrl(app)),
      button("Open the example", () => openExample(app)),
    ),
    html("small", {}, "Files go only to the netglass that serves this page."),
  );
}

/**
 * @param {App} app
 * @param {View} view
 * @param {VersionId} model
 */
function keyForm(app, view, model) {
  const props = { "aria-label": "Key", placeholder: "32 hex digits" };
  const choose = async () => {
    const [file] = await chooseFiles();
    unlock(app, view, model, new Uint8Array(await file.slice(0, 4096).arrayBuffer()));
  };
  return form(
    "Open",
    (text) => unlock(app, view, model, new TextEncoder().encode(text)),
    html("input", { ...props, required: true, autocomplete: "off" }),
    button("Choose a key file…", choose),
  );
}

/**
 * @param {App} app
 * @param {View} view
 * @param {VersionId} model
 * @param {string[]} members
 */
function memberForm(app, view, model, members) {
  const open = (/** @type {string} */ name) => openMember(app, model, name, view);
  const buttons = shortList("Members", members, (name) => button(name, () => open(name)), 10);
  const props = { "aria-label": "Member", placeholder: "Another member", required: true };
  return form("Open", open, buttons, html("input", props));
}

/**
 * A problem, with the forms that get past it.
 * @param {App} app
 * @param {Failure} failure
 */
function explained(app, { problem, view, offers = [] }) {
  const { needs, members = [], model } = problem;
  return [
    problemNote(problem),
    model !== undefined && needs === "key" && keyForm(app, view, model),
    model !== undefined && members.length > 0 && memberForm(app, view, model, members),
    offerButtons(offers),
  ];
}

/**
 * @param {string} look
 * @param {Children} content
 * @param {(() => unknown) | null} dismiss
 */
function notice(look, content, dismiss) {
  const props = { class: `notice ${look}`, "data-key": look, role: look !== "remark" && "alert" };
  return html(
    "div",
    props,
    html("div", {}, content),
    dismiss && iconButton("close", "Dismiss", dismiss),
  );
}

/**
 * @param {App} app
 * @param {View} view
 * @param {VersionId} model
 */
function editsQuestion(app, view, model) {
  const answer = (/** @type {"all" | "some" | "none"} */ kept) => () =>
    reloadEdited(app, view, model, kept);
  /** @type {Offer[]} */
  const offers = [
    ["Make the edits again", answer("all")],
    ["Reload without them", answer("none")],
  ];
  if (app.setback && app.catalog.edits(model) > 1) offers.push(["Make the others", answer("some")]);
  const message = `${app.catalog.name(model)} has changed since it was edited here`;
  return [
    problemNote({ message }),
    app.setback && problemNote(app.setback.problem),
    offerButtons(offers),
  ];
}

/**
 * It follows from the state, so nothing but an answer takes it away.
 * @param {App} app
 */
function staleNotice(app) {
  const model = outdatedEdits(app, app.view);
  if (model !== undefined) return notice("stale", editsQuestion(app, app.view, model), null);
  if (!app.setback || !app.shown || app.setback.view.model === null) return null;
  if (outdatedEdits(app, app.setback.view) !== undefined) return null;
  const note = html("p", {}, "The file has changed, and the page shows it as it was.");
  const offers = /** @type {Offer[]} */ ([["Try again", () => reload(app)]]);
  return notice("stale", [note, ...explained(app, { ...app.setback, offers })], null);
}

/**
 * @param {App} app
 * @param {Failure} failure
 */
function failureNotice(app, failure) {
  const dismiss = () => app.update({ failure: null });
  const model = outdatedEdits(app, failure.view);
  if (failure.problem.needs !== "newer" || model === undefined) {
    return notice("failure", explained(app, failure), dismiss);
  }
  if (model === outdatedEdits(app, app.view)) return null; // It is being asked already.
  return notice("failure", editsQuestion(app, failure.view, model), app.shown && dismiss);
}

/**
 * @param {App} app
 * @param {Remark} remark
 */
function remarkNotice(app, { text, lines = [], findings = [], offers = [] }) {
  const [all, entry] = [[text, ...lines], (/** @type {string} */ line) => html("li", {}, line)];
  // The last line often sums up, so it always shows.
  const told = [...shortList(text, all.slice(0, -1), entry, 3), ...all.slice(-1).map(entry)];
  const cards = shortList("Brought", findings, (each) => findingCard(each, each.where), 1);
  const content = [html("ul", {}, told), cards, offerButtons(offers)];
  return notice(findings.length ? "warning" : "remark", content, () =>
    app.update({ remark: null }),
  );
}

/** @param {App} app */
function progressNotice(app) {
  const { pending, view, catalog } = app;
  const name =
    pending &&
    pending.model !== null &&
    pending.model !== view.model &&
    catalog.name(pending.model);
  const moving = pending && { label: name ? `Opening ${name}…` : "Laying out…", share: undefined };
  const progress = moving ?? app.tasks.progress;
  if (!progress) return null;
  const { label, share } = progress;
  const sign =
    share === undefined ? html("i", { class: "spinner" }) : html("progress", { value: share });
  return html(
    "div",
    { class: "notice progress" },
    sign,
    label,
    app.activity && html("span", { class: "muted" }, app.activity),
    button("Cancel", () => app.tasks.cancel()),
  );
}

/** @param {App} app */
export function mountNotices(app) {
  if (app.source.isLive) fill(byId("welcome"), welcome(app));
  const element = byId("notices");
  // They lie over the graph, and leave the strip and the panel free.
  const place = () => {
    const { top, right } = byId("sheet").getBoundingClientRect();
    Object.assign(element.style, { top: `${top || 48}px`, width: `${right || innerWidth}px` });
  };
  for (const each of [byId("sheet"), document.body]) new ResizeObserver(place).observe(each);
  app.watch(
    () => {
      const { failure, setback, remark, pending, shown, catalog, tasks, view } = app;
      return [
        failure,
        setback,
        remark,
        pending,
        !shown,
        catalog,
        tasks.progress,
        view.model,
        app.activity,
      ];
    },
    () => {
      const { failure, remark, shown } = app;
      const progress = progressNotice(app);
      byId("main").hidden = !shown;
      byId("welcome").hidden = !!(shown ?? progress);
      const failed = failure && failureNotice(app, failure);
      refill(element, staleNotice(app), failed, remark && remarkNotice(app, remark), progress);
      if (document.activeElement === document.body) element.querySelector("input")?.focus();
      const idle = failure ? "error" : "empty";
      document.body.dataset.state = progress ? "loading" : shown ? "ready" : idle;
    },
  );
}
