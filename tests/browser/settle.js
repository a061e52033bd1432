// Runs before a page's own scripts, and gives it `ddSettle`: a wait on acknowledgements, which no load can cut short.

(() => {
  const DEADLINE = 90_000; // ms; it only ends a test that has already failed
  const DRAWING = /blob:|anywidget|bqplot|bqscales/; // in a stack, the code of our controls and of the plots

  /** The ids of the page's messages that the kernel has not finished with. */
  const unanswered = new Set();
  /** The ids of the requests that it has finished with, whoever sent them. */
  const answered = new Set();
  /** The timers that the drawing code has set. */
  const timers = new Set();

  /**
   * The headers and content of a Jupyter message, in either of the two protocols.
   * @param {WebSocket} socket
   * @param {string | ArrayBuffer} data
   */
  function parse(socket, data) {
    if (typeof data === "string") return JSON.parse(data);
    const [view, isFramed] = [new DataView(data), socket.protocol !== ""];
    const offset = (i) => (isFramed ? Number(view.getBigUint64(8 + 8 * i, true)) : view.getUint32(4 + 4 * i));
    const part = (i) => JSON.parse(new TextDecoder().decode(data.slice(offset(i), offset(i + 1))));
    if (!isFramed) return part(0);
    const header = part(1);
    return { header, parent_header: part(2), content: header.msg_type === "status" ? part(4) : {} };
  }

  window.WebSocket = class extends WebSocket {
    constructor(...given) {
      super(...given);
      this.isToKernel = this.url.includes("/api/kernels/");
      if (!this.isToKernel) return;
      this.addEventListener("message", ({ data }) => {
        const { parent_header, content } = parse(this, data);
        if (content.execution_state !== "idle") return;
        unanswered.delete(parent_header.msg_id);
        answered.add(parent_header.msg_id);
      });
    }

    send(data) {
      const header = this.isToKernel && parse(this, data).header;
      if (["comm_msg", "execute_request"].includes(header.msg_type)) unanswered.add(header.msg_id);
      super.send(data);
    }
  };

  const [setTimer, clearTimer] = [window.setTimeout, window.clearTimeout];
  let isInTimer = false; // a debounced function sets its timer again from a stack of its own
  window.setTimeout = (action, delay, ...given) => {
    if (!isInTimer && !DRAWING.test(new Error().stack)) return setTimer(action, delay, ...given);
    const timer = setTimer(() => {
      timers.delete(timer);
      isInTimer = true;
      try {
        action(...given);
      } finally {
        isInTimer = false;
      }
    }, delay);
    timers.add(timer);
    return timer;
  };
  window.clearTimeout = (timer) => {
    timers.delete(timer);
    clearTimer(timer);
  };

  /** What the page is waiting for, if anything. @param {string | null} request */
  function awaited(request) {
    if (unanswered.size || (request && !answered.has(request))) return "the kernel";
    if (timers.size) return "a timer";
    if (document.querySelector('.dd [class="lm-Widget"]:empty')) return "a view"; // a box holds its place with this
    if (document.querySelector('[data-trouble="waiting"]')) return "a notice to go";
    if (document.querySelector(".dd-control > .jupyter-button:disabled")) return "an upload";
    if ([...document.querySelectorAll(".bqplot *")].some((node) => node.__transition)) return "a transition of d3's";
    return "";
  }

  /** Resolves after two whole frames in which nothing was awaited and no widget changed. */
  window.ddSettle = async (/** @type {string | null} */ request) => {
    const start = performance.now();
    let quietFrames = 0;
    const changes = new MutationObserver(() => {
      quietFrames = 0;
    });
    for (const root of document.querySelectorAll(".dd")) {
      changes.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
    }
    while (quietFrames <= 2) {
      await new Promise(requestAnimationFrame);
      const reason = awaited(request);
      quietFrames = reason ? 0 : quietFrames + 1;
      if (performance.now() - start > DEADLINE) throw new Error(`Still waiting for ${reason || "changes to stop"}.`);
    }
    changes.disconnect();
  };
})();
