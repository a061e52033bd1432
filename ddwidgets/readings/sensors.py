"""Quantizers on the columns of a table, and what its labelled rows say about them."""

import math
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ..detection.detector import Detector
from ..detection.held_out import NO_EVIDENCE, HeldOut, Origin
from ..detection.merging import smoothed
from ..detection.records import Counts
from ..exponents.quantities import quantity_named
from ..model import limits
from ..model import validation as check
from ..model.problem import Problem
from ..model.validation import Array, InputError
from .cells import column_of
from .labelled import as_frame, recordings_of
from .quantized import CHANNEL_FIELDS, FOLDS, Quantized
from .trials import error_rates

SHOWN = 6  # columns in the repr
JUDGED = ("f_alpha", "bayes_exponent", "rejection_exponents", "chernoff_limit", "stein_limit")


class Sensors:
    """What `from_readings` gives: a channel for each quantizer, training counts, and advice from held-out rows."""

    def __init__(self, table: Quantized) -> None:
        self._table = table

    @property
    def columns(self) -> tuple[Any, ...]:
        """The column that each channel reads."""
        return tuple(column.name for column in self._table.columns)

    @property
    def thresholds(self) -> tuple[Array, ...]:
        """Where each channel cuts its column; none for a column of categories."""
        return tuple(column.thresholds for column in self._table.columns)

    @property
    def labels(self) -> tuple[Any, ...]:
        """The classes, in the order of the hypotheses."""
        return self._table.rows.labels

    @property
    def training(self) -> Counts:
        """Counts (m, K, L), in the shares b. They keep the rows' order or recordings, for `Detector.fit`."""
        return self._table.training

    @property
    def sizes(self) -> np.ndarray:
        """(m,): each class's number of rows."""
        return np.bincount(self._table.rows.classes)

    @property
    def effective_sizes(self) -> Array:
        """(m,): the number of independent rows that each class's rows are worth."""
        return self.sizes / self._table.inflations

    @cached_property
    def problem(self) -> Problem:
        """The classes' frequencies on the cells that the quantizers cut together, for any explorer.

        Each class gains one imaginary row, spread over the cells, so that an output that was merely not seen does not
        make an exponent infinite. The problem remembers its rows, and `sensors_needed` and `best_quantizer` use them.
        """
        table, alphabets, rows = self._table, self._table.alphabets, self._table.rows
        if len(self.labels) < 2:
            raise InputError("The rows have one class, and a problem needs two. Use detector() to test against it.")
        if (size := math.prod(alphabets.shape)) > limits.SYMBOLS:
            raise InputError(
                f"These columns cut {size:.3g} cells together, and a problem has at most {limits.SYMBOLS}. "
                "Pick a few with best(), as in sensors.best(3).problem. The detector takes them all."
            )
        symbols = np.column_stack([grid.cells_of(column_of(rows.frame, grid.name)) for grid in alphabets.grids])
        members = (rows.classes == j for j in range(len(self.labels)))
        folds = np.stack([alphabets.product_counts(symbols[own], table.folds[own], FOLDS) for own in members], 1)
        fields = {name: getattr(table.layout, name) for name in (*CHANNEL_FIELDS, "alpha", "lam")}
        fields["symbols"] = table.fields.get("symbols", alphabets.product_names())
        fields["hypotheses"] = table.fields.get("hypotheses", self.labels)
        problem = Problem(smoothed(folds.sum(0)), alphabets.product_channels(), **fields)
        tallies = {channel.tobytes(): own for channel, own in zip(problem.channels, table.tallies, strict=True)}
        tried = table.tried if table.picked_from else 1
        return problem.with_origin(Origin(folds, table.inflations, tallies, tried))

    def detector(self, lam: float | None = None, **options: Any) -> Detector:
        """A `Detector` fitted to the training counts."""
        return self._table.detector(lam, **options)

    def counts(self, rows: Any, size: int | None = None) -> Counts:
        """Test counts (K, L) of some rows, in the shares a. They keep the rows' order, for `Detector.decide`.

        With `size`, counts (samples, K, L) of consecutive samples of that many rows; spare rows are left out.
        """
        table, frame, groups = self._table, as_frame(rows), self._table.rows.groups
        length = len(frame) if size is None else check.whole_number(size, "size", 1, len(frame))
        frame = frame.iloc[: len(frame) // length * length]
        recordings = recordings_of(frame, groups) if groups is not None and groups in frame else None
        counts = table.samples(table.outputs(table.cells_of(frame)), recordings, length, table.layout.a)
        return counts[0] if size is None else counts

    def ranking(self) -> pd.DataFrame:
        """The channels by how well each tells the classes apart on held-out rows, best first.

        The measure is Cramér's V, from 0 to 1, with a 95% interval. `evidence` allows for the number of columns tried.
        """
        table = self._table
        rows = [(max(0, own.held_out), *own.interval()) for own in table.associations]
        ranking = pd.DataFrame(
            rows, pd.Index(table.layout.channel_names, name="channel"), ["association", "lower", "upper"]
        )
        return ranking.assign(evidence=table.evidence).iloc[table.ranked()]

    def best(self, count: int | None = None) -> "Sensors":
        """At most `count` channels from the top of the `ranking`; by default, as many as an explorer can show.

        Channels with no evidence are left out.
        """
        most = limits.SHARES if count is None else check.whole_number(count, "count", 1, limits.CHANNELS)
        table = self._table
        if not table.evidence.any():
            raise InputError(f"The columns show {NO_EVIDENCE} between the classes. Add rows, or try other columns.")
        places = table.ranked()[: min(most, table.evidence.sum())]
        if count is None:
            cells = np.cumprod([float(len(table.alphabets.channels[k])) for k in places])
            places = places[: max(1, np.count_nonzero(cells <= limits.BARS))]
        return Sensors(table.only(places))

    def held_out_exponent(self, n: int, quantity: str | None = None) -> HeldOut:
        """An exponent for tests of n rows, as held-out rows confirm it. α is that of the training rows that exist.

        The quantity is "f_alpha" (the default for two classes), "bayes_exponent", "rejection_exponents" (the default
        for more), "chernoff_limit" or "stein_limit". It is in nats for each independent row; see `effective_sizes`.
        """
        name = quantity or ("f_alpha" if len(self.labels) == 2 else "rejection_exponents")
        compute, origin = quantity_named(name, "quantity", JUDGED).compute, self.problem.origin
        alphas = self.sizes / check.whole_number(n, "n", 1, limits.TEST_SIZE)
        if name == "rejection_exponents":
            compute = partial(compute, class_alpha=alphas)
        return origin.exponent(name, compute, self.problem.replace(alpha=alphas[0]))

    def held_out_errors(self, sizes: Any = None, *, level: float = 0.05, seed: int = 0) -> pd.DataFrame:
        """How often samples of n held-out rows get a wrong class, or none, for each n of `sizes`.

        The table has a row for each rule, n and true class. The rules are the paper's test at `level`, "nearest", and
        the likelihood ratio with the training frequencies plugged in. Each of several trials makes every choice again
        on two thirds of the rows, and tests on the rest. The 95% intervals count only disjoint
        samples, and include how much the trials differ.
        """
        return error_rates(self._table, sizes, level, seed)

    def __repr__(self) -> str:
        columns, parts = self._table.columns, [str(column) for column in self._table.columns[:SHOWN]]
        if len(columns) > SHOWN:
            parts.append(f"{len(columns) - SHOWN} more")
        parts.append(f"classes {list(self.labels)}")
        if len(self.labels) > 1 and not self._table.evidence.any():
            parts.append(NO_EVIDENCE)
        return f"<Sensors: {'; '.join(parts)}>"
