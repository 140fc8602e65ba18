"""Run a `dbt` that is a Python script several times in one process: it takes seconds to start.

This is a program for that script's own Python, so it imports nothing of Shelflife. Each line of
its input is a command line and its variables. After each it prints NUL and the exit code.
"""

import gc
import json
import os
import runpy
import sys
from pathlib import Path


def run(command: list[str]) -> int:
    sys.argv = command
    try:
        runpy.run_path(command[0], run_name="__main__")
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    return 0


def main() -> None:
    gc.set_threshold(1_000_000)  # dbt keeps nearly all it makes, so collecting often is waste
    sys.path[:] = [folder for folder in sys.path if Path(folder) != Path(__file__).resolve().parent]
    requests, sys.stdin = sys.stdin, Path(os.devnull).open()  # noqa: SIM115 - so dbt cannot prompt
    for request in requests:
        command, variables = json.loads(request)
        os.environ.update(variables)
        code = run(command)
        sys.stdout.write(f"\n\0{code}\n")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
