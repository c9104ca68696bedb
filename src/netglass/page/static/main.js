// Starting the page.

import { mountBar } from "./chrome/bar.js";
import { commandsOf } from "./chrome/commands.js";
import { follow } from "./chrome/following.js";
import { listenForKeys } from "./chrome/keys.js";
import { loadNotesOnOpening } from "./chrome/notes.js";
import { mountNotices } from "./chrome/notices.js";
import { offerEarlierEdits, openFiles } from "./chrome/opening.js";
import { Search } from "./chrome/search.js";
import { mountStrip } from "./chrome/strip.js";
import { acceptDrops } from "./chrome/uploading.js";
import { Stage } from "./graph/stage.js";
import { mountPanel } from "./panel/panel.js";
import { App } from "./state/app.js";
import { workInBackground } from "./state/background.js";
import { exportedSource } from "./state/exported.js";
import { serverSource } from "./state/sources.js";
import { mountTabs } from "./tabs/tabs.js";

/** @param {App} app */
function followTheme(app) {
  const root = document.documentElement;
  const dark = matchMedia("(prefers-color-scheme: dark)");
  dark.addEventListener("change", () => app.configure({}));
  app.watch(
    () => [app.settings],
    () => {
      const unchosen = root.dataset.defaultTheme ?? (dark.matches ? "dark" : "light");
      root.dataset.theme = app.settings.theme || unchosen;
      root.style.fontSize = `${app.settings.textSize}px`;
    },
  );
}

const exported = document.getElementById("model")?.textContent;
const source = exported ? await exportedSource(exported) : serverSource();
const app = new App(source, await source.ask("status", {}));
// The server starts on the model while the page sets itself up.
const { hash } = location;
const started = app.restore(hash);
// In this order: the stage needs its colours and its size, and the rest needs the stage.
followTheme(app);
mountNotices(app);
workInBackground(app);
mountStrip(app);
const context = { app, stage: new Stage(app) };
const commands = commandsOf(context, new Search(context));
mountBar(app, commands);
mountTabs(context);
mountPanel(context);
listenForKeys(context, commands);
acceptDrops((uploads) => openFiles(app, uploads));
loadNotesOnOpening(app);
await started;
if (!hash) offerEarlierEdits(app);
if (source.isLive) follow(app);
