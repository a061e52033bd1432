"""Data and generators that several test files use."""

import json
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

import ddwidgets as dd
from benchmarks.hard_problems import hard_problem


def lines(name):
    return [
        json.loads(line) for line in (Path(__file__).parent / "data" / name).read_text(encoding="utf-8").splitlines()
    ]


REFERENCE = lines("reference-values.jsonl")
PUBLISHED = lines("published-values.jsonl")
seeds = st.integers(0, 2**31)
hard = seeds.map(hard_problem)
hard_triples = seeds.map(lambda seed: hard_problem(seed, 3))


def mild_problem(seed, hypotheses=2, symbols=4, outputs=3, channels=3):
    """Positive probabilities and moderate α, which Clarabel can solve too."""
    rng = np.random.default_rng(seed)
    return dd.Problem(
        rng.dirichlet(np.ones(symbols), hypotheses),
        rng.dirichlet(np.full(outputs, 0.6), (channels, symbols)),
        *rng.dirichlet(np.ones(channels), 2),
        alpha=10 ** rng.uniform(0, 1.5),
        lam=10 ** rng.uniform(-3, -1.5),
    )


def not_above(one, other):
    """Whether brackets allow one ≤ other, up to rounding."""
    return np.all(one.lower <= other.upper * (1 + 1e-11) + 1e-11)


def agree(one, other):
    return not_above(one, other) and not_above(other, one)
