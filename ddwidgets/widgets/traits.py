"""How a widget changes: under one lock, and through traits that keep traitlets' promises.

A component's value and an explorer's problem change together with other things, which a plain trait cannot do. So
such a trait is `Proposed` to its owner, and `Proposing` owners share all that traitlets expects of them.
"""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import traitlets

from ..model.validation import InputError

# Makes an edit, its solve and its drawing one step. JupyterLab may run a widget's callbacks on another thread than the
# cells. There is one lock for all, because linked widgets change one another, and two taken in both orders deadlock.
EDITING = threading.RLock()

Traits = dict[str, Any]  # values by the name of their trait


class TraitInputError(InputError, traitlets.TraitError):
    """A trait refused a value."""


class Proposed(traitlets.TraitType):
    """A trait whose owner holds its value. Reading asks the owner's `current`, and assigning calls its `propose`.

    A `dependent` one is checked against others, as labels are against the size of a value. While notifications are
    held, one that does not fit yet is tried again at the end.
    """

    name: str

    def __init__(self, help: str, *, read_only: bool = False, dependent: bool = False) -> None:
        super().__init__(help=help, read_only=read_only)
        self.dependent = dependent

    def get(self, obj: Any, cls: type | None = None) -> Any:
        return obj.current(self.name)

    def __set__(self, obj: Any, value: object) -> None:
        self.set(obj, value)

    def set(self, obj: Any, value: object) -> None:
        with EDITING:
            if self.read_only:
                if value is not self.get(obj):
                    raise TraitInputError(f"{self.name} is read-only. Assign what it is computed from instead.")
                return
            try:
                obj.propose(self.name, value)
            except InputError as error:
                if obj._waiting is None or not self.dependent:
                    raise TraitInputError(*error.args).with_traceback(error.__traceback__) from error.__cause__
                obj._waiting[self.name] = value
            else:
                if obj._waiting:
                    obj._waiting.pop(self.name, None)


class Proposing(traitlets.HasTraits):
    """The owner of some `Proposed` traits. It passes every change through `validated`, and then calls `announce`.

    `_trait_values`, where traitlets keeps values, has each as the observers last heard of it.
    """

    _waiting: Traits | None = None  # while notifications are held, the dependent traits that do not fit yet

    def current(self, name: str) -> Any:
        """The value of a trait."""
        raise NotImplementedError

    def propose(self, name: str, value: object) -> None:
        """Check a value, and make it the trait's."""
        raise NotImplementedError

    def checkpoint(self) -> Callable[[], None]:
        """A function that puts everything back as it is now."""
        raise NotImplementedError

    def proposed(self) -> list[str]:
        """The names of the `Proposed` traits."""
        return [name for name, trait in self._traits.items() if isinstance(trait, Proposed)]

    def validated(self, changes: Mapping[str, object]) -> Traits:
        """Run the `@validate` methods on some checked values, and return those that they altered, unchecked."""
        if self._cross_validation_lock:
            return {}
        altered = {}
        for name in self.proposed():
            if name in changes:
                try:
                    value = self._traits[name]._cross_validate(self, changes[name])
                except traitlets.TraitError as error:
                    if type(error) is not traitlets.TraitError:
                        raise
                    raise TraitInputError(*error.args) from error  # so that the screen shows it as a refusal
                if not is_same(value, changes[name]):
                    altered[name] = value
        return altered

    def announce(self) -> None:
        """Tell the observers of each trait that has changed, unless notifications are held."""
        if self._waiting is None:
            for name in self.proposed():
                if self._is_unannounced(name):
                    old, new = self._trait_values.get(name), self.current(name)
                    self._trait_values[name] = new
                    self._notify_trait(name, old, new)

    @contextmanager
    def hold_trait_notifications(self) -> Iterator[None]:
        """Put off validators and observers to the end of a block. A `TraitError` takes back all of its changes."""
        with EDITING:
            if self._cross_validation_lock or self._waiting is not None:
                with super().hold_trait_notifications():
                    yield
                return
            restore, self._waiting = self.checkpoint(), {}
            try:
                with super().hold_trait_notifications():
                    yield
                    self._settle()
            except traitlets.TraitError:
                restore()
                raise
            finally:
                self._waiting = None
                self.announce()

    def _settle(self) -> None:
        """At the end of a held block, assign what had to wait, and validate what has changed."""
        try:
            for name, value in dict(self._waiting or {}).items():
                self.propose(name, value)
            for name in self.proposed():
                if self._is_unannounced(name) and not self._traits[name].read_only:
                    value = self._traits[name]._cross_validate(self, self.current(name))
                    if not is_same(value, self.current(name)):
                        self.propose(name, value)
        except InputError as error:
            raise TraitInputError(*error.args) from error

    def _is_unannounced(self, name: str) -> bool:
        if name not in self._trait_values:
            return True
        old, new = self._trait_values[name], self.current(name)
        return old is not new if self._traits[name].read_only else not is_same(old, new)  # a result's == is its value's


def is_same(one: object, other: object) -> bool:
    """Whether two values of a trait are equal, either of which may be an array."""
    if one is other:
        return True
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        return isinstance(one, np.ndarray) and isinstance(other, np.ndarray) and np.array_equal(one, other)
    return type(one) is type(other) and bool(one == other)
