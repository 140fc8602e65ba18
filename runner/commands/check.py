"""`shelflife check`: one tick."""

from contextlib import closing, suppress
from pathlib import Path

import click

from ..pipeline.output.events import EventLog, LogFormat
from ..pipeline.sensor import Sensor
from ..pipeline.tick import Ticker
from ..shared.console import say
from ..shared.errors import ExitCode
from ..shared.stopping import uninterrupted
from .options import DbtStyleCommand, tick_options


@click.command(cls=DbtStyleCommand)
@tick_options
@click.option(
    "--write-sources",
    "sources_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write dbt's sources.json to this file, for `source_status:fresher+`.",
)
def check(
    sensor: Sensor,
    log_format: LogFormat,
    dry_run: bool,
    metrics_file: Path | None,
    sources_file: Path | None,
) -> ExitCode:
    """Run one tick, for cron or CI: measure, record, print lines, alert and fire triggers."""
    if sources_file and sources_file.suffix.lower() != ".json":
        raise click.UsageError(
            "--write-sources replaces its file, so name one that ends in .json, such as"
            " target/sources.json."
        )
    ticker = Ticker(sensor, EventLog(log_format), dry_run=dry_run, metrics_file=metrics_file)
    with uninterrupted(), closing(ticker):
        code = _tick_into(sources_file, ticker) if sources_file else ticker.tick()
    # A selector with no check must not stop the watch on the others, but it is no pass either.
    if code is ExitCode.FRESH and ticker.last:
        sensor.require_selectors(ticker.last.compiled)
    return code


def _tick_into(sources_file: Path, ticker: Ticker) -> ExitCode:
    """A tick that cannot check leaves no file, since dbt would take an old one for current."""
    from ..pipeline.output.sources import write_sources

    with suppress(OSError):  # the tick must run all the same, and the write below reports it
        sources_file.resolve().unlink()
    code = ticker.tick()
    try:
        if last := ticker.last:
            write_sources(sources_file, last.verdicts, last.compiled.plan.dbt_version)
    except OSError as error:
        say(f"Error: Cannot write {sources_file}: {error.strerror}.")
        return ExitCode.CANNOT_ACT
    return code
