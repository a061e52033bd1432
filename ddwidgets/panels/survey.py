"""Sample a function on a segment, a triangle or a square, find its maximum, and interpolate it to pixels.

A survey is a generator. It yields points (u, v) and is sent the function's values there, so that an explorer can
solve them together with its other panels' points.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ..model.validation import Array
from . import palette

Shape = Literal["segment", "triangle", "square"]
SIDE = 256  # pixels
RIM = 0.022  # the width of the band that stands for an edge; a dragged point this close snaps to the edge
WARP = 1.4  # exponents change fastest near the edges, so the samples crowd there

DRAFT_SIDE = 128  # pixels; the browser smooths the rest
INSET = 0.002  # how far inside an edge the interior is sampled; a share of exactly 0 can have another value
TIE = 1e-7  # values this close, relatively, are equal to within the solver's brackets
ZOOMS = 3  # each places the maximum four times more closely

Asking = Generator[tuple[Array, Array], Array, "Field"]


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


class Field(NamedTuple):
    """A function, sampled and painted."""

    u: Array
    v: Array
    values: Array
    pixels: np.ndarray
    low: float  # the ends of the colour scale
    high: float
    best: tuple[float, float] | None = None  # where the function is `high`; None if it is flat or infinite there
    tied: bool = False  # whether it is as large elsewhere too


def draft(shape: Shape, steps: int) -> Asking:
    """A quick look at the interior, with no maximum."""
    grid = lattice(shape, steps, DRAFT_SIDE)
    values = yield _inset(shape, grid.u, grid.v)
    low, high = _range(values)
    return Field(grid.u, grid.v, values, _paint(grid, values, low, high), low, high)


def survey(shape: Shape, steps: int, zooms: int = ZOOMS) -> Asking:
    """A full look at a function that is 0 or more. A rim around the map shows its values on the edges themselves."""
    grid = lattice(shape, steps)
    inner_u, inner_v = _inset(shape, grid.u[grid.on_edge], grid.v[grid.on_edge])
    answers = yield np.append(grid.u, inner_u), np.append(grid.v, inner_v)
    values, inside = answers[: len(grid.u)], answers[: len(grid.u)].copy()
    inside[grid.on_edge] = answers[len(grid.u) :]
    low, high = _range(answers)

    best, tied = None, False
    if np.isfinite(answers).all() and not _is_flat(low, high):
        best, high, tied = yield from _maximum(grid, values, steps, zooms)
    fine = grid
    for _ in range(min(zooms, 2) if np.isinf(inside).any() and np.isfinite(inside).any() else 0):
        fine, inside = yield from _sharpen(fine, inside)
        high = max(high, _range(inside)[1])
    pixels = _paint(fine, inside, low, high)
    if not np.allclose(values[grid.on_edge], answers[len(grid.u) :], rtol=0, atol=0.03 * (high - low)):
        rim = lattice(shape, steps, rim=True)
        np.copyto(pixels, _paint(rim, values, low, high), where=rim.inside)
    return Field(grid.u, grid.v, values, pixels, low, high, best, tied)


def run(asking: Asking, function: Callable[[Array, Array], Array]) -> Field:
    """Answer a survey with a function."""
    points = next(asking)
    try:
        while True:
            points = asking.send(function(*points))
    except StopIteration as finished:
        return finished.value


def _inset(shape: Shape, u: Array, v: Array) -> tuple[Array, Array]:
    """Points drawn slightly towards the map's middle."""
    corners = 3 if shape == "triangle" else 2
    u, v = (x * (1 - corners * INSET) + INSET for x in (u, v))
    return u, v * (shape != "segment")


def _range(values: Array) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)


def _is_flat(low: float, high: float) -> bool:
    return high - low <= TIE * max(1, abs(high))


def _maximum(
    grid: Lattice, values: Array, steps: int, zooms: int
) -> Generator[tuple[Array, Array], Array, tuple[tuple[float, float], float, bool]]:
    """Where the function is largest, its value there, and whether that is a tie. Of tied points, the most central."""
    margin = TIE * max(1, abs(values.max()))
    ties = np.flatnonzero(values >= values.max() - margin)
    chosen = ties[np.hypot(grid.u[ties] - grid.u[ties].mean(), grid.v[ties] - grid.v[ties].mean()).argmin()]
    best, top = (float(grid.u[chosen]), float(grid.v[chosen])), float(values[chosen])
    for zoom in range(zooms):
        offsets = np.linspace(-1.4, 1.4, 7) / steps / 4**zoom
        near = np.meshgrid(best[0] + offsets, best[1] + offsets if grid.shape != "segment" else [0.0])
        u, v = (z.ravel().clip(0, 1) for z in near)
        if grid.shape == "triangle":
            u, v = u / np.maximum(u + v, 1), v / np.maximum(u + v, 1)
        closer = yield u, v
        if top + margin < closer.max() < np.inf:
            best, top = (float(u[closer.argmax()]), float(v[closer.argmax()])), float(closer.max())
    return best, top, len(ties) > 1 and top <= values.max() + margin


def _sharpen(grid: Lattice, values: Array) -> Generator[tuple[Array, Array], Array, tuple[Lattice, Array]]:
    """Halve the spacing. Only new nodes between a finite and an infinite one are computed."""
    finer = lattice(grid.shape, 2 * (len(grid.used) - 1))
    table, rooted = np.zeros(grid.used.shape), values.min() == 0
    table[grid.used] = _signed_root(grid, values) if rooted else values
    i, j = np.nonzero(finer.used)
    one, other = table[i // 2, (j + 1) // 2], table[(i + 1) // 2, j // 2]
    values, edge = (one + other) / 2, np.isinf(one) != np.isinf(other)
    if rooted:
        values = np.maximum(values, 0) ** 2
    values[edge] = yield _inset(grid.shape, finer.u[edge], finer.v[edge])
    return finer, values


def _paint(grid: Lattice, values: Array, low: float, high: float) -> np.ndarray:
    span = 0 if _is_flat(low, high) else high - low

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
