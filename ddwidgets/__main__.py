"""The `ddwidgets` command."""

import argparse
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

SOURCES = Path("assignments/source")


def installed_notebooks() -> Path:
    """The folder of notebooks that came with the package: inside it, or in a clone beside it."""
    package = Path(__file__).parent
    return package / "notebooks" if (package / "notebooks").is_dir() else package.with_name("notebooks")


def copy_missing(source: Path, target: Path, skip: Path | None = None) -> None:
    """Copy the notebooks that the target lacks. One that is there may hold someone's work, and is never touched."""
    names = [path.relative_to(source) for path in sorted(source.rglob("*.ipynb"))]
    names = [name for name in names if not (skip and name.is_relative_to(skip))]
    missing = [name for name in names if not os.path.lexists(target / name)]
    try:
        for name in missing:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / name, target / name)
    except OSError as error:
        sys.exit(f"Cannot write to {target}: {error.strerror}. Name a folder that you can write to.")
    print(f"{target}: copied {len(missing)} notebooks, and left {len(names) - len(missing)} as they were.", flush=True)


def become(module: str, needs: str, extra: str, *arguments: str) -> NoReturn:
    """Run a server in this process's place, so that signals reach it."""
    if find_spec(needs) is None:
        sys.exit(f'This needs {needs}. Install it with: pip install {needs} (or ddwidgets\'s "{extra}" extra).')
    command = [sys.executable, "-m", module, *arguments]
    if os.name == "nt":  # Windows has no true exec
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)


def main(argv: list[str] | None = None) -> None:
    """Parse the command line and act."""
    parser = argparse.ArgumentParser("ddwidgets", description="Live explorers of distributed detection.")
    commands = parser.add_subparsers(dest="command", required=True)
    passed = "Other options, written as --name=value, go to the server."
    lab = commands.add_parser("lab", help="copy the notebooks and open them in JupyterLab", epilog=passed)
    lab.add_argument("folder", nargs="?", type=Path, default=Path("ddwidgets-notebooks"), help="default: %(default)s")
    app = commands.add_parser("app", help="serve the explorers with no code in view", epilog=passed)
    for server in (lab, app):
        server.add_argument("--ip", default="127.0.0.1", help="default: %(default)s")
        server.add_argument("--port", type=int)
    course = commands.add_parser("course", help="copy the assignments, with solutions, into an nbgrader course")
    course.add_argument("folder", type=Path)
    options, rest = parser.parse_known_args(argv)

    notebooks = installed_notebooks()
    if options.command == "course":
        if rest:
            parser.error(f"unrecognised arguments: {' '.join(rest)}")
        copy_missing(notebooks / SOURCES, options.folder / "source")
        return
    rest += [f"--port={options.port}"] if options.port is not None else []
    if options.command == "app":
        notebook = str(Path(__file__).with_name("app.ipynb"))
        become("ddwidgets.serve", "voila", "app", notebook, f"--Voila.ip={options.ip}", *rest)
    copy_missing(notebooks, options.folder, skip=SOURCES)
    start = [f"--ServerApp.root_dir={options.folder.resolve()}", "--LabApp.default_url=/lab/tree/index.ipynb"]
    become("jupyterlab", "jupyterlab", "lab", *start, f"--ip={options.ip}", "--allow-root", *rest)


if __name__ == "__main__":
    main()
