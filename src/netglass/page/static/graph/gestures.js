// Dragging, scrolling and pinching.

/** @import { Camera } from "./camera.js" */

const DRAG_THRESHOLD = 4;
const LINE_PIXELS = 16;

/**
 * @param {HTMLElement} element
 * @param {MouseEvent} event
 * @returns {[number, number]}
 */
export function pointIn(element, { clientX, clientY }) {
  const { left, top } = element.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

/**
 * @param {HTMLElement} element
 * @param {Camera} camera
 * @param {() => boolean} wheelZooms
 */
export function followGestures(element, camera, wheelZooms) {
  /** @type {Map<number, [number, number]>} Where each pointer that is down last was. */
  const pointers = new Map();
  let hasDragged = false;

  element.addEventListener("pointerdown", (event) => {
    if (event.button > 1) return;
    pointers.set(event.pointerId, pointIn(element, event));
    hasDragged = false;
  });

  element.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before || !event.buttons) return;
    const [x, y] = pointIn(element, event);
    if (!hasDragged && Math.hypot(x - before[0], y - before[1]) < DRAG_THRESHOLD) return;
    hasDragged = true;
    element.setPointerCapture(event.pointerId);
    element.classList.add("dragging");
    pointers.set(event.pointerId, [x, y]);
    camera.pan((before[0] - x) / pointers.size, (before[1] - y) / pointers.size);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (!other) return;
    const apart = (/** @type {number[]} */ at) => Math.hypot(at[0] - other[0], at[1] - other[1]);
    const factor = apart([x, y]) / (apart(before) || 1);
    camera.jump(camera.zoomed(factor, (x + other[0]) / 2, (y + other[1]) / 2));
  });

  for (const type of /** @type {const} */ (["pointerup", "pointercancel", "pointerleave"])) {
    element.addEventListener(type, (event) => {
      pointers.delete(event.pointerId);
      element.classList.remove("dragging");
    });
  }

  // The click that ends a drag is none.
  element.addEventListener(
    "click",
    (event) => hasDragged && event.stopImmediatePropagation(),
    true,
  );

  const onWheel = (/** @type {WheelEvent} */ event) => {
    event.preventDefault();
    const [x, y] = [event.deltaX, event.deltaY].map((d) => d * (event.deltaMode ? LINE_PIXELS : 1));
    // A pinch on a touchpad comes as a wheel with Ctrl, in far smaller steps than a mouse's.
    if (event.ctrlKey || event.metaKey || (wheelZooms() && !event.shiftKey)) {
      const step = Math.sign(y) * Math.min(Math.abs(y), 20);
      camera.jump(camera.zoomed(Math.exp(-step / 100), ...pointIn(element, event)));
    } else if (event.shiftKey) camera.pan(x || y, 0);
    else camera.pan(x, y);
  };
  element.addEventListener("wheel", onWheel, { passive: false });
}
