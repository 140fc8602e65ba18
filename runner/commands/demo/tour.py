"""Build the example, simulate a history for it, and show each feature in turn."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import chdir, closing, contextmanager
from importlib.util import find_spec
from pathlib import Path

import click
from msgspec import field

from ...pipeline.dbt.executable import NO_CALLS_HOME, find_dbt
from ...pipeline.dbt.project import Project
from ...pipeline.output.events import Event, EventLog
from ...pipeline.output.status_table import status_table
from ...pipeline.planning.clock import utc_now
from ...pipeline.sensor import Sensor
from ...pipeline.tick import Ticker
from ...shared.console import spinner
from ...shared.errors import ExitCode, ShelflifeError
from ..report.writing import write_report
from .folder import REPORT, WAREHOUSE, lay_out

_NOTICE = "A demo on generated data, with simulated dynamic tables."
_CARRIER, _ITS_MARTS = "carrier.scans", ("delivery_rates", "fct_deliveries")


def run_demo(directory: Path) -> None:
    if not all(map(find_spec, ("dlt", "duckdb"))):
        raise ShelflifeError(
            "The demo needs DuckDB and dlt. Install Shelflife with its extra `demo`, as in"
            " `pip install '.[demo]'` in a clone."
        )
    dbt = find_dbt()
    lay_out(directory)
    folder = directory.resolve()
    # The user's own dbt settings must not steer the demo to their project or warehouse.
    set_aside = sorted(name for name in os.environ if name.startswith("DBT_"))
    for name in set_aside:
        del os.environ[name]
    os.environ.update(NO_CALLS_HOME, DBT_USE_COLORS="false")

    with chdir(folder):
        sensor = Sensor(Project(str(folder), str(folder / "target")), timeout=300)
        _build(dbt)
        _simulate_history(sensor)
        _show_the_trigger(sensor)
        _show_the_verdicts(sensor)
        write_report(sensor, Path(REPORT), notice=_NOTICE)
        _show_the_recovery(sensor)

    _heading(f"The report of the stall is {directory / REPORT}. Open it in a browser, then try:")
    for command in _next_commands(directory, set_aside):
        click.echo(f"  {command}")


def _build(dbt: str) -> None:
    with _step("Loading DuckDB with three dlt pipelines"):
        _run(sys.executable, "load.py")
        _run(sys.executable, "refresh.py")
    with _step("Building the models with dbt"):
        _run(dbt, "run")


def _simulate_history(sensor: Sensor) -> None:
    from .past import LENGTH, STEP, replay

    # With shelflife.yml in force, every tick of the past would start dbt.
    settings = Path("shelflife.yml")
    parked = settings.replace("target/shelflife.yml")
    try:
        sensor.compiled()  # first, because the replay locks the DuckDB file that dbt needs
        with _step(
            f"Simulating {LENGTH.days} days of history: {LENGTH // STEP} ticks on a set clock"
        ):
            for moment in replay(Path(WAREHOUSE).resolve(), utc_now()):
                sensor.set_clock = moment
                _tick(sensor)
    finally:
        sensor.set_clock = None
        parked.replace(settings)


def _show_the_trigger(sensor: Sensor) -> None:
    _heading("A simulated dynamic table has failed to refresh, so the dashboard's rebuild waits:")
    _show_runs(sensor)
    _heading("Both dynamic tables refresh. Over the next two ticks, dbt rebuilds it once:")
    _run(sys.executable, "refresh.py")
    _show_runs(sensor)
    _show_runs(sensor)


def _show_the_verdicts(sensor: Sensor) -> None:
    _heading(
        "The carrier has stalled. delivery_rates has no timestamp and has just been built,"
        "\nbut it is as old as the scans that it was built from."
    )
    _heading("$ shelflife check")
    EventLog().write(_tick(sensor))
    _heading("$ shelflife status")
    click.echo(status_table(sensor.look().verdicts))


def _show_the_recovery(sensor: Sensor) -> None:
    def show() -> None:
        shown = (_CARRIER, *_ITS_MARTS)
        click.echo(status_table([v for v in sensor.look().verdicts if v.check.asset_name in shown]))

    _heading("The carrier is mended, but its marts still hold the old scans:")
    with spinner("Loading the carrier"):
        _run(sys.executable, "load.py", "--mended", "--only", "carrier")
    show()

    _heading("At its next tick, the runner rebuilds what they need and nothing else:")
    _show_runs(sensor)
    _tick(sensor)
    show()


def _show_runs(sensor: Sensor) -> None:
    with spinner("Ticking"):
        events = _tick(sensor)
    if lines := [it for it in events if it.name in {"freshness_rebuild", "freshness_trigger"}]:
        EventLog().write(lines)
    else:
        click.echo("(no trigger fired)")


def _next_commands(directory: Path, set_aside: list[str]) -> Iterator[str]:
    """They name each program by its path, since `make demo` activates no environment."""

    def typed(program: str) -> str:
        is_near = Path(program).is_relative_to(Path.cwd())
        return shlex.quote(os.path.relpath(program, directory.resolve()) if is_near else program)

    shelflife, python = typed(_installed("shelflife")), typed(sys.executable)
    yield f"cd {shlex.quote(str(directory))}"
    if steering := [n for n in set_aside if n.endswith(("_DIR", "_PROFILE", "_TARGET"))]:
        yield f"unset {' '.join(steering)}"
    yield f"{shelflife} explain delivery_rates"
    yield f"{python} refresh.py && {shelflife} check"


def _installed(program: str) -> str:
    """This environment's program, or else its name for PATH to find."""
    return shutil.which(program, path=sysconfig.get_path("scripts")) or program


class _KeptLog(EventLog, frozen=True):
    events: list[Event] = field(default_factory=list)

    def write(self, events: Iterable[Event]) -> None:
        self.events.extend(events)


def _tick(sensor: Sensor) -> list[Event]:
    """One `shelflife check`, and its events. Violations are what the demo is here to show."""
    log = _KeptLog()
    with closing(Ticker(sensor, log)) as ticker:
        if ticker.tick() not in {ExitCode.FRESH, ExitCode.VIOLATION}:
            EventLog().write(log.events)
            raise ShelflifeError("A tick of the demo failed, as the lines above say.")
    return log.events


def _run(*command: str) -> None:
    finished = subprocess.run(command, capture_output=True, check=False)
    if finished.returncode:
        click.echo(finished.stdout + finished.stderr, err=True)
        raise ShelflifeError(f"`{shlex.join(command)}` failed in {Path.cwd()}, as shown above.")


@contextmanager
def _step(text: str) -> Iterator[None]:
    with spinner(text):
        yield
    click.echo(f"{click.style('✓', fg='green')} {text}")


def _heading(text: str) -> None:
    click.secho(f"\n{text}", bold=True)
