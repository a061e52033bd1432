// A clear sheet over the plotting area of the bqplot figure that comes just before a control.

import { make } from "./link.js";

/** Converts between the plot's coordinates and the page's, from the `frame` that Python sends. */
export class Overlay {
  /** @param {HTMLElement} el */
  constructor(el) {
    this.figure = el.appendChild(make("div", "dd-overlay"));
    this.area = this.figure.appendChild(make("div", "dd-area"));
    this.frame = { x: [0, 1], y: [0, 1] };
  }

  /** @param {{x: number[], y: number[], height: string, margin: Record<string, number>}} frame */
  fit(frame) {
    const { top, right, bottom, left } = frame.margin;
    this.frame = frame;
    this.figure.style.height = frame.height;
    this.area.style.inset = `${top}px ${right}px ${bottom}px ${left}px`;
  }

  /**
   * Put an element at a point of the plot, or with no y, at a position along it.
   * @param {HTMLElement} node
   * @param {number} x
   * @param {number} [y]
   */
  place(node, x, y) {
    const percent = (value, [low, high]) => `${(100 * (value - low)) / (high - low)}%`;
    node.style.left = percent(x, this.frame.x);
    if (y !== undefined) node.style.bottom = percent(y, this.frame.y);
  }

  /** The plot's units in a pixel, across and up, and the point under a pointer. @param {PointerEvent} event */
  measure(event) {
    const [box, { x, y }] = [this.area.getBoundingClientRect(), this.frame];
    const unit = [(x[1] - x[0]) / box.width, (y[1] - y[0]) / box.height];
    return { unit, at: [x[0] + (event.clientX - box.left) * unit[0], y[0] + (box.bottom - event.clientY) * unit[1]] };
  }
}
