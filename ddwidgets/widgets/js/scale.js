// A number: a cell, and unless `decades` is null a slider over decades, whose one `end` may stand for 0 or ∞.

import { Cells, format, whenChanged } from "./cells.js";
import { clamp, grip } from "./grip.js";
import { Link, make, set } from "./link.js";

const BEYOND = 0.25; // decades of track that stand for the end
const KEY_STEP = 0.05; // decades: enough to change the second digit

/** @param {{model: any, el: HTMLElement}} context */
function render({ model, el }) {
  const row = el.appendChild(make("div", "dd-scale"));
  const name = make("span", "dd-name");
  const rail = make("div", "dd-rail", { role: "slider", tabindex: 0 });
  const knob = rail.appendChild(make("div", "dd-knob"));
  const link = new Link(model, el, draw);
  const cells = new Cells(link);
  const rebuild = whenChanged(build);
  let shown = 0;

  function build() {
    const { label, hint, decades } = link.view;
    name.textContent = label;
    set(row, { title: hint });
    set(rail, { "aria-label": `${label}: ${hint}`, "aria-valuemin": 0, "aria-valuemax": 100 });
    row.replaceChildren(name, ...(decades ? [rail] : []), cells.build([[label]])[0][0]);
  }

  /** The two ends of the track, as powers of ten. */
  function ends() {
    const { decades, end } = link.view;
    return [decades[0] - (end === 0 ? BEYOND : 0), decades[1] + (end === "inf" ? BEYOND : 0)];
  }

  /** @param {number | "inf"} value */
  function powerOf(value) {
    const { decades, end } = link.view;
    return value === end ? ends()[end === 0 ? 0 : 1] : clamp(Math.log10(value), ...decades);
  }

  /** The value at a power of ten, to two digits. @param {number} power */
  function valueAt(power) {
    const { decades, end, whole } = link.view;
    const isBeyond = end === 0 ? power < decades[0] - BEYOND / 2 : power > decades[1] + BEYOND / 2;
    if (end !== null && isBeyond) return end;
    const value = Number((10 ** clamp(power, ...decades)).toPrecision(2));
    return whole ? Math.round(value) : value;
  }

  /**
   * @param {number | "inf"} value
   * @param {number} [power] Where the knob is, if it is being held between two values.
   */
  function paint(value, power) {
    shown = value;
    cells.show(0, [value]);
    if (!link.view.decades) return;
    const [low, high] = ends();
    const percent = (100 * (clamp(power ?? powerOf(value), low, high) - low)) / (high - low);
    rail.style.setProperty("--dd-at", `${percent}%`);
    set(rail, { "aria-valuenow": Math.round(percent), "aria-valuetext": format(value) });
  }

  grip(link, rail, (event) => {
    const [start, [low, high], box] = [shown, ends(), rail.getBoundingClientRect()];
    const jumps = event.type === "pointerdown" && event.target !== knob;
    const from = jumps ? low + ((event.clientX - box.left) / box.width) * (high - low) : powerOf(start);
    const slide = (/** @type {number} */ by) => {
      paint(by || jumps ? valueAt(from + by) : start, from + by);
      return { value: shown };
    };
    const step = (/** @type {number} */ steps) => {
      const least = link.view.whole ? Math.abs(Math.log10(Math.max(0.5, start + Math.sign(steps)) / start)) : 0;
      const leavesEnd = start === link.view.end || Math.abs(from - (start < 1 ? low : high)) < 1.1 * BEYOND;
      return slide(Math.sign(steps) * Math.max(Math.abs(steps) * KEY_STEP, least, leavesEnd ? 0.6 * BEYOND : 0));
    };
    return { jumps, drag: (dx) => slide((dx / box.width) * (high - low)), step: (dx, dy) => step(dx + dy) };
  });

  /** @param {import("./link.js").View} view */
  function draw(view) {
    rebuild([view.label, view.hint]);
    paint(view.value);
  }

  return link.start();
}

export default { render };
