"""How colour roles reach the browser. Greys and the accent follow the notebook's theme."""

from ..panels.palette import PAPER

THEMED = ("ink", "muted", "grid", "paper", "accent")


def colour(role: str) -> str:
    """The CSS colour of a role."""
    return f"var(--dd-{role})" if role in THEMED else PAPER[role]


def text_colour(role: str) -> str:
    """The same, drawn towards the ink until it can be read on a light page and on a dark one."""
    return colour(role) if role in THEMED else f"color-mix(in srgb, {PAPER[role]} 76%, var(--dd-ink))"
