"""`shelflife status`: every check's verdict, now."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ..shared.console import say
from ..shared.errors import ExitCode
from .options import DbtStyleCommand, format_option, with_sensor

if TYPE_CHECKING:
    from ..pipeline.sensor import Sensor


@click.command(cls=DbtStyleCommand)
@with_sensor
@format_option("table", json_gives="a list of freshness_status rows")
def status(sensor: Sensor, format_: str) -> ExitCode:
    """Show every check, worst first. Records nothing and starts nothing."""
    from ..pipeline.history.store import ReadOnlyHistory
    from ..pipeline.output.status_table import status_json, status_table

    with sensor.measure(read_only=True) as measurement:
        measurement.require_complete()
        ledger = ReadOnlyHistory(measurement.connection, measurement.plan).ledger
    if format_ == "json":
        click.echo(status_json(measurement.verdicts, measurement.plan.status_columns))
    else:
        click.echo(status_table(measurement.verdicts))
    for remark in measurement.remarks(ledger):
        say(remark)
    return measurement.exit_code
