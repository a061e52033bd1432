"""`from_readings`, and the `Sensors` that it gives."""

import copy
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..detection.detector import Detector
from ..detection.samples import Sample, Samples
from ..detection.statistics import Outputs
from ..exponents.quantities import quantity_named
from ..model import limits
from ..model import validation as check
from ..model.alignment import as_pandas, is_pandas
from ..model.names import listed
from ..model.problem import Problem, refuse_unknown
from ..model.progress import task, tracked
from ..model.validation import Array, InputError
from ..solver.program import Indices
from ..tables.columns import Column, Conventions
from ..tables.counts import as_counts, by_channel, classes_of, count_column, expanded, recordings_of, require
from ..tables.table import ROLES, Entry, Report, Table, read_table
from . import advice
from .held_out import NO_EVIDENCE, HeldOut
from .quantizers import Sensor, design
from .rows import Rows

CUTS = ("quantiles", "labels")
SHOWN = 6  # columns in the repr
JUDGED = ("f_alpha", "bayes_exponent", "rejection_exponents", "chernoff_limit", "stein_limit")


class _Form(NamedTuple):
    """How the training table was laid out, so that later rows are read in the same way.

    Attributes:
        weight: the column that said how often each row occurs.
        is_tidy: whether a column named each row's channel or symbol.
        numbered: for a file with no header, its columns' names with the label, and without.
    """

    conventions: Conventions
    groups: Hashable = None
    weight: Hashable = None
    is_tidy: bool = False
    numbered: tuple[tuple[Hashable, ...], ...] = ()

    def read(self, source: object, columns: list[Hashable]) -> Table:
        """Later rows, which must have some columns."""
        table = read_table(source, missing=self.conventions.missing, keep=self.conventions.keep)
        if self.is_tidy and (tidy := as_counts(table, is_training=False)):
            return by_channel(tidy, columns)
        if not table.grid.has_header:
            names = next((own for own in self.numbered if len(own) == len(table.names)), None)
            if names is None:
                raise InputError(
                    f"The rows have no header. Add a line that names their columns, such as {listed(columns)}."
                )
            table = table.with_frame(table.grid.frame.set_axis(list(names), axis=1))
        return expanded(table, self.weight) if self.weight is not None and table.has(self.weight) else table


class Sensors:
    """What `from_readings` gives: a channel for each quantizer, training counts, and advice from held-out rows.

    It keeps the level that each row fell in, and no raw reading.

    Attributes:
        report: how the table was read: the header, each column's type, and each column or cell that was left out.
    """

    def __init__(self, rows: Rows, form: _Form, report: Report) -> None:
        self._rows, self._form, self.report = rows, form, report

    @property
    def columns(self) -> tuple[Hashable, ...]:
        """The column that each channel reads."""
        return tuple(sensor.name for sensor in self._rows.sensors)

    @property
    def thresholds(self) -> tuple[Array, ...]:
        """Where each channel cuts its column; none for a column of categories."""
        return tuple(sensor.thresholds for sensor in self._rows.sensors)

    @property
    def labels(self) -> tuple[object, ...]:
        """The classes, in the order of the hypotheses."""
        return self._rows.labels

    @property
    def training(self) -> Samples:
        """A `Sample` for each class, in the shares b, for `Detector.fit`. They read as counts (m, K, L)."""
        return self._rows.training

    @property
    def sizes(self) -> Indices:
        """(m,): each class's number of rows."""
        return self._rows.sizes

    @property
    def effective_sizes(self) -> Array:
        """(m,): the number of independent rows that each class's rows are worth."""
        return self.sizes / self._rows.inflations

    @property
    def problem(self) -> Problem:
        """What held-out rows support, on the cells that the quantizers cut together, for any function or explorer.

        On each column, the classes' frequencies are drawn together until they differ only as far as held-out rows
        confirm, so a column with no evidence has no exponent. Each class also gains one imaginary row, spread over the
        cells, so that an output that was merely not seen does not make an exponent infinite.
        """
        return self._rows.supported.likeliest

    def detector(self, lam: float | None = None, *, seed: int = 0, **settings: object) -> Detector:
        """A `Detector` with these keywords, fitted to the training samples."""
        return self._rows.detector(lam, seed=seed, **settings)

    @task("Counting rows")
    def counts(self, rows: object, size: int | None = None) -> Sample | Samples:
        """Some rows as a test `Sample`, in the shares a, for `Detector.decide`. It reads as counts (K, L).

        With `size`, `Samples` of that many consecutive rows each; spare rows are left out.
        """
        table, groups = self._form.read(rows, list(self.columns)), self._form.groups
        length = len(table) if size is None else check.whole_number(size, "size", 1, len(table))
        cells, notes = _cells(table, self._rows.sensors)
        recordings = recordings_of(table.column(groups)) if groups is not None and table.has(groups) else None
        found = self._rows.samples(cells[: len(table) // length * length], recordings, length, self._rows.layout.a)
        return replace(found[0], notes=table.grid.omissions + notes) if size is None else Samples(found)

    @task("Ranking columns")
    def ranking(self) -> pd.DataFrame:
        """The channels by how well each tells the classes apart on held-out rows, best first.

        The measure is Cramér's V, from 0 to 1, with a 95% interval. `evidence` allows for the number of columns tried.
        """
        rows = self._rows
        cells = [(max(0, own.held_out), *own.interval()) for own in rows.associations]
        names = pd.Index(rows.layout.channel_names, name="channel")
        ranking = pd.DataFrame(cells, names, ["association", "lower", "upper"])
        return ranking.assign(evidence=rows.evidence).iloc[rows.ranked()]

    def best(self, count: int | None = None) -> "Sensors":
        """At most `count` channels from the top of the `ranking`; by default, as many as an explorer can show.

        Channels with no evidence are left out.
        """
        most = limits.SHARES if count is None else check.whole_number(count, "count", 1, limits.CHANNELS)
        rows = self._rows
        if not rows.evidence.any():
            raise InputError(f"The columns show {NO_EVIDENCE} between the classes. Add rows, or try other columns.")
        places = rows.ranked()[: min(most, rows.evidence.sum())]
        if count is None:
            cells = np.cumprod([float(len(rows.alphabets.channels[k])) for k in places])
            places = places[: max(1, np.count_nonzero(cells <= limits.BARS))]
        return Sensors(rows.only(places), self._form, self.report)

    def held_out_exponent(self, n: int, quantity: str | None = None) -> HeldOut:
        """An exponent for tests of n rows, as held-out rows confirm it. α is that of the training rows that exist.

        The quantity is "f_alpha" (the default for two classes), "bayes_exponent", "rejection_exponents" (the default
        for more), "chernoff_limit" or "stein_limit". It is in nats for each independent row; see `effective_sizes`.
        """
        named = quantity_named(
            quantity or ("f_alpha" if len(self.labels) == 2 else "rejection_exponents"), "quantity", JUDGED
        )
        alphas = self.sizes / check.whole_number(n, "n", 1, limits.TEST_SIZE)
        compute = partial(named.compute, class_alpha=alphas) if named.name == "rejection_exponents" else named.compute
        return advice.held_out_value(
            named.name, compute, self._rows.supported, self._rows.plug_in.replace(alpha=alphas[0])
        )

    def held_out_errors(self, sizes: ArrayLike | None = None, *, level: float = 0.05, seed: int = 0) -> pd.DataFrame:
        """How often samples of n held-out rows get a wrong class, or none, for each n of `sizes`.

        The table has a row for each rule, n and true class. The rules are the paper's test at `level`, "nearest", and
        the likelihood ratio with the training frequencies plugged in. Each third of the rows is tested in turn, with
        every choice made again on the rest. The 95% intervals count only disjoint samples, and include how much the
        thirds differ.
        """
        return advice.error_rates(self._rows, sizes, level, seed)

    def __repr__(self) -> str:
        sensors, entries = self._rows.sensors, self.report.columns
        parts = [*map(str, sensors[:SHOWN]), *[f"{len(sensors) - SHOWN} more"] * (len(sensors) > SHOWN)]
        parts.append(f"classes {list(self.labels)}")
        if len(self.labels) > 1 and not self._rows.evidence.any():
            parts.append(NO_EVIDENCE)
        if left_out := [own.name for own in entries if own.left_out]:
            parts.append(f"left out {listed(left_out)}")
        notes = [f"in {own.name}, {note}" for own in entries for note in own.notes]
        return f"<Sensors: {'; '.join(parts + notes[:SHOWN])}{'; see .report' * bool(left_out or notes)}>"


@task("Reading the table")
def from_readings(
    rows: object,
    label: object,
    quantizers: object = None,
    *,
    labels: Iterable[object] | None = None,
    cuts: str = "quantiles",
    groups: object = None,
    every_column: bool = False,
    **fields: object,
) -> Sensors:
    """Build channels, training counts and a `Problem` from a table of labelled readings, which may be in time order.

    Missing readings are left out of the counts, and the result's `report` names all that was left out. Other keywords,
    such as `a` and `lam`, go to `Problem`.

    Args:
        rows: a table with one reading of every column in each row, or a table of counts, as anything that
            `read_table` takes or gives.
        label: the column that names each row's class, or those names themselves; None if all are of one class.
        quantizers: the columns to read, each of which is one channel. A dict, or a list of pairs, gives each a number
            of levels, a list of thresholds or of categories, or the result of `best_quantizer`. A list of names gives
            each four levels, or its categories. A number alone gives so many levels to every column but times,
            counters and identifiers, and by default those have four.
        labels: the classes in order; the first is H1. Default: sorted, with numbers by value.
        cuts: where a number of levels is cut: at "quantiles", or where the "labels" differ most.
        groups: the column that names each row's recording, or those names themselves.
        every_column: count every column of a row. By default a row goes through one channel, as in the paper.

    >>> rows = pd.DataFrame({"heat": [1, 2, 3, 4, 5, 6, 7, 8], "state": ["ok"] * 4 + ["worn"] * 4})
    >>> from_readings(rows, "state", {"heat": 2})
    <Sensors: heat at 4.5; classes ['ok', 'worn']>
    """
    refuse_unknown(fields)
    if cuts not in CUTS:
        raise InputError(f"cuts is {cuts!r}. Use one of: {', '.join(CUTS)}.")
    table, label = _with_column(read_table(rows), label, "label")
    table, groups = _with_column(table, groups, "groups")
    pairs = None if quantizers is None or isinstance(quantizers, Integral) else _pairs(quantizers)
    table, label, form = _as_readings(table, label, groups, pairs)
    table, labels, classes, entries = _labelled(table, label, labels)

    roles = {label, groups} - {None}
    if pairs is None:
        others = [own for own in table.columns if own.name not in roles]
        how = limits.OUTPUTS if quantizers is None and form.is_tidy else quantizers
        wanted = [(table.column(own.name), how) for own in _readings_among(others)]
        entries += map(Entry.of, others)
    else:
        wanted = [(table.column(name), how) for name, how in pairs]
        entries += dict.fromkeys(Entry.of(own, is_wanted=True) for own, _ in wanted)
    _check_wanted([own for own, _ in wanted], roles, entries)

    guide = classes if cuts == "labels" and len(labels) > 1 else None
    sensors = tuple(design(own, how, guide) for own, how in tracked(wanted, "Cutting columns"))
    found = Rows(
        sensors=tuple(sensor.trained_on(own) for sensor, (own, _) in zip(sensors, wanted, strict=True)),
        cells=_cells(table, sensors)[0],
        labels=tuple(labels),
        classes=classes,
        recordings=None if groups is None else recordings_of(table.column(groups)),
        fields=copy.deepcopy(fields),
        every_column=bool(every_column) or form.is_tidy,
    )
    _ = found.training  # a bad field is refused now, and not at first use
    if "symbols" in fields or "hypotheses" in fields:
        _ = found.plug_in
    return Sensors(found, form, Report(table.grid.notes, tuple(entries)))


def _with_column(table: Table, given: object, field: str) -> tuple[Table, Hashable]:
    """The name of a column, which is added to the table if it was given as values."""
    is_labelled, given = is_pandas(given), as_pandas(given)
    if isinstance(given, str | tuple) or not np.iterable(given):
        return table, None if given is None else table.column(given).name
    frame, found = table.grid.frame, pd.DataFrame(given)
    if found.shape != (len(frame), 1):
        raise InputError(f"{field} has {found.size:,} entries, for {len(frame):,} rows. Give one name for each row.")
    values = found.iloc[:, 0]
    is_indexed = is_labelled and table.file is None and values.index.is_unique
    if is_indexed and frame.index.isin(values.index).all():
        values = values.reindex(frame.index)
    if is_pandas(given) and table.has(values.name) and list(table.column(values.name).cells) == list(values):
        return table, table.column(values.name).name
    name = field
    while table.has(name):
        name += "_"
    return table.with_frame(frame.assign(**{name: values.set_axis(frame.index)})), name


def _pairs(quantizers: object) -> list[tuple[object, object]]:
    """Each column to read, and how; None for the default."""
    if isinstance(quantizers, str):
        return [(quantizers, None)]
    items = quantizers.items() if isinstance(quantizers, Mapping) else quantizers
    pairs = [tuple(x) if isinstance(x, tuple | list) else (x, None) for x in items] if np.iterable(items) else []
    if not pairs or any(len(pair) != 2 for pair in pairs):
        raise InputError('quantizers must pair each column with its levels or thresholds, as in {"heat": 4}.')
    return pairs


def _as_readings(
    table: Table, label: Hashable, groups: Hashable, pairs: list[tuple[object, object]] | None
) -> tuple[Table, Hashable, _Form]:
    """With a row for each reading, if it holds counts; the name that the label then has; and how it was laid out."""
    form = _Form(table.conventions, groups)
    tidy = as_counts(table, is_training=True, label=label) if pairs is None and groups is None else None
    if tidy and _holds_only_counts(tidy) and tidy.has("label") == (label is not None):
        if tidy.has("channel"):
            channels: list[Hashable] = [*tidy.column("channel").categories.names]
        else:  # the one channel takes the name of the symbols' column, if they had one
            channels = [table.names[tidy.names.index("symbol")] if len(tidy) == len(table) else "symbol"]
        return by_channel(tidy, channels), None if label is None else "label", form._replace(is_tidy=True)
    if not table.grid.has_header:
        form = form._replace(numbered=(tuple(table.names), tuple(name for name in table.names if name != label)))
    count = None if (place := count_column(table)) is None else table.names[place]
    if count is None or count in (label, groups, *(table.column(name).name for name, _ in pairs or ())):
        return table, label, form
    return expanded(table, count), label, form._replace(weight=count)


def _holds_only_counts(tidy: Table) -> bool:
    """Whether it is more than a column of readings called `symbol`, and has no other readings beside that."""
    return (tidy.has("count") or tidy.has("channel")) and all(own.name in ROLES or own.left_out for own in tidy.columns)


def _labelled(
    table: Table, label: Hashable, labels: Iterable[object] | None
) -> tuple[Table, list[object], Indices, list[Entry]]:
    """The rows that have a class, the classes, each row's, and the label's entry in the report."""
    if label is None:
        return table, list(labels or ["H1"])[:1], np.zeros(len(table), int), []
    column = table.column(label)
    labels, classes = classes_of(column, labels)
    check.at_most(len(labels), limits.HYPOTHESES, f"The column {label!r}", "classes")
    has_class = classes >= 0
    # Many empty labels more likely lie under merged cells, or stand for a class of their own.
    is_doubtful = len(labels) < 2 or 2 * has_class.sum() < len(table)
    if not has_class.any() or (is_doubtful and not table.conventions.missing):
        mend = (
            'Fill the labels down, or with read_table, leave such rows out by missing=[""] or keep them by keep=["NA"].'
        )
        require(has_class, column, mend)
    if not (sizes := np.bincount(classes[has_class], minlength=len(labels))).all():
        raise InputError(f"No row has the label {labels[sizes.argmin()]!r}. Remove it from labels.")
    entry = Entry(label, "the class", notes=column.missing_notes(~has_class))
    if not has_class.all():
        table = table.with_frame(table.grid.frame[has_class])
    return table, labels, classes[has_class], [entry]


def _readings_among(columns: list[Column]) -> list[Column]:
    """It stops at the limit, since typing thousands of columns takes seconds."""
    found: list[Column] = []
    for column in tracked(columns, "Typing columns"):
        found += [] if column.left_out else [column]
        if len(found) > limits.CHANNELS:
            raise InputError(f"rows has over {limits.CHANNELS} columns of readings. Name those to read in quantizers.")
    return found


def _check_wanted(columns: list[Column], roles: set[Hashable], entries: list[Entry]) -> None:
    if not columns:
        reasons = " ".join(str(own) for own in entries[:SHOWN] if own.left_out)
        raise InputError(f"rows has no column of readings that vary. {reasons} Name the columns to read in quantizers.")
    check.at_most(len(columns), limits.CHANNELS, "quantizers", "columns")
    if taken := [own.name for own in columns if own.name in roles]:
        raise InputError(f"quantizers has {taken[0]!r}, which names the class or the recording. Leave it out.")


def _cells(table: Table, sensors: tuple[Sensor, ...]) -> tuple[Outputs, tuple[str, ...]]:
    """The cell (rows, K) of each reading, and a sentence on each kind of cell that is missing."""
    found = [sensor.cells_of(table.column(sensor.name)) for sensor in tracked(sensors, "Quantizing")]
    notes = (f"In {s.name}, {note}." for s, (_, own) in zip(sensors, found, strict=True) for note in own)
    return np.array([cells for cells, _ in found]).T, tuple(dict.fromkeys(notes))
