"""Make the student copies of the assignments from their sources, with nbgrader."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ASSIGNMENTS = Path(__file__).resolve().parents[1] / "notebooks" / "assignments"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as course:
        shutil.copytree(ASSIGNMENTS / "source", Path(course, "source"))
        subprocess.run(
            [sys.executable, "-m", "nbgrader", "generate_assignment", "*", "--quiet"], cwd=course, check=True
        )
        shutil.copytree(Path(course, "release"), ASSIGNMENTS / "release", dirs_exist_ok=True)
