// A notebook's widget: the page in a frame, and its messages passed to and from the kernel.
// It is no module of the page. anywidget loads it, and wants a default export.

/** @param {{model: any, el: HTMLElement}} widget */
function render({ model, el }) {
  const frame = Object.assign(document.createElement("iframe"), {
    title: "netglass",
    allow: "fullscreen *; clipboard-write *",
  });
  // Without an origin, the page can't reach the notebook around it.
  frame.sandbox.add("allow-scripts", "allow-forms", "allow-downloads");
  frame.sandbox.add("allow-popups", "allow-popups-to-escape-sandbox");
  frame.style.cssText = `width: 100%; height: ${model.get("height")}px; border: 0`;
  frame.srcdoc = model.get("page");
  const toKernel = (/** @type {MessageEvent} */ { source, data }) =>
    source === frame.contentWindow && model.send(data.message, undefined, data.buffers);
  const toPage = (/** @type {object} */ message, /** @type {DataView[]} */ buffers = []) =>
    frame.contentWindow?.postMessage({ message, buffers }, "*");
  addEventListener("message", toKernel);
  model.on("msg:custom", toPage);
  el.append(frame);
  return () => {
    removeEventListener("message", toKernel);
    model.off("msg:custom", toPage);
  };
}

// eslint-disable-next-line no-restricted-syntax
export default { render };
