"""The settings that hold a user's own training and test data."""

import warnings
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from ..detection import tables
from ..detection.counts import DependenceWarning, Network
from ..detection.detector import Detector, is_table
from ..frame.settings import Setting
from ..model import limits
from ..model.alignment import has_labels
from ..model.names import name_of
from ..model.validation import Array, InputError
from ..panels.detector import Data
from ..panels.scene import Settings


def _nested(counts: Array) -> tuple:
    return tuple(map(_nested, counts)) if counts.ndim > 1 else tuple(int(count) for count in counts)


def _is_record(value: Any) -> bool:
    return isinstance(value, Mapping) and value.keys() == set(Data._fields)


def _write(data: Data | None, _: Settings) -> dict[str, Any] | None:
    if data is None:
        return None
    return {"counts": np.array(data.counts).tolist(), "labels": list(data.labels), "notes": list(data.notes)}


def _read_training(value: Any, settings: Settings) -> Data | None:
    if value is None:
        return None
    problem = settings.problem
    value, labels, notes = (value[name] for name in Data._fields) if _is_record(value) else (value, None, ())
    is_plain = not is_table(value) and not has_labels(value) and np.iterable(value)
    if labels is None and is_plain and len(value) == len(problem.hypotheses):
        labels = problem.hypotheses
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DependenceWarning)  # the readout says it
        fitted = Detector(problem.replace(hypotheses=None), 0, labels=labels).fit(value)
    if len(fitted.labels) > limits.EXPLORER_HYPOTHESES:
        raise InputError(
            f"The training data has {len(fitted.labels)} classes. Keep at most {limits.EXPLORER_HYPOTHESES}."
        )
    assert fitted.training is not None
    plain = (label.item() if isinstance(label, np.number) else label for label in fitted.labels)
    labels = tuple(label if isinstance(label, str | int | float) else name_of(label) for label in plain)
    return Data(_nested(fitted.training), labels, (*notes, *fitted.notes))


def _read_test(value: Any, settings: Settings) -> Data | None:
    if value is None:
        return None
    network = Network.of(settings.problem)
    if is_table(value):
        value, _, notes = tables.tally(value, network)
        if len(value) > 1:
            raise InputError(f"The test data has {len(value)} labels, but is one sample. Keep the rows of one.")
        value = value[0]
    else:
        value, notes = (value["counts"], value["notes"]) if _is_record(value) else (value, [])
    counts = network.counts(value, "test")
    if counts.ndim != 2 or not counts.any():
        raise InputError("The test data must be one sample that is not empty. Give it some counts.")
    return Data(_nested(counts), (), tuple(notes))


def _follow_data(name: str, old: Settings, new: Settings) -> Data | None:
    """The user's data stays, so channels that could not have given it are refused."""
    if old[name] and new.problem is not old.problem:
        counts, possible = np.array(old[name].counts), Network.of(new.problem).possible
        if counts.shape[-2:] != possible.shape or counts[..., ~possible].any():
            raise InputError(f"Your {name} data has outputs that these channels cannot give. Press Clear first.")
    return old[name]


def _follow_placed(old: Settings, new: Settings) -> Data | None:
    """A sample placed by hand stands in for another, and goes when that one changes."""
    sources = [(s.problem.without("alpha", "b", "lam"), s.n, s.truth, s.seed, s.test) for s in (old, new) if old.placed]
    return old.placed if sources and sources[0] == sources[1] else None


SETTINGS = {
    "training": Setting(None, _read_training, partial(_follow_data, "training"), _write, solved=True),
    "test": Setting(None, _read_test, partial(_follow_data, "test"), _write, solved=True),
    "placed": Setting(None, _read_test, _follow_placed, _write, solved=True, local=True),
}
