"""The explorer of the test itself, on drawn samples or on the user's data."""

import warnings
from functools import partial
from typing import Any

import ipywidgets as w
import traitlets

from ..detection import rules, tables
from ..detection.counts import DependenceWarning, Network
from ..detection.decision import Decision
from ..detection.detector import Detector, is_table
from ..detection.drawing import draw
from ..model.presets import menu
from ..model.problem import Problem
from ..model.validation import Array, InputError, whole_number
from ..panels import detector
from ..panels.palette import hypothesis
from ..panels.plot import Unit
from ..widgets.base import reveal, row
from ..widgets.fields import Upload, button, choose
from .base import MAX_HYPOTHESES, Figure
from .regions import Regions
from .sized import SizedExplorer
from .stage import MAIN_HEIGHT, PlotView, View, main


def types_view(explorer: "DetectorExplorer") -> View:
    """The observed types."""
    return PlotView(
        lambda problem, decision, _: detector.observed_types(
            problem, *explorer.counts(), tuple(map(str, decision.labels))
        ),
        MAIN_HEIGHT,
        explorer,
    )


class DetectorExplorer(SizedExplorer):
    """Run the test with the problem's channels and λ. `result` is the `Decision`.

    Samples are drawn from the problem's distributions, unless `training` or `test` give your own, as counts or
    as a tidy table. Its panels are "types", "statistics" and "regions". The other arguments are those of
    `Explorer`.

    >>> explorer = DetectorExplorer(training=[[[70, 20, 10]], [[10, 30, 60]], [[20, 70, 10]]], test=[[3, 7, 10]])
    >>> explorer.result.label
    'H2'
    """

    TITLE = "The test on data"
    PRESETS = {  # a few dozen samples need a higher threshold than the exponents' presets have
        name: preset._replace(problem=preset.problem.replace(lam=0.17))
        for name, preset in menu("three in view", "gutman", "three classes", "noise or erasure", "close pair").items()
    }
    HYPOTHESES = MAX_HYPOTHESES
    PANELS = {
        "types": ("", types_view),
        "statistics": main(detector.against_threshold),
        "regions": ("Decision regions", Regions),
    }

    truth = traitlets.Int(min=0, help="The hypothesis that test samples are drawn from.")
    seed = traitlets.Int(min=0, help="The seed of the drawn samples.")

    def __init__(
        self,
        problem: Problem | None = None,
        *,
        training: Any = None,
        test: Any = None,
        truth: int = 0,
        seed: int = 0,
        n: int = 40,
        **options: Any,
    ) -> None:
        first = self.admit(next(iter(self.PRESETS.values())).problem if problem is None else problem)
        self._own: dict[str, Any] = {}
        self._placed: tuple[Any, Array] | None = None  # a dragged test sample, and the draw that it replaces
        self._own = self._read(first, training, test)
        self.truth = whole_number(truth, "truth", 0, len(first.distributions) - 1)
        self.seed = whole_number(seed, "seed", 0, 2**63)
        super().__init__(first, n=n, **options)
        self.observe(lambda _: self.refresh(), ["truth", "seed"])

    @property
    def rule(self) -> str:
        """The binary test for two classes, and the test with rejection for more."""
        return rules.rule_for(None, len(self.counts()[0]))

    def use(self, training: Any = None, test: Any = None) -> None:
        """Bring training data, test data or both. What is not given stays as it is."""
        self._own = self._read(self.problem, training, test)
        self.refresh()

    def draw(self) -> None:
        """Draw fresh samples in place of those that were drawn."""
        self.seed += 1

    def forget(self) -> None:
        """Go back from the user's data to drawn samples."""
        self._own, self._placed = {}, None
        self.refresh()

    def place(self, test: Array) -> None:
        """Show other test counts until the sample that they stand in for changes."""
        self._placed = (self._samples()[1].tobytes(), test)
        self.refresh()

    def counts(self) -> tuple[Array, Array]:
        """The training counts (m, K, L) and the test counts (K, L) on show."""
        training, test = self._samples()
        return training, self._placed[1] if self._placed and self._placed[0] == test.tobytes() else test

    def solve(self, problem: Problem) -> Decision:
        training, test = self.counts()
        return Detector(problem, problem.lam, labels=self._own.get("labels")).fit(training).decide(test)

    def describe(self, unit: Unit) -> tuple[list[Figure], str]:
        decision, (training, test) = self.result, self.counts()
        chosen = int(decision)
        name = "reject" if chosen == rules.REJECT else str(decision.label)
        source = (
            f"drawn from {self.problem.hypotheses[self._truth]}"
            if test.tobytes() == self._drawn()[1].tobytes()
            else "of your own"
        )
        sentence = f"{test.sum():,.0f} test samples {source}, and {training.sum():,.0f} for training: "
        notes = self._own.get("training notes", []) + self._own.get("test notes", [])
        figure = Figure("Decision", name, "muted" if chosen == rules.REJECT else hypothesis(chosen))
        return [figure], " ".join([f"{sentence}{decision.verdict()}.", *notes[:1]])

    def arguments(self) -> dict[str, Any]:
        training, test = (x.astype(int).tolist() for x in self.counts())
        own = {"training": training} if "training" in self._own else {}
        own |= {"test": test} if test != self._drawn()[1].tolist() else {}
        return super().arguments() | {"truth": self._truth, "seed": self.seed} | own

    def extra_controls(self) -> list[Any]:
        guarded = self.message.guarded
        self.source = w.Dropdown(description="Test from", _dom_classes=["dd-grow"])
        self.quiet.watch(self.source, guarded(self._pick))
        self.again = button("Draw again", "Draw fresh samples", guarded(self.draw))
        self.uploads = {
            name: Upload(f"{name.title()} CSV", ".csv,.tsv,.txt", self.message, partial(self._upload, name))
            for name in ("training", "test")
        }
        self.forgetting = button("Clear", "Go back to drawn samples", guarded(self.forget))
        return [*super().extra_controls(), row(self.source, self.again), row(*self.uploads.values(), self.forgetting)]

    def show_controls(self, unit: Unit) -> None:
        super().show_controls(unit)
        with self.quiet():
            choose(self.source, self.problem.hypotheses, self._truth)
        reveal(self.forgetting, self._own)

    @traitlets.validate("problem")
    def _check_problem(self, proposal: Any) -> Problem:
        problem = self.admit(proposal.value)
        try:
            for name in {"training", "test"} & self._own.keys():
                Network.of(problem).counts(self._own[name], name)
        except InputError as error:
            raise InputError(f"Your data does not suit these channels: {error} Or press Clear first.") from None
        return problem

    @property
    def _truth(self) -> int:
        return min(self.truth, len(self.problem.distributions) - 1)

    def _upload(self, name: str, data: bytes) -> None:
        self.use(**{name: data})

    def _pick(self, truth: int) -> None:
        self.truth = truth

    def _samples(self) -> tuple[Array, Array]:
        training, test = self._drawn()
        return self._own.get("training", training), self._own.get("test", test)

    def _drawn(self) -> tuple[Array, Array]:
        key = (self.problem.without("lam"), self.n, self._truth, self.seed)
        if key != getattr(self, "_key", None):
            self._draws, self._key = draw(*key), key
        return self._draws

    def _read(self, problem: Problem, training: Any, test: Any) -> dict[str, Any]:
        """The user's data after adding these, checked."""
        own, network = dict(self._own), Network.of(problem)
        if training is not None:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DependenceWarning)  # the readout says it
                fitted = Detector(problem, 0).fit(training)
            if len(fitted.labels) > MAX_HYPOTHESES:
                raise InputError(f"training has {len(fitted.labels)} classes, and the limit here is {MAX_HYPOTHESES}.")
            own |= {"training": fitted.training, "labels": fitted.labels, "training notes": list(fitted.notes)}
        if test is not None:
            counts, _, notes = tables.tally(test, network) if is_table(test) else ([test], None, [])
            counts = network.counts(counts, "test")
            if counts.shape[:-2] != (1,) or not counts.any():
                raise InputError("test must be one sample that is not empty. Keep the rows of one label.")
            own |= {"test": counts[0], "test notes": notes}
        return own
