"""An exponent's derivatives, by the envelope theorem: they are those of the Lagrangian at the solution."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..model.batch import Batch
from ..model.divergences import log_outputs, logarithm
from ..model.names import HYPOTHESES, Lookup
from ..model.problem import Problem, require_problem
from ..model.progress import task
from ..model.results import Numeric, frame
from ..model.validation import Array, InputError
from ..solver import newton
from ..solver.program import Indices, Program, Solution
from . import programs
from .quantities import Quantity, quantity_named
from .results import Limit, Rejection, Result

if TYPE_CHECKING:
    import pandas as pd

# An equality has no multiplier in a solution, so the derivatives at α = ∞ and λ = 0 are taken this near to them.
NEARLY_INFINITE = 1e8  # exponents near their limit like 1/α
NEARLY_ZERO = 1e-12  # and like √λ
STEEP = 1e250  # stands for an infinite slope, whose product with a zero probability must be 0


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivities(Numeric):
    """An exponent, its bracket, and its derivatives.

    Shares and probabilities cannot change alone. Each entry of theirs is the derivative in ε as its row x becomes
    (1 − ε)x + ε·(all on that entry). So a small change δ that keeps a row's sum changes the exponent by Σ entry · δ.

    Attributes:
        alpha, lam: the derivatives in α and λ.
        a, b: (K,).
        distributions: (m, M).
        channels: one (M, L_k) matrix for each channel.
        problem: the problem at which they are taken.
    """

    value: float
    lower: float
    upper: float
    alpha: float
    lam: float
    a: Array
    b: Array
    distributions: Array
    channels: tuple[Array, ...]
    problem: Problem

    def table(self) -> "pd.DataFrame":
        """Every derivative, by field, row and entry."""
        names = self.problem.names
        rows = [("a", "", names.channels, self.a), ("b", "", names.channels, self.b)]
        rows += [
            ("distributions", name, names.symbols, self.distributions[j]) for j, name in enumerate(names.hypotheses)
        ]
        for channel, outputs, matrix in zip(names.channels, names.outputs, self.channels, strict=True):
            rows += [(f"channel {channel}", symbol, outputs, matrix[x]) for x, symbol in enumerate(names.symbols)]
        cells = [("alpha", "", "", self.alpha), ("lam", "", "", self.lam)]
        cells += [
            (field, row, *cell) for field, row, labels, slopes in rows for cell in zip(labels, slopes, strict=True)
        ]
        fields, row_names, entries, derivatives = zip(*cells, strict=True)
        return frame({"derivative": derivatives}, {"field": fields, "row": row_names, "entry": entries})

    def __repr__(self) -> str:
        return f"<Sensitivities of {self.value:.6g}: {self.alpha:.4g} in alpha, {self.lam:.4g} in lam>"


class Binding(NamedTuple):
    """The one program that gives an exponent, and the hypothesis that each of its sources is."""

    program: Program
    roles: Indices
    place: tuple[int, ...] = ()  # of the exponent in its result


@task("Differentiating")
def sensitivities(
    problem: Problem, quantity: str = "f_alpha", *, hypothesis: int | str | None = None, **changes: ArrayLike
) -> Sensitivities:
    """The derivatives of an exponent in α, λ, a, b, the distributions and the channels.

    At a kink, as where two pairs or two channels tie, they are those of the piece that the result names, so a change
    may gain less than they say. Where the exponent is 0 or `inf` they are 0. Where it falls like a root, as from
    λ = 0 or from an impossible output, they are `-inf`. Unlike the exponent, they carry no certificate.

    Args:
        quantity: "f_alpha", "bayes_exponent", "hoeffding_exponent", "g_alpha", "rejection_exponents",
            "chernoff_limit" or "stein_limit".
        hypothesis: for "rejection_exponents", whose exponent. By default, the smallest.
        changes: other fields of the problem, such as `alpha=3`.

    >>> slopes = sensitivities(Problem([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]], alpha=10, lam=0.01))
    >>> slopes
    <Sensitivities of 0.831461: 0.008028 in alpha, -8.926 in lam>
    """
    named = quantity_named(quantity, "quantity")
    if hypothesis is not None and quantity != "rejection_exponents":
        raise InputError('hypothesis needs quantity="rejection_exponents". Pass that, or drop hypothesis.')
    problem = require_problem(problem).replace(**changes)
    result = named.compute(problem)
    program, roles, place = _binding(problem, named, result, hypothesis)
    value, lower, upper = (float(field[place]) for field in (result.value, result.lower, result.upper))

    in_alpha, in_lam, in_a, in_b = 0.0, 0.0, np.zeros_like(problem.a), np.zeros_like(problem.b)
    in_distributions, in_channels = np.zeros_like(problem.distributions), np.zeros_like(problem.channel_stack)
    if 0 < value < np.inf:
        solution = newton.solve(program)
        in_sources, in_channels = _through_outputs(program, solution)
        np.add.at(in_distributions, roles, in_sources)
        if not isinstance(result, Limit):
            in_a = solution.marginals[0, :, 0]
        if problem.alpha < np.inf:  # the training weights are αb
            in_weights = solution.marginals[1:, :, 0].sum(0)
            in_alpha, in_b = float(problem.b @ in_weights), problem.alpha * in_weights
        if program.statement.goal == "constrained":
            in_lam = -float(solution.multipliers[1:].sum()) if problem.lam > 0 else -np.inf

    channels = (
        _centred(slopes[:, : own.shape[1]], own) for slopes, own in zip(in_channels, problem.channels, strict=True)
    )
    return Sensitivities(
        value=value,
        lower=lower,
        upper=upper,
        alpha=in_alpha,
        lam=in_lam,
        a=_centred(in_a, problem.a),
        b=_centred(in_b, problem.b),
        distributions=_centred(in_distributions, problem.distributions),
        channels=tuple(channels),
        problem=problem,
    )


def _binding(problem: Problem, quantity: Quantity, result: Result, hypothesis: int | str | None) -> Binding:
    alpha = NEARLY_INFINITE if problem.alpha == np.inf else problem.alpha
    chunk = Batch.of(problem, {"alpha": alpha, "lam": problem.lam or NEARLY_ZERO}).chunk(0, 1)
    if isinstance(result, Limit):
        statement = programs.CHERNOFF if quantity.name == "chernoff_limit" else programs.STEIN
        best_only = np.eye(len(problem.a))[None, result.channel, :, None]
        return Binding(
            Program(statement, chunk.distributions, chunk.channels, best_only, programs.NO_RADIUS), np.arange(2)
        )
    state = quantity.program
    assert state is not None
    if not isinstance(result, Rejection):
        return Binding(state(chunk), np.arange(2))
    j = int(result.value.argmin())
    if hypothesis is not None:
        j = Lookup(problem.hypotheses, HYPOTHESES).choice(hypothesis, "hypothesis")
    roles = np.array([j, *result.pair[j]])
    return Binding(programs.one_rejection(chunk, roles), roles, (j,))


def _through_outputs(program: Program, solution: Solution) -> tuple[Array, Array]:
    """The derivatives in the sources (F, M) and the channels (K, M, L), which both act through the outputs Y = X W.

    Up to a constant, ∂D(Q ‖ Y)/∂Y = 1 − Q/Y. In a fit the type is the first term's Y, which adds ln(Q / Y_1).
    """
    table, inputs = program.statement.table, np.concatenate([program.sources, solution.candidates])
    log_expected = log_outputs(program.channels, inputs)[table, ..., 0]  # (T, S, K, L)
    log_types = logarithm(solution.types[..., 0])
    impossible = log_expected == -np.inf
    with np.errstate(all="ignore"):
        slopes = -np.expm1(log_types - log_expected)
        # A type takes up a new output much faster than its probability grows, if every other term allows it.
        slopes = np.where(impossible, np.where(impossible.sum(0) == 1, -STEEP, 0), slopes)
        strengths = solution.multipliers[:, :, None] * program.weights[..., 0]
        if program.statement.goal == "fit":
            slopes[0] = np.nan_to_num(log_types - log_expected[1], neginf=-STEEP)
            strengths[0] = strengths[1]
    slopes = slopes.clip(-STEEP, STEEP) * strengths[..., None]

    in_inputs = np.zeros(inputs.shape[:2])
    np.add.at(in_inputs, table, np.einsum("kml,tskl->tsm", program.channels[..., 0], slopes))
    return in_inputs[: len(program.sources)], np.einsum("tsm,tskl->kml", inputs[table, :, 0], slopes)


def _centred(slopes: Array, rows: Array) -> Array:
    """Slopes along the moves from each row towards its vertices."""
    is_steep = np.abs(slopes) > np.sqrt(STEEP)
    mean = (np.where(is_steep, 0, slopes) * rows).sum(-1, keepdims=True)
    return np.where(is_steep, np.copysign(np.inf, slopes), slopes - mean)
