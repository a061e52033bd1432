"""The samples that DetectorExplorer shows: the user's own, or else simulated ones."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from ...detection.network import Network
from ...detection.samples import Sample, Samples
from ...errors.experiment import apportion
from ...model.problem import Problem
from ...model.validation import Array, InputError
from ...panels.scene import Settings
from ...solver.program import Indices
from .data import Data, Reading, Training

CACHED = 4  # enough for an explorer's present settings, a change that is being checked, and a linked explorer

UNLIMITED = 10**7  # the training samples that stand for α = ∞


class Test(NamedTuple):
    """The test sample, and its source: "own", "placed" or "simulated".

    `set_aside` says why the user's file is not in use, if it does not suit the training data.
    """

    sample: Sample
    source: str
    set_aside: str = ""


def uses_level(settings: Settings) -> bool:
    """Whether a level sets the threshold. Unless the user has chosen, it does for their own training data."""
    return settings.threshold == "level" or (settings.threshold == "auto" and settings.training is not None)


def reading(settings: Settings) -> Reading:
    """How rows of readings are read."""
    return Reading(settings.label, settings.groups, settings.sensors, settings.levels)


def own_training(settings: Settings) -> Training:
    """From the user's training data."""
    data = settings.training
    return _own_training(data, _channels_of(settings.problem) if data.on_problem else None, reading(settings))


def training(settings: Settings) -> Training:
    """The training data on show."""
    return own_training(settings) if settings.training else _simulated(settings)[0]


def test(settings: Settings) -> Test:
    """The test sample on show."""
    set_aside = ""
    if data := settings.placed or settings.test:
        try:
            return Test(own_test(settings, data), "placed" if settings.placed else "own")
        except InputError as error:
            set_aside = str(error)
    if not settings.training:
        return Test(_simulated(settings)[1], "simulated", set_aside)
    own, problem = own_training(settings), settings.problem
    is_read = own.samples.counts.any((0, 2))
    shares = problem.a if settings.training.on_problem else is_read / is_read.sum()
    sizes = settings.n * is_read if own.sensors else apportion(settings.n, shares, own.network.names.channels)
    return Test(_drawn_from(own, settings.truth, tuple(sizes), settings.seed), "simulated", set_aside)


def own_test(settings: Settings, data: Data) -> Sample:
    """Some test data, on the channels of the training data."""
    return _own_test(own_training(settings) if settings.training else _bare(_channels_of(settings.problem)), data)


def _channels_of(problem: Problem) -> Problem:
    return problem.without("a", "b", "alpha", "lam")


def _simulated(settings: Settings) -> tuple[Training, Sample]:
    return _drawn(settings.problem.without("lam"), settings.n, settings.truth, settings.seed)


@lru_cache(CACHED)
def _drawn(problem: Problem, n: int, truth: int, seed: int) -> tuple[Training, Sample]:
    trained, tested = draw(problem, n, truth, seed)
    return Training(Network.of(problem), Samples(map(Sample, trained)), problem.hypotheses), Sample(tested)


@lru_cache(CACHED)
def _drawn_from(own: Training, truth: int, sizes: tuple[int, ...], seed: int) -> Sample:
    return Sample(by_inversion(own.outputs(truth), np.array(sizes), seed))


@lru_cache(CACHED)
def _bare(problem: Problem) -> Training:
    return Training(Network.of(problem), Samples(()), ())


@lru_cache(CACHED)
def _own_training(data: Data, problem: Problem | None, how: Reading) -> Training:
    return Training.of(data, Network.of(problem) if problem else None, how)


@lru_cache(CACHED)
def _own_test(own: Training, data: Data) -> Sample:
    return own.test_sample(data)


def draw(problem: Problem, n: int, truth: int, seed: int) -> tuple[Array, Array]:
    """Seeded training and test counts."""
    outputs = problem.output_distributions[[*range(len(problem.hypotheses)), truth]]
    length = max(1, math.ceil(min(problem.alpha * n, UNLIMITED) - 1e-9))
    trained = apportion(length, problem.b, problem.channel_names)
    sizes = np.array([*[trained] * len(problem.hypotheses), apportion(n, problem.a, problem.channel_names)])
    counts = by_inversion(outputs, sizes, seed)
    return counts[:-1], counts[-1]


def by_inversion(outputs: Array, sizes: Indices, seed: int) -> Array:
    """Multinomial counts (..., L) that move smoothly as the distributions or the sizes are dragged."""
    left = sizes
    counts, levels = np.zeros(outputs.shape), np.random.default_rng(seed).random(outputs.shape)
    tails = np.cumsum(outputs[..., ::-1], -1)[..., ::-1]
    for z in range(outputs.shape[-1]):
        chance = np.minimum(outputs[..., z] / np.maximum(tails[..., z], 1e-300), 1)
        low, high = np.zeros_like(left), left.copy()
        while (low < high).any():
            middle = (low + high) // 2
            enough = bdtr(middle, left, chance) >= levels[..., z]
            low, high = np.where(enough, low, np.minimum(middle + 1, high)), np.where(enough, middle, high)
        counts[..., z], left = low, left - low
    return counts
