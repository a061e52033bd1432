"""Typed twins of the things that can be dragged. Each shows what it is told, and reports what the user does."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import ipywidgets as w
import numpy as np

from ..model.parsing import parse_number
from ..model.validation import Array, InputError
from ..panels.plot import number
from .base import Composite, Message, reveal, row

MAX_UPLOAD = 9_000_000  # Jupyter drops larger messages
PAGE = 6  # cells that fit side by side


class Quiet:
    """Tells a user's change to a widget from one that Python makes inside `with quiet():`."""

    def __init__(self) -> None:
        self._depth = 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def watch(self, widget: w.Widget, action: Callable[[Any], Any], name: str = "value") -> None:
        """Call `action` with each new value that the user gives."""
        widget.observe(lambda change: None if self._depth else action(change.new), name)


def button(text: str, tooltip: str, action: Callable[[], Any]) -> w.Button:
    """A button."""
    result = w.Button(description=text, tooltip=tooltip)
    result.on_click(lambda _: action())
    return result


def choose(menu: w.Dropdown | w.ToggleButtons, names: Sequence[str], index: int) -> None:
    """Give a menu its entries and its choice. Its value is the index."""
    options = tuple((name, i) for i, name in enumerate(names))
    with menu.hold_sync():
        if menu.options != options:
            menu.options = options
        menu.index = index


class NumberField(w.Text):
    """A box that reads 1/3 and 25% too. After a refusal it shows the value that still holds."""

    def __init__(self, name: str, message: Message, commit: Callable[[float], Any], kind: str = "dd-grow") -> None:
        super().__init__(description=name, continuous_update=False, _dom_classes=["dd-unlabelled", kind])
        self._shown, self._quiet = "", Quiet()

        def typed(text: str) -> None:
            try:
                with message.reporting():
                    value = parse_number(text, self.description)
                    try:
                        commit(value)
                    except InputError as error:
                        raise InputError(f"{self.description}: {error}") from None
            finally:
                with self._quiet():
                    self.value = self._shown

        self._quiet.watch(self, typed)

    def show(self, value: float) -> None:
        """Display a number, never as 1 unless it is 1."""
        self._shown = next(
            (text for n in (2 if 0 < value < 0.01 else 3, 6, 17) if (text := number(value, n)) != "1"), "1"
        )
        with self._quiet():
            self.value = self._shown


class Upload(w.FileUpload):
    """A button that hands a chosen file's bytes to `use`."""

    def __init__(self, text: str, accept: str, message: Message, use: Callable[[bytes], Any]) -> None:
        super().__init__(accept=accept, description=text, icon="")

        def chosen(change: Any) -> None:
            if change.new:
                self.value = ()  # so that choosing the same file again counts
                with message.reporting():
                    if (size := len(change.new[0]["content"])) > MAX_UPLOAD:
                        raise InputError(
                            f"The file has {size:,} bytes, and the limit is {MAX_UPLOAD:,}. Load it in code."
                        )
                    use(bytes(change.new[0]["content"]))

        self.observe(chosen, "value")


class ShareCells(Composite):
    """A box for each entry of a distribution, a page at a time, and with `lock`, a toggle under each."""

    def __init__(
        self,
        message: Message,
        commit: Callable[[int, float], Any],
        lock: Callable[[int, bool], Any] | None = None,
        labelled: bool = False,
    ) -> None:
        self.fields: list[NumberField] = []
        self.locks: list[w.ToggleButton] = []
        self.pages = w.Dropdown(description="Show")
        self._rows = (row(kind="dd-cells"), row(kind="dd-cells"))
        super().__init__([*self._rows, row(self.pages)])
        self.owns += [self.fields, self.locks]
        self._message, self._commit, self._lock, self._labelled = message, commit, lock, labelled
        self._state: tuple[Array, Sequence[str], Collection[int]] = (np.empty(0), (), ())
        self._first, self._quiet = 0, Quiet()
        self._quiet.watch(self.pages, lambda page: self.show(*self._state, focus=page * PAGE))

    def show(self, values: Array, names: Sequence[str], locked: Collection[int] = (), focus: int | None = None) -> None:
        """Display the page that holds entry `focus`, or the same page as before."""
        self._state = (values, names, locked)
        page = min(self._first if focus is None else focus, max(0, len(values) - 1)) // PAGE
        self._first = page * PAGE
        shown = range(self._first, min(self._first + PAGE, len(values)))
        while len(self.fields) < len(shown):
            self._add(len(self.fields))
        with self._quiet():
            paged = len(values) > PAGE
            for field, i in zip(self.fields, shown, strict=False):
                field.description = field.tooltip = names[i]
                field.show(values[i])
            for toggle, i in zip(self.locks, shown, strict=False):
                toggle.value = i in locked
                toggle.description = names[i] if paged else "locked" if i in locked else "lock"
                toggle.tooltip = f"Keep {names[i]} still while other bars move"
            starts = range(0, len(values), PAGE)
            if paged:
                choose(
                    self.pages,
                    [" to ".join(dict.fromkeys((names[i], names[i : i + PAGE][-1]))) for i in starts],
                    page,
                )
        reveal(self.pages, paged)
        for box, cells in zip(self._rows, (self.fields, self.locks), strict=True):
            box.children = tuple(cells[: len(shown)])

    def _add(self, slot: int) -> None:
        field = NumberField("", self._message, lambda value: self._commit(self._first + slot, value))
        if self._labelled:
            field.remove_class("dd-unlabelled").add_class("dd-named")
        self.fields.append(field)
        if lock := self._lock:
            self.locks.append(w.ToggleButton(_dom_classes=["dd-lock", "dd-grow"]))
            self._quiet.watch(self.locks[-1], lambda on: lock(self._first + slot, on))


class LogSlider(Composite):
    """A slider over decades, whose one `end` may stand for 0 or ∞, with a box for exact values.

    The box calls `commit(value)`, and the slider `commit(value, True)`.
    """

    STEP = 0.02
    BEYOND = 0.2

    def __init__(
        self, name: str, title: str, decades: tuple[int, int], end: float | None, message: Message, commit: Callable
    ) -> None:
        self._decades, self._end = decades, end
        self.slider = w.FloatSlider(
            min=decades[0] - self.BEYOND * (end == 0),
            max=decades[1] + self.BEYOND * (end == math.inf),
            step=self.STEP,
            readout=False,
            description=name,
            tooltip=title,
            _dom_classes=["dd-grow"],
        )
        self.field = NumberField(name, message, commit, "dd-number")
        self.field.tooltip = title
        super().__init__([row(self.slider, self.field)])
        self._quiet = Quiet()
        self._position = self.slider.value

        def slid(position: float) -> None:
            if abs(position - self._position) > self.STEP / 2:  # browsers echo a position, rounded to a step
                self._position = position
                commit(self._value(position), True)

        self._quiet.watch(self.slider, message.guarded(slid))

    def _value(self, position: float) -> float:
        low, high = self._decades
        if not low - self.BEYOND / 2 <= position <= high + self.BEYOND / 2:
            return self._end or 0.0
        return float(f"{10 ** min(max(position, low), high):.2g}")

    def show(self, value: float) -> None:
        """Display a value. The knob is left alone if it already stands for it, so that it never jitters."""
        self.field.show(value)
        if not math.isclose(self._value(self.slider.value), value):
            with self._quiet(), np.errstate(divide="ignore"):
                limits = (self.slider.min, self.slider.max) if value == self._end else self._decades
                self._position = round(float(np.clip(np.log10(value), *limits)) / self.STEP) * self.STEP
                self.slider.value = self._position
