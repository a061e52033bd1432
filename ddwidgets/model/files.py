"""The package's JSON files, written so that a crash leaves either the old one or the new one."""

import json
import os
import uuid
from pathlib import Path
from typing import Any, NamedTuple

from .validation import InputError

_MEND = "Choose a file that ddwidgets wrote."


class Format(NamedTuple):
    """A kind of file, and its newest version. Every earlier version is read too."""

    name: str
    version: int

    def dumps(self, fields: dict[str, Any]) -> str:
        """The text of a file, with one line for each field."""
        fields = {"format": self.name, "version": self.version} | fields
        lines = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in fields.items())
        return "{\n" + ",\n".join(lines) + "\n}\n"

    def loads(self, text: str | bytes) -> dict[str, Any]:
        """The fields of a file, without its format and version."""
        fields = _parse_json(text)
        if fields.pop("format", None) != self.name:
            raise InputError(f'The file has no "format": "{self.name}" entry. {_MEND}')
        version = fields.pop("version", None)
        if str(version) not in map(str, range(1, self.version + 1)):
            raise InputError(
                f"The file has version {version!r}, and this ddwidgets reads up to version {self.version}. "
                "Upgrade ddwidgets if the file is newer."
            )
        return fields


def _parse_json(text: str | bytes) -> dict[str, Any]:
    """The object that a JSON file holds."""
    try:
        record = json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The file is not valid JSON ({error}). {_MEND}") from None
    if not isinstance(record, dict):
        raise InputError(f'The file has no "format" entry. {_MEND}')
    return record


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for name, value in pairs:
        if record.setdefault(name, value) != value:
            raise ValueError(f"it gives {name!r} twice")
    return record


def write_whole(path: str | os.PathLike[str], text: str) -> None:
    """Write to a neighbour, then rename it into place."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex}")
    try:
        draft.write_text(text, encoding="utf-8")
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
