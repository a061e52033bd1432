"""A channel as a shaded matrix that can be typed in and dragged, over a diagram of its arrows."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from html import escape
from typing import NamedTuple

import ipywidgets as w
import numpy as np

from ..model import channels, limits
from ..model import validation as check
from ..model.alignment import Nested, labels_along
from ..model.editing import merge_last, unused_name
from ..model.labelling import read_matrix
from ..model.names import OUTPUTS, SYMBOLS, Lookup
from ..model.validation import Array, InputError
from ..panels import components
from ..panels.plot import Plot
from .base import reveal, row, stack
from .component import Component
from .control import Edit
from .inputs import Menu, Scale, button
from .live import NO_MARGIN, LivePlot
from .pasting import parse_block, parse_matrix
from .rebalancing import TypedRow, gave_way, rebalance, typed_run
from .traits import Proposed, Traits


class Textbook(NamedTuple):
    """A family of channels: how to build one on some inputs, and its parameter's name and default."""

    build: Callable[..., Array]
    parameter: str = ""
    default: float = 0


PRESETS = {
    "identity": Textbook(lambda size, _: channels.identity(size)),
    "symmetric": Textbook(channels.symmetric_channel, "error", 0.1),
    "erasure": Textbook(channels.erasure_channel, "erasure", 0.2),
    "Z": Textbook(channels.z_channel, "error", 0.2),
    "threshold quantizer": Textbook(lambda size, cut: channels.threshold_quantizer(size, [cut]), "cut after"),
    "randomised response": Textbook(channels.randomised_response, "ε", 1),
}


class ChannelEditor(Component):
    """Drag a cell up or down, or type it, and the rest of its row rebalances.

    Args:
        value: the (inputs, outputs) matrix, at most 64 by 65.
        labels: a name for each input. Default: a DataFrame's index, else x1, x2, ….
        description: a title.
        fixed_inputs: refuse a pasted matrix that has another number of inputs.
        options: what any ipywidgets box takes, such as `layout`.

    >>> editor = ChannelEditor([[1, 0], [0, 1]])
    >>> editor.apply_preset("erasure", 0.25)
    >>> editor
    ChannelEditor([[0.75, 0.0, 0.25], [0.0, 0.75, 0.25]])
    """

    MODULE = "matrix"

    outputs = Proposed(help="A name for each output.", dependent=True)

    def __init__(
        self,
        value: Nested = ((0.9, 0.1), (0.1, 0.9)),
        *,
        labels: Iterable[object] | None = None,
        description: str = "",
        fixed_inputs: bool = False,
        styled: bool = True,
        **options: object,
    ) -> None:
        super().__init__(styled, **options)
        self._shown["outputs"] = ()
        self._fixed_inputs = fixed_inputs
        self._typing: dict[int, TypedRow] = defaultdict(TypedRow)
        self._preset: tuple[str, float, Array] = ("", 0, np.empty(0))  # the last one, its parameter and its matrix
        guarded = self.message.guarded
        self._caption = w.HTML()
        self.diagram = LivePlot(90, NO_MARGIN)
        self.presets = Menu("Textbook channel", guarded(self._choose_preset), labelled=False)
        self.parameter = Scale(self.message, lambda value, _: self.apply_preset(self._preset[0], value))
        self.more = button("+ output", "Add an output", guarded(self.add_output))
        self.fewer = button("− output", "Merge the last output into the one before", guarded(self.remove_output))
        self.pasting = w.ToggleButton(description="Paste…", tooltip="From a spreadsheet, pandas, NumPy or MATLAB")
        self.clipboard = w.Textarea(placeholder="0.9  0.1\n0.2  0.8", rows=3, description="One row for each input")
        self.clipboard.add_class("dd-unlabelled")
        self.use = button("Use this matrix", "Replace the matrix", guarded(lambda: self.paste(self.clipboard.value)))
        drawer = stack(self.clipboard, row(self.use), kind="dd-gone")
        self.pasting.observe(lambda change: reveal(drawer, change.new), "value")
        self._parameter_box = stack(self.parameter)
        tools = [row(self.presets, self._parameter_box), row(self.more, self.fewer, self.pasting), drawer]
        self.start(value, labels, description, self._caption, self.control, self.diagram, *tools)

    def read(self, value: Nested, names: Lookup | None) -> Traits:
        own = Lookup(self.outputs, OUTPUTS)
        columns = [part.values for part in labels_along(value, -1) if part]
        has_own_outputs = all(len(part) == len(own.names) and own.knows(part) for part in columns)
        value, names, outputs = read_matrix(value, "value", names, own if has_own_outputs else None)
        checked = check.probabilities(value, "value", 2, batched=False)
        check.at_most(checked.shape[0], limits.EDITOR_INPUTS, "value", "inputs")
        check.at_most(checked.shape[1], limits.EDITOR_OUTPUTS, "value", "outputs")
        fitting = outputs and len(outputs.names) == checked.shape[1]
        traits = {
            "value": checked,
            "outputs": outputs.names if outputs and fitting else OUTPUTS.defaults(checked.shape[1]),
        }
        return traits | ({"labels": names.names} if names and len(names.names) == len(checked) else {})

    def checked(self, name: str, value: Nested) -> Traits:
        if name == "outputs":
            return {name: OUTPUTS.names(value, self.value.shape[1], name)}
        return super().checked(name, value)

    def set(self, input: int | str, output: int | str, probability: float) -> None:
        """Give one cell, by position or by name, an exact probability. The rest of its row keeps its ratios."""
        i = Lookup(self.labels, SYMBOLS).choice(input, "input")
        z = Lookup(self.outputs, OUTPUTS).choice(output, "output")
        self.value = _with_rows(self.value, i, [rebalance(self.value[i], z, probability)])

    def add_output(self) -> None:
        """Add an output that no input gives yet."""
        wider = self.checked("value", np.column_stack([self.value, np.zeros(len(self.value))]))
        self.commit(wider | {"outputs": (*self.outputs, unused_name(self.outputs, OUTPUTS))})

    def remove_output(self) -> None:
        """Merge the last output into the one before."""
        if self.value.shape[1] == 1:
            raise InputError("A channel needs at least one output. Add one before you remove this one.")
        self.commit(self.checked("value", merge_last(self.value)) | {"outputs": self.outputs[:-1]})

    def apply_preset(self, name: str, parameter: float | None = None) -> None:
        """Replace the matrix with a textbook channel on the same inputs."""
        if name not in PRESETS:
            raise InputError(f"There is no channel preset {name!r}. Use one of: {', '.join(PRESETS)}.")
        if parameter is None:
            parameter = len(self.value) // 2 if name == "threshold quantizer" else PRESETS[name].default
        try:
            changes = self.checked("value", PRESETS[name].build(len(self.value), parameter))
            self._preset = (name, parameter, changes["value"])
            self.commit(changes)
        finally:
            self.redraw()

    def paste(self, text: str) -> None:
        """Replace the matrix with one copied from a spreadsheet, pandas, NumPy or MATLAB. Headings are names."""
        pasted = parse_matrix(text, rows=len(self.value) if self._fixed_inputs else None)
        self.value = pasted.labelled()
        self.pasting.value = False
        self.message.say(pasted.note(), "note")

    def dragged(self, start: Array, edit: Edit) -> Array:
        return _with_rows(start, edit["row"], [rebalance(start[edit["row"]], edit["column"], edit["value"])])

    def cell_name(self, row: int, column: int) -> str:
        return f"{self.labels[row]} to {self.outputs[column]}"

    def typed(self, row: int, column: int, number: float) -> None:
        self.value = _with_rows(self.value, row, [self._typing[row].type(self.value[row], column, number)])
        self.message.say(gave_way(self._typing[row], self.outputs), "note")

    def pasted(self, row: int, column: int, text: str) -> None:
        block, (inputs, outputs) = parse_block(text, "The paste"), self.value.shape
        if not block or row + len(block) > inputs or column + len(block[0]) > outputs:
            self.paste(text)
        elif len(block[0]) == outputs:
            pasted = parse_matrix(text, "The paste", rows=len(block))
            self.value = _with_rows(self.value, row, pasted.matrix)
            self.message.say(pasted.note(), "note")
        else:
            rows = [typed_run(self.value[i], column, numbers) for i, numbers in enumerate(block, row)]
            self.value = _with_rows(self.value, row, rows)

    def redraw(self) -> None:
        self.control.show(
            values=self.value.tolist(), inputs=list(self.labels), outputs=list(self.outputs), title=self.description
        )
        self.diagram.show(components.arrows(self.value, self.labels, self.outputs))
        if self.dragging:
            return
        hint = "Each output has an input that always gives it"
        badge = f'<span title="{hint}">✓ in class V<sub>I</sub></span>' * channels.in_class_vi(self.value)
        title = f"<b>{escape(self.description)}</b>" * bool(self.description)
        self._caption.value = f'<div class="dd-caption">{title}<span>a row for each input</span>{badge}</div>'
        name, parameter, matrix = self._preset
        name = name if np.array_equal(matrix, self.value) else ""
        self.presets.show(["Preset…", *PRESETS], ["", *PRESETS].index(name))
        self.parameter.show(PRESETS[name].parameter if name else "", parameter)
        reveal(self._parameter_box, name and PRESETS[name].parameter)
        self.more.disabled, self.fewer.disabled = len(self.outputs) == limits.EDITOR_OUTPUTS, len(self.outputs) == 1

    def _choose_preset(self, index: int) -> None:
        if index:
            self.apply_preset(list(PRESETS)[index - 1])

    def _snapshot(self) -> tuple[list[Plot], str]:
        return [components.matrix(self.value, self.labels, self.outputs, self.description)], ""


def _with_rows(matrix: Array, first: int, rows: Array | list[Array]) -> Array:
    changed = np.array(matrix)
    changed[first : first + len(rows)] = rows
    return changed
