"""`shelflife watch`: tick until stopped, on a grid that slow ticks do not shift."""

import time
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import timedelta
from pathlib import Path

import click

from ..pipeline.monitoring.pace import MINUTE, PacedTicker
from ..pipeline.output.events import EventLog, LogFormat
from ..pipeline.sensor import Sensor
from ..pipeline.tick import Ticker
from ..shared.console import say
from ..shared.stopping import interruptible, uninterrupted
from .options import DbtStyleCommand, Duration, tick_options


@click.command(cls=DbtStyleCommand)
@tick_options
@click.option(
    "--interval",
    type=Duration(),
    help="From one tick's start to the next. By default a minute, but on Snowflake a tick that"
    " could find nothing new is left out, for up to 30 minutes.",
)
def watch(
    sensor: Sensor,
    log_format: LogFormat,
    dry_run: bool,
    metrics_file: Path | None,
    interval: timedelta | None,
) -> None:
    """Tick until stopped, following edits to the project and to shelflife.yml."""
    log, seconds = EventLog(log_format), interval.total_seconds() if interval else MINUTE
    ticker = Ticker(
        sensor, log, dry_run=dry_run, waits=False, metrics_file=metrics_file, interval=seconds
    )
    with suppress(KeyboardInterrupt), uninterrupted(), closing(ticker):
        tick_until_stopped(ticker.tick if interval else PacedTicker(ticker).tick, seconds)
    say("Stopped.")


def next_start(started: float, now: float, interval: float) -> float:
    """The first point of the grid after now. A tick that overran skips those that it missed."""
    return started + ((now - started) // interval + 1) * interval


def tick_until_stopped(tick: Callable[[], object], interval: float) -> None:
    started = time.monotonic()
    with suppress(KeyboardInterrupt):  # here, since its traceback may keep the warehouse held
        while True:
            tick()
            now = time.monotonic()
            with interruptible():
                time.sleep(next_start(started, now, interval) - now)
