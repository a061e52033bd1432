// Number cells that behave like a spreadsheet's. Python reads what is typed.

import { make, set } from "./link.js";

const WIDTH = 6; // characters that fit in a cell

/**
 * A number as a cell shows it, with ≈ in front unless that is all of it.
 * @param {number | "inf"} value
 */
export function format(value) {
  if (value === "inf") return "∞";
  const whole = exact(value);
  if (whole.length <= WIDTH || (Number.isInteger(value) && value < 1e7)) return whole;
  const isModest = Math.abs(value) >= 0.001 && Math.abs(value) < 1e5;
  const short = isModest ? String(Number(value.toFixed(Math.abs(value) < 10 ? 3 : 1))) : exponential(value, 1);
  return Number(short) === Number(whole) ? short : `≈${short}`;
}

/** @type {(value: number, decimals: number) => string} */
const exponential = (value, decimals) => value.toExponential(decimals).replace(".0e", "e").replace("+", "");

/** All the digits but those that arithmetic leaves behind. @type {(value: number) => string} */
const exact = (value) => String(Number(value.toPrecision(13)));

/** A table of cells. Edits go to Python as {kind: "type" or "paste", row, column, text}. */
export class Cells {
  /** @param {import("./link.js").Link} link */
  constructor(link) {
    this.link = link;
    /** @type {HTMLInputElement[][]} */
    this.rows = [];
  }

  /**
   * Make new cells.
   * @param {string[][]} labels What a screen reader calls each.
   */
  build(labels) {
    this.rows = labels.map((names, row) => names.map((name, column) => this.cell(name, row, column)));
    return this.rows;
  }

  /**
   * Show one row's numbers, except in a cell that is being typed in.
   * @param {number} row
   * @param {(number | "inf")[]} values
   */
  show(row, values) {
    this.rows[row].forEach((input, column) => {
      const value = values[column];
      input.dataset.shown = format(value);
      set(input, { title: value === "inf" ? "∞" : exact(value) });
      if (!input.matches(".dd-editing") && input.value !== input.dataset.shown) restore(input);
    });
  }

  /**
   * @param {string} name
   * @param {number} row
   * @param {number} column
   */
  cell(name, row, column) {
    const input = make("input", "dd-cell", { type: "text", "aria-label": name, autocomplete: "off", size: 1 });
    const commit = () => {
      if (!input.matches(".dd-editing")) return;
      input.classList.remove("dd-editing");
      input.dataset.shown = input.value;
      this.link.send({ kind: "type", row, column, text: input.value });
    };
    input.addEventListener("input", () => input.classList.add("dd-editing"));
    input.addEventListener("focus", () => input.select());
    input.addEventListener("blur", commit);
    input.addEventListener("mousedown", (event) => {
      if (document.activeElement === input) return;
      event.preventDefault(); // or the caret would land in the text, and typing would splice into it
      input.focus();
    });
    input.addEventListener("paste", (event) => {
      if (!isSelected(input)) return;
      event.preventDefault();
      restore(input);
      this.link.send({ kind: "paste", row, column, text: event.clipboardData.getData("text") });
    });
    input.addEventListener("keydown", (event) => {
      if (event.key === "Escape") restore(input);
      if (event.key === "F2") input.setSelectionRange(input.value.length, input.value.length);
      const next = event.isComposing ? null : this.neighbour(event, input, row, column);
      if (!next) return;
      event.preventDefault();
      commit();
      next.focus();
      next.select();
    });
    return input;
  }

  /**
   * The cell that a key leads to, which at an edge is the same one; null if the key is for the text.
   * @param {KeyboardEvent} event
   * @param {HTMLInputElement} input
   * @param {number} row
   * @param {number} column
   */
  neighbour(event, input, row, column) {
    const caretAt = (/** @type {number} */ end) => isSelected(input) || input.selectionStart === end;
    const onward = event.shiftKey ? -1 : 1;
    const step = {
      Enter: this.rows.length > 1 ? [onward, 0] : [0, onward],
      ArrowUp: [-1, 0],
      ArrowDown: [1, 0],
      ArrowLeft: !event.shiftKey && caretAt(0) && [0, -1],
      ArrowRight: !event.shiftKey && caretAt(input.value.length) && [0, 1],
    }[event.key];
    return step ? (this.rows[row + step[0]]?.[column + step[1]] ?? input) : null;
  }
}

/** @param {HTMLInputElement} input */
function isSelected(input) {
  return input.selectionStart === 0 && input.selectionEnd === input.value.length;
}

/** Put back the number in use, ready to be typed over. @param {HTMLInputElement} input */
function restore(input) {
  input.classList.remove("dd-editing");
  input.value = input.dataset.shown;
  if (document.activeElement === input) input.select();
}

/**
 * Some cells in a row, each after its name.
 * @param {Cells} cells
 * @param {string[]} names
 * @param {string} title
 */
export function namedCells(cells, names, title) {
  const [inputs] = cells.build([names.map((name) => `${title} ${name}`.trim())]);
  return inputs.map((input, i) => {
    const label = make("label", "dd-named", { title: names[i] });
    label.append(Object.assign(make("span", "dd-name"), { textContent: names[i] }), input);
    return label;
  });
}

/**
 * A function that calls `build` whenever its argument differs from the last one.
 * @param {() => void} build
 */
export function whenChanged(build) {
  let last = "";
  return (/** @type {unknown} */ key) => {
    const text = JSON.stringify(key);
    if (text !== last) build();
    last = text;
  };
}
