// Swing a control along a sine from inside the page, once a frame, and record what is drawn.

async ({ handle, drawn, curve, direction, amplitude, seconds, period }) => {
  const target = document.querySelector(handle);
  const box = target.getBoundingClientRect();
  const home = [box.x + box.width / 2, box.y + box.height / 2];
  const fire = (node, pointerType, mouseType, offset) => {
    const [clientX, clientY] = home.map((z, axis) => z + offset * direction[axis]);
    const options = { clientX, clientY, bubbles: true, cancelable: true, view: window, pointerId: 1, buttons: 1 };
    node.dispatchEvent(new PointerEvent(pointerType, options));
    node.dispatchEvent(new MouseEvent(mouseType, options));
  };
  const read = () => {
    const node = document.querySelector(drawn);
    if (node.matches("input")) return -Number(node.value.replace("≈", ""));
    const { x, y } = node.getBoundingClientRect();
    return x * direction[0] + y * direction[1];
  };
  const drawing = () =>
    [...document.querySelectorAll(`${curve} path.line`)].map((path) => path.getAttribute("d")).join();

  const changes = { readout: [], last: 0 };
  const readout = document.querySelector(".dd-readout");
  const observers = [new MutationObserver(() => changes.readout.push(performance.now()))];
  observers.push(new MutationObserver(() => Object.assign(changes, { last: performance.now() })));
  if (readout) observers[0].observe(readout, { subtree: true, childList: true });
  observers[1].observe(document.querySelector(".dd"), {
    subtree: true,
    childList: true,
    attributeFilter: ["d", "href"],
  });

  const frames = [];
  const [start, messagesBefore] = [performance.now(), window.messages];
  let [offset, lastDrawing] = [0, drawing()];
  fire(target, "pointerdown", "mousedown", 0);
  while (performance.now() - start < 1000 * seconds) {
    await new Promise(requestAnimationFrame);
    const time = (performance.now() - start) / 1000;
    offset = amplitude * Math.sin((2 * Math.PI * time) / period);
    fire(target, "pointermove", "mousemove", offset);
    const now = drawing();
    frames.push([time, read(), Number(now !== lastDrawing)]);
    lastDrawing = now;
  }
  const [released, messages] = [performance.now(), window.messages - messagesBefore];
  fire(target, "pointerup", "mouseup", offset);
  await new Promise((resolve) => setTimeout(resolve, 1500));
  for (const observer of observers) observer.disconnect();
  const readouts = changes.readout.filter((time) => time < released).length;
  return { frames, messages, readouts, settled: Math.max(0, changes.last - released) };
};
