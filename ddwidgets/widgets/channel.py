"""A channel as a shaded matrix and an arrow diagram."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import ipywidgets as w
import numpy as np

from ..model import channels
from ..model import validation as check
from ..model.editing import merge_last, rebalance
from ..model.names import SYMBOLS
from ..model.pasting import parse_matrix
from ..model.validation import Array, InputError
from ..panels import components
from .base import Component, reveal, row, stack
from .fields import NumberField, Quiet, ShareCells, button, choose
from .handles import Handles
from .live import NO_MARGIN, LivePlot

MAX_INPUTS = 64
MAX_OUTPUTS = 65
MOST_HANDLES = 256  # past this, only the chosen row can be dragged
HEIGHT = 150
DRAG_GAIN = 1.25  # the change in a probability for a drag as long as the matrix is tall

# name: (the parameter's name, its default, the channel for a number of inputs and that parameter)
PRESETS: dict[str, tuple[str, float, Callable[[int, Any], Array]]] = {
    "identity": ("", 0, lambda size, _: channels.identity(size)),
    "symmetric": ("error", 0.1, channels.symmetric_channel),
    "erasure": ("erasure", 0.2, channels.erasure_channel),
    "Z": ("error", 0.2, channels.z_channel),
    "threshold quantizer": ("cut after", 1, lambda size, cut: channels.threshold_quantizer(size, [cut])),
    "randomised response": ("ε", 1, channels.randomised_response),
}


class ChannelEditor(Component):
    """Drag a cell up or down, or type it, and the rest of its row rebalances.

    Args:
        value: the (inputs, outputs) matrix, at most 64 by 65.
        labels: a name for each input.
        description: a title.
        fixed_inputs: refuse a pasted matrix that has another number of inputs.

    >>> editor = ChannelEditor([[1, 0], [0, 1]])
    >>> editor.apply_preset("erasure", 0.25)
    >>> editor
    ChannelEditor([[0.75, 0.0, 0.25], [0.0, 0.75, 0.25]])
    """

    def __init__(
        self,
        value: Any = ((0.9, 0.1), (0.1, 0.9)),
        *,
        labels: Any = None,
        description: str = "",
        fixed_inputs: bool = False,
        styled: bool = True,
    ) -> None:
        labels = SYMBOLS.names(labels, len(self.check(value)), "labels")
        super().__init__(description, styled)
        self._fixed_inputs, self._row, self._quiet = fixed_inputs, 0, Quiet()
        self._focus: int | None = None
        self._preset: tuple[str, Array] = ("", np.empty(0))
        guarded = self.message.guarded
        self.canvas = LivePlot(HEIGHT, NO_MARGIN)
        self.handles = Handles(self, self.canvas, self._drag)
        self.rows = w.Dropdown(description="Row", tooltip="The input whose row the boxes below show")
        self.badge = w.HTML(_dom_classes=["dd-grow"])
        self.cells = ShareCells(self.message, lambda z, p: self.set(self._row, z, p), labelled=True)
        self.presets = w.Dropdown(options=["Preset…", *PRESETS], tooltip="Replace the matrix", _dom_classes=["dd-grow"])
        self.parameter = NumberField("", self.message, lambda p: self.apply_preset(self._preset[0], p), "dd-grow")
        self.parameter.remove_class("dd-unlabelled")
        self.more = button("+ output", "Add an output", guarded(self.add_output))
        self.fewer = button("− output", "Merge the last output into the one before", guarded(self.remove_output))
        self.pasting = w.ToggleButton(description="Paste…", tooltip="From a spreadsheet, NumPy or MATLAB")
        self.clipboard = w.Textarea(placeholder="0.9  0.1\n0.2  0.8", rows=3, tooltip="One row for each input")
        self.use = button("Use this matrix", "Replace the matrix", guarded(lambda: self.paste(self.clipboard.value)))
        drawer = stack(self.clipboard, row(self.use), kind="dd-gone")
        self.pasting.observe(lambda change: reveal(drawer, change.new), "value")
        self._quiet.watch(self.rows, self._pick)
        self._quiet.watch(
            self.presets, guarded(lambda name: self.apply_preset(name) if name in PRESETS else self.redraw())
        )
        self.handles.mark.on_drag_start(lambda _, event: self._pick(self._cell(event["index"])[0]))
        tools = [row(self.presets, self.parameter), row(self.more, self.fewer, self.pasting), drawer]
        self.start(value, self.canvas, row(self.rows, self.badge), self.cells, *tools)
        self.observe(lambda _: self.redraw(), "labels")
        self.labels = labels

    def check(self, value: Any) -> Array:
        checked = check.probabilities(value, "value", 2, batched=False)
        check.at_most(checked.shape[0], MAX_INPUTS, "value", "inputs")
        check.at_most(checked.shape[1], MAX_OUTPUTS, "value", "outputs")
        return checked

    def set(self, input: int, output: int, probability: float) -> None:
        """Give one cell an exact probability, as typing does."""
        input = check.whole_number(input, "input", 0, len(self.value) - 1)
        output = check.whole_number(output, "output", 0, self.value.shape[1] - 1)
        self.value = _with_cell(self.value, input, output, probability)

    def add_output(self) -> None:
        """Add an output that no input gives yet."""
        self.value = np.column_stack([self.value, np.zeros(len(self.value))])

    def remove_output(self) -> None:
        """Merge the last output into the one before."""
        if self.value.shape[1] == 1:
            raise InputError("A channel needs at least one output. Add one before you remove this one.")
        self.value = merge_last(self.value)

    def apply_preset(self, name: str, parameter: float | None = None) -> None:
        """Replace the matrix with a textbook channel on the same inputs."""
        if name not in PRESETS:
            raise InputError(f"There is no channel preset {name!r}. Use one of: {', '.join(PRESETS)}.")
        label, default, build = PRESETS[name]
        if parameter is None:
            parameter = len(self.value) // 2 if name == "threshold quantizer" else default
        try:
            self._preset = (name, self.check(build(len(self.value), parameter)))
            self.value = self._preset[1]
            self.parameter.description = label
            self.parameter.show(parameter)
        finally:
            self.redraw()

    def paste(self, text: str) -> None:
        """Replace the matrix with one copied from a spreadsheet, NumPy or MATLAB."""
        matrix = parse_matrix(text).matrix
        if self._fixed_inputs and len(matrix) != len(self.value):
            raise InputError(
                f"channel: the pasted matrix has {len(matrix)} rows, but there are {len(self.value)} symbols. "
                "Paste one row for each symbol."
            )
        self.value = matrix
        self.pasting.value = False

    def redraw(self) -> None:
        inputs, outputs = self.value.shape
        self._row = min(self._row, inputs - 1)
        if len(self.labels) != inputs:
            self.labels = SYMBOLS.defaults(inputs)
        self.canvas.show(replace(components.channel(self.value, self.labels, self._row), title=self.description))
        self.cells.show(self.value[self._row], components.output_names(outputs), focus=self._focus)
        self._focus = None
        preset = self._preset[0] if np.array_equal(self._preset[1], self.value) else ""
        with self._quiet():
            choose(self.rows, self.labels, self._row)
            self.presets.value = preset or "Preset…"
        reveal(self.parameter, preset and PRESETS[preset][0])
        self.more.disabled, self.fewer.disabled = outputs == MAX_OUTPUTS, outputs == 1
        mark = "✓ in class V<sub>I</sub>" if channels.in_class_vi(self.value) else ""
        hint = "Each output has an input that always gives it"
        self.badge.value = f'<div class="dd-note" style="text-align:right" title="{hint}">{mark}</div>'
        x, y = components.cell_centres(self.value.shape)
        x, y = np.meshgrid(x, y if self.value.size <= MOST_HANDLES else y[[self._row]])
        width, height = 125 / outputs, max(0.85 * HEIGHT / inputs, 8 * (self.value.size > MOST_HANDLES))
        self._across = math.ceil(width / height) if self.value.size < 64 else 1  # handles cannot be wide
        offsets = (np.arange(self._across) - (self._across - 1) / 2) / self._across / outputs
        x = x.ravel()[:, None] + offsets * components.MATRIX_WIDTH
        self.handles.place(x.ravel(), y.ravel().repeat(self._across), min(width, height), height)

    def _cell(self, handle: int) -> tuple[int, int]:
        input, output = divmod(handle // self._across, self.value.shape[1])
        return (input if self.value.size <= MOST_HANDLES else self._row), output

    def _pick(self, input: int) -> None:
        self._row = input
        self.redraw()

    def _drag(self, snapshot: Array, handle: int, _: float, rise: float) -> None:
        input, output = self._cell(handle)
        self._focus = output
        target = float(np.clip(round(snapshot[input, output] + DRAG_GAIN * rise, 2), 0, 1))
        self.value = snapshot if abs(rise) < 0.012 else _with_cell(snapshot, input, output, target)


def _with_cell(matrix: Array, input: int, output: int, probability: float) -> Array:
    changed = np.array(matrix)
    changed[input] = rebalance(changed[input], output, probability)
    return changed
