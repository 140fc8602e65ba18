"""`shelflife explain`: why an asset has its verdict."""

import click

from ...pipeline.sensor import Sensor
from ...shared.errors import ExitCode
from ...shared.redaction import redact
from ..options import DbtStyleCommand, format_option, with_sensor


@click.command(cls=DbtStyleCommand)
@click.argument("asset")
@with_sensor
@format_option("text", json_gives="a list, with an object for each check or exposure")
def explain(sensor: Sensor, asset: str, format_: str) -> ExitCode:
    """Say why an asset, a check or an exposure has its status."""
    from .explanation import explain as why

    text, code = why(sensor, asset, format_)
    click.echo(redact(text))  # it shows the probe's SQL
    return code
