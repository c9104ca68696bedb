// One part of a sheet as an SVG element. It holds only what lies in that part.

import { dress, fill, svg } from "../dom.js";
import { overlap } from "./camera.js";
import * as paint from "./paint.js";

const SMALL_SHEET = 150;
const MOST_BOXES = 700;
const [DETAILS_FROM, TITLES_FROM] = [0.48, 0.34];

/** @type {Decor} */
export const NO_DECOR = {
  sheet: "",
  box: () => "",
  badge: () => "",
  edge: () => "",
  label: () => "",
};

/**
 * Elements for a changing set of parts. One that stays keeps its element.
 * @template Part
 */
class Layer {
  element = svg("g");
  /** @type {Map<Part, SVGElement>} */
  drawn = new Map();

  /** @param {(part: Part) => SVGElement} make */
  constructor(make) {
    this.make = make;
  }

  /** @param {Part[]} parts */
  show(parts) {
    const wanted = new Set(parts);
    for (const [part, element] of this.drawn) {
      if (wanted.has(part)) continue;
      element.remove();
      this.drawn.delete(part);
    }
    let next = this.element.firstChild;
    for (const part of parts) {
      const element = this.drawn.get(part) ?? this.make(part);
      this.drawn.set(part, element);
      if (element === next) next = next.nextSibling;
      else this.element.insertBefore(element, next);
    }
  }
}

export class Picture {
  frames = new Layer(paint.paintFrame);
  edges = new Layer(paint.paintEdge);
  labels = new Layer(paint.paintLabel);
  boxes = new Layer(paint.paintBox);
  crowd = svg("g", { class: "crowd" });
  titles = svg("g");
  element = svg(
    "svg",
    {},
    [this.frames, this.edges, this.labels].map((layer) => layer.element),
    this.crowd,
    this.boxes.element,
    this.titles,
  );

  /**
   * @param {Sheet} sheet
   * @param {Decor} decor
   * @param {Bounds} region
   * @param {number} scale
   * @param {boolean} [isComplete] Draw every detail, however small.
   */
  draw(sheet, decor, region, scale, isComplete = false) {
    const isSmall = sheet.boxes.length <= SMALL_SHEET;
    const isIn = (/** @type {{bounds: Bounds}} */ part) => isSmall || overlap(part.bounds, region);
    const [boxes, edges] = [sheet.boxes.filter(isIn), sheet.edges.filter(isIn)];
    const isCrowd = !isComplete && boxes.length > MOST_BOXES;
    const isFar = !isComplete && (isCrowd || scale < TITLES_FROM);
    const isNear = isComplete || (!isFar && scale >= DETAILS_FROM);
    const frames = sheet.frames.filter((f) => isIn(f) && f.bounds[2] + f.bounds[3] > 16 / scale);
    const isMarked = (/** @type {Box} */ box) => decor.box(box).includes("picked");

    this.frames.show(frames);
    this.edges.show(isCrowd ? [] : edges);
    this.boxes.show(isCrowd ? boxes.filter(isMarked).slice(0, MOST_BOXES) : boxes);
    this.labels.show(
      isNear ? sheet.labels.filter(([, x, y]) => isIn({ bounds: [x, y, 300, 0] })) : [],
    );
    fill(this.crowd, isCrowd && paint.paintCrowd(boxes, edges, decor));
    fill(this.titles, isFar && paint.paintFarTitles(frames, boxes, scale));
    this.#decorate(decor);
    dress(this.element, {
      class: `picture ${isFar ? "far" : isNear ? "" : "middle"} ${decor.sheet}`,
      viewBox: region.join(" "),
      width: region[2] * scale,
      height: region[3] * scale,
    });
  }

  /** @param {Decor} decor */
  #decorate(decor) {
    const classify = (/** @type {Element} */ element, /** @type {string} */ classes) =>
      element.getAttribute("class") === classes || element.setAttribute("class", classes);
    for (const [edge, element] of this.edges.drawn)
      classify(element, paint.edgeClasses(edge, decor));
    for (const [label, element] of this.labels.drawn)
      classify(element, `label ${decor.label(label)}`);
    for (const [frame, element] of this.frames.drawn) {
      classify(element, `frame kind-${frame.kind} ${decor.box(frame)}`);
    }
    for (const [box, element] of this.boxes.drawn) {
      classify(element, `box ${paint.boxClasses(box, decor)}`);
      const [sign, badge] = [decor.badge(box), element.querySelector(".badge")];
      if (sign === (badge?.textContent ?? "")) continue;
      badge?.remove();
      if (sign) element.append(paint.paintBadge(box, sign));
    }
  }
}
