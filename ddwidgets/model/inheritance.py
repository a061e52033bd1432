"""Which names and shares of a problem still hold when some of its fields change."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import validation as check
from .alignment import Labels, depth, has_labels, labels_along, split
from .labelling import own_hypotheses
from .names import CHANNELS, HYPOTHESES, OUTPUTS, SYMBOLS, Lookup, listed, match_key
from .validation import Array, InputError


def inherit(old: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `Problem` for its `old` fields with some changed."""
    fields = dict(old)
    if "distributions" in changes and "hypotheses" not in changes:
        fields["hypotheses"] = _hypotheses(old, changes["distributions"])
    if "distributions" in changes or "channels" in changes:
        fields["symbols"] = _symbols(old, changes)
    if "symbols" in changes or fields["symbols"] is None:  # outputs that took the symbols' names follow them
        fields["output_names"] = [None if names == old["symbols"] else names for names in old["output_names"]]
    fields["output_names"] = [names if names and OUTPUTS.is_named(names) else None for names in fields["output_names"]]
    if "channels" in changes:
        fields |= _channel_fields(fields, changes["channels"], changes.get("channel_names"))
    return fields | dict(changes)


def is_uniform(shares: Array) -> bool:
    """Whether these are the default shares."""
    return bool((shares == 1 / len(shares)).all())


def _hypotheses(old: Mapping[str, Any], distributions: Any) -> Sequence[str] | None:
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


def _symbols(old: Mapping[str, Any], changes: Mapping[str, Any]) -> Sequence[str] | None:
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


def _channel_fields(old: Mapping[str, Any], channels: Any, renamed: Any) -> dict[str, Any]:
    """The shares, channel names and output names that go with new channels."""
    known = old["channel_names"]
    fields: dict[str, Any] = {name: None if is_uniform(old[name]) else old[name] for name in "ab"}
    if channels is None:
        return fields | {"channel_names": None, "output_names": None}
    origins: list[int] | None
    names: list[str] | None
    if isinstance(channels, Mapping):
        lookup = Lookup(known, CHANNELS)
        by_origin = sorted(channels, key=lookup.find) if lookup.knows(channels) else list(channels)
        origins = [lookup.find(name) for name in by_origin]
        matrices = [channels[name] for name in by_origin]
        names = [known[k] for k in origins] if lookup.knows(channels) else by_origin
        if CHANNELS.is_named(known):
            fields = {name: x if x is None else dict(zip(known, x, strict=True)) for name, x in fields.items()}
        if renamed is not None:
            return fields | {"output_names": None}
    else:
        matrices = check.channel_items(channels)
        origins = _origins(old["channels"], matrices) or (
            list(range(len(known))) if len(matrices) == len(known) else None
        )
        names = [known[k] for k in origins] if origins and CHANNELS.is_named(known) else None
    outputs = [old["output_names"][k] if k >= 0 else None for k in origins or [-1] * len(matrices)]
    outputs = [
        own if own and _has_outputs(matrix, own) else None for matrix, own in zip(matrices, outputs, strict=True)
    ]
    return fields | {"channel_names": names, "output_names": outputs}


def _has_outputs(matrix: Any, names: Sequence[str]) -> bool:
    labelled = _stated(labels_along(matrix, -1))
    if labelled:
        return {key for part in labelled for key in part.keys} == set(map(match_key, names))
    return _length(matrix, -1) == len(names)


def _stated(parts: list[Labels | None]) -> list[Labels]:
    return [part for part in parts if part and not part.automatic]


def _length(value: Any, axis: int) -> int:
    """The length of an axis counted from the end, going by the first row; 0 if there is no such axis."""
    if depth(value) < -axis:
        return 0
    if hasattr(value, "shape") and value.ndim >= -axis:
        return int(value.shape[axis])
    items = split(value)[1]
    return len(items) if depth(value) == -axis else _length(items[0], axis)


def _origins(old: Sequence[Array], new: Any) -> list[int] | None:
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
