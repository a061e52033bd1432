"""Run notebooks and store their outputs in a form that reads well with no kernel.

With no arguments it refreshes every notebook but the assignments, which are kept without outputs.
"""

import os
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).resolve().parents[1] / "notebooks"
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def refresh(path: Path) -> None:
    """Execute one notebook, and drop what refers to the kernel that ran it."""
    notebook = nbformat.read(path, 4)
    resources = {"metadata": {"path": path.parent}}
    NotebookClient(notebook, record_timing=False, store_widget_state=False, resources=resources).execute()
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec, "language_info": {"name": "python"}}
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(WIDGET_VIEW, None)
    nbformat.write(notebook, path)
    print(f"{path.name}: {path.stat().st_size // 1000} kB")


if __name__ == "__main__":
    os.environ["TQDM_DISABLE"] = "1"  # progress is no part of a stored output
    everything = [*ROOT.glob("*.ipynb"), *ROOT.glob("tutorials/*.ipynb")]
    for chosen in [Path(name) for name in sys.argv[1:]] or sorted(everything):
        refresh(chosen)
