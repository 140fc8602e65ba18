"""`shelflife suggest`: draft the checks that a project lacks."""

import click

from ...pipeline.sensor import Sensor
from ...shared.errors import ExitCode
from ..options import DbtStyleCommand, with_sensor


@click.command(cls=DbtStyleCommand)
@with_sensor
@click.option(
    "--write",
    is_flag=True,
    help="Add the drafts to the project's YAML files, and print only those that cannot be."
    " Exits 3 if there are any.",
)
def suggest(sensor: Sensor, write: bool) -> ExitCode:
    """Draft checks for sources, dashboards and the last models."""
    from .draft import draft_checks
    from .schema_yml import schema_yml

    suggestions = draft_checks(sensor)
    if write:
        from .writing import write_suggestions

        return write_suggestions(suggestions, sensor)
    click.echo(schema_yml(suggestions))
    return ExitCode.FRESH
