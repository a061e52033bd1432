"""Write docs/api.md from the docstrings; with the argument "-", print it instead."""

import inspect
import re
import sys
from pathlib import Path
from typing import Any

import ddwidgets as dd
from ddwidgets.coursework import Task

SECTIONS = {
    "model": "Problems, channels and divergences",
    "solver": "Solver errors",
    "exponents": "Exponents",
    "design": "Design",
    "detection": "Detection",
    "widgets": "Components",
    "frame": "The explorers' frame",
    "explorers": "Explorers",
    "coursework": "Coursework",
}
MEMBERS = {  # the public ones, for classes that also have methods for their subclasses
    "Explorer": "edit undo redo reset save open plots figure table code",
    "DetectorExplorer": "use draw forget counts",
    "QuantizerExplorer": "thresholds",
    "DistributionSlider": "set",
    "ChannelEditor": "set add_output remove_output apply_preset paste",
    "ProportionSimplex": "set",
    "Problem": "output_distributions replace save load to_dict to_json from_json to_code",
}


def signature(item: Any) -> str:
    """The parameters, without types."""
    given = [p for name, p in inspect.signature(item).parameters.items() if name not in ("self", "styled")]
    return str(inspect.Signature([p.replace(annotation=p.empty) for p in given]))


def markdown(text: str) -> str:
    """A docstring, with its examples fenced and its arguments as a list."""
    parts = []
    for paragraph in text.split("\n\n"):
        if paragraph.startswith(">>>"):
            paragraph = f"```pycon\n{paragraph}\n```"
        elif paragraph.startswith(("Args:", "Attributes:")):
            paragraph = re.sub(r"\n {4}(\w[\w, ]*): ", r"\n- `\1`: ", re.sub(r"\n {8}", " ", paragraph))
            paragraph = paragraph.partition("\n")[2]
        parts.append(paragraph)
    return "\n\n".join(parts)


def entry(name: str, item: Any) -> str:
    """One function or class."""
    called = inspect.isfunction(item) or not (hasattr(item, "__dataclass_fields__") or issubclass(item, Exception))
    lines = [f"### {name}", *([f"`{name}{signature(item)}`"] if called or name == "Problem" else [])]
    lines.append(markdown(inspect.getdoc(item) or ""))
    if inspect.isclass(item):
        own = [] if issubclass(item, dd.Explorer) else [key for key in vars(item) if not key.startswith("_")]
        for key in MEMBERS[name].split() if name in MEMBERS else own:
            member = getattr(item, key)
            if isinstance(member, property) or callable(member):
                call = signature(member) if callable(member) else ""
                lines.append(f"**`.{key}{call}`** {markdown(inspect.getdoc(member) or '')}")
    return "\n\n".join(lines)


if __name__ == "__main__":
    items = {name: getattr(dd, name) for name in sorted(dd.__all__)} | {"coursework.Task": Task}
    page = ["# API reference", "Made from the docstrings by `make notebooks`. Every name is in `ddwidgets`."]
    for folder, title in SECTIONS.items():
        page += [f"## {title}", *(entry(*pair) for pair in items.items() if pair[1].__module__.split(".")[1] == folder)]
    text = "\n\n".join(page) + "\n"
    if sys.argv[1:] == ["-"]:
        sys.stdout.buffer.write(text.encode("utf-8"))
    else:
        (Path(__file__).resolve().parents[1] / "docs" / "api.md").write_text(text, encoding="utf-8")
