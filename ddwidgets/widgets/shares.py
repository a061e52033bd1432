"""What the editors of one distribution share: reading it, typing it and pasting it."""

from collections.abc import Collection, Sequence
from typing import Any

from ..model import validation as check
from ..model.alignment import Nested, read_distribution
from ..model.names import Lookup
from ..model.pasting import parse_block, parse_row
from ..model.rebalancing import TypedRow, rebalance
from ..model.validation import Array, InputError
from .component import Component
from .traits import Traits


class ShareEditor(Component):
    """A component whose value is one distribution."""

    MOST: int  # entries

    def __init__(self, styled: bool, **options: Any) -> None:
        super().__init__(styled, **options)
        self._typing = TypedRow()

    def fixed(self) -> Collection[int]:
        """The entries that do not move when others do."""
        return ()

    def read(self, value: Nested, names: Lookup | None) -> Traits:
        value, names = read_distribution(value, "value", names, self.KIND)
        checked = check.probabilities(value, "value", batched=False)
        check.at_most(len(checked), self.MOST, "value", self.KIND.plural)
        return {"value": checked} | ({"labels": names.names} if names and len(names.names) == len(checked) else {})

    def set(self, index: int | str, probability: float) -> None:
        """Give one entry, by position or by name, an exact value. The others keep their ratios."""
        position = Lookup(self.labels, self.KIND).choice(index, "index")
        self.value = rebalance(self.value, position, probability, self.fixed())

    def typed(self, row: int, column: int, number: float) -> None:
        self.value = self._typing.type(self.value, column, number, self.fixed())
        self.message.say(gave_way(self._typing, self.labels), "note")

    def pasted(self, row: int, column: int, text: str) -> None:
        block = parse_block(text, "The paste")
        numbers = [number for line in block for number in line] if block and 1 in (len(block), len(block[0])) else []
        if 0 < len(numbers) < len(self.value) and column + len(numbers) <= len(self.value):
            self.value = typed_run(self.value, column, numbers, self.fixed())
            return
        pasted = parse_row(text, "The paste")
        (shares,) = pasted._replace(row_names=None).labelled()
        if not pasted.column_names and len(shares) != len(self.value):
            raise InputError(f"The paste has {len(shares)} numbers for {len(self.value)} boxes. Paste one for each.")
        self.value = shares
        self.message.say(pasted.note(), "note")


def typed_run(shares: Array, first: int, numbers: Sequence[float], fixed: Collection[int] = ()) -> Array:
    """The shares after some neighbouring entries are set together."""
    typing = TypedRow()
    for index, number in enumerate(numbers, first):
        shares = typing.type(shares, index, number, fixed)
        if typing.gave_way:
            raise InputError(f"The pasted numbers sum to {sum(numbers):.6g}, which does not fit. Correct one.")
    return shares


def gave_way(typing: TypedRow, names: Sequence[str]) -> str:
    """A note on the typed entries that the last one changed."""
    changed = " and ".join(names[i] for i in typing.gave_way)
    return f"To keep the sum at 1, {changed} changed too." if changed else ""
