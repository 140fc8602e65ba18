"""`shelflife report`: one HTML page of what is stale, why, and how it has been."""

from pathlib import Path

import click

from ...pipeline.sensor import Sensor
from ...shared.console import say
from ...shared.errors import ExitCode
from ..options import DbtStyleCommand, with_sensor


@click.command(cls=DbtStyleCommand)
@with_sensor
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    default="shelflife-report.html",
    show_default=True,
    help="The file to write.",
)
def report(sensor: Sensor, output: Path) -> ExitCode:
    """Write one self-contained HTML page: what is stale and why, with 30 days of history."""
    from .writing import write_report

    code = write_report(sensor, output)
    say(f"Wrote {output}.")
    return code
