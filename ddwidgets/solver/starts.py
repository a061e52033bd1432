"""Where the iteration begins: cold, or from where a similar program ended."""

import numpy as np

from ..model.validation import Array
from .lagrangian import Iterate
from .program import Indices, Program
from .reduction import Reduced

COLD_SHARE = 0.3  # the objective's first share; of those tried, it takes the fewest steps on random problems
FIRST_GAP = 0.002  # the first duality gap, as a share of the divergences
WARM_BLEND = 0.001  # the share of the cold start in a warm one, which moves it off the boundary
EXACT_SHARE = 1e-14  # the objective's share at level 0, where the constraint's multiplier is infinite in the limit


def no_warm_start(program: Program) -> Array:
    """Room for each program's last shares and candidates, to carry from one solve to the next of the same shape."""
    statement = program.statement
    rows = len(statement.terms) + len(statement.candidates) * program.channels.shape[1]
    return np.full((rows, program.size), np.nan)


def cold_iterate(program: Reduced) -> Iterate:
    """The same for every program of a layout. The complementarity is per unit of divergence, for now."""
    layout, (count, symbols, size) = program.layout, program.start.shape
    shares = np.full((len(layout.table), size), 1 / len(layout.table))
    if not layout.free_multipliers:
        shares[0], shares[1] = (EXACT_SHARE, 1 - EXACT_SHARE) if layout.exact else (1, 0)
    elif layout.goal == "constrained":
        shares[0], shares[1:] = COLD_SHARE, (1 - COLD_SHARE) / layout.free_multipliers
    unknowns = count * symbols + layout.free_multipliers
    return Iterate(program.start, shares, np.full((unknowns, size), FIRST_GAP / max(1, unknowns)))


def fits_warm_start(program: Reduced, warm: Array) -> bool:
    """Whether these programs have the unknowns that a warm start holds, and no equalities to keep."""
    unknowns = len(program.layout.table) + program.start[..., 0].size
    return program.region is None and not program.layout.exact and len(warm) == unknowns


def warm_iterate(cold: Iterate, warm: Array) -> Iterate:
    """The iterate that some columns of a warm start hold, or the cold one where they hold none."""
    is_known = np.isfinite(warm[0])
    last_shares, last_candidates = warm[: len(cold.shares)], warm[len(cold.shares) :].reshape(cold.candidates.shape)
    candidates, shares = (
        np.where(is_known, (1 - WARM_BLEND) * last + WARM_BLEND * fresh, fresh)
        for last, fresh in ((last_candidates, cold.candidates), (last_shares, cold.shares))
    )
    return Iterate(candidates, shares, cold.complementarity)


def remember(point: Iterate, warm: Array, index: Indices) -> None:
    """Keep some iterates for the next solve."""
    warm[:, index] = np.concatenate([point.shares, point.candidates.reshape(-1, len(index))])
