// A control's line to Python, and the watch on that line.

/** @typedef {Record<string, any>} View What Python says to draw. `seen` is the last edit that it has handled. */
/** @typedef {Record<string, any>} Edit What the user did. */

const PATIENCE = 1500; // ms without an answer, after which the results may be out of date
const SLOW = 200; // ms for a move, past which a second one on its way would only delay the release
const SPACING = 0.65; // of a round trip, between moves: at a half, plots would take frames from the control
const PULSE = 2000; // ms between asking whether the server is there, which is about as long as a user waits
const NOTICES = {
  lost: "The connection to Python is lost, so these results are out of date. Reconnect, or run the cell again.",
  waiting: "Waiting for Python. These results are out of date until it answers.",
};

/**
 * Make an element.
 * @param {string} tag
 * @param {string} className
 * @param {Record<string, string | number>} [attributes]
 * @returns {any}
 */
export function make(tag, className, attributes = {}) {
  const isShape = ["svg", "rect"].includes(tag);
  const node = isShape ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  return set(node, { class: className, ...attributes });
}

/**
 * Give an element attributes, touching only those that differ.
 * @param {Element} node
 * @param {Record<string, string | number | boolean>} attributes
 */
export function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (node.getAttribute(name) !== String(value)) node.setAttribute(name, String(value));
  }
  return node;
}

/** Sends edits in order, and draws Python's view only when that is no older than what the user has done. */
export class Link {
  /**
   * @param {any} model
   * @param {HTMLElement} el
   * @param {(view: View) => void} draw
   */
  constructor(model, el, draw) {
    this.model = model;
    this.el = el;
    this.draw = draw;
    this.held = false;
    this.serial = 0;
    /** @type {Edit | null} The latest move, if it could not be sent yet. */
    this.waiting = null;
    /** @type {Set<number>} When each move that Python has not finished was sent. */
    this.inFlight = new Set();
    this.roundTrip = 0;
    this.timer = 0;
    /** @type {{serial: number, since: number, resolve: (view: View) => void}[]} */
    this.unanswered = [];
    this.isRefused = false;
  }

  /** @returns {View} */
  get view() {
    return this.model.get("view");
  }

  /** Draw, and keep drawing and watching. Returns the function that stops. */
  start() {
    const answered = () => {
      while (this.unanswered[0]?.serial <= this.view.seen) this.unanswered.shift().resolve(this.view);
      if (!this.held && !this.unanswered.length) this.draw(this.view);
    };
    this.model.on("change:view", answered);
    answered();
    const watch = () => watchOver(this);
    const timer = setInterval(watch, 250);
    requestAnimationFrame(watch);
    return () => {
      clearInterval(timer);
      this.frame?.links.delete(this);
    };
  }

  /**
   * Send an edit that must not be lost. The promise gives the view that answers it.
   * @param {Edit} edit
   * @param {ArrayBuffer[]} [buffers]
   * @returns {Promise<View>}
   */
  send(edit, buffers) {
    const serial = Math.max(this.serial, this.view.seen) + 1;
    this.serial = serial;
    this.waiting = null;
    this.post({ ...edit, serial }, undefined, buffers);
    return new Promise((resolve) => this.unanswered.push({ serial, since: performance.now(), resolve }));
  }

  /**
   * Send one move of a drag. Two may be on their way, so that Python solves one while the page draws the other.
   * Past that, each move replaces the one before.
   * @param {Edit} edit
   */
  move(edit) {
    const now = performance.now();
    const unfinished = [...this.inFlight].filter((sent) => now - sent < PATIENCE);
    const early = unfinished.length ? Math.max(...unfinished) + SPACING * this.roundTrip - now : 0;
    const resume = () => this.waiting && this.move(this.waiting);
    const isFull = unfinished.length >= (this.roundTrip < SLOW ? 2 : 1);
    this.waiting = isFull || early > 0 ? edit : null;
    clearTimeout(this.timer);
    if (early > 0) this.timer = setTimeout(resume, early);
    if (this.waiting) return;
    this.inFlight = new Set([...unfinished, now]);
    const status = (/** @type {any} */ message) => {
      if (message.content.execution_state !== "idle") return;
      this.inFlight.delete(now);
      this.roundTrip = performance.now() - now;
      resume();
    };
    this.post(edit, { iopub: { status } });
  }

  /**
   * Hand a message to the front end, which throws if the kernel has died or been shut down.
   * @param {Edit} edit
   * @param {object} [callbacks]
   * @param {ArrayBuffer[]} [buffers]
   */
  post(edit, callbacks, buffers) {
    try {
      this.model.send(edit, callbacks, buffers);
      this.isRefused = false;
    } catch {
      this.isRefused = true;
    }
  }

  /**
   * Take or leave the control. Meanwhile texts keep their heights, so that nothing shifts under the hand.
   * @param {boolean} held
   */
  hold(held) {
    this.held = held;
    const texts = [
      ...(this.el.closest(".dd-explorer")?.querySelectorAll(".dd-readout, .dd-plot > .widget-html") ?? []),
    ];
    const heights = texts.map((text) => (held ? `${text.getBoundingClientRect().height}px` : ""));
    for (const [i, text] of texts.entries()) text.style.height = heights[i];
  }

  /** @returns {"lost" | "waiting" | ""} */
  get trouble() {
    // ipywidgets marks the boxes around a control when the kernel restarts, but not the control itself.
    const hasRestarted = this.el.closest(".jupyter-widgets-disconnected");
    if (hasRestarted || this.isRefused || !isServerUp()) return "lost";
    return performance.now() - this.unanswered[0]?.since > PATIENCE ? "waiting" : "";
  }
}

/**
 * Whether the page's server answered when it was last asked. One question in each pulse serves all controls.
 *
 * A message waits in the same way for a busy kernel and for a server that is gone, so only the server can tell
 * them apart. It is asked for the headers of the page's own script, which does not count as the kernel's activity.
 */
function isServerUp() {
  window.ddServer ??= { isUp: true, due: 0 };
  const server = window.ddServer;
  if (document.hidden || performance.now() < server.due) return server.isUp;
  server.due = Number.POSITIVE_INFINITY;
  const script = [...document.scripts].find(({ src }) => src.startsWith(`${location.origin}/`));
  if (script && location.protocol.startsWith("http")) {
    // In place of a server that has stopped, a proxy gives an error of its own and JupyterHub redirects.
    fetch(script.src, { method: "HEAD", cache: "no-store", redirect: "error" })
      .then((response) => response.status < 500)
      .catch(() => false)
      .then((isUp) => Object.assign(server, { isUp, due: performance.now() + PULSE }));
  }
  return server.isUp;
}

/**
 * Show, on the outermost widget of ours around a control, whether any of its controls has lost Python.
 * @param {Link} link
 */
function watchOver(link) {
  if (!link.frame) {
    const root = link.el.closest(".dd-explorer") ?? link.el.closest(".dd");
    if (!root) return;
    root.ddFrame ??= guard(root);
    link.frame = root.ddFrame;
    link.frame.links.add(link);
  }
  const { root, notice, links } = link.frame;
  const troubles = [...links].map((each) => each.trouble);
  const trouble = troubles.includes("lost") ? "lost" : (troubles.find(Boolean) ?? "");
  if (root.dataset.trouble !== trouble) notice.textContent = NOTICES[trouble] ?? "";
  set(root, { "data-trouble": trouble });
}

/**
 * Keep keys from reaching the notebook, where a stray x cuts the cell, and make room for a notice.
 * @param {HTMLElement} root
 */
function guard(root) {
  const commandOf = (/** @type {KeyboardEvent} */ event) => (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
  if (!window.ddSuppressShortcuts) {
    // Notebook 7 hears keys on their way down to us. This attribute on the target stops it, and only saving is let through.
    window.ddSuppressShortcuts = (/** @type {KeyboardEvent} */ event) =>
      event.target.closest?.(".dd") &&
      event.target.toggleAttribute("data-lm-suppress-shortcuts", commandOf(event) !== "s");
    window.addEventListener("keydown", window.ddSuppressShortcuts, true);
  }
  root.addEventListener("keydown", (event) => {
    const command = commandOf(event);
    if (command !== "s") event.stopPropagation();
    const isEditing = event.target.matches("textarea, .dd-editing");
    if (!isEditing && (command === "z" || command === "y")) {
      event.preventDefault();
      root.querySelector(command === "y" || event.shiftKey ? ".dd-redo" : ".dd-undo")?.click();
    }
  });
  root.querySelector(".dd-readout")?.setAttribute("aria-live", "polite");
  const notice = root.appendChild(make("div", "dd-notice", { role: "alert" }));
  return { root, notice, links: new Set() };
}
