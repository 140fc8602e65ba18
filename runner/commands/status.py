"""`shelflife status`: every check's verdict, now."""

import click

from ..pipeline.history.last_seen import LastSeen
from ..pipeline.history.store import ReadOnlyHistory
from ..pipeline.sensor import Sensor
from ..shared.console import say
from ..shared.errors import ExitCode
from .options import DbtStyleCommand, format_option, with_sensor


@click.command(cls=DbtStyleCommand)
@with_sensor
@format_option("table", json_gives="a list of freshness_status rows")
@click.option("--all", "is_whole", is_flag=True, help="Show every check, however many.")
def status(sensor: Sensor, format_: str, is_whole: bool) -> ExitCode:
    """Show what is in trouble, then what fails next. Records nothing and starts nothing.

    Over 20 checks are shortened to fit the screen. A pipe gets all that is in trouble.
    """
    from ..pipeline.alerts import silences
    from ..pipeline.output.fit import Fit
    from ..pipeline.output.status_table import status_json, status_table

    with sensor.measure(read_only=True) as measurement:
        sensor.require_selectors(measurement.compiled)
        measurement.require_complete()
        last_seen = LastSeen(sensor.project, measurement.compiled.target)
        history = ReadOnlyHistory(measurement.connection, measurement.plan)
        silenced = {} if format_ == "json" else silences.descriptions(history, measurement.verdicts)
    if format_ == "json":
        click.echo(status_json(measurement.verdicts, measurement.plan.status_columns))
    else:
        click.echo(
            status_table(measurement.verdicts, silenced, None if is_whole else Fit.to_output())
        )
    for remark in measurement.remarks(history.ledger):
        say(remark)
    last_seen.show_loss(measurement.plan, history.ledger)
    return measurement.exit_code
