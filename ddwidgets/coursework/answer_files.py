"""The file in which a dragged answer outlives the kernel. A check reads it without importing any widget."""

from pathlib import Path

import numpy as np

from ..model.files import Format, write_whole
from ..model.validation import Array, InputError

FORMAT = Format("ddwidgets.answer", 1)


class Dragged(np.ndarray):
    """A widget's value that knows its file, so that a check reads the latest drag and not this copy.

    An array that is computed from one has no file.
    """

    path: Path | None = None

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def write(path: Path, value: Array) -> None:
    """Save an answer."""
    write_whole(path, FORMAT.dumps({"value": value.tolist()}))


def read(path: Path) -> object:
    """A saved answer."""
    fields = FORMAT.loads(path.read_bytes())
    if "value" not in fields:
        raise InputError('The file has no "value" entry.')
    return fields["value"]


def set_aside(path: Path) -> Path:
    """Where a file goes that cannot be read, so that a new answer does not overwrite it."""
    return path.with_suffix(".damaged")
