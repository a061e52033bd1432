"""The maps of an explorer's quantity over the shares a and b."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from ..model.validation import Array
from . import maps, survey
from .maps import Region, Slice, Square
from .rejection import exponent_name
from .scene import Drawing, Points, Scene, Settings

SHARES = {"a": "test shares a", "b": "training shares b", "ab": "shares a and b"}
FINEST, COARSEST = 28, 6  # intervals along a side of a map


class Maps(NamedTuple):
    """A map each for a and b; or, with two channels and both mapped, one square.

    Attributes:
        quantity: its name in the table of quantities, and `symbol` its name on screen.
        mapped: the fields whose map is painted.
        flagged: whether to mark the optimum and the best corner of a `Design`, and not each map's maximum.
    """

    quantity: str
    symbol: str
    mapped: str = "ab"
    flagged: bool = False

    def parts(self, settings: Settings) -> tuple[str, ...]:
        """The fields that have a map each."""
        count = len(settings.problem.channels)
        return () if count == 1 else ("ab",) if count == 2 and self.mapped == "ab" else ("a", "b")

    def depends(self, scene: Scene, part: str) -> Hashable:
        """What a map's picture depends on. Its own point is not among that."""
        settings = scene.settings
        problem = scene.problem.without(*part) if part in self.mapped else None
        return problem, region_of(settings, part), settings.unit, settings.get("mapped")

    def draw(self, scene: Scene, part: str) -> Drawing:
        """The map over one of the `parts`."""
        settings, unit = scene.settings, scene.unit
        region, value = region_of(settings, part), value_of(settings, part)
        if part not in self.mapped:
            return maps.landscape(region, value, SHARES[part].capitalize(), None)
        chosen = settings.get("mapped")
        asking = self._survey(scene, region)
        try:
            points = next(asking)
            while True:
                shares = region.values_at(*points)
                fields = {"a": shares[:, 0], "b": shares[:, 1]} if part == "ab" else {part: shares}
                heights = (yield Points(self.quantity, scene.problem, fields)) * unit.per_nat
                if heights.ndim > 1:
                    heights = heights.min(1) if chosen is None else heights[:, chosen]
                points = asking.send(heights)
        except StopIteration as finished:
            field = finished.value
        symbol = self.symbol if chosen is None else exponent_name(scene.problem.hypotheses, chosen)
        title, flags = f"{symbol} over {SHARES[part]}", self.flags(scene, part)
        return maps.landscape(
            region, value, title, field, quantity=symbol, unit=unit.name, flags=flags, draft=scene.draft
        )

    def flags(self, scene: Scene, part: str) -> list[maps.Flag] | None:
        """What to mark in place of the map's maximum."""
        if not self.flagged:
            return None
        corner, best = (
            np.array([x.a, x.b]) if part == "ab" else getattr(x, part) for x in (scene.result.corner, scene.result)
        )
        return [maps.Flag("best corner", "square", corner), maps.Flag("optimum", "diamond", best)]

    def _survey(self, scene: Scene, region: Region) -> survey.Asking:
        """A survey that is coarser the dearer one value is."""
        problem = scene.problem
        m, outputs = len(problem.hypotheses), sum(map(len, problem.output_names))
        programs = m**2 * (m - 1) if self.quantity == "rejection_exponents" else 1
        cost = programs * max(1, len(problem.symbols) / 6) ** 2 * max(1, outputs / 24)  # relative to a small f_α
        steps = int(np.clip(60 / np.sqrt(cost), COARSEST, FINEST))
        if scene.draft:
            steps = max(COARSEST - 1, steps // 3)
        steps = {"segment": 4 * steps, "square": 3 * steps // 4}.get(region.shape, steps)
        if scene.draft:
            return survey.draft(region.shape, steps)
        return survey.survey(region.shape, steps, 0 if self.flagged else survey.ZOOMS if cost < 10 else 1)


def region_of(settings: Settings, part: str) -> Region:
    """The region that the map of "a", "b" or "ab" covers."""
    problem = settings.problem
    if part == "ab":
        return Square(problem.channel_names)
    return Slice.through(getattr(problem, part), problem.channel_names, settings.corners)


def value_of(settings: Settings, part: str) -> Array:
    """The shares that a map's point stands for."""
    problem = settings.problem
    return np.array([problem.a, problem.b]) if part == "ab" else getattr(problem, part)
