"""Hard problems over every quantity, audited in mpmath: `python -m benchmarks.campaign [count]`."""

import sys
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import ddwidgets as dd

from .audit import STATEMENTS, audit
from .hard_problems import hard_problem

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


def case(seed):
    """The quantity and the problem of one seed."""
    name, rng = QUANTITIES[seed % len(QUANTITIES)], np.random.default_rng([1, seed])
    problem = hard_problem(seed, 2 + seed % 2 * name.startswith(("rejection", "lambda")))
    if "near" in name:
        problem = problem.replace(alpha=np.inf) if "lambda_0" in name else problem
        edge = (dd.lambda_0 if "lambda_0" in name else dd.g_alpha)(problem).value
        if edge < np.inf:
            problem = problem.replace(lam=max(0, edge + rng.choice([-1, 1]) * 10 ** rng.uniform(-9, -6)))
    return name, problem


def outcome(seed):
    """One word on how a seed went. Anything but "closed", "stiff" or "alpha past 1e17" is a fault."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            name, problem = case(seed)
            result = getattr(dd, name.split()[0])(problem)
        except dd.CertificationError as error:
            return "alpha past 1e17" if error.lower > 1e17 else "open"
    value, lower, upper = (np.ravel(x) for x in (result.value, result.lower, result.upper))
    if any(np.isnan(x).any() for x in vars(result).values() if isinstance(x, np.ndarray | float)):
        return "NaN"
    if not np.all((lower >= 0) & (lower <= value) & (value <= upper)):
        return "disordered"
    return "closed" if name == "alpha_0" or np.all(upper <= lower + 1e-8 * np.maximum(1, value)) else "stiff"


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
    count = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(outcome, range(count), chunksize=200))
        print(Counter(results))
        for seed, result in enumerate(results):
            if result not in ("closed", "alpha past 1e17"):
                print(seed, result, *case(seed))
        checks = list(pool.map(audited, range(count // 50), chunksize=10))
        print("mpmath:", Counter(checks), [seed for seed, check in enumerate(checks) if check is False])
        seeds = [seed for seed in range(count) if QUANTITIES[seed % len(QUANTITIES)].startswith("f_alpha")][
            : count // 25
        ]
        print("CVXPY on f_alpha:", Counter(pool.map(peer_outcome, seeds, chunksize=50)))
