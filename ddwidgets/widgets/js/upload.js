// A button that reads a file to Python in pieces, since Jupyter closes the connection on a large message.

import { Link, make } from "./link.js";

const PIECE = 4_000_000; // bytes; Jupyter's limit is 10 MiB

/** @param {{model: any, el: HTMLElement}} context */
function render({ model, el }) {
  const button = el.appendChild(make("button", "jupyter-button"));
  const input = el.appendChild(make("input", "", { type: "file", hidden: "" }));
  const link = new Link(model, el, (view) => {
    input.accept = view.accept;
    if (!button.disabled) button.textContent = view.label;
  });

  /** @param {File} file */
  async function upload(file) {
    const { name, size } = file;
    if (size > link.view.limit) return link.send({ kind: "oversize", name, size });
    let start = 0;
    do {
      button.textContent = `${Math.round((100 * start) / (size || 1))}%`;
      const piece = await file.slice(start, start + PIECE).arrayBuffer();
      await link.send({ kind: "piece", name, size, start }, [piece]);
      start += PIECE;
    } while (start < size);
  }

  button.addEventListener("click", () => input.click());
  input.addEventListener("change", async () => {
    const [file] = input.files;
    if (!file) return;
    button.disabled = true;
    await upload(file).catch(() => link.send({ kind: "unreadable", name: file.name }));
    input.value = ""; // so that choosing the same file again counts
    button.disabled = false;
    button.textContent = link.view.label;
  });

  return link.start();
}

export default { render };
