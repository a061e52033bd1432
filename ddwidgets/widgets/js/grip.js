// Gestures by pointer, touch and keyboard, and the preview of a distribution while one entry is held.

/**
 * @typedef {object} Hold What a gesture does. Each function draws its effect, and returns the edit to send.
 * @property {(dx: number, dy: number, event: PointerEvent) => object} drag Pixels from the press, right and up.
 * @property {(dx: number, dy: number) => object} [step] Key steps from the start, right and up.
 * @property {boolean} [jumps] Whether a press moves the value at once.
 * @property {() => void} [click] What a press that never moved does.
 */

const SLACK = 3; // pixels that a press may wander and still be a click
const REST = 120; // ms of stillness, after which plots that take turns all catch up
const STEPS = {
  ArrowRight: [1, 0],
  ArrowLeft: [-1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
  PageUp: [0, 10],
  PageDown: [0, -10],
  End: [1e4, 0],
  Home: [-1e4, 0],
};

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @type {(value: number, decimals: number) => number} */
export const round = (value, decimals) => Math.round(value * 10 ** decimals) / 10 ** decimals;

/**
 * The shares with one entry moved as near to a target as the locks allow. Python's `rebalance` is the rule.
 * @param {number[]} shares
 * @param {number} index
 * @param {number} target
 * @param {number[]} locked
 */
export function rebalance(shares, index, target, locked = []) {
  const isFree = (/** @type {number} */ i) => i !== index && !locked.includes(i);
  const free = shares.filter((_, i) => isFree(i));
  const room = Math.max(0, 1 - locked.reduce((sum, i) => sum + (i === index ? 0 : shares[i]), 0));
  const value = free.length ? clamp(target, 0, room) : shares[index];
  if (value === shares[index]) return shares;
  const total = free.reduce((sum, share) => sum + share, 0);
  const scaled = (/** @type {number} */ share) => (total > 0 ? share / total : 1 / free.length) * (room - value);
  return shares.map((share, i) => (i === index ? value : isFree(i) ? scaled(share) : share));
}

/**
 * Let an element be dragged, and with `keys`, stepped. Escape takes a gesture back.
 * @param {import("./link.js").Link} link
 * @param {HTMLElement} target
 * @param {(event: Event) => Hold | null} take Called when a gesture starts.
 * @param {boolean} keys
 */
export function grip(link, target, take, keys = true) {
  /** @type {{hold: Hold, stop: AbortController, id: number, last?: object, steps?: number[]} | null} */
  let gesture = null;
  let resting = 0;

  function begin(/** @type {Event} */ event) {
    const hold = link.held ? null : take(event);
    if (!hold) return false;
    gesture = { hold, stop: new AbortController(), id: Math.random() };
    link.hold(true);
    target.classList.add("dd-held");
    listen("blur", (blur) => (blur.target === window || blur.target === target) && end("release"));
    listen("pagehide", () => end("release"));
    listen("keydown", (key) => key.key === "Escape" && end("cancel"));
    return true;
  }

  function listen(/** @type {string} */ name, /** @type {(event: any) => unknown} */ action) {
    window.addEventListener(name, action, { capture: true, signal: gesture.stop.signal });
  }

  function move(/** @type {object} */ edit) {
    if (JSON.stringify(edit) === JSON.stringify(gesture.last)) return;
    const named = { ...edit, gesture: gesture.id };
    gesture.last = edit;
    link.move({ ...named, kind: "move" });
    clearTimeout(resting);
    resting = setTimeout(() => link.move({ ...named, kind: "rest" }), REST);
  }

  function end(/** @type {"release" | "cancel"} */ kind) {
    const { stop, last, id } = gesture;
    gesture = null;
    stop.abort();
    clearTimeout(resting);
    link.hold(false);
    target.classList.remove("dd-held");
    if (last) link.send({ ...last, kind, gesture: id });
    else if (!link.unanswered.length) link.draw(link.view);
  }

  target.addEventListener("pointerdown", (press) => {
    if (press.button !== 0 || target.matches(".dd-editing")) return;
    if (keys) target.focus({ preventScroll: true });
    target.classList.add("dd-pressed"); // the focus ring is for the keyboard
    if (!begin(press)) return;
    press.preventDefault();
    const { hold } = gesture;
    const follow = (/** @type {PointerEvent} */ event) => {
      const [dx, dy] = [event.clientX - press.clientX, press.clientY - event.clientY];
      const hasMoved = gesture.last || hold.jumps || Math.hypot(dx, dy) >= (hold.click ? SLACK : 1);
      if (event.pointerId === press.pointerId && hasMoved) move(hold.drag(dx, dy, event));
    };
    follow(press);
    listen("pointermove", follow);
    listen("pointercancel", () => end("cancel"));
    listen("pointerup", () => {
      const wasClick = !gesture.last;
      end("release");
      if (wasClick) hold.click?.();
    });
  });

  if (!keys) return;
  for (const name of ["keydown", "blur"]) target.addEventListener(name, () => target.classList.remove("dd-pressed"));
  target.addEventListener("keydown", (event) => {
    const step = STEPS[event.key];
    if (!step || (gesture ? !gesture.steps : !begin(event))) return;
    event.preventDefault();
    if (!gesture.steps) listen("keyup", (key) => key.key in STEPS && end("release"));
    gesture.steps = step.map((size, axis) => size * (event.shiftKey ? 10 : 1) + (gesture.steps?.[axis] ?? 0));
    move(gesture.hold.step(...gesture.steps));
  });
}
