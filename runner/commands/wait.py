"""`shelflife wait`: hold a job back until its data is fresh."""

import time
from datetime import timedelta

import click

from ..pipeline.causes import causes_in_words
from ..pipeline.sensor import Measurement, Sensor
from ..pipeline.warehouse.duckdb_file import is_locked
from ..shared.console import say, spinner
from ..shared.durations import in_words
from ..shared.errors import ExitCode, NothingSelectedError, ShelflifeError
from .options import DbtStyleCommand, Duration, with_sensor


@click.command(cls=DbtStyleCommand)
@with_sensor
@click.option("--up-to", type=Duration(), required=True, help="The longest wait, such as `2h`.")
@click.option(
    "--interval",
    type=Duration(),
    default="30s",
    show_default=True,
    help="The pause between measurements.",
)
def wait(sensor: Sensor, up_to: timedelta, interval: timedelta) -> ExitCode:
    """Wait until no selected check is in violation. Records nothing and starts nothing.

    Exits 0 as soon as that is so, and 1 if it is not so at the deadline.
    """
    from ..pipeline.output.status_table import status_table

    last = _measure_until_fresh(sensor, up_to.total_seconds(), interval.total_seconds())
    click.echo(status_table(last.verdicts))
    for remark in last.remarks(ledger=None):
        say(remark)
    if last.exit_code is ExitCode.VIOLATION:
        say(f"Gave up after {in_words(up_to.total_seconds())}.")
    return last.exit_code


def _measure_until_fresh(sensor: Sensor, up_to: float, interval: float) -> Measurement:
    """The first measurement that has no violation, or else the one at the deadline."""
    deadline, has_measured, last_news = time.monotonic() + up_to, False, ""
    while True:
        try:
            measurement = sensor.look()
        except ShelflifeError as error:
            # What fails at the start is taken for a mistake, unless a load holds the file.
            may_end = has_measured or is_locked(error)
            if not may_end or isinstance(error, NothingSelectedError) or _left(deadline) == 0:
                raise
            news = f"Cannot check, and will try again: {error}"
        else:
            if measurement.exit_code is ExitCode.FRESH or _left(deadline) == 0:
                return measurement
            news, has_measured = _waiting_for(measurement), True
        if news != last_news:
            say(last_news := news)
        with spinner(f"{in_words(_left(deadline))} left"):
            time.sleep(min(interval, _left(deadline)))


def _left(deadline: float) -> float:
    return max(0, deadline - time.monotonic())


def _waiting_for(measurement: Measurement) -> str:
    names = [verdict.name for verdict in measurement.verdicts if verdict.is_violation]
    return f"Waiting for {causes_in_words(names)}."
