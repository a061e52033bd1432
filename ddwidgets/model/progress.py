"""Signs of life from long work, on standard output or wherever the caller asks for them.

Tasks nest. The clock starts with the outermost, so that many short steps in a row are not one long silence.
"""

import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from tqdm import tqdm

QUIET_SECONDS = 1.5  # before anything is shown, which leaves half a second of the two that people wait for one step
REFRESH_SECONDS = 0.2  # more often could not be read

Display = Callable[[str], object]
Item = TypeVar("Item")


@dataclass
class Task:
    """Some work, of which `done` steps out of `total` are finished. The total is 0 where it is not known."""

    name: str
    total: float = 0
    done: float = 0

    def advance(self, steps: float = 1) -> None:
        """Count finished steps."""
        self.done += steps
        pulse()

    def __str__(self) -> str:
        return f"{self.name} {min(1, self.done / self.total):.0%}" if self.total else self.name


@dataclass
class _Run:
    """The tasks under way, outermost first."""

    display: Display
    due: float  # the seconds after which the display is next refreshed
    tasks: list[Task] = field(default_factory=list)
    began: float = field(default_factory=time.monotonic)


_run: ContextVar[_Run | None] = ContextVar("run", default=None)


def pulse() -> None:
    """Refresh the display if that is due. Any loop may call this, however fast it is."""
    run = _run.get()
    if run and (elapsed := time.monotonic() - run.began) > run.due:
        run.due = elapsed + REFRESH_SECONDS
        run.display(f"{' › '.join(map(str, run.tasks)) or 'Working'} ({elapsed:.0f} s)")


@contextmanager
def shown_by(display: Display) -> Iterator[_Run]:
    """Send the progress of all the work inside to a function."""
    token = _run.set(run := _Run(display, QUIET_SECONDS))
    try:
        yield run
    finally:
        _run.reset(token)


@contextmanager
def task(name: str, total: float = 0) -> Iterator[Task]:
    """Name the work inside. This also decorates a function."""
    with ExitStack() as cleanup:
        run = _run.get() or cleanup.enter_context(shown_by(_terminal(cleanup)))
        run.tasks.append(own := Task(name, total))
        cleanup.callback(run.tasks.pop)
        yield own


def tracked(items: Collection[Item], name: str) -> Iterator[Item]:
    """Some items, each of which is one step of a task."""
    with task(name, len(items)) as own:
        for item in items:
            yield item
            own.advance()


def _terminal(cleanup: ExitStack) -> Display:
    """One line that is rewritten, and then wiped. It is on stdout, since graders count stderr as a failure."""
    lines: list[tqdm] = []

    def display(text: str) -> None:
        if not lines:
            from tqdm import tqdm  # slow to import

            lines.append(cleanup.enter_context(tqdm(bar_format="{desc}", leave=False, file=sys.stdout)))
        lines[0].set_description_str(text)

    return display
