"""The settings that hold a user's own training and test data, and say how to read it."""

from collections.abc import Callable, Iterable, Mapping, Sized
from dataclasses import replace
from functools import lru_cache

from ...detection.intake import is_table, read_training
from ...detection.network import Network
from ...frame.settings import Setting
from ...model import limits
from ...model import validation as check
from ...model.alignment import as_pandas, has_labels, is_frame
from ...model.names import CHANNELS, HYPOTHESES, Lookup, listed, name_of
from ...model.validation import InputError
from ...panels.scene import Settings
from ...tables.table import read_table
from . import samples
from .data import Data, Reading, Training, first_sensors, one_test_sample, ranked_columns

OWN_DATA = ("training", "test", "placed")
AUTOMATIC = "automatic"  # the label column is then guessed
MOST_LEVELS = 16  # for one sensor; more bars could not be read


def _as_data(value: object, network: Network) -> Data | None:
    """Data that was saved, or a table; None for counts."""
    if isinstance(value, Data):
        return value
    if isinstance(value, Mapping) and "zlib_csv" in value:
        return Data.of_record(value)
    if is_frame(frame := as_pandas(value)) and not is_table(frame):
        if all(any(own.knows([name]) for own in network.outputs) for name in frame.columns):
            return None
        names_classes = frame.index.dtype.kind == "O" and len(frame) <= limits.HYPOTHESES  # as a crosstab's index does
        return Data.of_table(read_table(frame.reset_index() if names_classes else frame))
    return Data.of_table(read_table(frame)) if is_table(frame) else None


def _read_training(value: object, settings: Settings) -> Data | None:
    if value is None:
        return None
    problem = settings.problem
    if (data := _as_data(value, Network.of(problem))) is None:
        is_named = not has_labels(value) and isinstance(value, Sized) and len(value) == len(problem.hypotheses)
        labels = list(problem.hypotheses) if is_named else None
        return Data.of_samples(*read_training(Network.of(problem), value, None, None, labels))
    if data.file and data.on_problem and not _suits(data, Network.of(problem)):
        return replace(data, on_problem=False)
    return data


def _suits(data: Data, network: Network) -> bool:
    """Whether a file is meant for these channels. If it names one that the user named, its mistakes are reported."""
    if data.tidy is None:
        return False
    try:
        Training.of(data, network, Reading(None, None, (), 0))
    except InputError:
        named = data.tidy.column("channel").written[1] if data.tidy.has("channel") else ()
        return CHANNELS.is_named(network.names.channels) and any(name in network.names.channels for name in named)
    return True


def _follow_training(old: Settings, new: Settings) -> Data | None:
    """The user's data stays, so channels that could not have given it are refused."""
    if old.training and old.training.on_problem and new.problem is not old.problem:
        counts, possible = samples.own_training(old).samples.counts, Network.of(new.problem).possible
        if counts.shape[-2:] != possible.shape or counts[..., ~possible].any():
            raise InputError("Your training data has outputs that these channels cannot give. Press Clear first.")
    return old.training


def _has_readings(settings: Settings) -> bool:
    return bool(settings.training and settings.training.has_readings)


def _read_label(value: object, settings: Settings) -> str | None:
    if not _has_readings(settings):
        return AUTOMATIC
    offered = settings.training.label_columns
    if value == AUTOMATIC:
        return next((name for name in offered if not settings.training.table.column(name).is_bookkeeping), None)
    name = None if value is None else str(settings.training.table.column(name_of(value)).name)
    if name is not None and name not in offered:
        most = limits.EXPLORER_HYPOTHESES
        raise InputError(f"label is {name!r}, which does not have 2 to {most} values. Use one of: {listed(offered)}.")
    return name


def _read_groups(value: object, settings: Settings) -> str | None:
    if value is None or not _has_readings(settings):
        return None
    name = str(settings.training.table.column(name_of(value)).name)
    if name == settings.label:
        raise InputError(f"groups is {name!r}, which is the label. Choose the column that names each recording.")
    return name


def columns(settings: Settings) -> dict[str, float | str]:
    """The columns on offer as sensors, best first."""
    return _ranked(settings.training, Reading(settings.label, settings.groups, (), settings.levels))


_ranked = lru_cache(samples.CACHED)(ranked_columns)


def _read_sensors(value: object, settings: Settings) -> tuple[str, ...]:
    if not _has_readings(settings):
        return ()
    if value is None:
        return first_sensors(columns(settings))
    table, given = (
        settings.training.table,
        value if isinstance(value, Iterable) and not isinstance(value, str) else [value],
    )
    names = tuple(dict.fromkeys(str(table.column(name_of(name)).name) for name in given))
    if not names:
        raise InputError("sensors is empty. Keep at least one column.")
    if taken := [name for name in names if name in (settings.label, settings.groups)]:
        raise InputError(f"sensors has {taken[0]!r}, which names the class or the recording. Leave it out.")
    check.at_most(len(names), limits.SHARES, "sensors", "columns")
    return names


def _read_truth(value: object, settings: Settings) -> int:
    labels = samples.own_training(settings).labels if settings.training else settings.problem.hypotheses
    return Lookup([*map(name_of, labels)], HYPOTHESES).choice(value, "truth")


def _about_the_data(name: str, default: object, read: Callable[[object, Settings], object]) -> Setting:
    """A setting that stays while it still suits the training data, and otherwise returns to its default."""

    def follow(old: Settings, new: Settings) -> object:
        is_fresh = name != "truth" and not _has_readings(old)
        try:
            return read(default if is_fresh else old[name], new)
        except InputError:
            return read(default, new)

    return Setting(default, read, follow, solved=True)


def _read_test(value: object, settings: Settings) -> Data | None:
    """An upload that comes before its training data is kept until that does. One that was saved is kept as it was."""
    if value is None:
        return None
    network = samples.own_training(settings).network if settings.training else Network.of(settings.problem)
    if (data := _as_data(value, network)) is None:
        data = Data.of_samples(one_test_sample(network, value))
    if isinstance(value, Mapping) and "zlib_csv" in value:
        return data
    if settings.training or not isinstance(value, bytes):
        samples.own_test(settings, data)
    return data


def _follow_test(old: Settings, new: Settings) -> Data | None:
    """Test data that is in use stays so when the channels change. New training data may set it aside."""
    if old.test and new.problem is not old.problem and not samples.test(old.replace(placed=None)).set_aside:
        try:
            samples.own_test(new, old.test)
        except InputError:
            raise InputError("Your test data has outputs that these channels cannot give. Press Clear first.") from None
    return old.test


def _follow_placed(old: Settings, new: Settings) -> Data | None:
    """A sample placed by hand stands in for another, and goes when that one changes."""
    names = ("n", "truth", "seed", "training", "test", *Reading._fields)
    sources = [(s.problem.without("alpha", "b", "lam"), *(s[name] for name in names)) for s in (old, new) if old.placed]
    return old.placed if sources and sources[0] == sources[1] else None


def _write(data: Data | None, _: Settings) -> dict[str, object] | None:
    return data.record if data else None


DATA_SETTINGS = {
    "training": Setting(None, _read_training, _follow_training, _write, solved=True),
    "label": _about_the_data("label", AUTOMATIC, _read_label),
    "groups": _about_the_data("groups", None, _read_groups),
    "levels": Setting(3, lambda value, _: check.whole_number(value, "levels", 2, MOST_LEVELS), solved=True),
    "sensors": _about_the_data("sensors", None, _read_sensors),
    "truth": _about_the_data("truth", 0, _read_truth),
    "test": Setting(None, _read_test, _follow_test, _write, solved=True),
    "placed": Setting(None, _read_test, _follow_placed, _write, solved=True, local=True),
}
