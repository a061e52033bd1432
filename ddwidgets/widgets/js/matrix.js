// A channel: a shaded cell for each input and output, which can be typed in or dragged up and down.

import { Cells, whenChanged } from "./cells.js";
import { grip, rebalance, round } from "./grip.js";
import { Link, make } from "./link.js";

const SHORT = 12; // characters of a name that is kept on one line
const FULL_DRAG = 120; // pixels from a probability of 0 to one of 1

/** @param {{model: any, el: HTMLElement}} context */
function render({ model, el }) {
  const table = el.appendChild(make("div", "dd-matrix")).appendChild(make("table", ""));
  const link = new Link(model, el, draw);
  const cells = new Cells(link);
  const rebuild = whenChanged(build);
  /** @type {number[][]} */
  const shown = [];

  function build() {
    const { inputs, outputs, title } = link.view;
    const heading = (/** @type {string} */ name, /** @type {string} */ scope) =>
      Object.assign(make("th", name.length > SHORT ? "" : "dd-short", { scope, title: name }), { textContent: name });
    table.replaceChildren();
    table.setAttribute("aria-label", title || "Channel");
    table.insertRow().append(make("td", "dd-corner"), ...outputs.map((name) => heading(name, "col")));
    const rows = cells.build(inputs.map((input) => outputs.map((output) => `${input} to ${output}`)));
    for (const [row, own] of rows.entries()) {
      const line = table.insertRow();
      line.append(heading(inputs[row], "row"));
      for (const [column, cell] of own.entries()) {
        line.insertCell().append(cell);
        grip(link, cell, () => hold(row, column, cell), false);
      }
    }
  }

  /**
   * @param {number} row
   * @param {number} column
   * @param {HTMLInputElement} cell
   */
  function hold(row, column, cell) {
    const start = shown[row];
    const drag = (/** @type {number} */ _, /** @type {number} */ dy) => {
      paint(row, Math.abs(dy) < 1 ? start : rebalance(start, column, round(start[column] + dy / FULL_DRAG, 2)));
      return { row, column, value: shown[row][column] };
    };
    if (document.activeElement?.matches(".dd-editing")) document.activeElement.blur();
    return { drag, click: () => cell.focus() };
  }

  /**
   * @param {number} row
   * @param {number[]} values
   */
  function paint(row, values) {
    shown[row] = values;
    cells.show(row, values);
    for (const [column, cell] of cells.rows[row].entries()) cell.style.setProperty("--dd-shade", values[column]);
  }

  /** @param {import("./link.js").View} view */
  function draw(view) {
    rebuild([view.inputs, view.outputs, view.title]);
    for (const [row, values] of view.values.entries()) paint(row, values);
  }

  return link.start();
}

export default { render };
