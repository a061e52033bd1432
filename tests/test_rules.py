"""Every method of analysis describes the test that `Detector` really makes, under every rule and threshold."""

import math
from dataclasses import replace
from functools import partial
from itertools import combinations, product

import numpy as np
import pytest
from scipy.stats import binom

import ddwidgets as dd
from ddwidgets.detection.rules import RULES, Event, Failures


def unique_failures(truth, classes):
    every = tuple(range(classes))
    wrong = [Event((i,), every[:i] + every[i + 1 :]) for i in every if i != truth]
    return Failures(wrong, [Event(unfitting=every), *map(Event, combinations(every, 2))])


UNIQUE = dd.Rule("unique", lambda statistics, fits: np.where(fits.sum(-1) == 1, fits.argmax(-1), -1))
UNDESCRIBED = {"no failures": UNIQUE, "wrong failures": replace(UNIQUE, failures=RULES["unnikrishnan"].failures)}
EVERY_RULE = RULES | UNDESCRIBED | {"own": replace(UNIQUE, failures=unique_failures)}
THRESHOLDS = {
    "lam": {"lam": 0.11},
    "proved lam": {"lam": 0.01, "guarantee": True},
    "level": {"level": 0.3},
    "proved level": {"level": 0.3, "guarantee": True},
    "tiny level": {"level": 1e-5},
    "priors": {"priors": [0.7, 0.2, 0.1]},
}
BINARY = dd.Problem([[0.8, 0.2], [0.3, 0.7]], alpha=1)
APART = dd.Problem([[0.9, 0.1], [0.15, 0.85]])
NOISY = [dd.symmetric_channel(2, 0.05), dd.z_channel(2, 0.1)]
PROBLEMS = {  # and n; every channel has two outputs
    "clear": (APART.replace(alpha=0.5), 8),
    "untrained": (APART.replace(channels=NOISY, a=[0, 1], b=[1, 0], alpha=0.6), 3),
    "three classes": (dd.Problem([[0.95, 0.05], [0.1, 0.9], [0.5, 0.5]], alpha=0.5), 4),
    "unlimited": (dd.Problem([[0.65, 0.35], [0.3, 0.7]], alpha=np.inf), 60),
}
TARGET = 0.35


def outcomes(sizes, outputs):
    """Every table of counts, and its chance under each class."""
    zeros = np.array(list(product(*(range(size + 1) for size in sizes))))
    return np.stack([zeros, sizes - zeros], -1), binom.pmf(zeros, sizes, outputs[:, None, :, 0]).prod(-1)


def by_detector(problem, n, keywords):
    """The chances (2, m) of a wrong answer and of a rejection."""
    outputs, m = problem.output_distributions, len(problem.hypotheses)
    tests, chances = outcomes((n * problem.a).astype(int), outputs)
    if problem.alpha == np.inf:
        trainings = [(np.round(1e6 * outputs), 1)]
        if "lam" in keywords and keywords.get("guarantee"):  # known distributions add no types to c_n
            keywords = keywords | {"lam": keywords["lam"] + 2 * math.log(n + 1) / n, "guarantee": False}
    else:
        tables, weights = outcomes((math.ceil(problem.alpha * n) * problem.b).astype(int), outputs)
        picks = map(list, product(range(len(tables)), repeat=m))
        trainings = [(tables[own], weights[range(m), own].prod()) for own in picks]
    detector = dd.Detector(problem.channels, **keywords)
    decided = sum(w * chances @ np.eye(m + 1)[detector.fit(own).decide(tests).hypothesis] for own, w in trainings)
    return np.array([(decided[:, :m] * (1 - np.eye(m))).sum(1), decided[:, m]])


def both(errors, part="value"):
    return np.array([getattr(errors.error, part), getattr(errors.rejection, part)])


def refusal(call):
    try:
        call()
    except dd.InputError as error:
        return str(error)
    return None


def shares_of_targets(problem, needed, keywords, targets):
    """How much of each target is used at the n and the threshold that an answer names, by errors found afresh."""
    keywords = keywords | {"lam": needed.lam, "level": needed.level}
    if needed.errors.samples:
        found = both(dd.sampled_errors(problem, needed.n, seed=1, **keywords), "lower")
    else:
        found = both(dd.exact_errors(problem, needed.n, **keywords))
    return (found[0] if len(problem.hypotheses) == 2 and not found[1].any() else found.max(1)) / targets


@pytest.mark.parametrize("threshold", THRESHOLDS)
@pytest.mark.parametrize("rule", EVERY_RULE)
@pytest.mark.parametrize("case", PROBLEMS)
def test_every_method_agrees_with_the_detector_or_refuses(case, rule, threshold):
    (problem, n), chosen = PROBLEMS[case], EVERY_RULE[rule]
    m, keywords = len(problem.hypotheses), {"rule": chosen} | THRESHOLDS[threshold]
    if "priors" in keywords:
        keywords["priors"] = np.divide(keywords["priors"][:m], sum(keywords["priors"][:m]))
    exact, sampled, formula, roc = (
        partial(method, problem, n, **keywords)
        for method in (dd.exact_errors, dd.sampled_errors, dd.approximate_errors, dd.roc)
    )
    needed = partial(dd.sensors_needed, problem, TARGET, TARGET, **keywords)
    by_formula = [formula, needed, *[roc] * (m == 2)]
    if m > 2:
        assert "two" in refusal(roc)

    if faults := (chosen.is_binary and m > 2) + ("priors" in keywords and chosen.has_threshold):
        messages = set(map(refusal, (partial(by_detector, problem, n, keywords), exact, sampled, *by_formula)))
        assert None not in messages
        assert len(messages) <= faults
        return
    truth = by_detector(problem, n, keywords).clip(max=1)
    assert both(exact()) == pytest.approx(truth, rel=1e-9, abs=1e-300)

    if rule in UNDESCRIBED:
        assert all("Use exact_errors" in refusal(call) for call in (sampled, *by_formula))
        return
    found = sampled(samples=10_000)
    value, lower, upper = (both(found, part) for part in ("value", "lower", "upper"))
    # Hundreds of 95% intervals are checked here, so each is doubled. test_finite.py measures their coverage.
    assert np.all((2 * lower - value <= truth * (1 + 1e-9)) & (truth * (1 - 1e-9) <= 2 * upper - value))

    if rule == "own":
        assert all("Use sampled_errors" in refusal(call) for call in by_formula)
        return
    found = formula()
    assert np.all((both(found, "lower") <= truth) & (truth <= both(found, "upper")))
    if m == 2:
        assert np.isclose(both(roc(points=5)), both(found)[:, None], rtol=1e-3, atol=0).all((0, 2)).any()
    assert np.all(shares_of_targets(problem, needed(), keywords, TARGET) <= 1)


def test_a_level_is_that_of_the_discrete_test():
    assert dd.exact_errors(BINARY, 15, level=0.05).type_two.value == pytest.approx(0.284, abs=5e-4)
    assert dd.approximate_errors(BINARY, 15, level=0.05).type_two.value == pytest.approx(0.284, rel=0.1)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"level": 0.05, "guarantee": True}, None),
        ({"guarantee": True}, None),
        ({"lam": 0.1, "rule": "gamma-vi"}, None),
        ({"rule": "nearest", "priors": {"H2": 0.9, "H1": 0.1}}, None),
        ({"rule": "nearest", "priors": [0.5, 0.5], "level": 0.1}, None),
        ({"lam": 0.1, "level": 0.05}, "only one"),
        ({"level": 0}, "above 0"),
        ({"level": 0.7}, "at most 0.5"),
        ({"lam": -1}, "lam is negative"),
        ({"lam": "much"}, "lam"),
        ({"rule": "best"}, "one of: gutman"),
        ({"priors": [0.5, 0.5]}, "only under"),
        ({"rule": "nearest", "priors": [0.2, 0.3, 0.5]}, "3 entries for 2 classes"),
        ({"rule": "nearest", "priors": [0.5, 0.9]}, "priors"),
    ],
)
def test_the_same_keywords_get_the_same_welcome(keywords, message):
    methods = (dd.exact_errors, dd.sampled_errors, dd.approximate_errors, dd.roc)
    (found,) = {
        refusal(lambda: dd.Detector(BINARY, **keywords).fit([[[8, 2]], [[3, 7]]]).decide([[5, 5]])),
        refusal(lambda: dd.sensors_needed(BINARY, 0.2, 0.2, **keywords)),
        *(refusal(partial(method, BINARY, 10, **keywords)) for method in methods),
    }
    assert found is None if message is None else message in found


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"lam": 0.06},
        {"lam": 0.001, "guarantee": True},
        {"level": 0.02},
        {"level": 0.1},
        {"level": 1e-6},
        {"guarantee": True},
        {"rule": "unnikrishnan"},
        {"rule": "gutman-m-ary", "level": 0.02},
        {"rule": "nearest", "priors": [0.9, 0.1]},
        {"truth": [[0.75, 0.25], [0.35, 0.65]]},
        {"training_size": [90, 40]},
        {"class_alpha": [3, 0.5]},
    ],
    ids=str,
)
def test_the_n_needed_meets_its_targets_with_each_keyword(keywords):
    if keywords.get("level") == 0.1:  # its false alarms alone are too many
        assert "with this level" in refusal(lambda: dd.sensors_needed(BINARY, 0.02, 0.05, **keywords))
        return
    needed = dd.sensors_needed(BINARY, 0.02, 0.05, **keywords)
    assert 0.5 < shares_of_targets(BINARY, needed, keywords, [0.02, 0.05]).max() <= 1
