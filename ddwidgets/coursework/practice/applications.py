"""The exercises of lessons 8 to 11, which are about samples of a given size."""

import math
from itertools import count

import numpy as np
from scipy.stats import binom, chi2

from ...exponents.binary import chernoff_information
from ...model.channels import quantizer, symmetric_channel
from ...model.divergences import gjs, kl
from ...model.problem import Problem
from ...model.validation import Array
from ...readings.advice import sensors_needed
from ..parts import Function, Number
from .pumps import CALM, HEALTHY, KEEN, LOOSE, WORN, bit_divergence
from .theory import Three


def levels() -> Three:
    """Lesson 8."""

    def p_value(training: Array, test: Array, symbols: int) -> float:
        alpha = training.sum() / test.sum()
        return float(chi2.sf(2 * test.sum() * gjs(training / training.sum(), test / test.sum(), alpha), symbols - 1))

    return (
        Number(
            chi2.isf(0.01, 7) / 400,
            slips={
                "Eight shares that sum to 1 have only seven free coordinates.": chi2.isf(0.01, 8) / 400,
                "It is 2nλ that is compared with χ².": chi2.isf(0.01, 7) / 200,
            },
            hint="Solve Pr(χ² > 2nλ) = 0.01.",
        ),
        Function(
            lambda training, test: p_value(training, test, int(np.count_nonzero(training + test))),
            cases=[(np.array([57, 16, 7]), np.array([10, 5, 5])), (np.array([30, 0, 9, 0]), np.array([8, 0, 4, 2]))],
            slips={"A symbol that neither sample has is still counted.": lambda x, y: p_value(x, y, len(x))},
            hint="Take the upper tail of χ² at G, with one degree of freedom fewer than there are symbols in use.",
        ),
        Function(
            lambda level, rho: level ** ((1 - rho) / (1 + rho)),
            cases=[(0.05, 0.6), (0.01, 0.3)],
            slips={"Each reading has neighbours on both sides.": lambda level, rho: level ** (1 - rho)},
            hint="Sum the correlations over all gaps. G is then that many times a χ², whose tail here is exp(−x/2).",
        ),
    )


def blind_spots() -> Three:
    """Lesson 9."""

    def blind_directions(*channels: Array) -> int:
        return len(channels[0]) - np.linalg.matrix_rank(np.hstack(channels))

    faults, wide = np.array([LOOSE, WORN]), (quantizer([0, 0, 1, 1, 1]), quantizer([0, 1, 1, 2, 2]))
    return (
        Number(
            [0, 1 - HEALTHY[2], HEALTHY[2]],
            slips={"That one is hidden from the keen sensor.": [HEALTHY[0], 1 - HEALTHY[0], 0]},
            hint="Which share does the calm sensor report? Keep that one as it is.",
        ),
        Function(
            blind_directions,
            cases=[(KEEN, CALM), (KEEN, KEEN @ symmetric_channel(2, 0.1)), wide],
            slips={"That counts the first sensor's alone.": lambda first, second: blind_directions(first)},
            hint="Put the two matrices side by side, and subtract the rank from the number of symbols.",
        ),
        Function(
            lambda p1, faults, channel: chernoff_information(p1 @ channel, faults @ channel),
            cases=[(HEALTHY, faults, KEEN), (HEALTHY, faults, np.eye(3))],
            slips={"That leaves out the channel.": lambda p1, faults, channel: chernoff_information(p1, faults)},
            hint="Sum over the outputs, and take the largest −ln Z over a fine grid of s, for each row.",
            in_nats=True,
        ),
    )


def planning() -> Three:
    """Lesson 10."""
    pump, (false_alarm, miss) = Problem([HEALTHY, WORN], [CALM], alpha=4), (0.01, 0.001)

    def upper_tail(k: int, n: int, p: float) -> float:
        q = k / n
        series = 1 / (1 - p * (1 - q) / (q * (1 - p)))
        return math.exp(-n * bit_divergence(q, p)) * series / math.sqrt(2 * math.pi * n * q * (1 - q))

    rules = ([n, int(binom.isf(false_alarm, n, HEALTHY[2])) + 1] for n in count(1))
    n, k = next([n, k] for n, k in rules if binom.cdf(k - 1, n, WORN[2]) <= miss)
    return (
        Number(
            sensors_needed(pump, false_alarm, miss, training_size=100).n,
            slips={"That is the first plan, with α = 4.": sensors_needed(pump, false_alarm, miss).n},
            hint="Pass training_size=100 with the same two targets, and give the result's n.",
        ),
        Function(
            upper_tail,
            cases=[(27, 100, 0.1), (12, 30, 0.2)],
            slips={"That is the exact tail. Give the approximation.": lambda k, n, p: binom.sf(k - 1, n, p)},
            hint="Tilt to q = k / n again. The weights now fall as K rises past k, so check the sign of t.",
            may_use=[kl],
        ),
        Number(
            [n, k],
            slips={"The n is right. The rule says worn at k alarms or more.": [n, k - 1]},
            hint="For each n from 1 upwards, try every k against both targets.",
        ),
    )


def tables() -> Three:
    """Lesson 11."""

    def verdict(p_values: Array, level: float) -> int:
        fits = np.flatnonzero(p_values > level)
        return [3, *fits[:1], 2][len(fits)]

    p_values = ([0.4, 0.01], [0.002, 0.3], [0.2, 0.6], [0.01, 0.001], [0.05, 0.5])
    return (
        Number(
            (11 - 1) / 2 * (1 / 500 + 1 / 25),
            slips={"Eleven levels have ten free coordinates.": 11 / 2 * (1 / 500 + 1 / 25)},
            hint="Use the formula for the apparent divergence, with L = 11.",
        ),
        Function(
            verdict,
            cases=[(np.array(pair), 0.05) for pair in p_values],
            hint="Count the p-values that are strictly above the level.",
        ),
        Function(
            lambda p1, p2, fresh: np.sum(fresh * np.log(p1 / p2)),
            cases=[(HEALTHY, WORN, np.array([0.6, 0.3, 0.1])), (LOOSE, WORN, np.array([0.2, 0.5, 0.3]))],
            slips={
                "That does not use the fresh rows.": lambda p1, p2, fresh: kl(p1, p2),
                "The ratio must be learnt without the fresh rows.": lambda p1, p2, fresh: kl(fresh, p2),
            },
            hint="Weight ln(p1 / p2) by the fresh type.",
            may_use=[kl],
            in_nats=True,
        ),
    )
