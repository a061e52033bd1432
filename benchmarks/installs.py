"""Install the wheel in fresh environments, and use it: `python -m benchmarks.installs [another Python]`. Needs uv.

Each extra is installed alone. Then come the lowest versions that `pyproject.toml` allows, and the other Python.
"""

import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
USE = """
import ddwidgets as dd
assert abs(dd.f_alpha(dd.preset("gutman"), backend="cvxpy") - dd.f_alpha(dd.preset("gutman"))) < 1e-6
dd.ExponentExplorer().figure()
"""
TEST_TOOLS = ("hypothesis", "mpmath", "openpyxl", "polars", "pytest", "scikit-learn")
# These need the test extra's browsers, graders or clusters.
NOT_IN_A_BARE_INSTALL = (
    "assignments.py",
    "browser",
    "test_docs.py",
    "test_lessons.py",
    "test_marking.py",
    "test_packaging.py",
    "test_sharing.py",
    "test_coursework.py",
)


def run(*command, cwd):
    subprocess.run(list(map(str, command)), cwd=cwd, check=True)


def install(folder, python, *requirements):
    run("uv", "venv", "--quiet", "--python", python, "env", cwd=folder)
    run("uv", "pip", "install", "--quiet", "--python", "env", *requirements, cwd=folder)
    return folder / "env" / "bin"


def served(programs, command, route, cwd):
    """The page that one of our servers gives."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    quiet = ["--no-browser", "--IdentityProvider.token="] if command == "lab" else ["--no-browser"]
    server = subprocess.Popen(
        [programs / "ddwidgets", command, f"--port={port}", *quiet], cwd=cwd, stderr=subprocess.DEVNULL
    )
    try:
        for _ in range(120):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.5)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return direct.open(f"http://127.0.0.1:{port}/{route}").read().decode("utf-8")
    finally:
        server.terminate()
        server.wait()


def use_extra(extra, programs, folder):
    run(programs / "python", "-c", USE, cwd=folder)
    if extra == "app":
        assert "application/vnd.jupyter.widget-view+json" in served(programs, "app", "", folder)
    if extra == "lab":
        assert "quickstart.ipynb" in served(programs, "lab", "api/contents", folder)
    if extra == "grading":
        run(programs / "ddwidgets", "course", ".", cwd=folder)
        run(programs / "nbgrader", "validate", "source/1-tilting/tilting.ipynb", cwd=folder)


def run_tests(folder, python, *options):
    """The tests that need no browser, in a clone, whose requirements are then direct ones."""
    programs = install(folder, python, *options, "-e", ROOT)
    # The tools must fit the versions under test, and may not raise one.
    pins = subprocess.check_output(["uv", "pip", "freeze", "--python", "env", "--exclude-editable"], cwd=folder)
    (folder / "pins.txt").write_bytes(pins)
    run("uv", "pip", "install", "--quiet", "--python", "env", "--constraints", "pins.txt", *TEST_TOOLS, cwd=folder)
    ignored = [f"--ignore=tests/{name}" for name in NOT_IN_A_BARE_INSTALL]
    return subprocess.run([programs / "pytest", "-q", "--tb=line", "tests", *ignored], cwd=ROOT).returncode


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:

        def fresh():
            return Path(tempfile.mkdtemp(dir=home))

        run("uv", "build", "--quiet", "--wheel", "--out-dir", home, cwd=ROOT)
        wheel = next(Path(home).glob("*.whl"))
        for extra in ("", "app", "lab", "grading"):
            folder = fresh()
            use_extra(extra, install(folder, sys.executable, f"{wheel}[{extra}]"), folder)
            print(f"[{extra}] works", flush=True)
        failures = [run_tests(fresh(), sys.executable, "--resolution=lowest-direct")]
        failures += [run_tests(fresh(), python) for python in sys.argv[1:]]
    sys.exit(any(failures))
