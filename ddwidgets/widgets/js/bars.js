// A distribution: for each symbol a bar, its name, a cell and a lock.

import { Cells, format, whenChanged } from "./cells.js";
import { grip, rebalance, round } from "./grip.js";
import { Link, make, set } from "./link.js";

const NARROWEST = 3.9; // em: a column holds a cell's widest text
const PARTS = 4; // grid rows for each row of bars

/** @param {{model: any, el: HTMLElement}} context */
function render({ model, el }) {
  const grid = el.appendChild(make("div", "dd-bars", { role: "group" }));
  const link = new Link(model, el, draw);
  const cells = new Cells(link);
  const rebuild = whenChanged(build);
  /** @type {HTMLElement[][]} Tracks, names, cells and locks, in the order in which Tab visits them. */
  let parts = [];
  /** @type {number[]} */
  let shown = [];

  function build() {
    const { labels, title, colour } = link.view;
    const named = labels.map((/** @type {string} */ label) => `${title} ${label}`.trim());
    const tracks = named.map((name, index) => {
      const track = make("div", "dd-track", { role: "slider", tabindex: 0, "aria-label": `Bar ${name}` });
      set(track, { "aria-valuemin": 0, "aria-valuemax": 1, "aria-orientation": "vertical" });
      const svg = track.appendChild(make("svg", "", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }));
      svg.append(make("rect", "dd-bar", { x: 0, width: 1, fill: colour }));
      grip(link, track, () => hold(index, track));
      return track;
    });
    const names = labels.map((label) =>
      Object.assign(make("span", "dd-name", { title: label }), { textContent: label }),
    );
    const locks = named.map((name, index) => {
      const lock = make("button", "dd-lock", { "aria-label": `Lock ${name}`, title: "Keep this bar still" });
      lock.addEventListener("click", () => link.send({ kind: "lock", index }));
      return lock;
    });
    parts = [tracks, names, cells.build([named])[0], locks];
    grid.replaceChildren(...parts.flat());
    set(grid, { "aria-label": title || "Distribution" });
    arrange();
  }

  /** Wrap the columns into rows of equal length, so that each cell and name stays under its bar. */
  function arrange() {
    const count = parts[0].length;
    const em = Number.parseFloat(getComputedStyle(grid).fontSize);
    const longestWord = Math.max(...link.view.labels.flatMap((label) => label.split(/[\s_-]/).map((w) => w.length)));
    const width = em * Math.max(NARROWEST, 0.56 * Math.min(longestWord, 12));
    const fitting = grid.clientWidth ? Math.max(1, Math.floor(grid.clientWidth / width)) : count;
    const columns = Math.ceil(count / Math.ceil(count / fitting));
    grid.style.gridTemplateColumns = `repeat(${columns}, minmax(0, 1fr))`;
    grid.classList.toggle("dd-wrapped", columns < count);
    for (const [part, nodes] of parts.entries()) {
      for (const [i, node] of nodes.entries()) {
        node.style.gridArea = `${PARTS * Math.floor(i / columns) + part + 1} / ${(i % columns) + 1}`;
      }
    }
  }

  /**
   * @param {number} index
   * @param {HTMLElement} track
   */
  function hold(index, track) {
    const [start, { locked, top }] = [shown, link.view];
    if (locked.includes(index)) return null;
    const [height, decimals] = [track.clientHeight, top < 1 ? 3 : 2];
    const raise = (/** @type {number} */ rise) => {
      const isStill = Math.abs(rise) < 0.4 * 10 ** -decimals;
      const smooth = rebalance(start, index, start[index] + rise, locked);
      paint(isStill ? start : rebalance(start, index, round(start[index] + rise, decimals), locked), smooth);
      return { index, value: shown[index] };
    };
    return { drag: (_, dy) => raise((top * dy) / height), step: (dx, dy) => raise((dx + dy) * 10 ** -decimals) };
  }

  /**
   * @param {number[]} values
   * @param {number[]} heights The same before rounding, so that a bar follows the hand between two steps.
   */
  function paint(values, heights = values) {
    shown = values;
    for (const [i, track] of parts[0].entries()) {
      const height = Math.min(1, heights[i] / link.view.top);
      set(track.querySelector("rect"), { y: 1 - height, height });
      set(track, { "aria-valuenow": values[i], "aria-valuetext": format(values[i]) });
    }
    cells.show(0, values);
  }

  /** @param {import("./link.js").View} view */
  function draw(view) {
    rebuild([view.labels, view.title, view.colour]);
    grid.style.setProperty("--dd-track", `${view.height / 12}em`);
    for (const [i, lock] of parts[3].entries()) {
      const isLocked = view.locked.includes(i);
      set(parts[0][i], { "aria-disabled": isLocked });
      set(lock, { "aria-pressed": isLocked }).textContent = isLocked ? "locked" : "lock";
    }
    paint(view.values);
  }

  const stop = link.start();
  const resizing = new ResizeObserver(() => requestAnimationFrame(arrange));
  resizing.observe(grid);
  return () => {
    resizing.disconnect();
    stop();
  };
}

export default { render };
