"""Edits that add or remove a part of a problem, and keep it valid."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from .channels import threshold_quantizer
from .names import CHANNELS, HYPOTHESES, OUTPUTS, SYMBOLS, Kind
from .problem import Problem
from .validation import Array


def merge_last(table: Array) -> Array:
    """Drop the last column, and add what it held to the one before."""
    return np.column_stack([table[:, :-2], table[:, -2:].sum(1)])


def unused_name(names: Sequence[str], kind: Kind) -> str:
    """A default name for one more thing."""
    return next(name for i in count(len(names) + 1) if (name := f"{kind.letter}{i}") not in names)


def _without(names: tuple[str, ...], index: int, kind: Kind) -> tuple[str, ...] | None:
    """The names that are left. Default ones are numbered afresh."""
    return names[:index] + names[index + 1 :] if kind.is_named(names) else None


def _is_identity(channel: Array) -> bool:
    return np.array_equal(channel, np.eye(len(channel)))


def add_symbol(problem: Problem) -> Problem:
    """Split the last symbol in two equal halves, which changes no exponent."""
    size, half = len(problem.symbols), problem.distributions[:, -1] / 2
    symbols = (*problem.symbols, unused_name(problem.symbols, SYMBOLS))
    channels, outputs = [], []
    for channel, names in zip(problem.channels, problem.output_names, strict=True):
        if _is_identity(channel):
            channels.append(np.eye(size + 1))
            outputs.append(symbols if names == problem.symbols else (*names, unused_name(names, OUTPUTS)))
        else:
            channels.append(np.vstack([channel, channel[-1]]))
            outputs.append(names)
    distributions = np.column_stack([problem.distributions[:, :-1], half, half])
    return problem.replace(distributions=distributions, channels=channels, symbols=symbols, output_names=outputs)


def remove_symbol(problem: Problem) -> Problem:
    """Merge the last two symbols. A channel's two rows are averaged, each weighted by how often its symbol occurs."""
    masses = problem.distributions[:, -2:].sum(0)
    last_share = masses[1] / masses.sum() if masses.any() else 0.5
    channels, outputs = [], []
    for channel, names in zip(problem.channels, problem.output_names, strict=True):
        if _is_identity(channel):
            channels.append(channel[:-1, :-1])
            outputs.append(names[:-1])
        else:
            merged = channel[-2] + last_share * (channel[-1] - channel[-2])
            channels.append(np.vstack([channel[:-2], merged]))
            outputs.append(names)
    distributions, symbols = merge_last(problem.distributions), problem.symbols[:-1]
    return problem.replace(distributions=distributions, channels=channels, symbols=symbols, output_names=outputs)


def with_channel(problem: Problem, index: int, channel: Array, outputs: Sequence[str] | None) -> Problem:
    """Replace one channel, and the names of its outputs."""
    channels: list[Array] = list(problem.channels)
    output_names: list[Sequence[str] | None] = list(problem.output_names)
    channels[index], output_names[index] = channel, outputs
    return problem.replace(channels=channels, channel_names=problem.channel_names, output_names=output_names)


def add_channel(problem: Problem) -> Problem:
    """Add a one-bit quantizer with an even share of the samples."""
    size, total = len(problem.symbols), len(problem.channels)
    a, b = (np.append(shares * total, 1) / (total + 1) for shares in (problem.a, problem.b))
    return problem.replace(
        channels=[*problem.channels, threshold_quantizer(size, [1 + total % max(1, size - 1)])],
        a=a,
        b=b,
        channel_names=[*problem.channel_names, unused_name(problem.channel_names, CHANNELS)],
        output_names=[*problem.output_names, None],
    )


def remove_channel(problem: Problem, index: int) -> Problem:
    """Remove a channel, and share its samples among the others."""
    a, b = (_shared_out(shares, index) for shares in (problem.a, problem.b))
    return problem.replace(
        channels=problem.channels[:index] + problem.channels[index + 1 :],
        a=a,
        b=b,
        channel_names=_without(problem.channel_names, index, CHANNELS),
        output_names=problem.output_names[:index] + problem.output_names[index + 1 :],
    )


def _shared_out(shares: Array, index: int) -> Array:
    """The other shares, once they have taken one's place in proportion, or evenly if they are all 0."""
    rest = np.delete(shares, index)
    return rest / rest.sum() if rest.any() else np.full(len(rest), 1 / len(rest))


def add_hypothesis(problem: Problem) -> Problem:
    """Add a distribution that favours the symbol that the others use least."""
    added = problem.distributions.mean(0) / 2
    added[problem.distributions.max(0).argmin()] += 0.5
    names = [*problem.hypotheses, unused_name(problem.hypotheses, HYPOTHESES)]
    return problem.replace(distributions=np.vstack([problem.distributions, added]), hypotheses=names)


def remove_hypothesis(problem: Problem) -> Problem:
    """Remove the last hypothesis."""
    return problem.replace(distributions=problem.distributions[:-1], hypotheses=problem.hypotheses[:-1])
