"""Labelled input is aligned by name, and the names stay with the numbers."""

import json
import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from scipy import stats

import ddwidgets as dd

from .cases import mild_problem, seeds

RELEASED = Path(__file__).parent / "data" / "released"
HEALTHY = pd.Series(list("a" * 70 + "b" * 20 + "c" * 10))
WORN = pd.Series(list("a" * 10 + "b" * 30 + "c" * 60))
P = [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]
W = [[0.9, 0.1], [0.8, 0.2], [0.1, 0.9]]
SYMBOLS, CLASSES, CHANNELS = ["low", "mid", "high", "peak"], ["normal", "faulty"], ["eye", "ear", "nose"]
OUTPUTS = [["off", "dim", "on"], [3, 1, 2], ["b", "a", "c"]]


def frequencies(readings):
    return readings.value_counts(normalize=True)


def named(seed=0):
    names = {"symbols": SYMBOLS, "hypotheses": CLASSES, "channel_names": CHANNELS, "output_names": OUTPUTS}
    return mild_problem(seed).replace(**names)


def labelled(problem):
    """A problem's arrays as pandas objects."""
    return {
        "distributions": pd.DataFrame(problem.distributions, CLASSES, SYMBOLS),
        "channels": {
            name: pd.DataFrame(matrix, SYMBOLS, outputs)
            for name, matrix, outputs in zip(CHANNELS, problem.channels, OUTPUTS, strict=True)
        },
        "a": pd.Series(problem.a, CHANNELS),
        "b": dict(zip(CHANNELS, problem.b, strict=True)),
    }


def shuffled(value, rng):
    """The same labelled value with every labelled axis in another order."""
    if isinstance(value, dict):
        keys = list(value)
        return {keys[i]: shuffled(value[keys[i]], rng) for i in rng.permutation(len(keys))}
    if isinstance(value, pd.Series | pd.DataFrame):
        return value.iloc[tuple(rng.permutation(size) for size in value.shape)]
    return [shuffled(item, rng) for item in value] if isinstance(value, list) else value


def counts_of(rng, size):
    return {
        name: pd.Series(rng.multinomial(size, [0.5, 0.3, 0.2]), outputs)
        for name, outputs in zip(CHANNELS, OUTPUTS, strict=True)
    }


def readings_of(counts):
    return {name: tuple(own.sort_index().index.repeat(own.sort_index())) for name, own in counts.items()}


def build(fields):
    """The order of classes and channels is the one thing that a dict's order states."""
    return dd.Problem(**fields, hypotheses=CLASSES, channel_names=CHANNELS)


def overriding(quantity, **options):
    return lambda x: quantity(named(1), **x["fields"], **options).value


def detect(x):
    detector = dd.Detector(x["fields"]["channels"], 0.05, labels=CLASSES)
    return [
        detector.fit(x["training"]).decide(x["test"]).statistics,
        detector.fit(sequences={j: readings_of(own) for j, own in x["training"].items()}).statistics(x["test"]),
        detector.statistics(sequences=readings_of(x["test"])),
    ]


def sense(x):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(101, 2)), columns=["heat", "hum"])
    rows["state"] = np.arange(101) % 2
    sensors = dd.from_readings(rows, "state", x["levels"], alpha=2)
    return [*sensors.detector().statistics(sensors.counts(rows[:31])), dd.f_alpha(sensors.problem).value]


QUANTITIES = "f_alpha bayes_exponent hoeffding_exponent g_alpha alpha_0 lambda_0 rejection_exponents"
CALLS = {name: overriding(getattr(dd, name)) for name in f"{QUANTITIES} chernoff_limit stein_limit".split()} | {
    "required_alpha": overriding(dd.required_alpha, share=0.5),
    "sensitivities": lambda x: dd.sensitivities(named(1), **x["fields"]).distributions.round(5),
    "Problem": lambda x: dd.f_alpha(dd.Problem(**x["fields"], hypotheses=CLASSES)).value,
    "kl": lambda x: [dd.kl(*x["pair"]), *dd.kl(x["fields"]["distributions"].loc[CLASSES], x["table"])],
    "renyi": lambda x: dd.renyi(*x["pair"], 0.3),
    "gjs": lambda x: dd.gjs(*x["pair"], 2),
    "chernoff_information": lambda x: dd.chernoff_information(*x["pair"]),
    "quantizer": lambda x: dd.f_alpha(dd.Problem(x["pair"], [dd.quantizer(x["map"])])).value,
    "in_class_vi": lambda x: dd.in_class_vi(dd.quantizer(x["map"])),
    "best_proportions": lambda x: (
        dd.best_proportions(named(1), costs=x["costs"], budget=(2.5, 4), b=x["fields"]["b"]).a
    ),
    "best_quantizer": lambda x: dd.best_quantizer(named(1), 2, distributions=x["fields"]["distributions"]).outputs,
    "cvxpy_problem": lambda x: round(dd.cvxpy_problem(build(x["fields"]), "g_alpha").solve(), 5),
    "exact_errors": lambda x: (
        dd.exact_errors(dd.Problem(x["pair"], x["fields"]["channels"], alpha=1, lam=0.2), 4).value
    ),
    "sampled_errors": lambda x: dd.sampled_errors(named(1).replace(**x["fields"]), 20, samples=200).value,
    "approximate_errors": lambda x: dd.approximate_errors(named(1), 200, truth=x["fields"]["distributions"]).value,
    "roc": lambda x: dd.roc(named(1), 50, 3, class_b=dict.fromkeys(CLASSES, x["fields"]["b"])).value,
    "sensors_needed": lambda x: (
        dd.sensors_needed(
            dd.Problem([[0.9, 0.1], [0.2, 0.8]], hypotheses=CLASSES), 0.1, 0.1, training_size=x["sizes"]
        ).n
    ),
    "sensor_problem": lambda x: dd.f_alpha(dd.sensor_problem(x["laws"], x["cuts"], hypotheses=CLASSES)).value,
    "Detector": detect,
    "from_readings": sense,
}
TAKE_NO_LABELS = {
    "read_table",  # only numbers, a preset's name, or a finished problem
    *["identity", "threshold_quantizer", "symmetric_channel", "erasure_channel", "z_channel", "randomised_response"],
    *["preset", "search_counterexamples", "normal_approximation", "best_proportions_at", "best_levels_at"],
}


def test_the_property_covers_every_public_function():
    functions = {name for name in dd.__all__ if name.islower() and not name.startswith("_")}
    assert functions - CALLS.keys() == TAKE_NO_LABELS


@pytest.mark.parametrize("name", CALLS)
@settings(max_examples=5)
@given(seeds)
def test_shuffling_a_labelled_argument_changes_nothing(name, seed):
    rng, problem = np.random.default_rng(seed), named(seed)
    fields = labelled(problem)
    arguments = {
        "fields": fields,
        "pair": [fields["distributions"].iloc[0], fields["distributions"].iloc[1].to_dict()],
        "table": labelled(named(seed + 1))["distributions"],
        "map": dict(zip(SYMBOLS, ["quiet", "loud", "quiet", "loud"], strict=True)),
        "costs": pd.Series([1, 2, 4], CHANNELS),
        "laws": dict(zip(CLASSES, [stats.norm(0), stats.norm(1, 2)], strict=True)),
        "cuts": {"sign": (0,), "size": (-1, 1)},
        "training": {label: counts_of(rng, 30) for label in CLASSES},
        "test": counts_of(rng, 10),
        "sizes": {"normal": 20, "faulty": 90},
        "levels": {"heat": 3, "hum": 2},
    }
    assert np.allclose(CALLS[name](shuffled(arguments, rng)), CALLS[name](arguments), rtol=1e-7, atol=1e-8)


def test_labelled_fields_give_the_plain_problem():
    problem = named()
    assert dd.Problem(**labelled(problem), alpha=problem.alpha, lam=problem.lam) == problem
    assert problem.replace(**shuffled(labelled(problem), np.random.default_rng(0))) == problem


def test_two_value_counts():
    pair = [frequencies(HEALTHY), frequencies(WORN)]
    assert dd.f_alpha(dd.Problem(pair)).value == pytest.approx(0.831461, abs=1e-6)
    assert dd.kl(*pair) == dd.kl(*P) == dd.kl(pair[0], P[1])
    assert dd.Problem(pair, [W]).distributions.tolist() == P
    lacking = dd.Problem([frequencies(HEALTHY[:90].rename("new")), frequencies(WORN[10:].rename("old"))])
    assert (lacking.hypotheses, lacking.distributions[0, 2], lacking.distributions[1, 0]) == (("new", "old"), 0, 0)
    assert dd.kl(frequencies(HEALTHY[:10]), frequencies(WORN[-10:])) == np.inf
    codes = [frequencies(pd.Series(x)) for x in ([0, 0, 1], [2.0, 2.0, 1.0, np.nan])]
    assert np.allclose(dd.Problem(codes).distributions, [[2 / 3, 1 / 3, 0], [0, 1 / 3, 2 / 3]])


def test_an_unlabelled_channel_is_never_paired_with_a_guessed_order():
    words = [frequencies(x.map({"a": "low", "b": "mid", "c": "high"})) for x in (HEALTHY, WORN)]
    with pytest.raises(dd.InputError, match=r"no one order.*symbols=\["):
        dd.Problem(words, [W])
    order = ["low", "mid", "high"]
    graded = [frequencies(x.astype("category").cat.rename_categories(order).cat.as_ordered()) for x in (HEALTHY, WORN)]
    channel = pd.DataFrame(W, order)
    for problem in (
        dd.Problem(words, [W], symbols=order),
        dd.Problem([x.reindex(order) for x in words], [W]),
        dd.Problem(graded, [W]),
        dd.Problem(words, [channel]),
        dd.Problem(pd.DataFrame(P, columns=order), [channel.sort_index()]),
    ):
        assert (problem.distributions.tolist(), problem.channels[0].tolist()) == (P, W)
    assert dd.Problem(words, [dd.symmetric_channel(3, 0.1)]).symbols == ("high", "low", "mid")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"a": {"eye": 0.5, "era": 0.5}}, "a has 'era', but the channels are 'eye', 'ear', 'nose'"),
        ({"distributions": [{"low": 1}, {"hgih": 1}]}, "'hgih', but the symbols are 'low', 'mid'"),
        ({"distributions": {"normal": {"low": 1}, "fualty": {"mid": 1}}}, "'fualty', but the hypotheses are"),
        ({"distributions": [{"low": 1}, {"mid": 0.5, np.nan: 0.5}]}, "missing value"),
        ({"channels": [pd.DataFrame(W, SYMBOLS[:3])] * 3}, "lacks 'peak'"),
        ({"channels": {"eye": np.eye(4), "hand": np.eye(4)}}, "'ear', 'nose', but the channels are 'eye', 'hand'"),
        ({"b": pd.Series([0.5, 0.5], ["eye", "eye"])}, "'eye' more than once"),
        ({"hypotheses": ["same", "same"]}, "'same' more than once"),
    ],
)
def test_names_that_cannot_be_matched_are_listed(changes, message):
    for attempt in (named().replace, lambda **fields: dd.f_alpha(named(), **fields)):
        with pytest.raises(dd.InputError, match=message):
            attempt(**changes)


def test_other_mismatches():
    with pytest.raises(dd.InputError, match="no name in common"):
        dd.kl({"a": 0.5, "b": 0.5}, {"x": 0.5, "y": 0.5})
    with pytest.raises(dd.InputError, match="'Low' differ only in case"):
        dd.Problem([{"low": 0.5, "b": 0.5}, {"Low": 0.5, "b": 0.5}])
    with pytest.raises(dd.InputError, match="'c', but the rows of channels"):
        dd.Problem([frequencies(HEALTHY), frequencies(WORN)], [pd.DataFrame(W, list("abd"))])


def test_names_survive_changes_files_and_code():
    problem = named()
    for copy in (dd.Problem.from_json(problem.to_json()), eval(problem.to_code()), pickle.loads(pickle.dumps(problem))):
        assert copy == problem
    assert json.loads(problem.to_json())["version"] == 2
    assert (
        problem.replace(distributions=mild_problem(5).distributions, channels=mild_problem(5).channels).names
        == problem.names
    )
    assert problem.replace(distributions=problem.distributions[::-1]).hypotheses == ("faulty", "normal")
    alone = problem.replace(channels=problem.channels[2:], a=None, b=None)
    assert (alone.channel_names, alone.output_names) == (("nose",), (("b", "a", "c"),))
    assert dd.Problem(P).names == (("H1", "H2"), ("x1", "x2", "x3"), ("W1",), (("z1", "z2", "z3"),))
    assert dd.Problem(P, symbols="abc").replace(symbols="uvw").output_names == (("u", "v", "w"),)
    assert problem.output_distributions[1, 2] == pytest.approx(problem.distributions[1] @ problem.channels[2])


def test_results_have_named_tables():
    problem = named()
    result = dd.f_alpha(problem)
    assert result.table().loc[("nose", "a"), "test"] == result.test_types[2, 1]
    assert dd.f_alpha(problem, alpha=[1, 2]).table().shape == (18, 2)
    assert dd.stein_limit(problem).table().value.idxmax() == CHANNELS[dd.stein_limit(problem).channel]
    assert dd.best_proportions(problem).table().index.tolist() == CHANNELS
    assert dd.best_quantizer(problem, 2).table().index.tolist() == SYMBOLS
    for each in (dd.rejection_exponents(problem), dd.exact_errors(problem.replace(alpha=1), 3)):
        assert each.table().index.tolist() == CLASSES
    assert dd.alpha_0(problem).table().shape == (1, 3)
    by_name, by_position = (dd.cvxpy_problem(problem, "rejection_exponents", hypothesis=j) for j in ("faulty", 1))
    assert by_name.solve() == by_position.solve()


def test_a_released_file_may_repeat_a_symbol():
    text = (RELEASED / "named.json").read_text(encoding="utf-8").replace('"mid"', '"low"')
    assert dd.Problem.from_json(text).symbols == ("low", "low", "hög")


def test_counts_and_sequences_go_by_output_name():
    detector = dd.Detector([pd.DataFrame(np.eye(3), columns=list("abc"))], 0.05)
    detector.fit({"healthy": HEALTHY.value_counts(), "worn": Counter(WORN)})
    for test in ([WORN.value_counts()], WORN.value_counts(), WORN[10:].value_counts(), {"W1": Counter(WORN)}):
        assert detector.decide(test).label == "worn"
    assert detector.fit(pd.crosstab(np.repeat(["h", "w"], 100), [[*HEALTHY, *WORN]])).training[1, 0].tolist() == [
        10,
        30,
        60,
    ]
    numbered = dd.Detector([pd.DataFrame(np.eye(3), columns=[1, 2, 3])], 0.05).fit([[[50, 50, 0]], [[0, 50, 50]]])
    table = pd.DataFrame({"symbol": [1, 2] * 10})
    assert numbered.statistics(sequences=[table.symbol])[0] == numbered.statistics(table)[0] == 0


def test_no_numeric_column_is_ignored():
    rows = pd.DataFrame({"label": np.repeat(["h", "w"], 100), "symbol": [*HEALTHY, *WORN]})
    detector = dd.Detector(dd.Problem(P, symbols="abc"))
    sizes = rows.groupby(["label", "symbol"], as_index=False).size()
    for table, name in ((sizes, "size"), (sizes.to_csv(index=False).replace("size", "total").encode(), "total")):
        with pytest.raises(dd.InputError, match=f"column '{name}' of numbers"):
            detector.fit(table)
    for table in (rows.value_counts(), rows.set_index("label").assign(note="fine"), rows.to_csv().encode()):
        assert detector.fit(table).training[:, 0].tolist() == [[70, 20, 10], [10, 30, 60]]


@pytest.mark.parametrize("labels", [[-1, 1], [0.25, 0.5], [2, 10], [-10, -2], ["class 2", "Class 10"]])
def test_classes_have_one_order(labels):
    rows = pd.DataFrame({"label": labels[::-1] * 4, "symbol": [0, 1] * 4})
    detector = dd.Detector([np.eye(2)])
    assert list(detector.fit(rows).labels) == list(dd.from_readings(rows, "label", {"symbol": 2}).labels) == labels
    assert list(detector.fit(rows.to_csv(index=False).encode()).labels) == list(map(str, labels))


def test_a_missing_value_never_counts_as_a_symbol():
    detector = dd.Detector(dd.Problem(P, symbols="abc")).fit([[[5, 3, 2]], [[1, 1, 8]]])
    for sequence in (np.ma.masked_equal([0, 1, 2], 1), ["a", None], ["a", np.nan], pd.Series([0, None], dtype="Int64")):
        with pytest.raises(dd.InputError, match=r"sequences\[0\]\[1\] is (masked|missing)"):
            detector.decide(sequences=[sequence])
    with pytest.raises(dd.InputError, match="masked"):
        detector.decide([np.ma.masked_equal([4, 1, 2], 1)])
    with pytest.raises(dd.InputError, match="row 1, symbol is empty"):
        detector.decide(pd.DataFrame({"symbol": ["a", None]}))
    rows = pd.DataFrame({"state": list("aabb"), "wait": pd.to_timedelta([1, None, 3, 4], "s")})
    assert dd.from_readings(rows, "state", {"wait": 2}).training.sum((1, 2)).tolist() == [1, 2]


def test_rounding_that_people_bring():
    problem = dd.Problem([[0.8, 0.2, 1 - 0.8 - 0.2], [0.333333] * 3], [[[0.3333] * 3] * 3])
    assert (problem.distributions[0, 2], problem.distributions[1, 0]) == (0, pytest.approx(1 / 3, abs=1e-15))
    for typo in ([0.333] * 3, [0.5, 0.4999, 0], [0.5, 0.5, -1e-9]):
        with pytest.raises(dd.InputError):
            dd.kl(typo, P[0])
    assert dd.sampled_errors(dd.Problem(P), 2e1, samples=1e5).n == 20
    assert dd.erasure_channel(2.0, 0.5).shape == (2, 3)
    assert dd.Detector([np.eye(2)]).fit([[[0.07 * 100, 1]], [[1, 1]]]).training[0, 0, 0] == 7
    for bad in (2.5, np.nan, np.inf, "3"):
        with pytest.raises(dd.InputError, match="whole number"):
            dd.identity(bad)


def test_scipys_distributions():
    old, new = [stats.norm(0), stats.norm(1)], [stats.Normal(), stats.Normal(mu=1, sigma=1)]
    assert dd.sensor_problem(new, [[0.3]]).distributions == pytest.approx(dd.sensor_problem(old, [[0.3]]).distributions)
    laws = [stats.hypergeom(20, 7, 12), stats.poisson(2, loc=0.25), stats.rv_discrete(values=([0.5, 2.4], [0.3, 0.7]))]
    below = dd.sensor_problem([*laws, stats.Binomial(n=5, p=0.5)], [[2.5]]).distributions[:, 0]
    assert below == pytest.approx([laws[0].cdf(2), stats.poisson.cdf(2, 2), 1, 0.5])


def test_every_result_stands_in_for_its_number():
    problem = dd.Problem(P, alpha=1, lam=0.1)
    zero, design = dd.f_alpha(problem, lam=5), dd.best_proportions(problem)
    assert (zero == 0, bool(zero), zero > 0, zero != "text", 0 in {zero}) == (True, False, False, True, True)
    assert (dd.f_alpha(problem, lam=[0.1, 5]) > 0).tolist() == [True, False]
    errors, decision = (
        dd.exact_errors(problem, 5),
        dd.Detector([np.eye(2)], 0).fit([[[9, 1]], [[1, 9]]]).decide([[0, 5]]),
    )
    assert f"{errors:.1f}" == f"[{errors.type_one:.1f} {errors.type_two:.1f}]"
    assert np.all(errors.lower <= errors.upper)
    others = [dd.stein_limit(problem), dd.alpha_0(problem), dd.lambda_0(problem), dd.best_quantizer(problem, 2)]
    for result in (design, design.corner, errors.type_two, decision, dd.sensors_needed(problem, 0.3, 0.3), *others):
        assert result.lower <= result <= result.upper
        assert result == result.value == 2 * result / 2 > zero
        assert f"{result:.3f}" == f"{float(result.value):.3f}"


def test_a_quantity_has_one_name():
    problem = dd.Problem(P)
    assert dd.best_proportions(problem, "bayes_exponent") == pytest.approx(dd.bayes_exponent(problem).value)
    assert dd.best_quantizer(problem, 3, "bayes_exponent") == pytest.approx(dd.bayes_exponent(problem).value)
    for ask in (dd.best_proportions, dd.cvxpy_problem, lambda p, name: dd.best_quantizer(p, 2, name)):
        with pytest.raises(dd.InputError, match="bayes_exponent"):
            ask(problem, "bayes")


def test_the_version_is_the_installed_one():
    from importlib.metadata import version

    assert dd.__version__ == version("ddwidgets")
