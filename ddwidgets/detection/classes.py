"""The classes of labelled rows, in the one order that every reader of tables uses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..model.names import HYPOTHESES, Lookup, match_key, name_list, refuse_near_repeats, refuse_repeats, sort_key


def classify(column: pd.Series, labels: Sequence[Any] | None, field: str) -> tuple[list[Any], np.ndarray]:
    """The classes, and each row's position among them; −1 where its label is missing or is none of them.

    The order is that of `labels`, or else of an ordered categorical, or else sorted, with numbers by value.
    """
    categories = column.astype("category").cat.remove_unused_categories().cat
    values = [value.strip() if isinstance(value, str) else value for value in categories.categories.tolist()]
    if labels is None:
        distinct = {match_key(value): value for value in values if match_key(value)}
        refuse_near_repeats(distinct, field)
        labels = list(distinct.values()) if categories.ordered else sorted(distinct.values(), key=sort_key)
    names = name_list(labels, "labels")
    refuse_repeats(names, "labels")
    lookup = Lookup(names, HYPOTHESES, by_position=False)
    return list(labels), np.array([*map(lookup.find, values), -1])[categories.codes.to_numpy()]
