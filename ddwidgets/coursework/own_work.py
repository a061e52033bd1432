"""Run a student's function, and notice if it hands its work to this package."""

import io
import os
import sys
import traceback
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from .comparing import WrongAnswer

PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"
# These only hold numbers, so a student may always build a problem and read a result.
CONTAINERS = {f"ddwidgets.{name}" for name in ("model.problem", "model.names", "model.results", "exponents.results")}

Allowed = Collection[Callable[..., Any]] | None


def call(function: Callable[..., Any], case: tuple[Any, ...], may_use: Allowed, *, is_hidden: bool) -> Any:
    """The function's value on copies of some arguments. Whatever goes wrong becomes a hint."""
    arguments = [np.array(x) if np.ndim(x) else x for x in case]
    try:
        with _quiet(is_hidden), _watching(may_use) as borrowed:
            value = function(*arguments)
    except NotImplementedError:
        raise WrongAnswer("There is no answer yet: the function still raises NotImplementedError.") from None
    except KeyboardInterrupt:
        raise WrongAnswer("Your function was stopped before it finished. Does a loop never end?") from None
    except (Exception, SystemExit) as error:
        raise WrongAnswer(_describe(error, is_hidden)) from None
    if borrowed:
        allowed = ", ".join(f"dd.{each.__name__}" for each in may_use or ())
        mend = f"Of ddwidgets, it may use only {allowed}." if allowed else "Write it with NumPy and SciPy."
        raise WrongAnswer(f"This part asks for your own work, but your function calls {borrowed[0]}. {mend}")
    return value


@contextmanager
def _quiet(is_hidden: bool) -> Iterator[None]:
    """nbgrader gives no marks to a cell that writes to stderr, and a print could show a hidden case."""
    with (
        warnings.catch_warnings(action="ignore"),
        redirect_stderr(io.StringIO()),
        redirect_stdout(None if is_hidden else sys.stdout),
    ):
        yield


@contextmanager
def _watching(may_use: Allowed) -> Iterator[list[str]]:
    """Collect the names of the package's functions that are called, but for those that an allowed one calls."""
    borrowed: list[str] = []
    allowed = {getattr(each, "__code__", None) for each in may_use or ()}
    outermost: FrameType | None = None

    def watch(frame: FrameType, event: str, _: Any) -> None:
        nonlocal outermost
        if outermost is not None:
            if frame is outermost and event == "return":
                outermost = None
            return
        code = frame.f_code
        if event == "call" and code.co_filename.startswith(PACKAGE) and code.co_filename != __file__:
            outermost, is_import = frame, code.co_name == "<module>"
            if not (is_import or frame.f_globals["__name__"] in CONTAINERS or code in allowed):
                borrowed.append(f"ddwidgets' {code.co_qualname.split('.')[0]}")

    previous = sys.getprofile()
    sys.setprofile(previous if may_use is None else watch)
    try:
        yield borrowed
    finally:
        sys.setprofile(previous)


def _describe(error: BaseException, is_hidden: bool) -> str:
    """What was raised, and at which of the student's lines. The error's own text could quote a hidden case."""
    _, *frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename == frames[0].filename and frame.line]
    place = f" at the line `{own[-1].line}`" if own else ""
    detail = "." if is_hidden else f": {error}"
    return f"Your function raised {type(error).__name__}{place}{detail}"
