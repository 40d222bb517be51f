"""Install ddasim in a checkout, and run it: `python packaging/start.py [test | bench | bundle | ARGUMENTS]`.

It installs into .venv, and installs again only when pyproject.toml changes.
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# The extra that each task needs, and its arguments to Python.
TASKS = {
    "test": ("test", ["-m", "pytest", "--numprocesses=auto", "--maxprocesses=4"]),
    "bench": ("dev", [str(ROOT / "tests" / "benchmarks" / "run.py")]),
    "bundle": ("bundle", [str(ROOT / "packaging" / "bundle.py")]),
}


def install_project(extra: str) -> None:
    marker = ENVIRONMENT / f"installed-{extra or 'app'}"
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    if marker.exists() and marker.read_text() == digest:
        return
    print("Installing ddasim and its libraries. This takes a minute or two, once.", flush=True)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    requirement = f".[{extra}]" if extra else "."
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--editable", requirement], cwd=ROOT):
        sys.exit("The installation failed; pip's message is above.")
    # pip compiles the libraries to bytecode, but not an editable project.
    subprocess.call([PYTHON, "-m", "compileall", "-qq", "app", "engine", "resources"], cwd=ROOT)
    marker.write_text(digest)


def run_python(arguments: list[str]) -> int:
    """Run the environment's Python, which alone responds to Ctrl+C, so that it can finish writing its outputs."""
    if os.name != "nt":
        os.execv(PYTHON, [str(PYTHON), *arguments])
    # On Windows, exec returns to the shell before the new process ends. The console sends Ctrl+C to both processes.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call([PYTHON, *arguments])


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 15):  # noqa: UP036
        sys.exit(f"ddasim needs Python 3.15 or later, and this is {sys.version.split()[0]}.")
    if arguments and arguments[0] in TASKS:
        extra, command = TASKS[arguments[0]]
        install_project(extra)
        os.chdir(ROOT)
        return run_python([*command, *arguments[1:]])
    install_project("")
    return run_python(["-m", "ddasim_app", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
