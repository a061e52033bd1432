"""Which names and shares of a problem still hold when some of its fields change."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from . import validation as check
from .alignment import Labels, Nested, arrange, depth, has_labels, labels_along, split
from .labelling import own_hypotheses
from .names import CHANNELS, HYPOTHESES, OUTPUTS, SYMBOLS, Lookup, listed, match_key, name_list, refuse_repeats
from .validation import Array, InputError


def inherit(old: Mapping[str, Nested], changes: Mapping[str, Nested]) -> dict[str, Nested]:
    """The arguments of `Problem` for its `old` fields with some changed.

    Whatever goes with a name moves with it. Where a name stays in its place, so does all that is not replaced.
    """
    fields, changes = dict(old), dict(changes)
    for field in ("symbols", "channel_names"):
        if changes.get(field) is not None:
            changes[field] = name_list(changes[field], field)
    if "distributions" in changes and "hypotheses" not in changes:
        fields["hypotheses"] = _hypotheses(old, changes["distributions"])
    order = None  # of the symbols, if it is stated
    if "distributions" in changes or "channels" in changes:
        fields["symbols"] = _symbols(old, changes)
        order = _reordering(old["symbols"], changes.get("symbols"))
    if order:
        fields["distributions"] = old["distributions"][:, order]
        fields["channels"] = [channel[order] for channel in old["channels"]]
    keeps_channels = order and "channels" not in changes
    if not keeps_channels and ("symbols" in changes or fields["symbols"] is None):
        # Outputs that took the symbols' names follow them.
        fields["output_names"] = [None if names == old["symbols"] else names for names in old["output_names"]]
    fields["output_names"] = [names if names and OUTPUTS.is_named(names) else None for names in fields["output_names"]]
    if "channels" in changes:
        fields |= _channel_fields(fields, changes["channels"], changes.get("channel_names"))
    return fields | changes


def _reordering(known: Sequence[str], stated: Sequence[str] | None) -> list[int] | None:
    """If the stated names are the known ones in any order, the position that each had."""
    if stated is None or len(stated) != len(known):
        return None
    positions = {match_key(name): i for i, name in enumerate(known)}
    order = [positions.get(match_key(name), -1) for name in stated]
    return order if _is_permutation(order, len(known)) else None


def _is_permutation(order: Sequence[int], count: int) -> bool:
    return sorted(order) == list(range(count))


def _is_uniform(shares: Array) -> bool:
    """Whether these are the default shares."""
    return bool((shares == 1 / len(shares)).all())


def _hypotheses(old: Mapping[str, Nested], distributions: Nested) -> Sequence[str] | None:
    known, own = old["hypotheses"], own_hypotheses(distributions)
    if own is None:
        if not HYPOTHESES.is_named(known) or depth(distributions) < 2:
            return None
        origins = _origins(old["distributions"], distributions)
        if origins:
            return [known[j] for j in origins]
        return known if _length(distributions, -2) == len(known) else None
    if isinstance(distributions, list | tuple) and depth(distributions) == 2:
        return own.names  # a list states its own order
    keys, known_keys = set(map(match_key, own.names)), set(map(match_key, known))
    kept = [name for name in known if match_key(name) in keys]
    added = [name for name in own.names if match_key(name) not in known_keys]
    if not added or len(kept) == len(known):
        return kept + added
    if HYPOTHESES.is_named(known):
        raise InputError(
            f"distributions has {listed(added)}, but the hypotheses are {listed(known)}. "
            "Use those names, or pass hypotheses=[...] too."
        )
    return own.names


def _symbols(old: Mapping[str, Nested], changes: Mapping[str, Nested]) -> Sequence[str] | None:
    known = old["symbols"]
    parts = labels_along(changes.get("distributions"), -1)
    if has_labels(changes.get("channels")):
        parts += [labels for matrix in split(changes["channels"])[1] for labels in labels_along(matrix, -2)]
    labelled = _stated(parts)
    if not labelled:
        return known if _length(changes.get("distributions", old["distributions"]), -1) == len(known) else None
    lookup = Lookup(known, SYMBOLS)
    if all(lookup.knows(part.values) for part in labelled):
        return known
    all_new = "distributions" in changes and "channels" in changes
    return None if all_new or not SYMBOLS.is_named(known) else known  # names that are kept will refuse the strangers


def _channel_fields(old: Mapping[str, Nested], channels: Nested, stated: Sequence[str] | None) -> dict[str, Nested]:
    """The shares, channel names and output names that go with new channels, whose names may be `stated`."""
    known = old["channel_names"]
    shares = {name: None if _is_uniform(old[name]) else old[name] for name in "ab"}
    if channels is None:
        return shares | {"channel_names": None, "output_names": None}
    found = _from_dict(known, channels, stated) if isinstance(channels, Mapping) else _from_list(old, channels, stated)
    if found.names and _is_permutation(found.origins, len(known)):
        shares = {name: x if x is None else x[found.origins] for name, x in shares.items()}
    elif isinstance(channels, Mapping) and CHANNELS.is_named(known):  # so that a share with no channel is refused
        shares = {name: x if x is None else dict(zip(known, x, strict=True)) for name, x in shares.items()}
    outputs = [old["output_names"][k] if k >= 0 else None for k in found.origins]
    pairs = zip(found.matrices, outputs, strict=True)
    fitting = [own if own and _has_outputs(matrix, own) else None for matrix, own in pairs]
    return shares | {"channel_names": found.names, "output_names": fitting}


class _Channels(NamedTuple):
    """New channels in their order, the old position of each or −1, and their names unless they go by position."""

    matrices: list[Nested]
    origins: list[int]
    names: Sequence[str] | None


def _from_dict(known: Sequence[str], channels: Mapping[object, Nested], stated: Sequence[str] | None) -> _Channels:
    lookup = Lookup(known, CHANNELS)
    names = stated or name_list(channels, "channels")
    if not stated and lookup.knows(channels):
        names = [known[k] for k in sorted(map(lookup.find, channels))]
    refuse_repeats(names, "channels")
    matrices = arrange(*split(channels), Lookup(names, CHANNELS), "channels")
    return _Channels(matrices, [lookup.find(name) for name in names], names)


def _from_list(old: Mapping[str, Nested], channels: Nested, stated: Sequence[str] | None) -> _Channels:
    known, matrices = old["channel_names"], check.channel_items(channels)
    is_same_count = len(matrices) == len(known)
    if is_same_count and (order := _reordering(known, stated)):
        return _Channels(matrices, order, stated)
    origins = _origins(old["channels"], matrices) or (list(range(len(known))) if is_same_count else None)
    if origins is None:
        return _Channels(matrices, [-1] * len(matrices), None)
    has_own_outputs = any(names and names != old["symbols"] for names in old["output_names"])
    is_named = CHANNELS.is_named(known) or (is_same_count and has_own_outputs)
    return _Channels(matrices, origins, [known[k] for k in origins] if is_named else None)


def _has_outputs(matrix: Nested, names: Sequence[str]) -> bool:
    labelled = _stated(labels_along(matrix, -1))
    if labelled:
        return {key for part in labelled for key in part.keys} == set(map(match_key, names))
    return _length(matrix, -1) == len(names)


def _stated(parts: list[Labels | None]) -> list[Labels]:
    return [part for part in parts if part and not part.automatic]


def _length(value: Nested, axis: int) -> int:
    """The length of an axis counted from the end, going by the first row; 0 if there is no such axis."""
    if depth(value) < -axis:
        return 0
    if isinstance(value, np.ndarray) and value.ndim >= -axis:
        return int(value.shape[axis])
    items = split(value)[1]
    return len(items) if depth(value) == -axis else _length(items[0], axis)


def _origins(old: Sequence[Array], new: Nested) -> list[int] | None:
    """If the new items are some of the old ones in any order, which ones, so that their names go with them."""
    if has_labels(new) or len(new) > len(old):
        return None
    origins: list[int] = []
    for position, item in enumerate(new):
        equal = [i for i in range(len(old)) if i not in origins and np.array_equal(old[i], item)]
        if not equal:
            return None
        origins.append(position if position in equal else equal[0])
    return origins
