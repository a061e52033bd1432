"""Sample a function on a segment, a triangle or a square, and paint it smoothly between the samples."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ..model.validation import Array
from . import palette

Shape = Literal["segment", "triangle", "square"]
SIDE = 256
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
    spread: csr_array  # (pixels, samples)
    inside: np.ndarray  # (rows, SIDE)
    stripes: np.ndarray


@lru_cache(maxsize=16)
def lattice(shape: Shape, steps: int) -> Lattice:
    """The lattice with `steps` intervals along each side."""
    i, j = np.indices((steps + 1, steps + 1))
    used = {"segment": j == 0, "triangle": i + j <= steps, "square": i >= 0}[shape]
    rows = 24 if shape == "segment" else SIDE
    x, y = np.meshgrid((np.arange(SIDE) + 0.5) / SIDE, 1 - (np.arange(rows) + 0.5) / rows)
    inside = np.ones(x.shape, bool)
    if shape == "triangle":
        weights = barycentric(x, y)
        inside = weights.min(-1) > -0.5 / SIDE
        weights = weights.clip(1e-9)
        x, y = (weights[..., k] / weights.sum(-1) for k in (1, 2))
    u, v = (z.ravel() * steps for z in _warp(shape, x, y * (shape != "segment"), 1 / WARP))
    left, low = u.astype(int), v.astype(int)
    across, up = u - left, v - low
    both = np.maximum(across + up - 1, 0) if shape == "triangle" else across * up
    weights = np.stack([1 - across - up + both, across - both, up - both, both], 1)
    numbers = (np.cumsum(used) - 1).reshape(used.shape)
    nodes = numbers[left[:, None] + [0, 1, 0, 1], low[:, None] + [0, 0, 1, 1]]
    entries = (
        weights.ravel(),
        nodes.ravel().astype(np.int32),
        np.arange(0, nodes.size + 1, 4, dtype=np.int32),
    )
    spread = csr_array(entries, shape=(len(u), used.sum()), dtype=np.float32)
    spread.eliminate_zeros()
    stripes = (np.indices(x.shape).sum(0) % 12 < 2).astype(np.uint8)
    return Lattice(shape, used, *_warp(shape, i[used] / steps, j[used] / steps, WARP), spread, inside, stripes)


class Field(NamedTuple):
    """A function, sampled and painted."""

    u: Array
    v: Array
    values: Array
    pixels: np.ndarray
    low: float  # the ends of the colour scale
    high: float
    best: tuple[float, float] | None  # where the function is largest; None if it is flat or infinite there


def survey(shape: Shape, steps: int, function: Callable[[Array, Array], Array], zooms: int = 0) -> Field:
    """Sample and paint a function that is 0 or more. Each zoom sharpens its maximum and its infinite part."""
    grid = lattice(shape, steps)
    values = function(grid.u, grid.v)
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    flat = high - low <= 1e-8 * max(1, high)
    best = None
    if not flat and len(finite) == len(values):
        best, top = (grid.u[values.argmax()], grid.v[values.argmax()]), high
        for zoom in range(zooms):
            offsets = np.linspace(-1.4, 1.4, 9) / steps / 4**zoom
            near = np.meshgrid(best[0] + offsets, best[1] + offsets if shape != "segment" else [0.0])
            u, v = (z.ravel().clip(0, 1) for z in near)
            if shape == "triangle":
                u, v = u / np.maximum(u + v, 1), v / np.maximum(u + v, 1)
            closer = function(u, v)
            if closer.max() > top + 1e-8:
                best, top = (u[closer.argmax()], v[closer.argmax()]), closer.max()
        high = top if top < np.inf else high
    fine = grid, values
    for _ in range(zooms if 0 < len(finite) < len(values) else 0):
        fine = _sharpen(*fine, function)
        high = max(high, fine[1][np.isfinite(fine[1])].max())
    return Field(grid.u, grid.v, values, _paint(*fine, low, 0 if flat else high - low), low, high, best)


def _sharpen(grid: Lattice, values: Array, function: Callable[[Array, Array], Array]) -> tuple[Lattice, Array]:
    """Halve the spacing. Only new nodes between a finite and an infinite one are computed."""
    finer = lattice(grid.shape, 2 * (len(grid.used) - 1))
    table, rooted = np.zeros(grid.used.shape), values.min() == 0
    table[grid.used] = _signed_root(grid, values) if rooted else values
    i, j = np.nonzero(finer.used)
    one, other = table[i // 2, (j + 1) // 2], table[(i + 1) // 2, j // 2]
    values, edge = (one + other) / 2, np.isinf(one) != np.isinf(other)
    if rooted:
        values = np.maximum(values, 0) ** 2
    values[edge] = function(finer.u[edge], finer.v[edge])
    return finer, values


def _paint(grid: Lattice, values: Array, low: float, span: float) -> np.ndarray:
    def spread(samples: np.ndarray) -> np.ndarray:
        return (grid.spread @ samples.astype(np.float32)).reshape(grid.inside.shape)

    zero, infinite = values == 0, values == np.inf
    levels = (np.where(infinite, low + span, values) - low) / span if span else np.full(len(values), 0.5)
    pixels = (spread(levels) * (palette.SHADES - 1)).clip(0, palette.SHADES - 1).astype(np.uint8)
    if zero.any() and low == 0:
        signed = _signed_root(grid, np.where(infinite, span + 1, np.maximum(values, 0)))
        np.copyto(pixels, palette.ZERO + grid.stripes, where=spread(signed) <= 0)
    if infinite.any():
        np.copyto(pixels, palette.INFINITE + grid.stripes, where=spread(infinite) > 0.5)
    pixels[~grid.inside] = palette.CLEAR
    return pixels


def _signed_root(grid: Lattice, values: Array) -> Array:
    """An exponent leaves 0 like a square. Its root, continued below 0, puts that edge between the samples."""
    size = len(grid.used)
    roots = np.zeros((size + 4, size + 4))
    roots[2:-2, 2:-2][grid.used] = np.sqrt(values)
    i, j = (index + 2 for index in np.nonzero(grid.used))
    di, dj = np.array([[1, -1, 0, 0, 1, -1], [0, 0, 1, -1, -1, 1]])[..., None]
    near, far = roots[i + di, j + dj], roots[i + 2 * di, j + 2 * dj]
    usable = (near > 0) & (far > near) & (far < np.inf)
    near, far = (np.where(x < np.inf, x, 0) for x in (near, far))
    guess = np.where(usable, np.minimum(2 * near - far, 0), 0).sum(0) / np.maximum(usable.sum(0), 1)
    return np.where(values > 0, roots[i, j], np.where(usable.any(0), guess, -near.max(0)))
