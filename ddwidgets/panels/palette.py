"""Colours by role. Hypotheses take Okabe and Ito's colour-blind-safe set, in every plot and control."""

from functools import cache

import numpy as np

HYPOTHESES = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
PAPER = {
    "ink": "#1f2430",
    "muted": "#6b7280",
    "grid": "#e5e7eb",
    "paper": "#ffffff",
    "accent": "#6d43c0",
    "white": "#ffffff",
    "black": "#000000",
} | {f"h{j}": colour for j, colour in enumerate(HYPOTHESES)}

# A heat map's palette: the colour scale, then these.
SHADES = 251
ZERO, ZERO_STRIPE, INFINITE, INFINITE_STRIPE, CLEAR = range(SHADES, 256)


def hypothesis(j: int) -> str:
    """The colour role of a hypothesis."""
    return f"h{j % len(HYPOTHESES)}"


@cache
def heat() -> np.ndarray:
    """Viridis, then hatched grey for 0, hatched cream for ∞, and nothing."""
    from matplotlib import colormaps

    scale = colormaps["viridis"](np.linspace(0, 1, SHADES), bytes=True)
    marks = [
        (128, 132, 140, 60),
        (128, 132, 140, 120),
        (255, 246, 214, 255),
        (240, 214, 140, 255),
        (0, 0, 0, 0),
    ]
    return np.vstack([scale, marks]).astype(np.uint8)


@cache
def decisions() -> np.ndarray:
    """Each hypothesis's colour, then grey, then each hypothesis's colour again but pale, then nothing."""
    hues = [list(bytes.fromhex(colour[1:])) for colour in HYPOTHESES]
    colours = [*([*hue, 150] for hue in hues), [128, 132, 140, 170], *([*hue, 40] for hue in hues)]
    return np.array(colours + [[0] * 4] * (256 - len(colours)), np.uint8)


@cache
def shade() -> np.ndarray:
    """One hue from nearly clear to strong, which reads on a light or a dark page."""
    return np.column_stack([np.tile([134, 96, 214], (256, 1)), np.linspace(14, 190, 256)]).astype(np.uint8)
