"""`shelflife violations`: log lines from dbt's own test results."""

from pathlib import Path

import click

from ..pipeline.dbt.project import target_path
from ..pipeline.output.events import LogFormat
from ..shared.errors import ExitCode
from .options import DbtStyleCommand, find_project, log_format_option, project_dir_option


@click.command(cls=DbtStyleCommand)
@click.argument("run_results", required=False, type=click.Path(path_type=Path))
@project_dir_option
@log_format_option
def violations(
    run_results: Path | None, project_dir: str | None, log_format: LogFormat
) -> ExitCode:
    """Print the lines for a finished `dbt test` or `dbt build`. Needs no warehouse.

    RUN_RESULTS is target/run_results.json by default, and needs its manifest.json beside it.
    """
    from ..pipeline.output import events
    from ..pipeline.run_results import read_tests

    path = run_results or target_path(find_project(project_dir))
    tests = read_tests(path / "run_results.json" if path.is_dir() or not run_results else path)
    summary = events.tick(tests.finished_at, tests.statuses, skipped=tests.skipped or None)
    events.EventLog(log_format).write([*tests.findings, summary])
    return ExitCode.VIOLATION if {"fail", "error"} & set(tests.statuses) else ExitCode.FRESH
