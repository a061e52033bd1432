"""Hard problems over every quantity, audited in mpmath: `python -m benchmarks.campaign [seeds]`.

Each seed gives one problem that is solved alone, and a sweep of more.
"""

import sys
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import ddwidgets as dd

from .audit import STATEMENTS, audit
from .closed_forms import disagreements
from .hard_problems import extreme_problem, hard_distribution, hard_problem

QUANTITIES = (
    "f_alpha",
    "rejection_exponents",
    "bayes_exponent",
    "f_alpha near G",
    "g_alpha",
    "hoeffding_exponent",
    "rejection_exponents near lambda_0",
    "lambda_0",
    "alpha_0",
    "chernoff_limit",
    "stein_limit",
)
FINE = ("closed", "stiff", "alpha past 1e17")
SWEEP = 25  # points in each seed's sweep


def _problem(seed, name):
    family = extreme_problem if seed % 3 == 2 else hard_problem
    return family(seed, 2 + seed % 2 * name.startswith(("rejection", "lambda")))


def case(seed):
    """The quantity and the problem of one seed."""
    name, rng = QUANTITIES[seed % len(QUANTITIES)], np.random.default_rng([1, seed])
    problem = _problem(seed, name)
    if "near" in name:
        problem = problem.replace(alpha=np.inf) if "lambda_0" in name else problem
        edge = (dd.lambda_0 if "lambda_0" in name else dd.g_alpha)(problem).value
        if edge < np.inf:
            problem = problem.replace(lam=max(0, edge + rng.choice([-1, 1]) * 10 ** rng.uniform(-9, -6)))
    return name, problem


def outcome(seed):
    """One word on how a seed went. Anything that is not in `FINE` is a fault."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            name, problem = case(seed)
            return str(_verdicts(name, getattr(dd, name.split()[0])(problem), 1)[0])
        except dd.CertificationError as error:
            return "alpha past 1e17" if error.lower > 1e17 else "open"


def sweep_outcomes(seed):
    """The same for each point of a sweep over α, λ, a and b, on a seed's distributions and channels."""
    name, rng = QUANTITIES[seed % len(QUANTITIES)], np.random.default_rng([3, seed])
    problem = _problem(seed, name)
    a, b = ([hard_distribution(rng, len(problem.a)) for _ in range(SWEEP)] for _ in "ab")
    alpha = np.where(rng.random(SWEEP) < 0.2, np.inf, 10 ** rng.uniform(-3, 7, SWEEP))
    lam = np.where(rng.random(SWEEP) < 0.1, 0, 10 ** rng.uniform(-6, 2, SWEEP))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", dd.CertificationWarning)
        quantity = dd.f_alpha if name.endswith("limit") else getattr(dd, name.split()[0])  # limits ignore these fields
        return Counter(_verdicts(name, quantity(problem, a=a, b=b, alpha=alpha, lam=lam), SWEEP).tolist())


def _verdicts(name, result, count):
    value, lower, upper, certified = (
        np.reshape(x, (count, -1)) for x in (result.value, result.lower, result.upper, result.certified)
    )
    has_nan = any(np.isnan(x).any() for x in vars(result).values() if isinstance(x, np.ndarray | float))
    faults = {
        "NaN": np.full(value.shape, has_nan),
        "disordered": ~((lower >= 0) & (lower <= value) & (value <= upper)),
        "alpha past 1e17": ~certified & (lower > 1e17),
        "open": ~certified,
        "stiff": (upper > lower + 1e-8 * np.maximum(1, value)) & (name != "alpha_0"),
    }
    return np.select([mask.any(1) for mask in faults.values()], list(faults), "closed")


def audited(seed):
    """Whether mpmath confirms a seed's bracket; None if it has none to check."""
    name, problem = case(seed)
    return audit(name.split()[0], problem) if name.split()[0] in STATEMENTS else None


def peer_outcome(seed):
    """Whether Clarabel alone, at its default settings, gets f_α to 1e-6."""
    problem = case(seed)[1]
    truth = dd.f_alpha(problem).value
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            found = dd.cvxpy_problem(problem).solve("CLARABEL")
        except Exception:
            return "raised"
    return "right" if np.isclose(found, truth, rtol=1e-6, atol=1e-6) else "wrong"


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 40_000
    with ProcessPoolExecutor() as pool:
        alone = list(pool.map(outcome, range(count), chunksize=200))
        print("alone:", Counter(alone), [seed for seed, word in enumerate(alone) if word not in FINE], flush=True)
        sweeps = list(pool.map(sweep_outcomes, range(count), chunksize=100))
        faulty = [seed for seed, words in enumerate(sweeps) if words.keys() - FINE]
        print("in sweeps:", sum(sweeps, Counter()), faulty, flush=True)
        misses = list(pool.map(disagreements, map(extreme_problem, range(count // 40)), chunksize=10))
        print("closed forms:", len(misses), {seed: names for seed, names in enumerate(misses) if names}, flush=True)
        checks = list(pool.map(audited, range(count // 40), chunksize=10))
        print("mpmath:", Counter(checks), [seed for seed, check in enumerate(checks) if check is False], flush=True)
        seeds = [seed for seed in range(count // 4) if QUANTITIES[seed % len(QUANTITIES)].startswith("f_alpha")]
        print("CVXPY on f_alpha:", Counter(pool.map(peer_outcome, seeds, chunksize=50)))
