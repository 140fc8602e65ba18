"""A running `shelflife watch`, read line by line, and something for it to find and to start."""

import signal
import sys
import time
from contextlib import contextmanager
from queue import Queue
from threading import Thread

from integration_tests.harness import fresh
from integration_tests.harness.runs import parse_line

PATIENCE_SECONDS = 60
HANG = [
    sys.executable,
    "-c",
    "import os, time; open('pid', 'w').write(str(os.getpid())); time.sleep(3600)",
]


def stale_project(new_project, warehouse="duckdb"):
    project = new_project(warehouse)
    project.set_vars(shelflife_now=None)
    project.table("raw.orders", "ts timestamp", ["2026-01-01"])
    project.source("raw", orders=[fresh("orders", "1h", column_name="ts")])
    return project


class Watch:
    def __init__(self, process):
        self.process, self._lines = process, Queue()
        Thread(target=lambda: [*map(self._lines.put, process.stdout)], daemon=True).start()

    def until(self, event, **fields):
        """The events up to and including the next such one."""
        wanted, seen = ({"event": event} | fields).items(), []
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not seen or not wanted <= seen[-1].items():
            seen.append(parse_line(self._lines.get(timeout=PATIENCE_SECONDS).rstrip("\n")))
            assert time.monotonic() < deadline, f"no {dict(wanted)} after {seen[-5:]}"
        return seen

    def stop(self, signal_number=signal.SIGTERM):
        """Its exit code, and what it said to people."""
        self.process.send_signal(signal_number)
        return self.process.wait(PATIENCE_SECONDS), self.process.stderr.read()


@contextmanager
def watching(project, *options):
    process = project.start("shelflife", "watch", "--interval", "1s", *options)
    try:
        yield Watch(process)
    finally:
        process.kill()
        process.wait()
