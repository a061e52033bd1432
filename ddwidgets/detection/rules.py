"""From statistics to a decision. A new rule is one more `Rule` here, or one that a user passes as `rule=`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..model.validation import Array, InputError
from ..solver.program import Indices, Mask

REJECT = -1
TIE = 1e-8  # whole-sample statistics this close are equal, whichever way they were rounded
PROBES = 4000  # random statistics on which a rule's events are compared with its choices


class Event(NamedTuple):
    """That some classes fit, some do not, and one may be `nearer` than the true class, all at once."""

    fitting: tuple[int, ...] = ()
    unfitting: tuple[int, ...] = ()
    nearer: int | None = None

    def holds(self, statistics: Array, fits: Mask, truth: int) -> Mask:
        """Where it happens, among (n, m) statistics."""
        is_nearer = self.nearer is None or statistics[:, self.nearer] < statistics[:, truth]
        return np.logical_and(fits[:, self.fitting].all(1) & ~fits[:, self.unfitting].any(1), is_nearer)


class Failures(NamedTuple):
    """The events that lead to a wrong class, and those that lead to no class."""

    wrong_answer: list[Event]
    rejection: list[Event]


@dataclass(frozen=True)
class Rule:
    """A way to name a class. `Detector` and `exact_errors` need only `choose`; the other methods need `failures` too.

    Attributes:
        choose: from (..., m) statistics and where each class fits, the position of the class chosen, or −1 for none.
        failures: from the true class and the number of classes, the `Failures`. Sampling aims at those events, and
            the formula adds up their probabilities.
        has_threshold: whether it looks at which classes fit. A rule that does not may weigh them by `priors`.
        counts_other_classes: whether a statistic includes how badly the other classes' training fits the channels.

    >>> from ddwidgets import Problem, exact_errors
    >>> unique = Rule("unique", lambda statistics, fits: np.where(fits.sum(-1) == 1, fits.argmax(-1), -1))
    >>> exact_errors(Problem([[0.8, 0.2], [0.3, 0.7]], alpha=2, lam=0.05), 60, rule=unique).rejection.value.round(3)
    array([0.016, 0.015])
    """

    name: str
    choose: Callable[[Array, Mask], Indices]
    failures: Callable[[int, int], Failures] | None = None
    has_threshold: bool = True
    counts_other_classes: bool = True

    @property
    def is_binary(self) -> bool:
        """Whether it asks only if H1 fits."""
        return self.choose is _first_if_it_fits

    def classes_read(self, classes: int) -> int:
        """How many statistics it reads, from the first."""
        return 1 if self.is_binary else classes

    def events(self, classes: int, method: str) -> list[Failures]:
        """The failures under each class. A `method` that would miss some of the rule's errors is refused."""
        if self.failures is None or not _is_described(self, classes):
            cause = "has no `failures`" if self.failures is None else "has `failures` that disagree with its `choose`"
            raise InputError(f'rule "{self.name}" {cause}, so {method} cannot analyse it. Use exact_errors.')
        return [self.failures(j, classes) for j in range(classes)]


@cache
def _is_described(rule: Rule, classes: int) -> bool:
    """Whether each outcome is the union of its events. Among three classes or more, a wrong answer may be less."""
    assert rule.failures is not None
    rng = np.random.default_rng(0)
    statistics = np.exp(rng.normal(rng.normal(0, 3, (PROBES, 1)), 2, (PROBES, classes)))
    fits, read = statistics <= 1, rule.classes_read(classes)
    chosen = rule.choose(statistics[:, :read], fits[:, :read])
    for j in range(classes):
        wrong, rejected = (
            np.any([np.zeros(PROBES, bool), *(event.holds(statistics, fits, j) for event in events)], 0)
            for events in rule.failures(j, classes)
        )
        is_wrong = (chosen != j) & (chosen != REJECT)
        is_excused = (chosen != j) & (classes > 2)
        if (
            (rejected != (chosen == REJECT)).any()
            or (is_wrong & ~wrong).any()
            or (wrong & ~is_wrong & ~is_excused).any()
        ):
            return False
    return True


def nearest(statistics: Array) -> Indices:
    """The first class with the least statistic."""
    return (statistics <= statistics.min(-1, keepdims=True) + TIE).argmax(-1)


def _two_fit(classes: int) -> list[Event]:
    return [Event(fitting=pair) for pair in combinations(range(classes), 2)]


def _first_if_it_fits(statistics: Array, fits: Mask) -> Indices:
    return np.where(fits[..., 0], 0, 1)


def _binary_failures(truth: int, classes: int) -> Failures:
    return Failures([Event(fitting=(0,)) if truth else Event(unfitting=(0,))], [])


def _unique_or_nearest(statistics: Array, fits: Mask) -> Indices:
    count = fits.sum(-1)
    return np.where(count > 1, REJECT, np.where(count == 1, fits.argmax(-1), nearest(statistics)))


def _unique_or_nearest_failures(truth: int, classes: int) -> Failures:
    return Failures([Event(unfitting=(truth,), nearer=i) for i in range(classes) if i != truth], _two_fit(classes))


def _unique_or_first(statistics: Array, fits: Mask) -> Indices:
    return np.where(fits.sum(-1) > 1, REJECT, fits.argmax(-1))


def _unique_or_first_failures(truth: int, classes: int) -> Failures:
    wrong = [Event(unfitting=(truth,))] if truth else [Event((i,), (0,)) for i in range(1, classes)]
    return Failures(wrong, _two_fit(classes))


def _nearest(statistics: Array, fits: Mask) -> Indices:
    return nearest(statistics)


def _nearest_failures(truth: int, classes: int) -> Failures:
    return Failures([Event(nearer=i) for i in range(classes) if i != truth], [])


RULES = {
    rule.name: rule
    for rule in (
        Rule("gutman", _first_if_it_fits, _binary_failures),
        Rule("unnikrishnan", _unique_or_nearest, _unique_or_nearest_failures),
        Rule("gutman-m-ary", _unique_or_first, _unique_or_first_failures),
        Rule("gamma-vi", _first_if_it_fits, _binary_failures, counts_other_classes=False),
        Rule("nearest", _nearest, _nearest_failures, has_threshold=False),
    )
}


def rule_for(rule: Rule | str | None, classes: int) -> Rule:
    """A checked rule; by default the binary test for up to two classes, and the test with rejection for more."""
    if rule is None:
        return RULES["gutman" if classes <= 2 else "unnikrishnan"]
    if not isinstance(rule, Rule):
        if not isinstance(rule, str) or rule not in RULES:
            raise InputError(f"rule is {rule!r}. Use a Rule, or one of: {', '.join(RULES)}.")
        rule = RULES[rule]
    if rule.is_binary and classes > 2:
        raise InputError(f'rule "{rule.name}" compares two classes, and there are {classes}. Use "unnikrishnan".')
    if not rule.is_binary and classes == 1:
        raise InputError(f'rule "{rule.name}" chooses among classes, and there is one. Add another, or leave rule out.')
    return rule
