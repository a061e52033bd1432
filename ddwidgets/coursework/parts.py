"""The three kinds of question (give a number, write a function, reach a target), and how each judges an answer."""

import io
import math
import os
import sys
import traceback
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from types import FrameType
from typing import SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

from ..model.validation import Array, InputError

TOLERANCE = 1e-3  # relative: four significant digits always pass
ZERO = 1e-9  # what a root finder leaves of an answer that is exactly 0
UNIT_SLIPS = {
    "That is in bits. Use natural logarithms.": 1 / math.log(2),
    "That uses base-10 logarithms. Use natural ones.": 1 / math.log(10),
    "The sign is wrong.": -1.0,
}
PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"
# These only hold numbers, so a student may always build a problem and read a result.
CONTAINERS = {f"ddwidgets.{name}" for name in ("model.problem", "model.names", "model.results", "exponents.results")}

Numeric = ArrayLike | SupportsFloat  # a result of this package is one too
Allowed = Collection[Callable[..., object]] | None
Case = tuple[object, ...]


class ForTheStudent(Exception):
    """An error that a notebook shows as its message alone. A traceback would show the checker's source."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class WrongAnswer(ForTheStudent, AssertionError):
    """An answer is not right. The message is a hint, and a notebook shows nothing else."""


@dataclass(frozen=True)
class Number:
    """A part whose answer is a number or an array. It passes within 0.1%.

    Args:
        right: the right answer.
        hint: what to say of a wrong answer that is none of the slips.
        slips: for each usual slip, what to say and the answer that it leads to.
        in_nats: also recognise bits, base-10 logarithms and a wrong sign.

    >>> Number(0.5, hint="Count the outcomes.", slips={"That is the odds.": 1}).judge(1)
    Traceback (most recent call last):
    ddwidgets.coursework.parts.WrongAnswer: That is the odds.
    """

    right: Numeric
    _: KW_ONLY
    hint: str
    slips: Mapping[str, Numeric] = field(default_factory=dict)
    in_nats: bool = False

    def judge(self, answer: object, hidden: bool = False) -> None:
        """Raise `WrongAnswer` unless the answer is right."""
        _compare(answer, self.right, self.slips, self.hint, in_nats=self.in_nats)


@dataclass(frozen=True)
class Function:
    """A part whose answer is a function that the student writes. It fails if it calls this package to do the work.

    Args:
        right: the right function.
        cases: tuples of arguments, which the self-check tries.
        hidden: more cases, which only marking tries, each under the words that feedback may use for it.
        hint: what to say of a wrong answer that is none of the slips.
        slips: for each usual slip, what to say and a function that makes it.
        may_use: the functions of ddwidgets that an answer may call. None allows all.
        in_nats: also recognise bits, base-10 logarithms and a wrong sign.
    """

    right: Callable[..., Numeric]
    _: KW_ONLY
    cases: Sequence[Case]
    hint: str
    hidden: Mapping[str, Case] = field(default_factory=dict)
    slips: Mapping[str, Callable[..., Numeric]] = field(default_factory=dict)
    may_use: Allowed = ()
    in_nats: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.hidden, Mapping):
            raise InputError('hidden is no dict. Give each case its words, as in {"a zero in p": (p, q)}.')
        if not self.cases or not all(isinstance(case, tuple) for case in [*self.cases, *self.hidden.values()]):
            raise InputError("cases needs a tuple of arguments for each case, as in [(p, q)], or [(x,)] for just one.")

    def at(self, *case: object) -> Number:
        """The part that asks for this function's value on one case."""
        with np.errstate(all="ignore"):  # a slip may well divide by 0
            slips = {text: slip(*case) for text, slip in self.slips.items()}
        return Number(self.right(*case), hint=self.hint, slips=slips, in_nats=self.in_nats)

    def judge(self, answer: object, hidden: bool = False) -> None:
        """Raise `WrongAnswer` unless the function is right on the cases, and with `hidden` on those too."""
        if not callable(answer):
            raise WrongAnswer("This part asks for a function. Pass the function itself, without calling it.")
        for case in self.cases:
            self._try(answer, case, is_hidden=False)
        for words, case in self.hidden.items() if hidden else ():
            try:
                self._try(answer, case, is_hidden=True)
            except WrongAnswer as wrong:
                raise WrongAnswer(f"Your function passes the self-check, but fails on {words}. {wrong}") from None

    def _try(self, answer: Callable[..., object], case: Case, *, is_hidden: bool) -> None:
        value = _call(answer, case, self.may_use, is_hidden=is_hidden)
        right = self.right(*case)
        try:
            _compare(value, right, {}, self.hint, in_nats=False)
        except WrongAnswer:
            self.at(*case).judge(value)  # the slips are worked out only now, since each may take a solve


@dataclass(frozen=True)
class Target:
    """A part that any answer passes if it scores enough. `Task.keep` shows the score under a widget.

    Args:
        score: from an answer to a number. It may raise `WrongAnswer`. To paint a `ProportionSimplex`, it must also
            take an array with an answer in each row.
        target: the least score that passes.
        right: one answer that passes.
        name: what the readout calls the score.
        hint: what to say of an answer that falls short, or a function from that answer to the words.
    """

    score: Callable[[Array], Numeric]
    _: KW_ONLY
    target: float
    right: Numeric
    name: str
    hint: str | Callable[[Array], str]

    def __post_init__(self) -> None:
        if not 0 < self.target < math.inf:
            raise InputError(f"target is {self.target}. Use a positive number: students see their share of it.")

    def reached(self, answer: object) -> float:
        """An answer's score."""
        value = numeric(answer)
        try:
            score = np.asarray(self.score(value), float)
        except InputError as error:
            raise WrongAnswer(f"That cannot be scored. {error}") from None
        if score.size != 1:
            raise WrongAnswer(f"That is {score.size} answers. Give one.")
        return score.item()

    def share(self, score: float) -> str:
        """A score in words. It is rounded down, so that one which falls short never reads 100%."""
        return f"{np.floor(1000 * score / self.target) / 10:.1f}% of the target"

    def judge(self, answer: object, hidden: bool = False) -> None:
        """Raise `WrongAnswer` unless the answer reaches the target."""
        if not (score := self.reached(answer)) >= self.target:
            hint = self.hint if isinstance(self.hint, str) else self.hint(numeric(answer))
            raise WrongAnswer(f"That reaches {self.share(score)}. {hint}")


Part = Number | Function | Target


def numeric(answer: object) -> Array:
    """An answer as an array of floats."""
    if answer is None:
        raise WrongAnswer("There is no answer yet: it is None. In a function, is a return statement missing?")
    try:
        value = np.asarray(answer, float)
    except (TypeError, ValueError, OverflowError):
        raise WrongAnswer(f"The answer is a {type(answer).__name__}, and should be numeric.") from None
    if np.isnan(value).any():
        raise WrongAnswer("The answer is NaN. Remember that 0 · ln 0 counts as 0.")
    return value


def _compare(answer: object, right: Numeric, slips: Mapping[str, Numeric], hint: str, *, in_nats: bool) -> None:
    """Pass an answer within 0.1% of the right one. Otherwise name the slip that explains it, or give the hint."""
    value, right = numeric(answer), np.asarray(right, float)
    if value.shape != right.shape:
        raise WrongAnswer(f"The answer has shape {value.shape}, and should have shape {right.shape}.")

    def is_near(other: Numeric) -> bool:
        array = np.asarray(other)
        return array.shape == value.shape and np.allclose(value, array, rtol=TOLERANCE, atol=ZERO)

    if is_near(right):
        return
    units = {text: factor * right for text, factor in UNIT_SLIPS.items()} if in_nats else {}
    if np.allclose(value, right, rtol=10 * TOLERANCE, atol=0):
        hint = "That is close, but not within 0.1%. Keep more digits."
    raise WrongAnswer(next((text for text, wrong in {**slips, **units}.items() if is_near(wrong)), hint))


def _call(function: Callable[..., object], case: Case, may_use: Allowed, *, is_hidden: bool) -> object:
    """The function's value on copies of some arguments. Whatever goes wrong becomes a hint."""
    arguments = [np.array(x) if np.asarray(x).ndim else x for x in case]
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

    def watch(frame: FrameType, event: str, _: object) -> None:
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
