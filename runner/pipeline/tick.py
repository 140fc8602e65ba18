"""One tick: measure, print, record, then act on what was found. `_run_stages` lists its stages.

Alerts, triggers and monitoring are imported where they are used, to keep start-up short.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from ..shared.console import say
from ..shared.errors import ExitCode, NothingSelectedError, ShelflifeError, as_shelflife_error
from .config.reading import read_settings
from .config.secret import Secret
from .config.settings import Channel, Settings
from .config.validation import validate_for_environment, validate_for_project
from .monitoring.outage_reporter import OutageReporter
from .output import events
from .output.tick_log import TickLog
from .planning.cache import Compiled
from .sensor import Measurement, Sensor
from .tick_recorder import DueActions, TickRecorder
from .verdicts import Verdict
from .warehouse.duckdb_file import is_locked

if TYPE_CHECKING:
    from .triggers.firing import Launcher
    from .triggers.review import Review


class FinishedTick(Struct, frozen=True):
    compiled: Compiled
    verdicts: list[Verdict]
    review: Review | None  # of the triggers
    declared: Settings
    heartbeat_url: Secret | None  # None if something failed that must stop the heartbeat
    code: ExitCode


class Ticker:
    """Runs ticks. A stage that returns a bool says whether it went well, and logs its errors."""

    def __init__(
        self,
        sensor: Sensor,
        log: events.EventLog,
        *,
        dry_run: bool = False,
        waits: bool = True,
        metrics_file: Path | None = None,
        interval: float | None = None,
    ) -> None:
        """With `waits`, a tick ends only when the actions that it started have.

        `interval` is the seconds until the next tick. By default it is the time since the last.
        """
        self.sensor, self.log = sensor, TickLog(log, sensor.now)
        self.last: FinishedTick | None = None
        self._dry_run, self._waits = dry_run, waits
        self._metrics_file, self._interval = metrics_file, interval
        self._outages = OutageReporter(sensor, self.log)
        # A what-if is dry too. The plan says if this is one, but a tick may fail before it has one.
        self._is_dry = dry_run or "shelflife_now" in (sensor.project.vars or "")
        self._launcher: Launcher | None = None

    def tick(self) -> ExitCode:
        declared, self.last, self.log.has_failed = Settings(), None, False
        try:
            declared = read_settings(self.sensor.project.directory)
            return self._run_stages(declared)
        except Exception as failure:  # noqa: BLE001 - whatever it is, the next tick tries again
            self._report_failure(as_shelflife_error(failure), declared)
            return ExitCode.CANNOT_CHECK

    def skip_tick(self, last: FinishedTick) -> None:
        """In place of a tick that could find nothing new, repeat the last heartbeat and metrics."""
        self._send_heartbeat(last.heartbeat_url)
        self._write_metrics(last.code, last.verdicts)

    def close(self) -> None:
        if self._launcher:
            self._launcher.wait()

    def _run_stages(self, declared: Settings) -> ExitCode:
        with self.sensor.measure(read_only=self._dry_run) as measurement:
            self._is_dry = self._dry_run or measurement.plan.clock.is_what_if
            self.log.write(events.findings(measurement.verdicts))
            self.log.say_once(*measurement.remarks(ledger=None))
            settings = self._settings_in_force(declared, measurement)
            recorder = TickRecorder(self.sensor, self.log, measurement, settings, self._is_dry)
            due = recorder.record(self._interval)

        went_well = self._send_alerts(due, measurement.compiled)
        measurement.require_complete()  # after the alerts, which may say that no check is left
        went_well &= self._report_outage_or_its_end(due, declared, measurement)
        heartbeat_url = settings.heartbeat_url if went_well and settings.can_alert else None
        went_well &= self._send_heartbeat(heartbeat_url)
        went_well &= self._fire_triggers(due.review, measurement.compiled)
        went_well &= not (settings.mistakes or self.log.has_failed)
        code = measurement.exit_code if went_well else ExitCode.CANNOT_ACT
        if not self._write_metrics(code, measurement.verdicts):
            code = ExitCode.CANNOT_ACT

        statuses = (verdict.status for verdict in measurement.verdicts)
        self.log.write([events.tick(due.now, statuses, dry_run=self._is_dry or None)])
        self.last = FinishedTick(
            measurement.compiled, measurement.verdicts, due.review, declared, heartbeat_url, code
        )
        return ExitCode.CANNOT_ACT if self.log.has_failed else code

    def _settings_in_force(self, declared: Settings, measurement: Measurement) -> Settings:
        """The valid parts of the settings. On a target that is not live there are none."""
        plan, target = measurement.plan, measurement.compiled.target
        valid = validate_for_project(declared, plan, target)
        settings = self._outages.live_settings(valid, plan, target.name, is_dry=self._is_dry)
        if settings is None:
            settings = Settings(mistakes=valid.mistakes)
            self.log.say_once(
                f"No alert, trigger or heartbeat: target {target.name} is not among the"
                " `targets` of shelflife.yml."
            )
        elif not self._is_dry:
            settings = validate_for_environment(settings, _require_service)
        for mistake in dict.fromkeys(settings.mistakes.values()):
            self.log.write_error("settings", mistake)
            self.log.say_once(f"Error: {mistake}")
        for channel in settings.channels:
            if not any(map(channel.follows, plan.checks)):
                self.log.say_once(
                    f"No check has the tags and owners of the channel {channel.name}."
                )
        return settings

    def _send_alerts(self, due: DueActions, compiled: Compiled) -> bool:
        if not (due.alerts or due.alarms):
            return True
        from .alerts.alarms import send_alarms
        from .alerts.outbox import print_dry_run, send_alerts

        if self._is_dry:
            print_dry_run(due.alerts, compiled.plan)
            return True
        failures = send_alerts(due.alerts, self.sensor, compiled) if due.alerts else {}
        failures |= send_alarms(due.alarms, self.sensor, compiled)
        self.log.failed_deliveries(failures)
        return not failures

    def _report_outage_or_its_end(
        self, due: DueActions, declared: Settings, measurement: Measurement
    ) -> bool:
        """A tick that could not be recorded is an outage, since it can send no other alert."""
        if self._is_dry:
            return not due.failure
        if due.failure:
            self._outages.report(due.failure, declared, is_locked=measurement.connection.is_held)
            return False
        return self._outages.report_end(due.unusual_gap)

    def _send_heartbeat(self, url: Secret | None) -> bool:
        if self._is_dry or not url:
            return True
        from .monitoring.heartbeat import send_heartbeat

        if failure := send_heartbeat(url):
            self.log.write_error("heartbeat", failure)
        return not failure

    def _fire_triggers(self, review: Review | None, compiled: Compiled) -> bool:
        if review is None:
            return True
        if not review.due:
            return not review.lacks_facts
        from .triggers.firing import Launcher

        self._launcher = self._launcher or Launcher(self.sensor, self.log)
        running = self._launcher.start(review.due, compiled, review.situation)
        return running.result() if self._waits else True

    def _write_metrics(self, code: ExitCode, verdicts: Sequence[Verdict]) -> bool:
        if self._is_dry or not self._metrics_file:
            return True
        from .monitoring.metrics import Metrics

        try:
            Metrics(self.sensor.now(), code, verdicts).write(self._metrics_file)
        except OSError as error:
            self.log.write_error("metrics", f"Cannot write {self._metrics_file}: {error.strerror}.")
            return False
        return True

    def _report_failure(self, error: ShelflifeError, declared: Settings) -> None:
        """For a tick that could not check."""
        self.log.write_error(None, str(error))
        say(f"Error: {error}")
        is_locked_by_own_action = is_locked(error) and self._launcher and self._launcher.is_busy
        if not (self._is_dry or is_locked_by_own_action or isinstance(error, NothingSelectedError)):
            self._outages.report(error, declared, is_locked=is_locked(error))
        self._write_metrics(ExitCode.CANNOT_CHECK, [])


def _require_service(channel: Channel) -> None:
    from .alerts.apprise_client import service_of

    service_of(channel)
