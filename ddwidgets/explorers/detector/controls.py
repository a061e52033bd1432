"""DetectorExplorer's own controls: the threshold, the data and how it is read, and the regions to drag on."""

from collections.abc import Hashable, Iterable
from functools import partial
from html import escape

import ipywidgets as w

from ...detection.settings import HIGHEST_LEVEL
from ...detection.statistics import shares
from ...errors.experiment import apportion
from ...frame.parts import Part, View
from ...frame.saving import download
from ...panels.plot import Plot
from ...panels.scene import Scene, Settings
from ...widgets.base import reveal, row, stack
from ...widgets.inputs import Checklist, Scale, Toggles, Upload
from ...widgets.simplex import ProportionSimplex
from ...widgets.traits import Traits
from . import panels, samples
from .data import Training, example_files
from .settings import MOST_LEVELS, OWN_DATA, columns

THRESHOLDS = {"level": "False-alarm level", "lam": "Fixed λ"}
DECIMAL_MARKS = {None: "as the file shows", ".": "point: 1,200.5", ",": "comma: 1.200,5"}
NOTABLY_LESS = 2 / 3  # of the rows; an effective size above this is within its own noise
FORMAT = """<details class="dd-note"><summary>What a file looks like</summary>
Raw readings, a row for each moment:
<pre class="dd-code">state,temperature,vibration\nhealthy,61.2,0.94\nworn,66.0,1.71</pre>
Or counts:
<pre class="dd-code">label,channel,symbol,count\nhealthy,vibration,low,70\nworn,vibration,low,12</pre>
A test file is the same, and needs no column for the class.
Workbooks, Parquet and loggers' text files do too. {links}</details>"""

KEY = (
    "<b>Drag the white point</b>, which is the test type. Each diamond is a class's training type.<br><br>"
    "Strong colour: that class fits, and is chosen.<br>Pale colour: it is chosen, but no class fits.<br>"
    "Grey: several fit, and the test rejects."
)
NO_REGIONS = "Regions are drawn for a tested channel with three outputs."


class ThresholdControls(Part):
    """A level or λ."""

    def build(self) -> Iterable[w.Widget]:
        state, message = self.state, self.message
        self.kind = Toggles(message.guarded(lambda index: state.change(threshold=list(THRESHOLDS)[index])))
        self.level = Scale(
            message,
            lambda value, gesture: state.change(gesture, level=min(value, HIGHEST_LEVEL) if gesture else value),
            state.pause,
            hint="The largest chance that the true class fails to fit",
            decades=(-3, 0),
        )
        self._level_row = stack(self.level)
        return [self._level_row, row(self.kind)]

    def follow(self, scene: Scene) -> None:
        has_level = samples.uses_level(scene.settings)
        self.kind.show(list(THRESHOLDS.values()), int(not has_level))
        self.level.show("level", scene.settings.level)
        reveal(self._level_row, has_level)


class DataControls(Part):
    """The user's files, and the class that test samples are simulated from while there is none."""

    def build(self) -> Iterable[w.Widget]:
        state = self.state
        self.source = self.menu("Test from", lambda j: state.change(truth=j)).add_class("dd-grow")
        self.again = self.button("Draw again", "Draw fresh samples", lambda: state.change(seed=state.settings.seed + 1))
        self.uploads = {
            name: Upload(f"{name.title()} file", "", self.message, partial(self._upload, name))
            for name in ("training", "test")
        }
        self.example = self.button("Example", "Load a made-up pump's readings", lambda: state.change(**example_files()))
        self.clear = self.button("Clear", "Go back to simulated data", lambda: state.change(**dict.fromkeys(OWN_DATA)))
        self.status = w.HTML()
        links = (
            download(f"pump-{name}.csv", "text/csv", file, f"Example {name} file")
            for name, file in example_files().items()
        )
        self._simulation = row(self.source, self.again)
        files = row(*self.uploads.values(), self.example, self.clear, kind="dd-tight")
        return [self._simulation, files, self.status, w.HTML(FORMAT.format(links=" ".join(links)))]

    def follow(self, scene: Scene) -> None:
        settings, test = scene.settings, samples.test(scene.settings)
        self.source.show([str(label) for label in samples.training(settings).labels], settings.truth)
        has_data = any(settings[name] for name in OWN_DATA)
        reveal(self.clear, has_data)
        reveal(self.example, not has_data)
        reveal(self._simulation, "n" not in scene.idle)
        reveal(self.source, not settings.test or test.set_aside)
        sources = {"own": "<b>yours</b>", "placed": "placed by hand", "simulated": "simulated"}
        trained = sources["own" if settings.training else "simulated"]
        status = f"Training: {trained}. Test: {sources[test.source]}."
        if test.set_aside:
            why = escape(test.set_aside)
            status += f" <b>Your test file is kept, but not in use.</b> {why}"
            status += " Or upload the training file that goes with it."
        reveal(self.status, has_data)
        self.status.value = f'<div class="dd-note" role="status">{status}</div>'

    def _upload(self, name: str, content: bytes) -> None:
        self.state.change(**{name: content}, placed=None)


class DataPage(Part):
    """What the training data holds and, for readings, what each column is for."""

    def build(self) -> Iterable[w.Widget]:
        state = self.state
        self.label = self.menu("Class in", lambda i: state.change(label=self._labels()[i]))
        self.groups = self.menu("Recording in", lambda i: state.change(groups=self._recordings()[i]))
        self.levels = self.menu("Levels", lambda i: state.change(levels=i + 2))
        self.sensors = Checklist(self.message.guarded(self._pick))
        heading = w.HTML('<div class="dd-note">Sensors, by their association with the class (0 to 1):</div>')
        self.summary, self.reading = w.HTML(), ReadingControls(state, self.message)
        self._columns = stack(stack(self.label, self.groups, self.levels, kind="dd-form"), heading, self.sensors)
        return [self.summary, self._columns, self.reading]

    def follow(self, scene: Scene) -> None:
        settings = scene.settings
        self.summary.value = f'<div class="dd-note">{_classes(samples.training(settings))}</div>'
        self.reading.follow(scene)
        reveal(self._columns, settings.sensors)
        if settings.sensors:
            labels, recordings = self._labels(), self._recordings()
            self.label.show([name or "(all one class)" for name in labels], labels.index(settings.label))
            self.groups.show([name or "(none)" for name in recordings], recordings.index(settings.groups))
            self.levels.show([str(levels) for levels in range(2, MOST_LEVELS + 1)], settings.levels - 2)
            offered = columns(settings)
            notes = {name: found if isinstance(found, str) else f"{found:.2f}" for name, found in offered.items()}
            texts = [f"{name} ({notes[name]})" if settings.label else name for name in offered]
            self.sensors.show(texts, [name in settings.sensors for name in offered])

    def _labels(self) -> list[str | None]:
        return [*self.state.settings.training.label_columns, None]

    def _recordings(self) -> list[str | None]:
        settings = self.state.settings
        return [None, *(name for name in settings.training.table.names if name and name != settings.label)]

    def _pick(self, index: int, is_picked: bool) -> None:
        settings = self.state.settings
        name = list(columns(settings))[index]
        self.state.change(sensors=[*(own for own in settings.sensors if own != name), *[name] * is_picked])


class ReadingControls(Part):
    """How the training file was read, and the means to overrule that where there is any doubt."""

    def build(self) -> Iterable[w.Widget]:
        self.report = w.HTML()
        self.decimal = self.menu("Decimal mark", self._choose_mark)
        self.missing = Checklist(self.message.guarded(self._tick))
        self._marks = stack(self.decimal, kind="dd-form")
        self._cells = stack(w.HTML('<div class="dd-note">Cells that stand for a missing value:</div>'), self.missing)
        return [self.report, self._marks, self._cells]

    def follow(self, scene: Scene) -> None:
        data = scene.settings.training
        reveal(self, data and data.file)
        if data and data.file:
            self.report.value = _report(scene.settings)
            self.decimal.show(list(DECIMAL_MARKS.values()), list(DECIMAL_MARKS).index(data.table.conventions.decimal))
            self.missing.show(list(data.odd_cells), list(data.odd_cells.values()))
            reveal(self._marks, data.table.conventions.decimal or any(own.has_open_mark for own in data.table.columns))
            reveal(self._cells, data.odd_cells)

    def _choose_mark(self, index: int) -> None:
        self.state.change(training=self.state.settings.training.reread(decimal=list(DECIMAL_MARKS)[index]))

    def _tick(self, index: int, is_missing: bool) -> None:
        data = self.state.settings.training
        self.state.change(training=data.with_missing(list(data.odd_cells)[index], is_missing))


def _report(settings: Settings) -> str:
    """How the user's files were read, as HTML. Whatever was left out is counted where it shows while this is shut."""
    table, test = settings.training.table, samples.test(settings)
    in_use = (settings.label, settings.groups, *settings.sensors)
    reported = table.report.columns if settings.training.has_readings else ()  # in counts, each has its role
    entries = [own._replace(left_out="") if own.name in in_use else own for own in reported]
    entries.sort(key=lambda own: not (own.left_out or own.notes))
    omissions = sum(bool(own.left_out) + len(own.notes) for own in entries) + len(test.sample.notes)
    lines = [*table.grid.notes, *(f"Test file: {note}" for note in test.sample.notes), *map(str, entries)]
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    summary = "How the file was read" + f" ({omissions} left out)" * bool(omissions)
    listing = f'<ul class="dd-report" tabindex="0">{items}</ul>'
    return f'<details class="dd-note"><summary>{summary}</summary>{listing}</details>'


def _classes(own: Training) -> str:
    """Each class's amount of data as HTML, and what that is worth where its rows are dependent."""
    unit, sizes, effective = own.sizes
    worth = (
        f", worth about {less:,.0f}" * bool(less < NOTABLY_LESS * size)
        for size, less in zip(sizes, effective, strict=True)
    )
    lines = zip(own.labels, sizes, worth, strict=True)
    return "<br>".join(f"<b>{escape(str(label))}</b>: {size:,.0f} {unit}{note}" for label, size, note in lines)


class RegionsView(View):
    """The decision regions of one channel that has three outputs."""

    def build(self) -> Iterable[w.Widget]:
        self.simplex = ProportionSimplex(description="Test type", height=self.height, styled=False)
        self.chooser = self.menu("Channel", self._choose_channel)
        key = stack(w.HTML(f'<div class="dd-note">{KEY}</div>'), self.chooser)
        self._pair = w.HBox([self.simplex, key], _dom_classes=["dd-pair"])
        self._note = w.HTML(f'<div class="dd-note">{NO_REGIONS}</div>')
        self.bind(self.simplex, self._place)
        return [self._pair, self._note]

    def follow(self, scene: Scene) -> None:
        settings, names = scene.settings, samples.training(scene.settings).network.names
        drawable = panels.drawable_channels(settings)
        reveal(self._pair, drawable)
        reveal(self._note, not drawable)
        reveal(self.chooser, len(drawable) > 1)
        if drawable:
            k = panels.region_channel(settings)
            self.chooser.show([names.channels[i] for i in drawable], drawable.index(k))
            self.simplex.enlarge(settings.lecture)
            self.simplex.show(value=shares(panels.counts(settings)[1][k, :3]), labels=names.outputs[k])

    def paint(self, part: str, plot: Plot | None) -> None:
        self.simplex.paint(plot)

    def _choose_channel(self, index: int) -> None:
        self.state.change(channel=panels.drawable_channels(self.state.settings)[index])

    def _place(self, changes: Traits, gesture: Hashable) -> None:
        test, k = panels.counts(self.state.settings)[1].copy(), panels.region_channel(self.state.settings)
        test[k, :3] = apportion(int(test[k].sum()), changes["value"])
        self.state.change(gesture, placed=test)
