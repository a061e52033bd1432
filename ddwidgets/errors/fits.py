"""One fit of a statistic, to second order in the types, and what the boundary and small counts add to it.

Types Q move by X √(Q / N) for a block of N samples, so that X is standard normal and orthogonal to √Q. A fit is
min over R of Σ N·D(type ‖ R W), and near Q it is its value + √n g·X + X·HX / 2. Arrays have the batch B first.
X has an entry for each of the D cells that have samples, so a channel that is not used costs nothing.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import erfcx, gammaln, ndtr, rel_entr, xlogy

from ..detection.statistics import is_unconstrained
from ..model.validation import Array
from ..solver.program import Indices, Sizes

TIE_BREAK = 1e-12  # tells axes on which the candidate sits at a face from those that the channels hide
SEEN = 1e-7  # the least extent of an axis that the channels show
SMALLEST_TILT = 1e-3  # where a ratio of two vanishing logarithms is taken in place of its limit

PINNING = 1e8  # the weight that stands for unlimited training, where it pins a candidate
AT_ZERO = 1e-7  # a candidate's probability below this is at its bound; the solver's barrier stops short of 0
EXACT_FIT = 1e-12  # a smaller divergence is rounding
HIDDEN = 1e-9  # the channels hide a direction whose singular value is this much less than the largest

_MEANS = np.geomspace(1e-4, 50, 120)  # past the last, the excess is 1 / (6m) to within 2%
_COUNTS = np.arange(150)[:, None]
_CHANCES = np.exp(xlogy(_COUNTS, _MEANS) - _MEANS - gammaln(_COUNTS + 1))
_EXCESSES = (_CHANCES * 2 * rel_entr(_COUNTS, _MEANS)).sum(0) - 1


class Box(NamedTuple):
    """The distances (B, r) to the `near` and the `far` face along each axis, for one test sample; ∞ if it has none.

    A candidate that may not leave the simplex absorbs less of the noise. In standard units the simplex is replaced by
    a box, so that each axis adds (Z − δ)₊² / 2 for each of its two faces, and the law is a mixture of χ² laws.
    """

    near: Array
    far: Array

    @classmethod
    def around(cls, vertices: Array, candidate: Array) -> "Box":
        """From the simplex's vertices (B, r, M), with the candidate (B, M) at the origin.

        The axes and the near faces are those of Dikin's ellipsoid, in which no probability changes by more than itself.
        """
        squares = candidate**2
        centred = vertices - (vertices @ squares[..., None]) / squares.sum(1)[:, None, None]
        shape = (centred * (squares + TIE_BREAK)[:, None]) @ centred.swapaxes(1, 2)
        radii, axes = np.linalg.eigh(shape)
        along = axes.swapaxes(1, 2) @ vertices
        ends = np.abs([along.min(2), along.max(2)])
        is_seen = ends.max(0) > SEEN
        # Symbols that the channels cannot tell apart can trade probability, which lets the outputs move further.
        room = np.maximum(1, (candidate > 0).sum(1) / (1 + is_seen.sum(1)))[:, None]
        near = np.minimum(np.sqrt(radii.clip(min=0)) * room, ends.min(0))
        return cls(np.where(is_seen, near, np.inf), np.where(is_seen, ends.max(0), np.inf))

    def freedom(self, n: Sizes, tilt: Array) -> Array:
        """(N,): the degrees of freedom of the χ² / 2 that has the same moment generating function at `tilt` < 1."""
        rest = 1 - np.where(np.abs(tilt) < SMALLEST_TILT, SMALLEST_TILT, tilt)[:, None]
        distances = np.sqrt(n)[:, None] * np.array([self.near, self.far])
        beyond = np.exp(-(distances**2) / 2) * erfcx(distances / np.sqrt(2 * rest)) / (2 * np.sqrt(rest))
        generating = 1 + (beyond - ndtr(-distances)).sum(0)
        return (-2 * np.log(generating) / np.log(rest)).sum(1)


@dataclass(frozen=True, eq=False)
class Point:
    """Types (B, S, K, L) of some sequences, and their samples (B, S, K) for each test sample, which may be infinite."""

    types: Array
    weights: Array

    @cached_property
    def is_random(self) -> np.ndarray:
        """(B, S, K, L): the counts that vary."""
        return (self.types > 0) & ((self.weights > 0) & (self.weights < np.inf))[..., None]

    @cached_property
    def finite_weights(self) -> Array:
        """With 0 for unlimited training, whose type is fixed."""
        return np.where(self.weights < np.inf, self.weights, 0)

    @cached_property
    def cells(self) -> Indices:
        """(B, D): the places, among the S·K·L, of those that have samples. Others fill a row that has fewer."""
        is_idle = np.broadcast_to(self.weights[..., None] == 0, self.types.shape).reshape(len(self.types), -1)
        return np.argsort(is_idle, 1, kind="stable")[:, : max(1, (~is_idle).sum(1).max())]

    def packed(self, values: np.ndarray) -> np.ndarray:
        """(B, D), from values that broadcast to (B, S, K, L)."""
        whole = np.broadcast_to(values, np.broadcast_shapes(values.shape, self.types.shape))
        return np.take_along_axis(whole.reshape(len(whole), -1), self.cells, 1)

    def unpacked(self, vectors: Array) -> Array:
        """(N, S, K, L), from (N, D)."""
        whole = np.zeros((len(vectors), self.types[0].size))
        np.put_along_axis(whole, self.cells, vectors, 1)
        return whole.reshape(-1, *self.types.shape[1:])

    @cached_property
    def projection(self) -> Array:
        """(B, D, D): on what each block's fixed total allows."""
        root, block = self.packed(np.sqrt(self.types) * self.is_random), self.cells // self.types.shape[-1]
        is_same_block = block[:, :, None] == block[:, None]
        return np.eye(root.shape[1]) * (root > 0)[:, None] - root[:, :, None] * root[:, None] * is_same_block

    def log_ratio(self, outputs: Array) -> Array:
        """(B, D): the gradient of Σ w·D(type ‖ outputs) in X."""
        is_used = self.is_random & (outputs > 0)
        ratio = np.divide(self.types, outputs, out=np.ones(is_used.shape), where=is_used)
        centred = np.log(ratio) - (self.types * np.log(ratio)).sum(-1, keepdims=True)
        return self.packed(np.sqrt(self.finite_weights[..., None] * self.types) * centred)

    def divergences(self, outputs: Array) -> Array:
        """(B, S, K): D(type ‖ outputs) for the blocks that vary."""
        summands = rel_entr(self.types, outputs) - (self.types - outputs)
        return np.where(self.is_random.any(-1), summands.sum(-1), 0)


@dataclass(frozen=True, eq=False)
class Fit:
    """The fit of the sequences that `members` (S,) marks, whose best `candidate` is (B, M)."""

    channels: Array
    point: Point
    members: np.ndarray
    candidate: Array

    @cached_property
    def outputs(self) -> Array:
        """(B, S, K, L): the candidate's outputs for its members, and their own types for the other sequences."""
        fitted = np.einsum("bm,kml->bkl", self.candidate, self.channels)[:, None]
        return np.where(self.members[:, None, None], fitted, self.point.types)

    @cached_property
    def divergences(self) -> Array:
        """(B, S, K): the value, for each sample of each block."""
        return self.point.divergences(self.outputs)

    @cached_property
    def gradient(self) -> Array:
        """(B, D)."""
        return self.point.log_ratio(self.outputs)

    @cached_property
    def _moves(self) -> tuple[Array, Array]:
        """An orthonormal basis (B, D, r) of what the fit absorbs, and each symbol's place (B, r, M) in it."""
        types, outputs = self.point.types, self.outputs
        weights = np.minimum(self.point.weights, PINNING) * self.members[:, None]
        root = np.divide(np.sqrt(weights[..., None] * types), outputs, out=np.zeros(outputs.shape), where=outputs > 0)
        columns = self.channels.swapaxes(1, 2).reshape(-1, self.channels.shape[1])
        packed, cells = self.point.packed, self.point.cells
        vertices = packed(root)[..., None] * (columns[cells % len(columns)] - packed(outputs)[..., None])

        never_seen = np.einsum("bskl,kml->bm", (types == 0) & (weights[..., None] > 0), self.channels) > 0
        is_strained = self.divergences.max((1, 2))[:, None] > EXACT_FIT
        is_held = (self.candidate < AT_ZERO) & (never_seen | is_strained)
        basis, values, rotation = np.linalg.svd(vertices * ~is_held[:, None], full_matrices=False)
        is_seen = values > HIDDEN * np.maximum(values[:, :1], 1)
        places = (values * is_seen)[..., None] * rotation
        return basis * is_seen[:, None], places

    @cached_property
    def hessian(self) -> Array:
        """(B, D, D), whose eigenvalues lie from 0 to 1."""
        absorbed = self.point.projection @ self._moves[0]
        is_member = self.point.packed(self.members[:, None, None])[:, None]
        return self.point.projection * is_member - absorbed @ absorbed.swapaxes(1, 2)

    @cached_property
    def diagonal(self) -> Array:
        """(B, D): that of the Hessian. Its sum is the fit's degrees of freedom."""
        return np.einsum("bii->bi", self.hessian)

    @cached_property
    def box(self) -> Box:
        """How far the candidate can move before it leaves the simplex. That never binds if any types fit exactly."""
        if is_unconstrained(self.channels):
            return Box(*np.empty((2, 1, 0)))
        return Box.around(self._moves[1], self.candidate)


def bartlett_excess(expected: Array, hessian_diagonal: Array) -> Array:
    """How far the mean of twice a fit lies above its degrees of freedom, from the cells' (N, D) expected counts.

    A Poisson count with mean m has a mean deviance of about 1 + 1/(6m), and a cell with leverage h keeps the share
    1 − h² of that excess. For one clear channel this is Williams's correction to the G-test.
    """
    own = np.where(expected < _MEANS[-1], np.interp(expected, _MEANS, _EXCESSES), 1 / (6 * np.maximum(expected, 1)))
    share = np.where(own > 0, 1 - (1 - hessian_diagonal) ** 2, hessian_diagonal)  # an empty cell loses its freedom
    return (own * share).sum(-1)
