// Starting the page.

import { mountBar } from "./chrome/bar.js";
import { commandsOf } from "./chrome/commands.js";
import { mountEditTools } from "./chrome/editing.js";
import { listenForKeys } from "./chrome/keys.js";
import { mountNotices } from "./chrome/notices.js";
import { acceptDrops, follow } from "./chrome/opening.js";
import { Search } from "./chrome/search.js";
import { Stage } from "./graph/stage.js";
import { mountPanel } from "./panel/panel.js";
import { App } from "./state/app.js";
import { workInBackground } from "./state/background.js";
import { openSource } from "./state/sources.js";
import { fromHash } from "./state/view.js";
import { mountStepper } from "./tabs/compare.js";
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

/**
 * The view in the address, or else the models that the viewer was started with.
 * @param {App} app
 */
async function restore(app) {
  const { given, documents } = app.status;
  const linked = fromHash(location.hash);
  const first = { ...app.firstView(given ? 0 : null), other: given > 1 ? 1 : null };
  const isLinked = linked.doc !== null && linked.doc < documents.length;
  await app.go(isLinked ? linked : first, { replace: true, restore: true });
}

const source = await openSource();
const app = new App(source, await source.ask("status"));
// The server starts on the model while the page sets itself up.
const started = restore(app);
// In this order: the stage needs its colours and its size, and the rest needs the stage.
followTheme(app);
mountNotices(app);
workInBackground(app);
const context = { app, stage: new Stage(app) };
const commands = commandsOf(context, new Search(context));
mountBar(app, commands);
mountTabs(context);
mountPanel(context);
mountStepper(app);
mountEditTools(app);
listenForKeys(context, commands);
acceptDrops(app);
addEventListener("popstate", () => restore(app));
await started;
if (source.isLive) follow(app);
