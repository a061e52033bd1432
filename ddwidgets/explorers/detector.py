"""The explorer of the test itself, on drawn samples or on the user's data."""

from typing import Any

from ..detection.decision import Decision
from ..detection.detector import Detector
from ..frame.explorer import Explorer
from ..frame.parts import NETWORK
from ..frame.settings import Setting, sample_size
from ..model import limits
from ..model.locking import EDITING
from ..model.names import HYPOTHESES, Lookup
from ..model.presets import menu
from ..model.validation import Array, whole_number
from ..panels import detector
from ..panels.panel import Panel
from ..panels.scene import Settings
from ..widgets.component import Proposed
from . import detector_data
from .detector_parts import OWN_DATA, DataControls, RegionsView


def _read_truth(value: Any, settings: Settings) -> int:
    return Lookup(settings.problem.hypotheses, HYPOTHESES).choice(value, "truth")


class DetectorExplorer(Explorer):
    """Run the test with the problem's channels and λ. `result` is the `Decision`.

    Samples are drawn from the problem's distributions, unless `training` or `test` give your own, as counts or
    as a tidy table. Its panels are "types", "statistics", "regions" and "network". It takes `n=40`, `truth=0`,
    `seed=0`, and the arguments of `Explorer`.

    >>> explorer = DetectorExplorer(training=[[[70, 20, 10]], [[10, 30, 60]], [[20, 70, 10]]], test=[[3, 7, 10]])
    >>> explorer.result.label
    'H2'
    """

    TITLE = "The test on data"
    PRESETS = {  # a few dozen samples need a higher threshold than the exponents' presets have
        name: preset._replace(problem=preset.problem.replace(lam=0.17))
        for name, preset in menu("three in view", "gutman", "three classes", "noise or erasure", "close pair").items()
    }
    HYPOTHESES = limits.EXPLORER_HYPOTHESES
    SETTINGS = {
        "n": sample_size(40),
        "truth": Setting(0, _read_truth, solved=True),
        "seed": Setting(0, lambda value, _: whole_number(value, "seed", 0, 2**63), solved=True),
        **detector_data.SETTINGS,
    }
    EXTRAS = (DataControls,)
    PANELS = {
        "types": Panel("Types", detector.observed_types, main=True, height=170),
        "statistics": Panel("Statistics", detector.against_threshold, main=True, height=170),
        "regions": Panel(
            "Decision regions",
            detector.regions,
            view=RegionsView,
            parts=detector.region_parts,
            depends=detector.regions_depend,
        ),
        "network": NETWORK,
    }

    n = Proposed(help="The number of test samples that are drawn.")
    truth = Proposed(help="The hypothesis that test samples are drawn from.")
    seed = Proposed(help="The seed of the drawn samples.")
    describe = staticmethod(detector.readout)

    def solve(self, settings: Settings) -> Decision:
        training, test = detector.counts(settings)
        labels = settings.training.labels if settings.training else None
        return Detector(settings.problem, settings.problem.lam, labels=labels).fit(training).decide(test)

    def use(self, training: Any = None, test: Any = None) -> None:
        """Bring training data, test data or both. What is not given stays as it is."""
        given = {name: data for name, data in (("training", training), ("test", test)) if data is not None}
        self.state.change(**given, placed=None)

    def draw(self) -> None:
        """Draw fresh samples in place of those that were drawn."""
        with EDITING:
            self.seed += 1

    def forget(self) -> None:
        """Go back from the user's data to drawn samples."""
        self.state.change(**dict.fromkeys(OWN_DATA))

    def counts(self) -> tuple[Array, Array]:
        """The training counts (m, K, L) and the test counts (K, L) on show."""
        training, test = detector.counts(self.state.settings)
        return training.copy(), test.copy()
