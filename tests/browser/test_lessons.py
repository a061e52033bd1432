"""Carry out every instruction of every lesson on the widget beneath it, and see what the text says will be seen."""

import re
from pathlib import Path

import numpy as np
import pytest

from .lab import Worksheet, centre, choose, choose_file, texts, until

LESSONS = Path(__file__).parents[2] / "notebooks" / "tutorials"

pytestmark = pytest.mark.long  # each lesson is run whole, on a page of its own


class Lesson(Worksheet):
    def press(self, name):
        self.widget.get_by_role("button", name=name, exact=True).first.click()
        self.settle()

    def set(self, label, text):
        self.type(self.widget.get_by_label(label, exact=True), text)

    def box(self, label):
        return float(self.widget.get_by_label(label, exact=True).input_value().lstrip("≈").replace("∞", "inf"))

    def slide(self, label, dx):
        self.drag(self.widget.locator(f'.dd-rail[aria-label^="{label}:"] .dd-knob'), dx, 0)

    def pick(self, option):
        self.widget.locator("select", has_text=option).select_option(label=option)
        self.settle()

    def move_point(self, dx, dy):
        self.drag(self.widget.locator(".dd-point").first, dx, dy)

    def words(self):
        return self.widget.locator(".dd-values b").all_inner_texts()

    def values(self):
        return [float(re.sub(r"[≈≤ ]", "", text).replace("∞", "inf")) for text in self.words() if text]

    def value(self):
        return self.values()[0]

    def title(self):
        """The number in the title of a triangle."""
        return float(re.search(r"= (inf|[\d.]+)", self.widget.locator(".dd-map").text_content())[1])

    def shows(self, text):
        return text in self.widget.text_content()


@pytest.fixture
def open_lesson(run):
    def start(number, theme="Light"):
        (path,) = LESSONS.glob(f"{number}-*.ipynb")
        lesson = run(path, Lesson, theme=theme, size=(1366, 900))
        lesson.page.get_by_text("The claims hold.", exact=True).wait_for(state="attached")
        assert lesson.page.locator('[data-mime-type="application/vnd.jupyter.stderr"]').count() == 0
        return lesson

    return start


def test_types(open_lesson):
    lesson = open_lesson(1)
    start, costs = lesson.title(), []
    for _ in range(7):
        lesson.move_point(-16, 0)
        costs.append(lesson.title())
        assert lesson.ask("sample.value")[2] == pytest.approx(0.3, abs=0.01)
    assert min(costs) == pytest.approx(0.154, abs=0.01)
    assert start > min(costs) < costs[-1]
    lesson.drag(lesson.widget.get_by_label("Bar The source P high"), 0, 120)
    assert lesson.title() == np.inf


def test_known(open_lesson):
    lesson, exponents = open_lesson(2, "Dark"), []
    for lam in ("0", "0.05", "0.1"):
        lesson.set("λ", lam)
        exponents.append(lesson.value())
    assert exponents[0] - exponents[1] > 2 * (exponents[1] - exponents[2]) > 0
    lesson.slide("λ", 80)
    assert (lesson.value(), lesson.box("λ") > 1) == (0, True)
    lesson.press("Reset")
    first = lesson.value()
    lesson.drag(lesson.widget.get_by_label("Bar worn high"), 0, 10)
    assert 0 < lesson.value() < first
    lesson.press("Reset")
    for box, text in zip(lesson.widget.locator(".dd-bars .dd-cell").all()[3:], ("0", "0.4", "0.6"), strict=True):
        lesson.type(box, text)
    for lam, is_infinite in (("1.2", True), ("1.21", False)):
        lesson.set("λ", lam)
        assert (lesson.value() == np.inf) == is_infinite


def test_training(open_lesson):
    lesson = open_lesson(3)
    lesson.slide("α", -200)
    assert lesson.value() == 0
    lesson.slide("α", 45)
    assert lesson.value() > 0
    lesson.slide("α", 300)
    limit = lesson.value()
    assert lesson.box("α") == np.inf
    lesson.set("α", "10")
    assert 0.85 < lesson.value() / limit < 0.95
    lesson.set("α", "0.5")
    assert lesson.value() > 0
    lesson.set("λ", "0.5")
    assert lesson.value() == 0


def test_channels(open_lesson):
    lesson = open_lesson(4, "Dark")
    middle = lesson.value()
    lesson.drag(lesson.widget.locator(".dd-threshold"), -20, 0)
    left = lesson.value()
    lesson.press("+ threshold")
    assert middle < left < lesson.value()
    assert lesson.shows("Chernoff")
    lesson.look_at(1)
    lesson.pick("randomised response")
    lesson.set("ε", "0.5")
    assert lesson.value() > 0
    lesson.set("ε", "0.25")
    assert lesson.value() == 0


def test_mixing(open_lesson):
    lesson = open_lesson(5)
    assert lesson.shows("corner")
    lesson.move_point(-30, 20)
    lesson.set("α", "1")
    lesson.press("Go to the best corner")
    assert lesson.shows("0.722")
    lesson.press("Go to the optimum")
    assert lesson.value() == pytest.approx(0.75, abs=1e-4)
    lesson.move_point(200, 200)
    assert (texts(lesson.widget.locator(".dd-map .dd-cell")), lesson.values()[-1]) == (["1", "0"], 0)


def test_bayes(open_lesson):
    lesson = open_lesson(6, "Dark")
    assert lesson.shows("Balancing the errors")
    first = lesson.value()
    lesson.slide("α", 300)
    assert lesson.value() > first
    lesson.press("Proportions")
    lesson.move_point(200, -200)
    assert lesson.value() == pytest.approx(0.1471, abs=1e-4)
    lesson.move_point(-350, 280)
    assert lesson.value() == pytest.approx(0.1878, abs=1e-4)


def test_rejection(open_lesson):
    lesson = open_lesson(7)
    marks = [centre(dot) for dot in lesson.widget.locator("path.dot").all()[-3:]]

    def decision_at(place):
        lesson.move_point(*np.subtract(place, centre(lesson.widget.locator(".dd-point"))))
        return lesson.words()[0]

    assert [decision_at(mark) for mark in marks] == ["healthy", "loose", "worn"]
    assert decision_at(np.mean(marks[1:], axis=0)).lower() == "reject"
    assert decision_at((np.mean(marks, axis=0)[0], marks[2][1] - 110)) == "worn"
    lesson.set("λ", "0.3")
    assert decision_at(np.average(marks[:2], axis=0, weights=[2, 1])).lower() == "reject"
    lesson.look_at(1)
    assert lesson.values() == [np.inf] * 3
    lesson.slide("λ", 18)
    assert np.isfinite(lesson.values()).all()
    lesson.set("λ", "0.1")
    assert re.search("loose.*worn", lesson.widget.locator(".dd-values > span").first.inner_text())
    lesson.set("α", "4")
    lesson.set("λ", "0.05")
    assert np.isfinite(lesson.values()).all()


def test_levels(open_lesson):
    lesson = open_lesson(8, "Dark")
    assert lesson.value() == pytest.approx(0.05, abs=0.03)
    lesson.slide("n", 25)
    assert 0.5 < lesson.value() / np.exp(-0.15 * lesson.box("n")) < 2
    lesson.press("Reset")
    lesson.pick("Three sensors")
    lesson.set("λ", "0.15")
    assert (lesson.box("n"), lesson.value() > 0.15) == (20, True)
    lesson.slide("λ", 25)
    assert lesson.value() < 0.05


def test_build(open_lesson):
    lesson = open_lesson(9)
    assert lesson.title() > 0
    band = min(map(centre, lesson.widget.locator(".dd-map text:visible", has_text=re.compile("^0$")).all()))
    for dx, dy in (np.subtract(band, centre(lesson.widget.locator(".dd-point"))), (8, 14), (8, 14)):
        lesson.move_point(dx, dy)
        assert (lesson.title(), lesson.ask("fault.value")[0]) == (0, pytest.approx(0.7, abs=0.06))
    lesson.type(lesson.widget.locator(".dd-matrix .dd-cell").nth(2), "0.5")
    assert lesson.ask("exponents(np.array([[0.6, 0.4, 0], [0.7, 0, 0.3]])) > 0") == [False, True]
    lesson.pick("identity")
    assert lesson.ask("exponents(np.array([[0.6, 0.4, 0], [0.69, 0.21, 0.1]])) > 0") == [True, False]


def test_planning(open_lesson):
    lesson = open_lesson(10, "Dark")
    lesson.set("type II ≤", "0.001")
    assert re.search(r"need n ≈ 3\d", lesson.widget.text_content())
    lesson.slide("n", -45)
    assert lesson.box("n") < 30
    lesson.press("Meet these targets")
    assert lesson.box("n") == 33
    assert np.all(np.less_equal(lesson.values(), [0.01, 0.001]))
    lesson.set("α", "1")
    lesson.press("Meet these targets")
    assert lesson.box("n") == 51


def test_table(open_lesson):
    lesson = open_lesson(11)
    choose_file(lesson.page, "Training file", lesson.server.root / "shuttle-training.xlsx")
    lesson.widget.get_by_text("simulated from normal").wait_for()
    lesson.widget.get_by_text("How the file was read (3 left out)").click()
    report = lesson.widget.locator(".dd-report").inner_text()
    assert re.search("Line 3 is the header.*Row: identifier.*f5: .*-9999.*line 11.*logged: time", report, re.DOTALL)
    choose_file(lesson.page, "Test file", lesson.server.root / "shuttle-mystery.csv")
    lesson.widget.get_by_text("Your 36 test readings").wait_for()

    def p_values():
        return [float(text.lstrip("≤ ")) for text in lesson.words()[1:]]

    assert lesson.words()[0] == "unusual"
    assert p_values()[0] < 0.05 < p_values()[1]
    lesson.widget.get_by_label("f2 (no evidence)").check()
    for column in ("f9", "f1", "f7"):
        lesson.settle()
        lesson.widget.get_by_label(re.compile(rf"^{column} \(")).uncheck()
    lesson.widget.get_by_text("Your 12 test readings").wait_for()
    assert lesson.words()[0] == "normal"
    assert min(p_values()) > 0.05


def test_a_saved_lesson_shows_its_picture_after_its_kernel_has_stopped(open_lesson):
    lesson = open_lesson(3)
    page, path = lesson.page, lesson.server.root / lesson.name
    choose(page, "File", "docmanager:save")
    until(lambda: "dd-asleep" in path.read_text(encoding="utf-8"))
    lesson.server.api(f"api/kernels/{lesson.session['kernel']['id']}/restart", "POST")
    page.reload()
    dead = page.locator(".jp-OutputArea-output:visible", has_text="model not found")
    dead.wait_for(timeout=60_000)

    def style(name, part=""):
        return dead.evaluate(f"node => getComputedStyle(node, '{part}').{name}")

    assert style("fontSize") == "0px"
    assert "Run All Cells" in style("content", "::before")
    assert style("content", "::after").startswith('url("data:image/png')
    dead.scroll_into_view_if_needed()
    assert dead.bounding_box()["height"] > 200
