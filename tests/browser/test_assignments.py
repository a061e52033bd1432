"""A student's dragged answers and hints, in JupyterLab."""

import pytest

from ..assignments import FOLDER, solved
from .lab import Worksheet, centre


def last_check(sheet, part):
    """Run one check's cell again, and return what it then shows."""
    cell = sheet.page.locator(".jp-CodeCell", has_text=f'task.check("{part}"')
    before = cell.locator(".jp-InputPrompt").inner_text()
    cell.locator(".jp-InputPrompt").click()
    sheet.page.keyboard.press("Control+Enter")
    cell.locator(".jp-InputPrompt").filter(has_not_text=before).filter(has_not_text="*").wait_for()
    return cell.locator(".jp-OutputArea-output").inner_text().strip()


@pytest.mark.long
def test_the_map_the_readout_and_the_check_follow_the_drag(run, theme):
    notebook, named = solved(FOLDER, "4-network", theme)
    named["shares-answer"].source = "shares = simplex.value"
    sheet = run(notebook, Worksheet, theme=theme, size=(1366, 900))
    assert sheet.widget.locator("image").count() > 0
    assert last_check(sheet, "shares").startswith("No dragged answer is saved")

    def drag_by(dx, dy):
        sheet.look_at(0)
        sheet.drag(sheet.widget.locator(".dd-point"), dx, dy)
        shown = float(sheet.widget.locator(".dd-values b").inner_text())
        assert shown == pytest.approx(sheet.ask("dd.f_alpha(problem, a=simplex.value).value"), abs=1e-4)

    sheet.look_at(0)
    (x, y), (best_x, best_y) = (centre(sheet.widget.locator(name).last) for name in (".dd-point", "path.dot"))
    drag_by(best_x - x, best_y - y)
    assert last_check(sheet, "shares").startswith("Correct.")
    drag_by(-400, 300)
    hint, marked = last_check(sheet, "shares").splitlines()
    assert hint.startswith("That reaches")
    assert marked.endswith("is [1.0, 0.0, 0.0].")
