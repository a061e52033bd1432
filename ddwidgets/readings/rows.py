"""Labelled rows seen through quantizers: their samples, their folds, and the problems that they support."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..detection.detector import Detector
from ..detection.network import Network
from ..detection.samples import Sample, Samples
from ..detection.statistics import UNREAD, Outputs, tally
from ..errors.experiment import apportion
from ..model import limits
from ..model.names import ranks
from ..model.problem import Problem
from ..model.progress import tracked
from ..model.validation import Array, InputError
from ..solver.program import Indices, Mask
from .held_out import FOLDS, Association, Tally, associate, deal_folds, scaled, with_margins
from .quantizers import Alphabets, Sensor, channel_names, smoothed

CHANNEL_FIELDS = ("a", "b", "channel_names", "output_names")


class Supported(NamedTuple):
    """Problems at the lower end of a held-out interval, at its estimate and at its upper end."""

    hardest: Problem
    likeliest: Problem
    easiest: Problem
    evidence: bool


@dataclass(frozen=True, eq=False)
class Rows:
    """The cell that each row falls in on each channel. No reading itself is kept.

    Attributes:
        cells: (rows, K).
        classes, recordings: (rows,), each row's position among `labels`, and the number of its recording.
        fields: of the `Problem`, as the user gave them.
        every_column: whether a row goes through every channel, or through one.
        picked_from: the wider set of which these channels were the best.
    """

    sensors: tuple[Sensor, ...]
    cells: Outputs
    labels: tuple[object, ...]
    classes: Indices
    recordings: Indices | None
    fields: Mapping[str, object]
    every_column: bool
    picked_from: "Rows | None" = None

    @property
    def sizes(self) -> Indices:
        """(m,): each class's number of rows."""
        return np.bincount(self.classes, minlength=len(self.labels))

    # Channels and samples.

    @cached_property
    def alphabets(self) -> Alphabets:
        """The symbols that the channels read."""
        return Alphabets.of(self.sensors)

    @cached_property
    def layout(self) -> Problem:
        """A problem that has the checked channels, names and shares. Its symbols and distributions mean nothing."""
        channels = self.alphabets.padded_channels()
        names = {"channel_names": channel_names(self.sensors), "output_names": [s.output_names() for s in self.sensors]}
        given = {name: value for name, value in self.fields.items() if name not in ("symbols", "hypotheses")}
        return Problem(np.full((2, len(channels[0])), 1 / len(channels[0])), channels, **names | given)

    @cached_property
    def network(self) -> Network:
        """The channels, with a source for each column."""
        return Network(self.layout.channel_stack, self.layout.names, self.alphabets.sources)

    def samples(self, cells: Outputs, recordings: Indices | None, size: int, shares: Array) -> list[Sample]:
        """Consecutive samples of `size` rows, from their cells."""
        outputs = np.array([sensor.outputs_of(own) for sensor, own in zip(self.sensors, cells.T, strict=True)]).T
        is_read = shares > 0
        if not self.every_column:
            channels = turns(len(cells) // size, size, shares, self.layout.channel_names)
            is_read = channels.reshape(-1, 1) == np.arange(len(shares))
        counted, width = np.where(is_read, outputs, np.int16(UNREAD)), max(self.network.sizes)
        parts = tracked([slice(start, start + size) for start in range(0, len(cells), size)], "Counting")
        if recordings is None:
            return [Sample.of_rows(counted[part], width, seen=outputs[part]) for part in parts]
        return [Sample.of_rows(counted[part], width, recordings=recordings[part]) for part in parts]

    @cached_property
    def _of_classes(self) -> list[Sample]:
        """Each class's rows, in the shares b."""
        found = []
        for j, label in enumerate(self.labels):
            own = self.take(self.classes == j)
            found += self.samples(own.cells, own.recordings, len(own.cells), self.layout.b)
            if not found[-1].counts.any():
                raise InputError(f"Every reading of the class {label!r} is missing. Choose other columns, or drop it.")
        return found

    @cached_property
    def training(self) -> Samples:
        """The same, with how far any search for cuts flatters them."""
        if not any(sensor.search for sensor in self.sensors):
            return Samples(self._of_classes)
        optimism = float(np.mean([own.optimism() for own in tracked(self.tallies, "Checking the cuts")]))
        return Samples(replace(own, optimism=optimism) for own in self._of_classes)

    def detector(self, lam: float | None = None, **options: object) -> Detector:
        """One that is fitted to the training samples."""
        return Detector(self.network, lam, labels=self.labels, **options).fit(self.training)  # type: ignore[arg-type]

    @property
    def runs(self) -> list[int]:
        """For each class, the rows that make a nearly independent block; 0 if each row is one."""
        return [own.dependence.block for own in self._of_classes]

    @property
    def inflations(self) -> Array:
        """(m,): the rows of each class that are worth one independent row."""
        return np.array([own.dependence.in_time for own in self._of_classes])

    # Held-out rows.

    @cached_property
    def folds(self) -> Indices:
        """Each row's fold."""
        return deal_folds(self.classes, self.recordings, self.runs)

    @cached_property
    def tallies(self) -> list[Tally]:
        """For each channel, the folds' counts of all rows."""
        m, width = len(self.labels), max(len(sensor.merge) for sensor in self.sensors)
        counts = tally(self.cells, self.folds * m + self.classes, (FOLDS * m, width)).reshape(FOLDS, m, -1, width)
        inflations = np.array([own.inflation_of_each() for own in self._of_classes])
        return [
            Tally(counts[:, :, k, : len(sensor.merge)], sensor.channel, inflations[:, k], sensor.search)
            for k, sensor in enumerate(self.sensors)
        ]

    @cached_property
    def associations(self) -> list[Association]:
        """Of each channel with the class."""
        return [associate([own]) for own in tracked(self.tallies, "Ranking")]

    @property
    def tried(self) -> int:
        """The number of channels that were looked at to find these."""
        return self.picked_from.tried if self.picked_from else len(self.sensors)

    @cached_property
    def evidence(self) -> Mask:
        """(K,): which channels tell the classes apart, allowing for how many were tried."""
        return np.array([own.interval(self.tried)[0] > 0 for own in self.associations])

    def ranked(self) -> Indices:
        """The channels, best first."""
        return np.lexsort((np.array([-own.held_out for own in self.associations]), ~self.evidence))

    def only(self, places: Indices) -> "Rows":
        """Some of the channels, in equal shares."""
        fields = {name: value for name, value in self.fields.items() if name not in (*CHANNEL_FIELDS, "symbols")}
        for name in ("channel_names", "output_names"):
            fields[name] = [getattr(self.layout, name)[k] for k in places]
        sensors = tuple(self.sensors[k] for k in places)
        return replace(self, sensors=sensors, cells=self.cells[:, places], fields=fields, picked_from=self)

    def take(self, is_kept: Mask) -> "Rows":
        """Some of the rows, through the same quantizers."""
        recordings = None if self.recordings is None else self.recordings[is_kept]
        cells = np.compress(is_kept, self.cells.T, 1).T  # each column stays in one piece
        return replace(self, cells=cells, classes=self.classes[is_kept], recordings=recordings, picked_from=None)

    def split(self, is_held: Mask) -> tuple["Rows", "Rows"]:
        """The rows to learn from and those held out. Every choice that looked at the labels is made again."""
        if self.picked_from:
            learnt, held = self.picked_from.split(is_held)
            places = learnt.ranked()[: len(self.sensors)]
            return learnt.only(places), held.only(places)
        kept = self.take(~is_held)
        sensors = tuple(s.chosen_on(own, kept.classes) for s, own in zip(self.sensors, kept.cells.T, strict=True))
        fields = {name: value for name, value in self.fields.items() if name != "output_names"}
        learnt, held = (replace(part, sensors=sensors, fields=fields) for part in (kept, self.take(is_held)))
        return learnt, held

    # Problems.

    @cached_property
    def joint_folds(self) -> Array:
        """(folds, m, M): the counts of the cells that the quantizers cut together."""
        if len(self.labels) < 2:
            raise InputError("The rows have one class, and a problem needs two. Use detector() to test against it.")
        if (size := math.prod(self.alphabets.shape)) > limits.SYMBOLS:
            raise InputError(
                f"These columns cut {size:.3g} cells together, and a problem has at most {limits.SYMBOLS}. "
                "Pick a few with best(), as in sensors.best(3).problem. The detector takes them all."
            )
        symbols, members = (
            self.alphabets.symbols(self.sensors, self.cells),
            np.equal.outer(range(len(self.labels)), self.classes),
        )
        return np.stack([self.alphabets.product_counts(symbols[own], self.folds[own], FOLDS) for own in members], 1)

    @cached_property
    def plug_in(self) -> Problem:
        """The problem of the rows' own frequencies, whose exponents are too high."""
        distributions = smoothed(self.joint_folds.sum(0))
        fields = {name: getattr(self.layout, name) for name in (*CHANNEL_FIELDS, "alpha", "lam")}
        fields["symbols"] = self.fields.get("symbols", self.alphabets.product_names())
        fields["hypotheses"] = self.fields.get("hypotheses", self.labels)
        return Problem(distributions, self.alphabets.product_channels(), **fields)

    @cached_property
    def supported(self) -> Supported:
        """On each column the classes differ as far as its held-out rows confirm, and they differ in no other way.

        How the columns go together is that of all the rows, tilted no more than those margins demand.
        """
        plug_in, alphabets = self.plug_in, self.alphabets
        joint, margins, evidence = plug_in.distributions.reshape(-1, *alphabets.shape), [], False
        for channel, source, share in zip(alphabets.channels, alphabets.sources, plug_in.a, strict=True):
            frequencies = np.moveaxis(joint, 1 + source, 1).reshape(len(joint), len(channel), -1).sum(2)
            tallies = [own for own, its in zip(self.tallies, alphabets.sources, strict=True) if its == source]
            factors = associate(tallies).factors(self.tried)
            margins.append([scaled(frequencies, factor) @ channel for factor in factors])
            evidence |= bool(factors[0] > 0 and share > 0)
        base, channels = plug_in.distributions.mean(0), np.hstack(plug_in.channels)
        tables = ([with_margins(base, channels, own) for own in end] for end in np.concatenate(margins, -1))
        hardest, likeliest, easiest = (with_distributions(plug_in, np.array(table)) for table in tables)
        return Supported(hardest, likeliest, easiest, evidence)


def with_distributions(problem: Problem, distributions: Array) -> Problem:
    """Under the same names."""
    return problem.replace(distributions=distributions, symbols=problem.symbols, hypotheses=problem.hypotheses)


def turns(samples: int, size: int, shares: Array, names: Sequence[str]) -> Indices:
    """(samples, size) channels, in some shares. Where a sample is too short for all, the next carries on."""
    if np.array_equal(apportion(size, shares, names) > 0, shares > 0):
        return np.tile(_in_turn(size, shares, names), (samples, 1))
    return _in_turn(samples * size, shares, names).reshape(samples, size)


def _in_turn(rows: int, shares: Array, names: Sequence[str]) -> Indices:
    """The channels take turns, so that a drift hits all alike.

    Each round is in a new order, or else a source whose period divides the round would show each channel one phase.
    """
    sizes = apportion(rows, shares, names)
    channels = np.repeat(np.arange(len(sizes)), sizes)
    due = np.concatenate([(np.arange(size) + 0.5) / max(1, size) for size in sizes])
    channels = channels[np.lexsort((ranks(names)[channels], due))]
    rounds = np.arange(rows) // np.count_nonzero(sizes)
    return channels[np.argsort(rounds + np.random.default_rng(rows).random(rows))]
