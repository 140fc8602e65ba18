"""Measure, read the history, and write the page."""

from pathlib import Path

from ...pipeline.exposures import exposure_statuses
from ...pipeline.history.store import ReadOnlyHistory
from ...pipeline.sensor import Measurement, Sensor
from ...shared.background import in_background
from ...shared.errors import ExitCode, ShelflifeError
from ...shared.files import replace_file
from ..explain.builds import read_builds
from .contents import Report
from .page import compile_templates, render
from .past import read_past


def write_report(sensor: Sensor, output: Path, notice: str | None = None) -> ExitCode:
    """`notice` is a sentence for the top of the page."""
    if not output.parent.is_dir():
        raise ShelflifeError(f"There is no folder {output.parent}. Make it, or change --output.")
    templates = in_background(compile_templates)
    with sensor.measure(read_only=True) as measurement:
        measurement.require_complete()
        report = read_report(measurement, notice)
    page = render(report, templates.result()).encode()
    is_pipe_or_device = output.exists() and not output.is_file()
    try:
        (Path.write_bytes if is_pipe_or_device else replace_file)(output, page)
    except OSError as error:
        raise ShelflifeError(f"Cannot write {output}: {error.strerror}.") from error
    return measurement.exit_code


def read_report(measurement: Measurement, notice: str | None = None) -> Report:
    plan, verdicts = measurement.plan, measurement.verdicts
    now = max(verdict.checked_at for verdict in verdicts)
    statuses = exposure_statuses(measurement)
    blamed = [verdict.check.asset_id for verdict in verdicts if verdict.root_causes]
    blamed += [status.exposure.exposure_id for status in statuses if status.root_causes]
    builds = read_builds(measurement, blamed)
    past = read_past(ReadOnlyHistory(measurement.connection, plan), now)
    target = measurement.compiled.target.name
    return Report(plan, target, verdicts, statuses, builds, past, now, notice)
