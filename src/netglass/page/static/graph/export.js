// What the canvas shows, as a file that needs nothing from this page.

import { byId, download, svg } from "../dom.js";
import { whole } from "../format.js";
import { METRICS } from "../generated/shared.js";
import { ProblemError } from "../state/sources.js";
import { Picture } from "./picture.js";

/** @import { Canvas } from "./canvas.js" */
/** @import { Key } from "./legend.js" */
/** @typedef {{format: string, onScreen?: boolean, transparent?: boolean}} Options */

// Browsers refuse larger canvases.
const [LONGEST_SIDE, MOST_PIXELS] = [16_384, 120e6];
const STYLES = ["graph/picture.css", "generated/colours.css", "graph/marks.css"];
const SWATCH_ROW = 18;

/** The picture's rules, with their variables filled in: few SVG programs know those. */
function pictureStyle() {
  const root = getComputedStyle(document.documentElement);
  const text = STYLES.map((name) => byId(name).textContent).join("");
  return text.replace(/var\((--[\w-]+)\)/g, (_, name) => root.getPropertyValue(name));
}

/** @param {Legend} legend */
function paintRamp({ title, steps }) {
  const { swatch: width } = METRICS;
  const step = (/** @type {string} */ text, /** @type {number} */ at) => [
    svg("rect", { class: `swatch heat-${at + 1}`, x: at * width, y: 17, width, height: 12 }),
    svg("text", { class: "line", x: (at + 1) * width, y: 43, "text-anchor": "end" }, text),
  ];
  return [svg("text", { class: "title", y: 8 }, title), ...steps.flatMap(step)];
}

/**
 * With the room that it needs.
 * @param {Key} key
 * @param {number} top
 */
function paintKey({ swatches, heat }, top) {
  const below = heat ? METRICS.legend_height : 0;
  const rows = swatches.flatMap(({ look, label }, at) => {
    const y = below + at * SWATCH_ROW;
    return [
      svg("rect", { class: `swatch ${look}`, y, width: 12, height: 12, rx: 3 }),
      svg("text", { class: "line", x: 20, y: y + 10 }, label),
    ];
  });
  const texts = [heat?.title ?? "", ...swatches.map(({ label }) => label)];
  const widths = [(heat?.steps.length ?? 0) * METRICS.swatch, ...texts.map((x) => 8 * x.length)];
  const place = { class: "key", transform: `translate(${METRICS.margin} ${top + SWATCH_ROW})` };
  const isEmpty = !heat && !rows.length;
  return {
    element: svg("g", place, heat && paintRamp(heat), rows),
    width: isEmpty ? 0 : Math.max(...widths) + 2 * METRICS.margin,
    height: isEmpty ? 0 : below + (swatches.length + (rows.length ? 2 : 1)) * SWATCH_ROW,
  };
}

/**
 * The legend goes below the drawing, where neither the zoom nor a trace touches it.
 * @param {Canvas} canvas
 * @param {Sheet} sheet
 * @param {Key} key
 * @param {Options} options
 */
function drawApart({ camera, decor }, sheet, key, { onScreen, transparent }) {
  /** @type {Bounds} */
  const region = onScreen ? camera.region() : [0, 0, sheet.width, sheet.height];
  const [picture, scale] = [new Picture(), onScreen ? camera.scale : 1];
  picture.draw(sheet, decor, region, scale, !onScreen);
  for (const target of picture.element.querySelectorAll(".reach")) target.remove();
  const legend = paintKey(key, region[3] * scale);
  const width = Math.max(region[2] * scale, legend.width);
  const height = region[3] * scale + legend.height;
  const paper = !transparent && svg("rect", { class: "paper", width, height });
  const props = { class: "picture", width, height, viewBox: `0 0 ${width} ${height}` };
  return svg("svg", props, paper, picture.element, legend.element);
}

/**
 * At twice the size where that fits, for sharp text.
 * @param {Blob} drawing
 * @param {number} width
 * @param {number} height
 * @returns {Promise<Blob>}
 */
async function toPng(drawing, width, height) {
  const room = Math.min(
    LONGEST_SIDE / Math.max(width, height),
    Math.sqrt(MOST_PIXELS / width / height),
  );
  if (room < 0.5) {
    throw new ProblemError({
      message: `at ${whole(width)} by ${whole(height)} pixels, the picture is too large for PNG`,
      help: "export SVG, or only what is on the screen, or close some groups",
    });
  }
  const image = Object.assign(new Image(), { src: URL.createObjectURL(drawing) });
  await image.decode();
  const bitmap = new OffscreenCanvas(width * Math.min(room, 2), height * Math.min(room, 2));
  bitmap.getContext("2d")?.drawImage(image, 0, 0, bitmap.width, bitmap.height);
  URL.revokeObjectURL(image.src);
  return bitmap.convertToBlob();
}

/**
 * @param {Canvas} canvas
 * @param {Key} key
 * @param {string} stem
 * @param {Options} options
 */
export async function exportPicture(canvas, key, stem, options) {
  if (!canvas.sheet) return;
  const element = drawApart(canvas, canvas.sheet, key, options);
  // The style goes in as text, since this page's policy forbids making a style element.
  const markup = new XMLSerializer().serializeToString(element);
  const styled = markup.replace(">", () => `><style><![CDATA[${pictureStyle()}]]></style>`);
  const drawing = new Blob([styled], { type: "image/svg+xml" });
  const [width, height] = ["width", "height"].map((side) => Number(element.getAttribute(side)));
  const content = options.format === "png" ? await toPng(drawing, width, height) : drawing;
  download(content, `${stem}.${options.format}`);
}
