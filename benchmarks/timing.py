"""Whole processes, timed from outside."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Clock = Callable[[], float]

# A child's peak memory starts at its parent's, so the parent is this small program.
_STOPWATCH = """
import os, sys, time
started = time.perf_counter()
one_stream = [(os.POSIX_SPAWN_DUP2, 1, 2)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=one_stream)
_, status, usage = os.wait4(child, 0)
seconds = time.perf_counter() - started
cpu_seconds = usage.ru_utime + usage.ru_stime
print(seconds, cpu_seconds, usage.ru_maxrss, os.waitstatus_to_exitcode(status), file=sys.stderr)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def run(command: Sequence[str | Path], folder: Path, codes: Sequence[int] = (0, 1)) -> Timing:
    """One run. Its home is `folder`, so that no tool reads or writes the user's own settings."""
    finished = subprocess.run(
        [sys.executable, "-ISc", _STOPWATCH, *command],
        cwd=folder,
        env=os.environ | {"HOME": str(folder)},
        capture_output=True,
        text=True,
        check=True,
    )
    seconds, cpu_seconds, kilobytes, code = finished.stderr.split()
    if int(code) not in codes:
        raise SystemExit(f"{command} exited with {code}:\n{finished.stdout[-3000:]}")
    return Timing(float(seconds), float(cpu_seconds), int(kilobytes) / 1024, finished.stdout)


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
