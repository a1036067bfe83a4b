"""Install this clone into a virtual environment of its own, and then run a task, on Windows, macOS or Linux.

    python tools/run.py demo    train the demo's model, and correct it
    python tools/run.py test    run the tests. Further arguments go to pytest
    python tools/run.py lint    run ruff and mypy

The environment is `.venv`, or the folder in the variable VENV.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = Path(os.environ.get("VENV", ROOT / ".venv")).absolute()
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# Each task's extra, and the modules that it runs.
TASKS = {
    "demo": ("all", ["lexbert demo"]),
    "test": ("dev", ["pytest --numprocesses 2 --dist loadgroup"]),
    "lint": ("dev", ["ruff check .", "ruff format --check .", "mypy"]),
}


def run(*command: object) -> None:
    if status := subprocess.run(list(map(str, command)), cwd=ROOT, check=False).returncode:
        sys.exit(status)


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("lexbert needs Python 3.11 or later.")
    extra, commands = TASKS[sys.argv[1]]
    if not PYTHON.exists():
        print(f"Installing into {VENV}. The first time, this takes a few minutes.", flush=True)
        run(sys.executable, "-m", "venv", VENV)
    # Not an editable install: on Windows, git checks out the links in src/lexbert as text files.
    run(PYTHON, "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt", f".[{extra}]")
    if sys.argv[1] == "test":
        os.environ.update(OMP_NUM_THREADS="1", PYTHONUTF8="1")
    for command in commands:
        run(PYTHON, "-m", *command.split(), *sys.argv[2:])


if __name__ == "__main__":
    main()
