"""The peer: CVXPY with Clarabel on the cut-down program, parametrised once."""

import time
import warnings

import cvxpy as cp
import numpy as np

import ddwidgets as dd


def random_problem(seed, symbols, outputs, channels, hypotheses=2):
    """Noisy channels, and a λ at which the exponent is positive."""
    rng = np.random.default_rng(seed)
    problem = dd.Problem(
        rng.dirichlet(np.full(symbols, 0.7), hypotheses),
        rng.dirichlet(np.full(outputs, 0.5), (channels, symbols)),
        alpha=10,
    )
    return problem.replace(lam=0.1 * dd.g_alpha(problem, distributions=problem.distributions[:2]).value)


def timed(function, *arguments, repeats=1, **options):
    """The median time of a call, and its last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function(*arguments, **options)
        times.append(time.perf_counter() - start)
    return float(np.median(times)), result


class Peer:
    """f_α, or with `roles` = (j, i, l) one pair's rejection program, as a function of a and b."""

    def __init__(self, problem, roles=None):
        stacked = np.hstack(problem.channels)
        count, outputs = len(problem.channels), problem.channels[0].shape[1]
        self.alpha, self.outputs = problem.alpha, outputs
        self.a, self.b = (cp.Parameter(count * outputs, nonneg=True) for _ in "ab")
        sources = (problem.distributions @ stacked)[list(roles or (1, 0))]
        explains = [[0, 0, 2], [1, 3, 1]] if roles else [[0, 0]]
        types = cp.Variable(sources.shape)
        candidates = cp.Variable((np.max(explains) + 1, len(stacked)), nonneg=True)
        weights = cp.vstack([self.a] + [self.b] * (len(sources) - 1))
        sums = np.kron(np.eye(count), np.ones((outputs, 1)))
        constraints = [types @ sums == 1, cp.sum(candidates, axis=1) == 1]
        for rows in explains:
            fitted = cp.rel_entr(types, candidates[rows] @ stacked)
            constraints.append(cp.sum(cp.multiply(weights, fitted)) <= problem.lam)
        self.program = cp.Problem(cp.Minimize(cp.sum(cp.multiply(weights, cp.rel_entr(types, sources)))), constraints)
        self(problem.a, problem.b)

    def __call__(self, a, b):
        self.a.value, self.b.value = a.repeat(self.outputs), self.alpha * b.repeat(self.outputs)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                return self.program.solve(solver=cp.CLARABEL)
            except cp.SolverError:
                return np.nan


def unit():
    """The time of one peer solve at (M, L, K) = (4, 3, 3)."""
    problem = random_problem(0, 4, 3, 3)
    return timed(Peer(problem), problem.a, problem.b, repeats=200)[0]
