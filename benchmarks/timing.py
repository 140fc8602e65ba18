"""Whole processes, timed from outside."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Clock = Callable[[], float]


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    output: str


def run(command: Sequence[str | Path], folder: Path, codes: Sequence[int] = (0, 1)) -> Timing:
    """One run. Its home is `folder`, so that no tool reads or writes the user's own settings."""
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        with subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | {"HOME": str(folder)},
            stdout=output,
            stderr=subprocess.STDOUT,
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read().decode()
    if process.returncode not in codes:
        raise SystemExit(f"{command} exited with {process.returncode}:\n{text[-3000:]}")
    return Timing(seconds, usage.ru_maxrss / 1024, text)


def median(once: Callable[[], Timing], runs: int = 5) -> Timing:
    """The middle run of an odd number, after one to warm up."""
    once()
    return sorted((once() for _ in range(runs)), key=lambda timing: timing.seconds)[runs // 2]


def median_seconds(
    work: Callable[[], object], runs: int = 7, clock: Clock = time.perf_counter
) -> float:
    """The same for work inside this process."""
    work()
    durations = []
    for _ in range(runs):
        started = clock()
        work()
        durations.append(clock() - started)
    return statistics.median(durations)
