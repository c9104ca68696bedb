// The inside of a group in a popup, which leaves the graph as it is.

import { openDialog } from "../chrome/dialogs.js";
import { locate } from "../state/actions.js";
import { layoutOf } from "../state/view.js";
import { Canvas } from "./canvas.js";
import { ARROWS, panStep } from "./walking.js";

/**
 * @param {import("../state/app.js").App} app
 * @param {Link} group
 */
export async function peek(app, { id, title }) {
  const sheet = await app.ask("sheet", { layout: { ...layoutOf(app.view), inside: id } });
  const canvas = new Canvas({ wheelZooms: () => app.settings.wheelZooms });
  const dialog = openDialog(title, canvas.element);
  dialog.classList.add("peek");
  canvas.show(sheet, () => canvas.home());
  canvas.element.addEventListener(
    "keydown",
    ({ key }) => key in ARROWS && canvas.camera.pan(...panStep(key)),
  );
  canvas.element.addEventListener("dblclick", (event) => {
    const { box } = canvas.hit(event);
    if (!box) return;
    dialog.close();
    locate(app, box.value?.[0] ?? box.id);
  });
}
