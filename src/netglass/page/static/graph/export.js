// What the canvas shows, as a file that needs nothing from this page.

import { byId, download, svg } from "../dom.js";
import { whole } from "../format.js";
import { ProblemError } from "../state/sources.js";
import { Picture } from "./picture.js";

/** @import { Canvas } from "./canvas.js" */
/** @typedef {{format: string, onScreen?: boolean, transparent?: boolean}} Options */

// Browsers refuse larger canvases.
const [LONGEST_SIDE, MOST_PIXELS] = [16_384, 120e6];
const LEGEND_HEIGHT = 64;

/** The picture's rules, with their variables filled in: few SVG programs know those. */
function pictureStyle() {
  const root = getComputedStyle(document.documentElement);
  const text = byId("graph/picture.css").textContent ?? "";
  return text.replace(/var\((--[\w-]+)\)/g, (_, name) => root.getPropertyValue(name));
}

/**
 * @param {Legend} legend
 * @param {number} left
 * @param {number} top
 */
function paintLegend({ title, steps }, left, top) {
  const swatch = (/** @type {string} */ text, /** @type {number} */ at) =>
    svg(
      "g",
      { class: `box heat-${at + 1}`, transform: `translate(${at * 68} 17)` },
      svg("rect", { class: "card", width: 68, height: 12 }),
      svg("text", { class: "label", x: 68, y: 26, "text-anchor": "end" }, text),
    );
  const heading = svg("text", { class: "title", y: 8 }, title);
  return svg("g", { transform: `translate(${left + 24} ${top})` }, heading, steps.map(swatch));
}

/**
 * @param {Canvas} canvas
 * @param {Sheet} sheet
 * @param {Legend | null} legend
 * @param {Options} options
 */
function drawApart({ camera, decor }, sheet, legend, { onScreen, transparent }) {
  /** @type {Bounds} */
  const all = [
    0,
    0,
    Math.max(sheet.width, legend ? 400 : 0),
    sheet.height + (legend ? LEGEND_HEIGHT : 0),
  ];
  const region = onScreen ? camera.region() : all;
  const picture = new Picture();
  picture.draw(sheet, decor, region, onScreen ? camera.scale : 1, !onScreen);
  const [x, y, width, height] = region;
  const { element } = picture;
  for (const target of element.querySelectorAll(".reach")) target.remove();
  if (!transparent) element.prepend(svg("rect", { class: "paper", x, y, width, height }));
  if (legend) element.append(paintLegend(legend, x, y + height - LEGEND_HEIGHT));
  return element;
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
 * @param {Legend | null} legend
 * @param {string} stem
 * @param {Options} options
 */
export async function exportPicture(canvas, legend, stem, options) {
  if (!canvas.sheet) return;
  const element = drawApart(canvas, canvas.sheet, legend, options);
  // The style goes in as text, since this page's policy forbids making a style element.
  const markup = new XMLSerializer().serializeToString(element);
  const styled = markup.replace(">", () => `><style><![CDATA[${pictureStyle()}]]></style>`);
  const drawing = new Blob([styled], { type: "image/svg+xml" });
  const [width, height] = ["width", "height"].map((side) => Number(element.getAttribute(side)));
  const content = options.format === "png" ? await toPng(drawing, width, height) : drawing;
  download(content, `${stem}.${options.format}`);
}
