"""The self-checks of the lessons' exercises."""

import math
from collections.abc import Callable
from itertools import count

import numpy as np
from scipy.optimize import brentq
from scipy.stats import binom, chi2, multinomial

import ddwidgets as dd

from ..model.validation import Array
from .parts import Function, Number, Part, WrongAnswer

# The lessons' running example: the grades low, mid and high of a pump's vibration, and two one-bit sensors.
HEALTHY = np.array([0.7, 0.2, 0.1])
LOOSE = np.array([0.25, 0.55, 0.2])
WORN = np.array([0.1, 0.3, 0.6])
BOREHOLE = [[0.69, 0.3, 0.01], [0.01, 0.3, 0.69]]
BOOSTER = [[0.3, 0.55, 0.15], [0.005, 0.295, 0.7]]
KEEN, CALM = dd.quantizer([0, 1, 1]), dd.quantizer([0, 0, 1])
SWAPPED = "The arguments of D are swapped."

Three = tuple[Part, Part, Part]


def self_check(exercise: str, answer: object) -> None:
    """Print whether an answer to a lesson's exercise is right, or a hint. It never raises, so Run All goes on.

    >>> self_check("1a", None)
    Not answered yet.
    >>> self_check("11a", 0.21)
    Correct.
    """
    if exercise not in EXERCISES:
        raise dd.InputError(f"exercise is {exercise!r}. Use a lesson's number and a, b or c, as in '3b'.")
    if answer is None or _is_blank(answer):
        print("Not answered yet.")
        return
    lesson, place = EXERCISES[exercise]
    try:
        LESSONS[lesson]()[place].judge(answer, hidden=True)
    except WrongAnswer as wrong:
        print(f"Not yet. {wrong}")
    else:
        print("Correct.")


def _is_blank(answer: object) -> bool:
    """Whether a function still only returns None, as the lessons give it."""
    code, blank = getattr(answer, "__code__", None), (lambda: None).__code__
    return code is not None and (code.co_code, code.co_consts) == (blank.co_code, blank.co_consts)


def bit_divergence(q: float, p: float) -> float:
    """The divergence between two bits that are 1 with these probabilities."""
    return float(dd.kl([q, 1 - q], [p, 1 - p]))


def types() -> Three:
    """Lesson 1."""
    night, tilted = np.array([20, 15, 15]) / 50, HEALTHY * math.sqrt(7) ** np.arange(3)

    def prefactor(counts: Array, p: Array) -> Array:
        return multinomial.pmf(counts, counts.sum(), p) * np.exp(counts.sum() * dd.kl(counts / counts.sum(), p))

    return (
        Number(
            dd.kl(night, HEALTHY),
            slips={SWAPPED: dd.kl(HEALTHY, night), "That is the cost of all 50 readings.": 50 * dd.kl(night, HEALTHY)},
            hint="Divide the counts by their sum, and take the divergence from the source.",
            in_nats=True,
        ),
        Function(
            prefactor,
            cases=[(np.array([7, 2, 1]), HEALTHY), (np.array([20, 15, 15]), HEALTHY)],
            slips={"That is the ratio upside down.": lambda counts, p: 1 / prefactor(counts, p)},
            hint="Here n is the sum of the counts, and the type is the counts divided by n.",
            may_use=[dd.kl],
        ),
        Number(
            dd.kl(tilted / tilted.sum(), HEALTHY),
            slips={"The uniform type has that mean, but another is cheaper.": dd.kl(np.ones(3) / 3, HEALTHY)},
            hint="The cheapest type is proportional to P(x) · exp(t · score). Choose t to make its mean score 1.",
            in_nats=True,
        ),
    )


def known() -> Three:
    """Lesson 2."""
    early, broken, first = [0.5, 0.35, 0.15], [0, 0.4, 0.6], [0, 2 / 3, 1 / 3]
    return (
        Number(
            dd.kl(HEALTHY, early),
            slips={SWAPPED: dd.kl(early, HEALTHY)},
            hint="At λ = 0 the ball is one point. What does that point cost the worn pump?",
            in_nats=True,
        ),
        Number(
            dd.hoeffding_exponent(dd.Problem([WORN, HEALTHY], lam=0.5)),
            slips={
                "That is the miss exponent at λ = 0.5.": dd.hoeffding_exponent(dd.Problem([HEALTHY, WORN], lam=0.5))
            },
            hint="Find the tilt whose divergence from the worn distribution is 0.5.",
            in_nats=True,
        ),
        Number(
            [dd.kl(first, HEALTHY), dd.kl(first, broken)],
            slips={
                "The first is right. Now give that type's cost under the broken pump.": [dd.kl(first, HEALTHY), 0],
                "That is where the exponent reaches 0. It is finite before that.": [dd.kl(broken, HEALTHY), 0],
            },
            hint="Which type with no low is cheapest for the healthy pump?",
        ),
    )


def training() -> Three:
    """Lesson 3."""
    tonight = [0.5, 0.3, 0.2]
    return (
        Number(
            dd.gjs(HEALTHY, tonight, 4),
            slips={
                "The test and training types are swapped.": dd.gjs(tonight, HEALTHY, 4),
                "α is the recording's size divided by the test sample's.": dd.gjs(HEALTHY, tonight, 1 / 4),
            },
            hint="Turn both lists of counts into types, and find α from their sizes.",
            in_nats=True,
        ),
        Number(
            dd.kl(WORN, HEALTHY),
            slips={SWAPPED: dd.kl(HEALTHY, WORN)},
            hint="The exponent is 0 while GJS(P1, P2, α) ≤ λ. What is the limit of that statistic?",
            in_nats=True,
        ),
        Function(
            lambda p1, p2: 1 / dd.kl(p1, p2),
            cases=[(HEALTHY, WORN), (WORN, LOOSE)],
            slips={SWAPPED: lambda p1, p2: 1 / dd.kl(p2, p1), "That is λ / α₀. Turn it over.": dd.kl},
            hint="For small α the pooled type is close to P2. Which of the statistic's two terms is of order α?",
            may_use=[dd.kl],
        ),
    )


def channels() -> Three:
    """Lesson 4."""

    def noisy_stein(p1: float, p2: float, flip: float) -> float:
        return bit_divergence(p1 + flip * (1 - 2 * p1), p2 + flip * (1 - 2 * p2))

    stein = dd.stein_limit(dd.Problem([HEALTHY, WORN], [KEEN, CALM])).per_channel
    return (
        Number(
            stein,
            slips={
                "Give the keen sensor's first.": stein[::-1],
                SWAPPED: dd.stein_limit(dd.Problem([WORN, HEALTHY], [KEEN, CALM])).per_channel,
            },
            hint="For each sensor, find the chance of an alarm in each state.",
            in_nats=True,
        ),
        Function(
            noisy_stein,
            cases=[(0.3, 0.9, 0.1), (0.1, 0.6, 0.25)],
            slips={
                SWAPPED: lambda p1, p2, flip: noisy_stein(p2, p1, flip),
                "A quiet bit can flip too.": lambda p1, p2, flip: bit_divergence(p1 * (1 - flip), p2 * (1 - flip)),
            },
            hint="Find the chance that an alarm arrives, in each state.",
            may_use=[dd.kl],
            in_nats=True,
        ),
        Number(
            (0.6 - 0.1) ** 2 / 2,
            slips={"The quadratic form of a divergence has a factor 1/2.": (0.6 - 0.1) ** 2},
            hint="Expand the chance of a lie around ε = 0, and the divergence around two equal shares of 1/2.",
        ),
    )


def mixing() -> Three:
    """Lesson 5."""
    borehole = dd.Problem(BOREHOLE, [KEEN, CALM], alpha=1, lam=0.01)
    keen_share = dd.best_proportions(borehole.replace(lam=0), b=[0.5, 0.5]).a[0]
    return (
        Number(
            dd.f_alpha(borehole, a=[0, 1], b=[1, 0]),
            slips={"That is the design that you have already tried. Swap a and b.": 0},
            hint="a holds the test shares and b the training shares, with the keen sensor first.",
        ),
        Number(
            keen_share,
            slips={"That is the calm sensors' share.": 1 - keen_share},
            hint="Maximise exponent_at_zero over its first argument, and give the place, not the value.",
        ),
        Number(
            dd.f_alpha(borehole, a=[0, 1], b=[1, 0], alpha=np.inf, lam=0),
            slips={"Keen sensors cannot learn that high is rare.": bit_divergence(0.01, 0.69)},
            hint="Training fixes R(low) alone. How large can R(high) then be?",
            in_nats=True,
        ),
    )


def bayes() -> Three:
    """Lesson 6."""
    booster = dd.Problem(BOOSTER, [KEEN, CALM], alpha=np.inf)
    limit = dd.chernoff_limit(booster)
    enough = math.log(1e6) / limit.value

    def exact_error(p1: float, p2: float, prior: float, n: int) -> float:
        alarms = np.arange(n + 1)
        return np.minimum(prior * binom.pmf(alarms, n, p1), (1 - prior) * binom.pmf(alarms, n, p2)).sum()

    return (
        Number(
            math.ceil(enough),
            slips={"Round up: one fewer would break the bound.": math.floor(enough), "Give a whole number.": enough},
            hint="Solve exp(−nC) ≤ 1e-6 for n, with the calm sensor's C.",
        ),
        Function(
            exact_error,
            cases=[(0.15, 0.7, 0.5, 10), (0.7, 0.995, 0.9, 25)],
            slips={"The prior is that of H1.": lambda p1, p2, prior, n: exact_error(p1, p2, 1 - prior, n)},
            hint="For each number of alarms from 0 to n, add the smaller of the two weighted probabilities.",
        ),
        Number(
            dd.bayes_exponent(booster),
            slips={"That is the average of the peaks. One s must serve both sensors.": limit.per_channel.mean()},
            hint="Average the two curves before you maximise.",
            in_nats=True,
        ),
    )


def rejection() -> Three:
    """Lesson 7."""
    pump = dd.Problem([HEALTHY, LOOSE, WORN], alpha=4)
    unlimited = dd.rejection_exponents(pump, alpha=np.inf, lam=0.1).value
    return (
        Number(
            dd.chernoff_information(HEALTHY, WORN),
            slips={"That is λ₀, which belongs to the closest pair.": dd.lambda_0(pump)},
            hint="Two balls of radius λ first touch at a type that is equally far from both centres.",
            in_nats=True,
        ),
        Number(
            unlimited[1],
            slips={"That is the worn pump's exponent.": unlimited[2]},
            hint="Which other class can fit together with loose? Find the cheapest way into its ball.",
            in_nats=True,
        ),
        Number(
            brentq(lambda lam: dd.rejection_exponents(pump, lam=lam).value.min() - lam, 0.01, 0.2, xtol=1e-7),
            slips={"That is the answer for unlimited training.": dd.lambda_0(pump)},
            hint="Errors have the exponent λ. Find where the least of the three rejection exponents equals it.",
        ),
    )


def levels() -> Three:
    """Lesson 8."""

    def p_value(training: Array, test: Array, symbols: int) -> float:
        alpha = training.sum() / test.sum()
        return float(chi2.sf(2 * test.sum() * dd.gjs(training / training.sum(), test / test.sum(), alpha), symbols - 1))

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

    faults, wide = np.array([LOOSE, WORN]), (dd.quantizer([0, 0, 1, 1, 1]), dd.quantizer([0, 1, 1, 2, 2]))
    return (
        Number(
            [0, 1 - HEALTHY[2], HEALTHY[2]],
            slips={"That one is hidden from the keen sensor.": [HEALTHY[0], 1 - HEALTHY[0], 0]},
            hint="Which share does the calm sensor report? Keep that one as it is.",
        ),
        Function(
            blind_directions,
            cases=[(KEEN, CALM), (KEEN, KEEN @ dd.symmetric_channel(2, 0.1)), wide],
            slips={"That counts the first sensor's alone.": lambda first, second: blind_directions(first)},
            hint="Put the two matrices side by side, and subtract the rank from the number of symbols.",
        ),
        Function(
            lambda p1, faults, channel: dd.chernoff_information(p1 @ channel, faults @ channel),
            cases=[(HEALTHY, faults, KEEN), (HEALTHY, faults, np.eye(3))],
            slips={"That leaves out the channel.": lambda p1, faults, channel: dd.chernoff_information(p1, faults)},
            hint="Sum over the outputs, and take the largest −ln Z over a fine grid of s, for each row.",
            in_nats=True,
        ),
    )


def planning() -> Three:
    """Lesson 10."""
    pump, (false_alarm, miss) = dd.Problem([HEALTHY, WORN], [CALM], alpha=4), (0.01, 0.001)

    def upper_tail(k: int, n: int, p: float) -> float:
        q = k / n
        series = 1 / (1 - p * (1 - q) / (q * (1 - p)))
        return math.exp(-n * bit_divergence(q, p)) * series / math.sqrt(2 * math.pi * n * q * (1 - q))

    rules = ([n, int(binom.isf(false_alarm, n, HEALTHY[2])) + 1] for n in count(1))
    n, k = next([n, k] for n, k in rules if binom.cdf(k - 1, n, WORN[2]) <= miss)
    return (
        Number(
            dd.sensors_needed(pump, false_alarm, miss, training_size=100).n,
            slips={"That is the first plan, with α = 4.": dd.sensors_needed(pump, false_alarm, miss).n},
            hint="Pass training_size=100 with the same two targets, and give the result's n.",
        ),
        Function(
            upper_tail,
            cases=[(27, 100, 0.1), (12, 30, 0.2)],
            slips={"That is the exact tail. Give the approximation.": lambda k, n, p: binom.sf(k - 1, n, p)},
            hint="Tilt to q = k / n again. The weights now fall as K rises past k, so check the sign of t.",
            may_use=[dd.kl],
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
                "That does not use the fresh rows.": lambda p1, p2, fresh: dd.kl(p1, p2),
                "The ratio must be learnt without the fresh rows.": lambda p1, p2, fresh: dd.kl(fresh, p2),
            },
            hint="Weight ln(p1 / p2) by the fresh type.",
            may_use=[dd.kl],
            in_nats=True,
        ),
    )


# For each lesson, what makes its easy, medium and hard exercise.
LESSONS: dict[int, Callable[[], Three]] = {
    1: types,
    2: known,
    3: training,
    4: channels,
    5: mixing,
    6: bayes,
    7: rejection,
    8: levels,
    9: blind_spots,
    10: planning,
    11: tables,
}
EXERCISES = {f"{lesson}{letter}": (lesson, place) for lesson in LESSONS for place, letter in enumerate("abc")}
