"""The exercises of lessons 1 to 7, which are about exponents."""

import math

import numpy as np
from scipy.optimize import brentq
from scipy.stats import binom, multinomial

from ...design.proportions import best_proportions
from ...exponents.binary import (
    bayes_exponent,
    chernoff_information,
    chernoff_limit,
    f_alpha,
    hoeffding_exponent,
    stein_limit,
)
from ...exponents.rejection import lambda_0, rejection_exponents
from ...model.divergences import gjs, kl
from ...model.problem import Problem
from ...model.validation import Array
from ..parts import Function, Number, Part
from .pumps import BOOSTER, BOREHOLE, CALM, HEALTHY, KEEN, LOOSE, WORN, bit_divergence

SWAPPED = "The arguments of D are swapped."

Three = tuple[Part, Part, Part]


def types() -> Three:
    """Lesson 1."""
    night, tilted = np.array([20, 15, 15]) / 50, HEALTHY * math.sqrt(7) ** np.arange(3)

    def prefactor(counts: Array, p: Array) -> Array:
        return multinomial.pmf(counts, counts.sum(), p) * np.exp(counts.sum() * kl(counts / counts.sum(), p))

    return (
        Number(
            kl(night, HEALTHY),
            slips={SWAPPED: kl(HEALTHY, night), "That is the cost of all 50 readings.": 50 * kl(night, HEALTHY)},
            hint="Divide the counts by their sum, and take the divergence from the source.",
            in_nats=True,
        ),
        Function(
            prefactor,
            cases=[(np.array([7, 2, 1]), HEALTHY), (np.array([20, 15, 15]), HEALTHY)],
            slips={"That is the ratio upside down.": lambda counts, p: 1 / prefactor(counts, p)},
            hint="Here n is the sum of the counts, and the type is the counts divided by n.",
            may_use=[kl],
        ),
        Number(
            kl(tilted / tilted.sum(), HEALTHY),
            slips={"The uniform type has that mean, but another is cheaper.": kl(np.ones(3) / 3, HEALTHY)},
            hint="The cheapest type is proportional to P(x) · exp(t · score). Choose t to make its mean score 1.",
            in_nats=True,
        ),
    )


def known() -> Three:
    """Lesson 2."""
    early, broken, first = [0.5, 0.35, 0.15], [0, 0.4, 0.6], [0, 2 / 3, 1 / 3]
    return (
        Number(
            kl(HEALTHY, early),
            slips={SWAPPED: kl(early, HEALTHY)},
            hint="At λ = 0 the ball is one point. What does that point cost the worn pump?",
            in_nats=True,
        ),
        Number(
            hoeffding_exponent(Problem([WORN, HEALTHY], lam=0.5)),
            slips={"That is the miss exponent at λ = 0.5.": hoeffding_exponent(Problem([HEALTHY, WORN], lam=0.5))},
            hint="Find the tilt whose divergence from the worn distribution is 0.5.",
            in_nats=True,
        ),
        Number(
            [kl(first, HEALTHY), kl(first, broken)],
            slips={
                "The first is right. Now give that type's cost under the broken pump.": [kl(first, HEALTHY), 0],
                "That is where the exponent reaches 0. It is finite before that.": [kl(broken, HEALTHY), 0],
            },
            hint="Which type with no low is cheapest for the healthy pump?",
        ),
    )


def training() -> Three:
    """Lesson 3."""
    tonight = [0.5, 0.3, 0.2]
    return (
        Number(
            gjs(HEALTHY, tonight, 4),
            slips={
                "The test and training types are swapped.": gjs(tonight, HEALTHY, 4),
                "α is the recording's size divided by the test sample's.": gjs(HEALTHY, tonight, 1 / 4),
            },
            hint="Turn both lists of counts into types, and find α from their sizes.",
            in_nats=True,
        ),
        Number(
            kl(WORN, HEALTHY),
            slips={SWAPPED: kl(HEALTHY, WORN)},
            hint="The exponent is 0 while GJS(P1, P2, α) ≤ λ. What is the limit of that statistic?",
            in_nats=True,
        ),
        Function(
            lambda p1, p2: 1 / kl(p1, p2),
            cases=[(HEALTHY, WORN), (WORN, LOOSE)],
            slips={SWAPPED: lambda p1, p2: 1 / kl(p2, p1), "That is λ / α₀. Turn it over.": kl},
            hint="For small α the pooled type is close to P2. Which of the statistic's two terms is of order α?",
            may_use=[kl],
        ),
    )


def channels() -> Three:
    """Lesson 4."""

    def noisy_stein(p1: float, p2: float, flip: float) -> float:
        return bit_divergence(p1 + flip * (1 - 2 * p1), p2 + flip * (1 - 2 * p2))

    stein = stein_limit(Problem([HEALTHY, WORN], [KEEN, CALM])).per_channel
    return (
        Number(
            stein,
            slips={
                "Give the keen sensor's first.": stein[::-1],
                SWAPPED: stein_limit(Problem([WORN, HEALTHY], [KEEN, CALM])).per_channel,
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
            may_use=[kl],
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
    borehole = Problem(BOREHOLE, [KEEN, CALM], alpha=1, lam=0.01)
    keen_share = best_proportions(borehole.replace(lam=0), b=[0.5, 0.5]).a[0]
    return (
        Number(
            f_alpha(borehole, a=[0, 1], b=[1, 0]),
            slips={"That is the design that you have already tried. Swap a and b.": 0},
            hint="a holds the test shares and b the training shares, with the keen sensor first.",
        ),
        Number(
            keen_share,
            slips={"That is the calm sensors' share.": 1 - keen_share},
            hint="Maximise exponent_at_zero over its first argument, and give the place, not the value.",
        ),
        Number(
            f_alpha(borehole, a=[0, 1], b=[1, 0], alpha=np.inf, lam=0),
            slips={"Keen sensors cannot learn that high is rare.": bit_divergence(0.01, 0.69)},
            hint="Training fixes R(low) alone. How large can R(high) then be?",
            in_nats=True,
        ),
    )


def bayes() -> Three:
    """Lesson 6."""
    booster = Problem(BOOSTER, [KEEN, CALM], alpha=np.inf)
    limit = chernoff_limit(booster)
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
            bayes_exponent(booster),
            slips={"That is the average of the peaks. One s must serve both sensors.": limit.per_channel.mean()},
            hint="Average the two curves before you maximise.",
            in_nats=True,
        ),
    )


def rejection() -> Three:
    """Lesson 7."""
    pump = Problem([HEALTHY, LOOSE, WORN], alpha=4)
    unlimited = rejection_exponents(pump, alpha=np.inf, lam=0.1).value
    return (
        Number(
            chernoff_information(HEALTHY, WORN),
            slips={"That is λ₀, which belongs to the closest pair.": lambda_0(pump)},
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
            brentq(lambda lam: rejection_exponents(pump, lam=lam).value.min() - lam, 0.01, 0.2, xtol=1e-7),
            slips={"That is the answer for unlimited training.": lambda_0(pump)},
            hint="Errors have the exponent λ. Find where the least of the three rejection exponents equals it.",
        ),
    )
