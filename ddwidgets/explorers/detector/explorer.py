"""The explorer of the test itself, on drawn samples or on the user's data."""

import warnings

from ...detection.decision import Decision
from ...detection.samples import DependenceWarning
from ...detection.settings import checked_levels
from ...frame.explorer import Explorer
from ...frame.parts import NETWORK
from ...frame.settings import Setting, one_of, sample_size
from ...model import limits
from ...model.presets import menu
from ...model.validation import Array, scalar, whole_number
from ...panels.panel import Panel
from ...panels.scene import Settings
from ...readings.sensors import Sensors
from ...widgets.traits import EDITING, Proposed
from . import panels, samples
from .controls import DataControls, DataPage, RegionsView, ThresholdControls
from .settings import DATA_SETTINGS, OWN_DATA


class DetectorExplorer(Explorer):
    """Run the test on simulated samples, or on your own. `result` is the `Decision`.

    `training` and `test` take counts, samples, or a table of counts or of raw readings: anything that `read_table`
    takes or gives. For readings, `label`, `groups` and `sensors` name columns and `levels=3` cuts them; by default the
    label is guessed and the best three sensors are picked. `threshold` is "level" (with `level=0.05`) or "lam"; by
    default your own training data gets a level. Simulated samples follow `n=40`, `truth=0` and `seed=0`. Its panels are
    "types", "statistics", "regions" and "network". It takes the arguments of `Explorer` too.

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
        "seed": Setting(0, lambda value, _: whole_number(value, "seed", 0, 2**63), solved=True),
        "threshold": Setting("auto", one_of("threshold", ("auto", "level", "lam")), solved=True),
        "level": Setting(0.05, lambda value, _: scalar(checked_levels(value), "level"), solved=True),
        **DATA_SETTINGS,
    }
    EXTRAS = (ThresholdControls, DataControls)
    PAGES = {"data": DataPage}
    PANELS = {
        "types": Panel("Types", panels.observed_types, main=True, height=170),
        "statistics": Panel("Statistics", panels.against_threshold, main=True, height=170),
        "regions": Panel(
            "Decision regions",
            panels.regions,
            view=RegionsView,
            parts=panels.region_parts,
            depends=panels.regions_depend,
        ),
        "network": NETWORK._replace(draw=lambda scene, _: NETWORK.draw(scene), parts=panels.network_parts),
    }

    n = Proposed(help="The number of test samples that are drawn.")
    truth = Proposed(help="The hypothesis that test samples are drawn from.", dependent=True)
    seed = Proposed(help="The seed of the drawn samples.")
    level = Proposed(help="The false-alarm level.")
    describe = staticmethod(panels.readout)

    def solve(self, settings: Settings) -> Decision:
        lam, level = (None, settings.level) if samples.uses_level(settings) else (settings.problem.lam, None)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DependenceWarning)  # the readout says it
            return samples.training(settings).detector(lam, level).decide(samples.test(settings).sample)

    def idle(self, settings: Settings) -> set[str]:
        idle = {"lam"} if samples.uses_level(settings) else set()
        if settings.training:
            idle |= {"presets", "alpha", "distributions"}
            idle |= set() if settings.training.on_problem else {"channels", "network"}
            idle |= {"n"} if settings.test and not samples.test(settings).set_aside else set()
            idle |= set() if panels.drawable_channels(settings) else {"regions"}
        return idle if settings.training else idle | {"data"}

    @property
    def sensors(self) -> Sensors | None:
        """What `from_readings` gives for your table of readings, if you brought one."""
        return samples.training(self.state.settings).sensors

    def use(self, training: object = None, test: object = None) -> None:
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
        training, test = panels.counts(self.state.settings)
        return training.copy(), test.copy()
