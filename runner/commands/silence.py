"""`shelflife silence`: mute alerts for a while."""

from __future__ import annotations

import json
from datetime import timedelta
from typing import TYPE_CHECKING

import click
from msgspec.structs import asdict

from ..shared.console import printable, say
from .options import DbtStyleCommand, Duration, format_option, with_sensor

if TYPE_CHECKING:
    from ..pipeline.alerts.silences import Silence
    from ..pipeline.sensor import Sensor


@click.command(cls=DbtStyleCommand)
@click.argument("asset", required=False)
@with_sensor
@click.option("--for", "length", type=Duration(), help="How long, such as `2 hours`.")
@click.option("--reason", help="Why, for whoever lists the silences.")
@click.option("--lift", is_flag=True, help="End the silence now.")
@format_option("text", json_gives="a list of the silences that were listed, set or lifted")
def silence(
    sensor: Sensor,
    *,
    asset: str | None,
    length: timedelta | None,
    reason: str | None,
    lift: bool,
    format_: str,
) -> None:
    """Mute the alerts of an asset, a check or a selection, and of what it makes stale.

    With neither --for nor --lift, list the silences in force.
    """
    from ..pipeline.output.events import timestamp

    if asset is not None and (sensor.project.select or sensor.project.exclude):
        raise click.UsageError("Give ASSET, or --select and --exclude, but not both.")
    is_change = asset is not None or bool(length or reason or lift)
    if is_change and (bool(length) == lift or not (asset or sensor.project.select)):
        raise click.UsageError("Give ASSET or --select with either --for or --lift.")

    silences = _change(sensor, asset, length, reason) if is_change else _in_force(sensor)
    if format_ == "json":
        click.echo(json.dumps([asdict(each) for each in silences], indent=2, default=timestamp))
    elif is_change:
        lines = [f"{s.check_name} is no longer silenced." if lift else str(s) for s in silences]
        for line in lines or [f"{asset or 'The selection'} was not silenced."]:
            say(line)
    else:
        click.echo("\n".join(printable(str(each)) for each in silences) or "Nothing is silenced.")


def _in_force(sensor: Sensor) -> list[Silence]:
    from ..pipeline.alerts.silences import in_force
    from ..pipeline.history.store import ReadOnlyHistory

    compiled = sensor.compiled()
    with sensor.connect(compiled, read_only=True) as connection:
        history = ReadOnlyHistory(connection, compiled.plan)
        with history.transaction() as ledger:
            silences = in_force(history, ledger.now)
    if compiled.plan.is_whole_project:
        return silences
    selected = {check.check_id for check in sensor.selected(compiled)}
    return [each for each in silences if each.check_id in selected]


def _change(
    sensor: Sensor, asset: str | None, length: timedelta | None, reason: str | None
) -> list[Silence]:
    """Set silences of that length, or with none lift them."""
    from ..pipeline.alerts.silences import impose, lift

    compiled = sensor.compiled()
    if compiled.plan.clock.is_what_if:
        raise click.UsageError("shelflife_now in --vars is a what-if, which changes nothing.")
    checks = compiled.plan.named(asset, place="silence") if asset else sensor.selected(compiled)
    with sensor.history(compiled) as history:
        return impose(history, checks, length, reason) if length else lift(history, checks)
