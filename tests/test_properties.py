"""What must hold for every problem, tried on hard ones."""

import numpy as np
import pytest
from hypothesis import given

import ddwidgets as dd
from benchmarks.hard_problems import hard_distribution, hard_problem
from ddwidgets.solver import newton, step

from .cases import agree, hard, hard_triples, mild_problem, not_above, seeds

QUANTITIES = (
    dd.f_alpha,
    dd.bayes_exponent,
    dd.g_alpha,
    dd.hoeffding_exponent,
    dd.rejection_exponents,
    dd.lambda_0,
)


@given(hard)
def test_rises_with_alpha(problem):
    result = dd.f_alpha(problem, alpha=[0, 1e-3, 0.1, 1, 30, 1e4, 1e8, np.inf])
    assert np.all(result.lower[:-1] <= result.upper[1:] * (1 + 1e-11) + 1e-11)
    assert result.value[0] == 0


@given(hard)
def test_falls_with_lambda(problem):
    result = dd.f_alpha(problem, lam=[0, 1e-9, 1e-4, 0.01, 0.3, 10])
    assert np.all(result.lower[1:] <= result.upper[:-1] * (1 + 1e-11) + 1e-11)


@given(hard)
def test_zero_exactly_from_g_alpha(problem):
    limit = dd.g_alpha(problem).value
    if limit < np.inf:
        assert np.all(dd.f_alpha(problem, lam=limit * np.array([1, 1 + 1e-9, 2])).value == 0)
    if 1e-6 < limit < np.inf:
        assert np.all(dd.f_alpha(problem, lam=limit * np.array([0, 0.5, 1 - 1e-4])).value > 0)


@given(seeds)
def test_alpha_0_is_where_the_exponent_leaves_zero(seed):
    problem = mild_problem(seed)
    least = dd.alpha_0(problem)
    if least.value == np.inf:
        assert dd.f_alpha(problem, alpha=np.inf).value == 0
    else:
        before, after = dd.f_alpha(problem, alpha=[least.lower, least.upper * 1.001]).value
        assert before == 0 < after


@given(hard)
def test_at_most_hoeffding_at_most_stein(problem):
    known = dd.hoeffding_exponent(problem)
    assert not_above(dd.f_alpha(problem), known)
    assert not_above(known, dd.stein_limit(problem))
    assert not_above(dd.bayes_exponent(problem), dd.chernoff_limit(problem))


@given(hard, seeds)
def test_relabelling_changes_nothing(problem, seed):
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(problem.symbols))
    channels = [channel[order][:, rng.permutation(channel.shape[1])] for channel in problem.channels]
    other = problem.replace(distributions=problem.distributions[:, order], channels=channels)
    for quantity in QUANTITIES:
        assert agree(quantity(problem), quantity(other))


@given(hard, seeds)
def test_degrading_a_channel_never_helps(problem, seed):
    rng = np.random.default_rng(seed)
    first, *rest = problem.channels
    noise = np.array([hard_distribution(rng, 3) for _ in range(first.shape[1])])
    assert not_above(dd.f_alpha(problem, channels=[first @ noise, *rest]), dd.f_alpha(problem))


@given(hard)
def test_rejection_under_h2_is_at_least_f_alpha(problem):
    assert dd.f_alpha(problem).lower <= dd.rejection_exponents(problem).upper[1] * (1 + 1e-11) + 1e-11


@given(hard_triples)
def test_rejection_is_infinite_below_lambda_0(problem):
    first = dd.lambda_0(problem).value
    if 1e-6 < first < np.inf:
        below, above = dd.rejection_exponents(problem, alpha=np.inf, lam=[0.999 * first, 1.001 * first]).value
        assert np.all(below == np.inf)
        assert problem.distributions.min() == 0 or np.all(above < np.inf)


@given(hard)
def test_bayes_exponent_is_the_fixed_point(problem):
    bayes = dd.bayes_exponent(problem)
    if 1e-6 < bayes.value < np.inf:
        before, after = dd.f_alpha(problem, lam=[bayes.lower - 1e-8, bayes.upper + 1e-8]).value
        assert after - 1e-8 <= bayes.value <= before + 1e-8


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("quantity", [*QUANTITIES, dd.chernoff_limit, dd.stein_limit])
def test_batch_equals_one_at_a_time(quantity, seed):
    problem, rng = hard_problem(seed), np.random.default_rng(seed)
    count, symbols = len(problem.channels), len(problem.symbols)
    fields = {
        "distributions": np.array([[hard_distribution(rng, symbols) for _ in "12"] for _ in range(5)]),
        "channels": np.array(
            [[[hard_distribution(rng, 3) for _ in range(symbols)] for _ in range(count)] for _ in range(5)]
        ),
        "a": np.array([hard_distribution(rng, count) for _ in range(5)]),
        "b": np.array([hard_distribution(rng, count) for _ in range(5)]),
        "alpha": np.array([2, np.inf, 1e5, np.inf, 0.1]),
        "lam": np.array([0, 0.01, 0.2, 0, 1e-4]),
    }
    for names in (fields, ["b", "alpha"], ["lam"], ["channels"]):
        together = quantity(problem, **{name: fields[name] for name in names})
        alone = [quantity(problem.replace(**{name: fields[name][i] for name in names})).value for i in range(5)]
        assert together.value == pytest.approx(np.array(alone), rel=1e-8, abs=1e-8)


def test_large_batches_broadcast_across_chunks():
    problem = mild_problem(1)
    a = np.random.default_rng(0).dirichlet(np.ones(3), (700, 1))
    alpha = np.geomspace(0.1, 1e3, 9)
    result = dd.f_alpha(problem, a=a, alpha=alpha)
    assert result.test_types.shape == (700, 9, 3, 3)
    for i, j in ((0, 0), (333, 4), (699, 8)):
        assert result.value[i, j] == pytest.approx(dd.f_alpha(problem, a=a[i, 0], alpha=alpha[j]).value, abs=1e-8)
    assert dd.rejection_exponents(problem, alpha=[]).value.shape == (0, 2)


@given(seeds)
def test_closed_forms_of_one_identity_channel(seed):
    rng = np.random.default_rng(seed)
    p, q = hard_distribution(rng, 4), hard_distribution(rng, 4)
    problem = dd.Problem([p, q], alpha=10 ** rng.uniform(-2, 4), lam=0)
    alpha, close = problem.alpha, {"rel": 1e-8, "abs": 1e-8}
    assert dd.f_alpha(problem).value == pytest.approx(dd.renyi(p, q, alpha / (1 + alpha)), **close)
    assert dd.g_alpha(problem).value == pytest.approx(dd.gjs(p, q, alpha), **close)
    assert dd.f_alpha(problem, alpha=np.inf).value == pytest.approx(dd.kl(p, q), **close)
    assert dd.bayes_exponent(problem, alpha=np.inf).value == pytest.approx(dd.chernoff_information(p, q), **close)
    assert dd.lambda_0(problem).value == pytest.approx(dd.chernoff_information(p, q), **close)


@given(seeds)
def test_the_types_attain_the_upper_bound_and_are_feasible(seed):
    problem = mild_problem(seed)
    result = dd.f_alpha(problem)
    p, q = problem.distributions

    def cost(test, training):
        blocks = zip(problem.a, problem.b, result.test_types, result.training_types, problem.channels, strict=True)
        return sum(a * dd.kl(x, test @ w) + problem.alpha * b * dd.kl(y, training @ w) for a, b, x, y, w in blocks)

    assert cost(q, p) == pytest.approx(result.upper, abs=1e-12)
    assert cost(result.candidate, result.candidate) <= problem.lam + 1e-12
    slope = np.diff(dd.f_alpha(problem, lam=problem.lam * np.array([0.999, 1.001])).value) / (0.002 * problem.lam)
    assert -slope[0] == pytest.approx(result.multiplier, rel=0.01, abs=0.01)


def test_an_open_bracket_raises_with_what_it_reached(monkeypatch):
    truth = dd.f_alpha(dd.preset("three sensors")).value
    monkeypatch.setattr(newton, "SCHEDULES", (step.BOLD._replace(steps=3),))
    with pytest.raises(dd.CertificationError, match="lies in") as caught:
        dd.f_alpha(dd.preset("three sensors"))
    assert caught.value.lower <= truth <= caught.value.upper


@given(seeds)
def test_divergences_are_ordered(seed):
    rng = np.random.default_rng(seed)
    p, q = hard_distribution(rng, 5), hard_distribution(rng, 5)
    values = dd.renyi(p, q, [0, 0.3, 1 - 1e-12, 1, 1 + 1e-12, 2, 500, np.inf])
    assert np.all(values[:-1] <= values[1:] + 1e-12)
    values = dd.gjs(p, q, [0, 0.1, 1, 1e6, 1e15, np.inf])
    assert np.all(values[:-1] <= values[1:] + 1e-12)
    assert (values[0], values[-1]) == (0, dd.kl(q, p))
    assert dd.kl(p, p) == dd.renyi(p, p, 0.5) == dd.chernoff_information(p, p) == 0
