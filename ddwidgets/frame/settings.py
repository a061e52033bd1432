"""The things that a user can set: how each is checked, kept in step with the others, and saved."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from ..model import limits
from ..model.names import CHANNELS, SYMBOLS, Lookup
from ..model.validation import InputError, whole_number
from ..panels.maps import checked_corners, largest_corners
from ..panels.plot import UNITS
from ..panels.scene import Settings


class Setting(NamedTuple):
    """One setting. Its values are immutable, and compare with ==.

    Attributes:
        read: checks a value, given the settings that are listed before it. It also reads what `write` gives.
        follow: gives the value when other settings change, from the old and the new ones. By default a value
            stays if it can still be read, and otherwise returns to its default.
        write: gives the value as JSON.
        solved: whether the result depends on it.
        undone: whether Undo covers it. Where one is looking is saved, but is not a step to undo.
        local: whether it belongs to one problem, so that choosing a preset resets it.
    """

    default: Any
    read: Callable[[Any, Settings], Any]
    follow: Callable[[Settings, Settings], Any] | None = None
    write: Callable[[Any, Settings], Any] = lambda value, _: value
    solved: bool = False
    undone: bool = True
    local: bool = False


Schema = Mapping[str, Setting]


def resolve(schema: Schema, old: Settings | None, changes: Mapping[str, Any]) -> Settings:
    """The settings after some changes, checked. With no `old` ones, those not given take their defaults."""
    for name in changes:
        if name not in schema:
            raise InputError(f"There is no setting {name!r}. Use one of: {', '.join(schema)}.")
    new = old or Settings({})
    for name, setting in schema.items():
        if old is None or name in changes:
            value = setting.read(changes.get(name, setting.default), new)
        elif setting.follow:
            value = setting.follow(old, new)
        elif new.problem.names != old.problem.names:
            value = _kept(setting, old[name], new)
        else:
            continue
        new = new.replace(**{name: value})
    return new


def _kept(setting: Setting, value: Any, settings: Settings) -> Any:
    try:
        return setting.read(value, settings)
    except InputError:
        return setting.read(setting.default, settings)


def one_of(field: str, allowed: Collection[Any]) -> Callable[[Any, Settings], Any]:
    """A reader of one of some values."""

    def read(value: Any, _: Settings) -> Any:
        if value not in list(allowed):
            raise InputError(f"{field} has {value!r}. Choose from: {', '.join(map(str, allowed))}.")
        return value

    return read


def _read_locks(value: Any, settings: Settings) -> tuple[tuple[int, ...], ...]:
    problem = settings.problem
    symbols, rows = Lookup(problem.symbols, SYMBOLS), [*value, *[()] * len(problem.hypotheses)]
    return tuple(tuple(sorted({symbols.choice(x, "locks") for x in row})) for row in rows[: len(problem.hypotheses)])


def _follow_locks(old: Settings, new: Settings) -> tuple[tuple[int, ...], ...]:
    """Locks stay on the symbols that are still there."""
    if new.problem.names == old.problem.names:
        return old.locks
    return _read_locks([[x for x in row if x < len(new.problem.symbols)] for row in old.locks], new)


def _read_corners(value: Any, settings: Settings) -> tuple[int, ...]:
    problem = settings.problem
    return largest_corners(problem.a) if value is None else checked_corners(value, problem.channel_names)


def _read_channel(value: Any, settings: Settings) -> int:
    return Lookup(settings.problem.channel_names, CHANNELS).choice(value, "channel")


def sample_size(default: int) -> Setting:
    """The setting n, the number of test samples."""
    return Setting(default, lambda value, _: whole_number(value, "n", 1, limits.EXPLORER_TEST_SIZE), solved=True)


COMMON = {
    "unit": Setting("nats", one_of("unit", UNITS)),
    "locks": Setting((), _read_locks, _follow_locks, local=True),
    "corners": Setting(None, _read_corners, local=True),
    "channel": Setting(0, _read_channel, local=True),
    "lecture": Setting(False, lambda value, _: bool(value), undone=False),
}
