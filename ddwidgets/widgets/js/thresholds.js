// Thresholds across a plot, the names of the levels between them, and a cell for each.

import { Cells, format, namedCells, whenChanged } from "./cells.js";
import { clamp, grip, round } from "./grip.js";
import { Link, make, set } from "./link.js";
import { Overlay } from "./overlay.js";

const POSITIONS = 500; // at least this many across the plot, all round numbers

/** @param {{model: any, el: HTMLElement}} context */
function render({ model, el }) {
  const overlay = new Overlay(el);
  const row = el.appendChild(make("div", "dd-cells"));
  const link = new Link(model, el, draw);
  const cells = new Cells(link);
  const rebuild = whenChanged(build);
  /** @type {HTMLElement[]} */
  let lines = [];
  /** @type {HTMLElement[]} */
  let levels = [];
  /** @type {number[]} */
  let shown = [];

  function build() {
    const names = link.view.values.map((_, i) => `t${i + 1}`);
    lines = names.map((name, index) => {
      const line = make("div", "dd-threshold", { role: "slider", tabindex: 0, "aria-label": `Threshold ${name}` });
      line.append(make("div", "dd-knob"));
      grip(link, line, (event) => hold(index, event));
      return line;
    });
    levels = [...names, ""].map((_, i) => Object.assign(make("span", "dd-level"), { textContent: `z${i + 1}` }));
    overlay.area.replaceChildren(...levels, ...lines);
    row.replaceChildren(...namedCells(cells, names, ""));
  }

  /**
   * A threshold stays in the plot and between its neighbours, and on one of the `stops` if there are any.
   * @param {number} index
   * @param {Event} event
   */
  function hold(index, event) {
    const [start, { stops }, [low, high]] = [shown, link.view, overlay.frame.x];
    const [before, after] = [start[index - 1] ?? -Infinity, start[index + 1] ?? Infinity];
    const decimals = Math.ceil(Math.log10(POSITIONS / (high - low)));
    const [grain, { unit }] = [10 ** -decimals, overlay.measure(event)];
    const slide = (/** @type {number} */ by) => {
      const to = clamp(start[index], low, high) + by;
      const free = stops?.filter((stop) => before < stop && stop < after);
      const nearestStop = free?.reduce((one, other) => (Math.abs(one - to) <= Math.abs(other - to) ? one : other));
      const value = nearestStop ?? round(clamp(clamp(to, low, high), before + grain, after - grain), decimals);
      paint(by && before < value && value < after ? start.with(index, value) : start);
      return { index, value: shown[index] };
    };
    return { drag: (dx) => slide(dx * unit[0]), step: (dx, dy) => slide((dx + dy) * (stops ? 1 : 10 * grain)) };
  }

  /** @param {number[]} values */
  function paint(values) {
    const [low, high] = overlay.frame.x;
    const edges = [low, ...values.map((value) => clamp(value, low, high)), high];
    shown = values;
    cells.show(0, values);
    for (const [i, line] of lines.entries()) {
      overlay.place(line, edges[i + 1]);
      set(line, { "aria-valuemin": low, "aria-valuemax": high, "aria-valuenow": edges[i + 1] });
      set(line, { "aria-valuetext": format(values[i]) });
    }
    for (const [i, level] of levels.entries()) {
      overlay.place(level, (edges[i] + edges[i + 1]) / 2);
      level.hidden = !values.length || edges[i + 1] - edges[i] < 0.05 * (high - low);
    }
  }

  /** @param {import("./link.js").View} view */
  function draw(view) {
    rebuild(view.values.length);
    overlay.fit(view.frame);
    paint(view.values);
  }

  return link.start();
}

export default { render };
