"""Record the README's animation from real drags in JupyterLab: `python -m tools.record_drag`."""

import io
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from playwright.sync_api import sync_playwright

from tests.browser.lab import Notebook, Server, centre, launch

TARGET = Path(__file__).resolve().parents[1] / "docs" / "explorer.gif"
DRAGS = ((".dd-track", 0, -26), (".dd-rail .dd-knob", 50, 0), (".dd-point", -42, 6))
STEPS = 12
STEP_MS, PAUSE_MS = 60, 700


def record(notebook):
    """A picture and its duration after each move. A screenshot has no pointer, so a ring is drawn for it."""
    page, frame = notebook.page, notebook.page.locator(".dd-explorer")
    box = frame.bounding_box()

    def picture(x, y):
        image = Image.open(io.BytesIO(page.screenshot(clip=box))).convert("RGB")
        ImageDraw.Draw(image).circle((x - box["x"], y - box["y"]), 12, outline="#444444", width=2)
        return image

    for selector, dx, dy in DRAGS:
        start = np.array(centre(page.locator(selector).first))
        page.mouse.move(*start)
        page.mouse.down()
        for share in np.sin(np.linspace(0, np.pi / 2, STEPS)) ** 2:
            position = start + share * np.array([dx, dy])
            page.mouse.move(*position)
            page.wait_for_timeout(STEP_MS)
            yield picture(*position), STEP_MS
        page.mouse.up()
        notebook.settle()
        yield picture(*position), PAUSE_MS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, Server(home).running() as server, sync_playwright() as playwright:
        notebook = Notebook(server, launch(playwright), "dd.ExponentExplorer()", size=(1366, 900))
        images, durations = zip(*record(notebook), strict=True)
        notebook.close()
    palette = Image.fromarray(np.vstack(images[::STEPS])).quantize(255)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    first.save(TARGET, save_all=True, append_images=rest, duration=durations, loop=0)
