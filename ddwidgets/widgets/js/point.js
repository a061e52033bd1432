// The point on a segment, a triangle or a square, and a cell for each share. Its position is sent as (u, v).

import { Cells, format, namedCells, whenChanged } from "./cells.js";
import { clamp, grip, round } from "./grip.js";
import { Link, make, set } from "./link.js";
import { Overlay } from "./overlay.js";

const MAGNET = 6; // pixels within which the point lands exactly on a marked one
const KEY_STEP = 0.03; // of a side: enough to leave an edge

/** @param {{model: any, el: HTMLElement}} context */
function render({ model, el }) {
  const overlay = new Overlay(el);
  const pad = set(overlay.area, { role: "slider", tabindex: 0, "aria-valuemin": 0, "aria-valuemax": 1 });
  const knob = pad.appendChild(make("div", "dd-knob dd-point"));
  const row = el.appendChild(make("div", "dd-cells"));
  const link = new Link(model, el, draw);
  const cells = new Cells(link);
  const rebuild = whenChanged(() => row.replaceChildren(...namedCells(cells, link.view.names, link.view.title)));
  let shown = [0, 0];
  pad.classList.add("dd-pad");

  /** Where (u, v) lies in the plot. @type {(point: number[]) => number[]} */
  const position = ([u, v]) => ({ triangle: [u + v / 2, v], square: [u, v], segment: [u, 0.5] })[link.view.shape];

  /** The point of the map nearest to a position, with shares that are nearly 0 made 0. @param {number[]} at */
  function nearest([x, y]) {
    const { shape, snap } = link.view;
    const snapped = (/** @type {number} */ z) => (z < snap ? 0 : z > 1 - snap ? 1 : round(z, 3));
    if (shape !== "triangle") return [snapped(x), shape === "square" ? snapped(y) : 0];
    let weights = [1 - x - y / 2, x - y / 2, y];
    // Past an edge, and then past a corner, what is below 0 comes equally from the others.
    for (let pass = 0; pass < 2; pass++) {
      const kept = weights.filter((weight) => weight > 0);
      const excess = (kept.reduce((sum, weight) => sum + weight) - 1) / kept.length;
      weights = weights.map((weight) => (weight > 0 ? weight - excess : 0));
    }
    const [left, right, top] = weights.map((weight) => (weight < snap ? 0 : weight));
    const u = round(right / (left + right + top), 3);
    return [u, left ? round(top / (left + right + top), 3) : round(1 - u, 3)];
  }

  /** @param {number[]} point */
  function sharesAt([u, v]) {
    const { shape, values, corners, free } = link.view;
    const weights = [Math.max(0, round(1 - u - v, 12)), u, v];
    return shape === "square"
      ? [u, v]
      : values.map((x, k) => (corners.includes(k) ? free * weights[corners.indexOf(k)] : x));
  }

  /**
   * @param {number[]} point
   * @param {number[]} values
   */
  function paint(point, values) {
    shown = point;
    overlay.place(knob, ...position(point));
    cells.show(0, values);
    const text = link.view.names.map((name, i) => `${name} ${format(values[i])}`).join(", ");
    set(pad, { "aria-valuenow": clamp(point[0], 0, 1), "aria-valuetext": text });
  }

  grip(link, pad, (event) => {
    const { unit, at } = overlay.measure(event);
    const jumps = event.type === "pointerdown" && event.target !== knob;
    if (link.view.names.length < 2 || (jumps && at[0] > 1.08)) return null; // the colour bar is no part of the map
    const from = jumps ? at : position(shown);
    const go = (/** @type {number[]} */ to, /** @type {number[][]} */ magnets) => {
      const pixelsTo = (mark) => Math.hypot(...position(mark).map((z, axis) => (z - to[axis]) / unit[axis]));
      const point = magnets.find((mark) => pixelsTo(mark) < MAGNET) ?? nearest(to);
      paint(point, sharesAt(point));
      return { point };
    };
    return {
      jumps,
      drag: (dx, dy) => go([from[0] + dx * unit[0], from[1] + dy * unit[1]], link.view.magnets),
      step: (dx, dy) => go([from[0] + dx * KEY_STEP, from[1] + dy * KEY_STEP], []),
    };
  });

  /** @param {import("./link.js").View} view */
  function draw(view) {
    rebuild([view.names, view.title]);
    overlay.fit(view.frame);
    set(pad, { "aria-label": `${view.title || "Shares"}: the point on the map` });
    paint(view.point ?? [1 / 3, 1 / 3], view.values);
    knob.classList.toggle("dd-adrift", !view.point);
  }

  return link.start();
}

export default { render };
