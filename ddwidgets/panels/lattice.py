"""Sample points on a segment, a triangle or a square, and smooth interpolation from them to pixels."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from ..model.validation import Array

Shape = Literal["segment", "triangle", "square"]
SIDE = 256  # pixels
RIM = 0.022  # the width of the band that stands for an edge; a dragged point this close snaps to the edge
WARP = 1.4  # exponents change fastest near the edges, so the samples crowd there


def barycentric(x: Array, y: Array) -> Array:
    """The weights of the left, right and top corners of the triangle (0, 0), (1, 0), (½, 1)."""
    return np.stack([1 - x - y / 2, x - y / 2, y], -1)


def _warp(shape: Shape, u: Array, v: Array, power: float) -> tuple[Array, Array]:
    """Raise shares to a power. In a triangle, (u, v) are the shares of the right and top corners."""
    if shape == "triangle":
        raised = np.stack([u, v, np.where(1 - u - v > 1e-12, 1 - u - v, 0)]) ** power
        return raised[0] / raised.sum(0), raised[1] / raised.sum(0)
    return u**power / (u**power + (1 - u) ** power), v**power / (v**power + (1 - v) ** power)


@dataclass(frozen=True)
class Lattice:
    """Sample points, and the linear map from values at them to pixels."""

    shape: Shape
    used: np.ndarray  # (steps + 1, steps + 1): which nodes of the grid are samples
    u: Array
    v: Array
    on_edge: np.ndarray
    spread: csr_array  # (pixels, samples)
    inside: np.ndarray  # (rows, side)
    stripes: np.ndarray


@lru_cache(maxsize=24)
def lattice(shape: Shape, steps: int, side: int = SIDE, rim: bool = False) -> Lattice:
    """The lattice with `steps` intervals along each side. With `rim`, it paints only a band for each edge."""
    i, j = np.indices((steps + 1, steps + 1))
    used = {"segment": j == 0, "triangle": i + j <= steps, "square": i >= 0}[shape]
    edges = {"segment": [i, steps - i], "triangle": [i, j, steps - i - j], "square": [i, j, steps - i, steps - j]}
    on_edge = (np.min(edges[shape], 0) == 0)[used]
    rows = 24 if shape == "segment" else side
    x, y = np.meshgrid((np.arange(side) + 0.5) / side, 1 - (np.arange(rows) + 0.5) / rows)
    margin = RIM if rim else 0
    if shape == "triangle":
        weights = barycentric(x, y)
        inside, near_edge = weights.min(-1) > -0.5 / side, weights.min(-1) < margin
        weights = np.where(weights < margin, 1e-30, weights) * [1, 1 - 1e-9, 1 - 1e-9] + [1e-9, 0, 0]
        x, y = (weights[..., k] / weights.sum(-1) for k in (1, 2))
    else:
        y = np.full(y.shape, 0.5) if shape == "segment" else y
        inside, near_edge = np.ones(x.shape, bool), np.min([x, y, 1 - x, 1 - y], 0) < margin
        x, y = (np.where(z < margin, 0, np.where(z > 1 - margin, 1 - 1e-9, z)) for z in (x, y))
    inside &= near_edge | (not rim)
    u, v = (z.ravel() * steps for z in _warp(shape, x, y * (shape != "segment"), 1 / WARP))
    left, low = (np.minimum(z.astype(int), steps - 1) for z in (u, v))
    across, up = u - left, v - low
    both = np.maximum(across + up - 1, 0) if shape == "triangle" else across * up
    weights = np.stack([1 - across - up + both, across - both, up - both, both], 1)
    weights[np.abs(weights) < 1e-6] = 0  # so that a pixel on an edge owes nothing to the interior
    numbers = (np.cumsum(used) - 1).reshape(used.shape)
    nodes = numbers[left[:, None] + [0, 1, 0, 1], low[:, None] + [0, 0, 1, 1]]
    entries = (
        weights.ravel(),
        nodes.ravel().astype(np.int32),
        np.arange(0, nodes.size + 1, 4, dtype=np.int32),
    )
    spread = csr_array(entries, shape=(len(u), used.sum()), dtype=np.float32)
    spread.eliminate_zeros()
    stripes = (np.indices(x.shape).sum(0) % (12 * side // SIDE) < 2 * side // SIDE).astype(np.uint8)
    return Lattice(shape, used, *_warp(shape, i[used] / steps, j[used] / steps, WARP), on_edge, spread, inside, stripes)
