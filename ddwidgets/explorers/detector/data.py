"""A user's data as the explorer holds and saves it, the training that it gives, and an example of it."""

import base64
import io
import json
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from ...detection.detector import Detector
from ...detection.intake import read_test, read_training
from ...detection.network import Network
from ...detection.samples import Sample, Samples
from ...detection.statistics import fit, shares
from ...detection.tables import own_network
from ...model import limits
from ...model import validation as check
from ...model.alignment import Nested
from ...model.names import HYPOTHESES, listed, name_list, name_of
from ...model.validation import Array, InputError
from ...readings.sensors import Sensors, from_readings
from ...tables.counts import LABEL_NAMES, as_counts, count_column
from ...tables.table import Table, heading, read_table

BEHIND_COUNTS = ("order", "seen", "recordings", "optimism")  # the fields of a sample that a file keeps beside them
SPELLINGS = 4  # of one label, with its stray spaces and marks for gaps; a column with more is not worth reading
MOST_ODD_CELLS = 30  # on offer; with more, it is the column that is wrong, and not its cells
FIRST_SENSORS = 3  # that are picked for the user; more would crowd the plot


@dataclass(frozen=True)
class Data:
    """Counts, or the bytes of a table's file, in forms that compare with ==.

    Attributes:
        counts: nested tuples.
        behind: for those, each sample's other fields as NumPy's `savez` writes them, if any sample has some.
        keywords: for the file, those of `read_table` as JSON.
        labels: the classes, where a file does not settle their order or type.
        on_problem: whether it names the outputs of the explorer's own channels.
        read: the table that the file gives, if it has been read already.
    """

    counts: tuple = ()
    behind: bytes = b""
    file: bytes = b""
    keywords: str = "{}"
    labels: tuple[object, ...] = ()
    on_problem: bool = True
    read: Table | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of_samples(cls, samples: Sample | Samples, labels: Iterable[object] | None = None) -> "Data":
        """With their order or recordings."""
        each, archive = list(enumerate(samples.each())), io.BytesIO()
        arrays = {f"{name} {i}": getattr(own, name) for i, own in each for name in BEHIND_COUNTS}
        if any(own.order is not None or own.recordings is not None or own.optimism != 1 for _, own in each):
            np.savez(archive, **{name: array for name, array in arrays.items() if array is not None})
        return cls(_nested(samples.counts), archive.getvalue(), labels=_plain(labels or ()))

    @classmethod
    def of_table(cls, table: Table) -> "Data":
        """As a file that is read in the same way."""
        file, keywords = table.as_file()
        check.at_most(len(file), limits.UPLOAD, "The file", "bytes")
        return cls(file=file, keywords=json.dumps(keywords, default=name_of), read=table if table.file else None)

    @classmethod
    def of_record(cls, record: Mapping[str, Nested]) -> "Data":
        """From `record`."""
        return cls(
            counts=_nested(check.whole_numbers(record["counts"], "counts", "Choose another copy of the file.")),
            behind=_unpacked(record.get("zlib_npz", "")),
            file=_unpacked(record["zlib_csv"]),
            keywords=json.dumps(record.get("read_table", {})),
            labels=_plain(record["labels"]),
            on_problem=bool(record["on_problem"]),
        )

    @cached_property
    def record(self) -> dict[str, object]:
        """As JSON. The entry `zlib_csv` holds a file of any kind."""
        record = {"counts": np.array(self.counts).tolist(), "zlib_csv": _packed(self.file)}
        optional = {"zlib_npz": _packed(self.behind), "read_table": json.loads(self.keywords)}
        present = {name: value for name, value in optional.items() if value}
        return record | present | {"labels": list(self.labels), "on_problem": self.on_problem}

    @cached_property
    def content(self) -> object:
        """What a detector takes."""
        if self.file or not self.behind:
            return self.table if self.file else self.counts
        counts = np.array(self.counts)
        try:
            with np.load(io.BytesIO(self.behind)) as arrays:
                found = [
                    Sample(
                        table, **{name: arrays[key][()] for name in BEHIND_COUNTS if (key := f"{name} {i}") in arrays}
                    )
                    for i, table in enumerate(counts.reshape(-1, *counts.shape[-2:]))
                ]
        except (ValueError, OSError, BadZipFile):
            raise InputError("The saved samples are damaged. Choose another copy of the file.") from None
        return found[0] if counts.ndim == 2 else found

    @cached_property
    def table(self) -> Table:
        """The file, read."""
        return self.read or read_table(self.file, **json.loads(self.keywords))

    def reread(self, **changes: object) -> "Data":
        """The same file, with some keywords of `read_table` changed."""
        return Data.of_table(read_table(self.file, **json.loads(self.keywords) | changes))

    def with_missing(self, cell: str, is_missing: bool) -> "Data":
        """The same file, in which a cell does or does not stand for a missing value."""
        conventions = self.table.conventions
        missing, keep = (
            [own for own in said if name_of(own) != cell] for said in (conventions.missing, conventions.keep)
        )
        (missing if is_missing else keep).append(cell)
        return self.reread(missing=missing, keep=keep)

    @cached_property
    def odd_cells(self) -> dict[str, bool]:
        """The first few that may stand for a missing value, and whether each is taken so."""
        found = {cell: is_missing for column in self.table.columns for cell, is_missing in column.odd_cells.items()}
        return dict(sorted(found.items())[:MOST_ODD_CELLS])

    @cached_property
    def tidy(self) -> Table | None:
        """The same as training data, if it holds counts or symbols."""
        return as_counts(self.table, is_training=True) if self.file else None

    @property
    def has_readings(self) -> bool:
        """Whether it is training data whose columns have yet to be quantized."""
        return bool(self.file) and self.tidy is None

    @cached_property
    def label_columns(self) -> list[str]:
        """The columns that have few enough values to name the classes, the likeliest first."""
        most, ends = limits.EXPLORER_HYPOTHESES, (self.table.names[0], self.table.names[-1])
        few = (own for own in self.table.columns if own.name and own.cells.nunique() <= SPELLINGS * most)
        found = [own for own in few if 1 < len(own.labels.values) <= most]
        found.sort(key=lambda own: (own.is_bookkeeping, heading(own.name) not in LABEL_NAMES, own.name not in ends))
        return [str(own.name) for own in found]


def _nested(counts: Array) -> tuple:
    return tuple(map(_nested, counts)) if counts.ndim > 1 else tuple(int(count) for count in counts)


def _plain(labels: Iterable[object]) -> tuple[object, ...]:
    """Labels that JSON can hold."""
    items = (label.item() if isinstance(label, np.number) else label for label in labels)
    return tuple(label if isinstance(label, str | int | float) else name_of(label) for label in items)


def _packed(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content, 1)).decode() if content else ""


def _unpacked(text: str) -> bytes:
    try:
        return zlib.decompressobj().decompress(base64.b64decode(text), limits.FILE)
    except (ValueError, zlib.error):
        raise InputError("The saved table is damaged. Choose another copy of the file.") from None


class Reading(NamedTuple):
    """How to read rows of readings: the columns of the class and of the recording, the sensors, and their levels."""

    label: str | None
    groups: str | None
    sensors: tuple[str, ...]
    levels: int


@dataclass(frozen=True, eq=False)
class Training:
    """A sample of each class on some channels, and the sensors that made them, if they came from readings."""

    network: Network
    samples: Samples
    labels: tuple[object, ...]
    sensors: Sensors | None = None

    @classmethod
    def of(cls, data: Data, network: Network | None, reading: Reading) -> "Training":
        """On the channels of `network`, or with None, on those that the data itself names."""
        if data.has_readings:
            sensors = _sensors(data, reading, reading.sensors)
            return cls(sensors.detector().network, sensors.training, name_list(sensors.labels, "label"), sensors)
        if network is None:
            assert data.tidy is not None
            network = own_network(data.tidy)
        samples, labels = read_training(network, data.content, None, None, list(data.labels) or None)
        check.at_most(len(samples), limits.EXPLORER_HYPOTHESES, "The training data", "classes")
        return cls(network, samples, tuple(labels or HYPOTHESES.defaults(len(samples))))

    def detector(self, lam: float | None, level: float | None) -> Detector:
        """One that is fitted."""
        return Detector(self.network, lam, level=level, labels=self.labels).fit(self.samples)

    @cached_property
    def sizes(self) -> tuple[str, np.ndarray, Array]:
        """What is counted, each class's number of them, and the number of independent ones that they are worth."""
        if self.sensors:
            return "rows", self.sensors.sizes, self.sensors.effective_sizes
        return "samples", self.samples.counts.sum((1, 2)), self.detector(None, None).effective_sizes

    def outputs(self, j: int) -> Array:
        """(K, L): the output distributions that fit class j best."""
        counts = self.samples.counts[j]
        if len(set(self.network.sources)) == 1:
            return shares(fit(self.network.matrices, counts[None])[1][0] @ self.network.matrices)
        return shares(np.where(counts.any(1, keepdims=True), counts, self.network.possible))

    def test_sample(self, data: Data) -> Sample:
        """Some test data on these channels."""
        return one_test_sample(
            self.network, self.sensors.counts(data.table) if self.sensors and data.file else data.content
        )


def one_test_sample(network: Network, test: object) -> Sample:
    """From anything that a detector decides on."""
    counts, samples = read_test(network, test, None, None)
    if counts.ndim != 2:
        raise InputError(f"The test data holds {len(counts)} samples or labels. Keep the rows of one.")
    return samples[0] if samples else Sample(counts)


def ranked_columns(data: Data, reading: Reading) -> dict[str, float | str]:
    """Each column that could be a sensor, best first, with its association with the class or why it has none.

    A bad cell in one column does not block the others. Its message comes when that column is picked.
    """
    table = data.table
    count = count_column(table)
    roles = ("", reading.label, reading.groups, None if count is None else table.names[count])
    entries = [own for own in table.report.columns if own.name not in roles][: limits.CHANNELS]
    if not (usable := tuple(str(own.name) for own in entries if not own.left_out)):
        reasons = " ".join(map(str, entries[:FIRST_SENSORS])) or f"It has only {listed(table.names)}."
        raise InputError(f"The table has no column of readings that vary. {reasons}")
    ranking = _sensors(data, reading, usable).ranking()
    pairs = zip(ranking.index, ranking.association, ranking.evidence, strict=True)
    found = {str(name): association if evidence else "no evidence" for name, association, evidence in pairs}
    return found | {str(own.name): "left out" for own in entries if own.left_out}


def first_sensors(ranked: dict[str, float | str]) -> tuple[str, ...]:
    """The best few columns that have evidence, or else the first."""
    return tuple(
        [name for name, found in ranked.items() if not isinstance(found, str)][:FIRST_SENSORS] or list(ranked)[:1]
    )


def _sensors(data: Data, reading: Reading, columns: tuple[str, ...]) -> Sensors:
    levels = {name: reading.levels if data.table.column(name).holds_numbers else None for name in columns}
    labels = None if reading.label else ["the training data"]
    return from_readings(data.table, reading.label, levels, labels=labels, groups=reading.groups, every_column=True)


def pump_readings(states: dict[str, int], seed: int) -> pd.DataFrame:
    """A made-up table, with so many rows in each state. A worn pump is warmer and shakes more."""
    rng, state = np.random.default_rng(seed), np.repeat(list(states), list(states.values()))
    is_worn = state == "worn"
    columns = {
        "temperature": rng.normal(60 + 3 * is_worn, 4).round(1),
        "vibration": rng.lognormal(0.4 * is_worn, 0.4).round(2),
        "pressure": rng.normal(5, 0.3, len(state)).round(2),
    }
    return pd.DataFrame({"state": state} | columns)


def example_files() -> dict[str, bytes]:
    """A training file and a test file."""
    training, test = (
        pump_readings({"healthy": 150, "worn": 100}, 1),
        pump_readings({"worn": 30}, 2).drop(columns="state"),
    )
    return {"training": training.to_csv(index=False).encode(), "test": test.to_csv(index=False).encode()}
