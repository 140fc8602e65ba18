"""One tick: measure, print, record, then act on what was found.

Alerts, triggers and metrics are imported where they are used, to keep start-up short.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from ..shared.console import say
from ..shared.errors import ExitCode, NothingSelectedError, ShelflifeError, as_shelflife_error
from .config.reading import read_settings
from .config.secret import Secret
from .config.settings import FILE_NAME, Channel, Settings
from .config.validation import fit_to_environment, fit_to_project
from .history.last_seen import LastSeen
from .history.recording import Recorded, recording
from .history.sightings import note_sightings
from .history.store import History, ReadOnlyHistory
from .monitoring.audience import OutageAudience
from .output import events
from .output.tick_log import TickLog
from .planning.clock import utc_now
from .sensor import Measurement, Sensor
from .verdicts import Verdict
from .warehouse.duckdb_file import is_locked

if TYPE_CHECKING:
    from .alerts.alarms import AlarmOutbox
    from .alerts.outbox import Outbox
    from .planning.cache import Compiled
    from .rebuilding.facts import Facts
    from .triggers.firing import Launcher
    from .triggers.review import Review


class DueActions(Struct, frozen=True):
    """What a tick has left to do once it has disconnected from the warehouse."""

    now: datetime
    outbox: Outbox | None = None
    alarms: AlarmOutbox | None = None
    review: Review | None = None  # of the triggers
    failure: ShelflifeError | None = None  # why the tick was not recorded
    unusual_gap: timedelta | None = None  # since the tick before


class FinishedTick(Struct, frozen=True):
    compiled: Compiled
    verdicts: list[Verdict]
    review: Review | None
    declared: Settings
    heartbeat_url: Secret | None  # if the tick earned a heartbeat
    code: ExitCode


class Ticker:
    """Runs ticks. Between them it keeps only what stops it from repeating a message.

    A step that returns a bool says whether it went well, and logs an error if it did not.
    """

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

        With no `interval`, the next tick is expected as long after this one as this after the last.
        """
        self.sensor, self.log, self.dry_run, self.waits = sensor, TickLog(log), dry_run, waits
        self.last: FinishedTick | None = None
        self._metrics_file, self._interval = metrics_file, interval
        self._audience = OutageAudience(sensor)
        # A guess until a plan says whether this is a what-if: the first tick may fail without one.
        self._is_dry = dry_run or "shelflife_now" in (sensor.project.vars or "")
        self._launcher: Launcher | None = None
        self._said: set[str] = set()

    def tick(self) -> ExitCode:
        settings, self.last, self.log.has_failed = Settings(), None, False
        try:
            settings = read_settings(self.sensor.project.directory)
            return self._tick(settings)
        except Exception as failure:  # noqa: BLE001 - whatever it is, the next tick tries again
            error = as_shelflife_error(failure)
            self.log.write([events.error(self._now(), str(error))])
            say(f"Error: {error}")
            is_own_action = is_locked(error) and self._launcher and self._launcher.is_busy
            if not (is_own_action or isinstance(error, NothingSelectedError)):
                self._tell_of_outage(error, settings, was_locked=is_locked(error))
            self._write_metrics(ExitCode.CANNOT_CHECK, [])
            return ExitCode.CANNOT_CHECK

    def show_life(self, last: FinishedTick) -> None:
        """Stand in for a tick that could only find what the last one did."""
        self._send_heartbeat(last.heartbeat_url)
        self._write_metrics(last.code, last.verdicts)

    def close(self) -> None:
        if self._launcher:
            self._launcher.wait()

    def _tick(self, declared: Settings) -> ExitCode:
        with self.sensor.measure(read_only=self.dry_run) as measurement:
            self._is_dry = self.dry_run or measurement.plan.clock.is_what_if
            self.log.write(events.findings(measurement.verdicts))
            settings = self._in_force(declared, measurement)
            # A project with no check left is still recorded, so that its last incidents end.
            if measurement.interruption or not (
                measurement.verdicts or measurement.plan.is_whole_project
            ):
                measurement.require_complete()
            due = self._record(measurement, settings)

        went_well = self._alert(due, measurement)
        measurement.require_complete()
        if due.failure:
            self._tell_of_outage(due.failure, declared, was_locked=measurement.connection.is_held)
            went_well = False
        else:
            went_well &= self._tell_of_recovery(due.unusual_gap)
        # The heartbeat means that alerts work, so any slip stops it except one in a trigger.
        went_well &= all(place.startswith("triggers") for place in settings.slips)
        heartbeat_url = settings.heartbeat_url if went_well else None
        went_well &= self._send_heartbeat(heartbeat_url)
        went_well &= self._fire(due, measurement) and not (settings.slips or self.log.has_failed)

        code = measurement.exit_code if went_well else ExitCode.CANNOT_ACT
        if not self._write_metrics(code, measurement.verdicts):
            code = ExitCode.CANNOT_ACT
        statuses = (verdict.status for verdict in measurement.verdicts)
        self.log.write([events.tick(due.now, statuses, dry_run=self._is_dry or None)])
        self.last = FinishedTick(
            measurement.compiled, measurement.verdicts, due.review, declared, heartbeat_url, code
        )
        return ExitCode.CANNOT_ACT if self.log.has_failed else code

    def _in_force(self, declared: Settings, measurement: Measurement) -> Settings:
        """The valid parts of the settings. On a target that is not live there are none."""
        target = measurement.compiled.target
        for remark in measurement.remarks(ledger=None):
            self._say_once(remark)
        fitting = fit_to_project(declared, measurement.plan, target)
        if settings := self._audience.live_settings(
            fitting, measurement.plan, target.name, is_dry=self._is_dry
        ):
            settings = settings if self._is_dry else fit_to_environment(settings, _require_service)
        else:
            settings = Settings(slips=fitting.slips)
            self._say_once(
                f"No alert, trigger or heartbeat: target {target.name} is not among the"
                " `targets` of shelflife.yml."
            )
        for slip in dict.fromkeys(settings.slips.values()):
            self._log_error("settings", slip)
            self._say_once(f"Error: {slip}")
        for channel in settings.idle_channels(measurement.plan):
            self._say_once(f"No check has the tags and owners of the channel {channel.name}.")
        return settings

    def _record(self, measurement: Measurement, settings: Settings) -> DueActions:
        acts = not self._is_dry and (settings.triggers or settings.reachable)
        if acts and measurement.compiled.target.is_in_memory:
            raise ShelflifeError(
                f"{FILE_NAME}: alerts and triggers must remember what they have done, and this"
                " target is in memory. Give it a `path` to a DuckDB file."
            )
        rebuilds = any(trigger.when == "due" for trigger in settings.triggers)
        facts = self._read_facts(measurement) if rebuilds else None
        last_seen = LastSeen(self.sensor.project, measurement.compiled.target)
        try:
            history = (ReadOnlyHistory if self._is_dry else History)(
                measurement.connection, measurement.plan
            )
            selects = _selects_needed(settings)
            with recording(history, measurement.verdicts, *selects) as (ledger, recorded):
                due = self._claim(history, settings, recorded, facts, ledger.now)
        except ShelflifeError as error:
            now = measurement.plan.clock.local_now()
            failure = ShelflifeError(f"The tick was not recorded, so nothing was started: {error}")
            self.log.write([events.error(now, str(failure), stage="recording")])
            return DueActions(now, failure=failure)

        if self._is_dry:
            last_seen.show_loss(measurement.plan, ledger)
        else:
            if loss := last_seen.after_tick(measurement.plan, ledger):
                self._log_error("history", loss)
                say(loss)
            self.sensor.share_plan(history)
            self._note_sightings(history, measurement.verdicts)
        self.log.write(
            events.recovered(measurement.plan.by_id[incident.check_id], incident, recorded.now)
            for incident in recorded.ended_incidents
            if incident.outcome == "recovered"
        )
        for remark in measurement.remarks(ledger):
            self._say_once(remark)
        return due

    def _note_sightings(self, history: History, verdicts: Sequence[Verdict]) -> None:
        try:
            note_sightings(history, verdicts)
        except ShelflifeError as error:
            self._log_error("recording", f"Cannot note how far the sources have got: {error}")

    def _read_facts(self, measurement: Measurement) -> Facts | None:
        from .rebuilding.reading import read_facts

        try:
            return read_facts(measurement, self._interval)
        except ShelflifeError as error:
            self._log_error("trigger", str(error))
            return None

    def _claim(
        self,
        history: History,
        settings: Settings,
        tick: Recorded,
        facts: Facts | None,
        now: datetime,
    ) -> DueActions:
        """What is due, claimed inside the tick's transaction."""
        due, failing = DueActions(tick.now, unusual_gap=tick.unusual_gap), {}
        if settings.triggers:
            from .triggers.deciding import Situation
            from .triggers.review import review_triggers

            verdicts, incidents = tick.standing.verdicts.values(), tick.open_incidents.values()
            situation = Situation(history.plan, list(verdicts), incidents, tick.now, facts)
            review = review_triggers(history, settings.triggers, situation, is_dry=self._is_dry)
            self.log.write(review.lines)
            due, failing = replace(due, review=review), review.failing
        if settings.channels:
            from .alerts.outbox import claim_notices

            # A channel that a slip has left out must not be taken for one that was removed.
            names = {channel.name for channel in settings.channels}
            theirs = history.of_channels(names) if settings.slips else history
            due = replace(due, outbox=claim_notices(theirs, settings.channels, tick, now))
        if settings.reachable and not self._is_dry:
            from .alerts.alarms import claim_alarms

            due = replace(due, alarms=claim_alarms(history, settings, failing, now))
        return due

    def _alert(self, due: DueActions, measurement: Measurement) -> bool:
        if due.outbox and self._is_dry:
            due.outbox.print_dry_run(measurement.plan)
            return True
        undelivered = due.outbox.send(self.sensor, measurement.compiled) if due.outbox else {}
        if due.alarms:
            undelivered |= due.alarms.send(self.sensor, measurement.compiled)
        return self._log_undelivered(undelivered)

    def _fire(self, due: DueActions, measurement: Measurement) -> bool:
        if not (review := due.review) or not review.due:
            return not (review and review.lacks_facts)
        from .triggers.firing import Launcher

        self._launcher = self._launcher or Launcher(self.sensor, self.log)
        running = self._launcher.start(review.due, measurement.compiled, review.situation)
        return running.result() if self.waits else True

    def _tell_of_outage(
        self, error: ShelflifeError, settings: Settings, *, was_locked: bool
    ) -> None:
        if not self._is_dry:
            self._log_undelivered(
                self._audience.tell_of_outage(error, settings, self._now(), is_locked=was_locked)
            )

    def _tell_of_recovery(self, gap: timedelta | None) -> bool:
        return self._is_dry or self._log_undelivered(
            self._audience.tell_of_recovery(self._now(), gap)
        )

    def _send_heartbeat(self, url: Secret | None) -> bool:
        if self._is_dry or not url:
            return True
        from .monitoring.heartbeat import send_heartbeat

        if failure := send_heartbeat(url):
            self._log_error("heartbeat", failure)
        return not failure

    def _write_metrics(self, code: ExitCode, verdicts: Sequence[Verdict]) -> bool:
        if self._is_dry or not self._metrics_file:
            return True
        from .monitoring.metrics import Metrics

        try:
            Metrics(self._now(), code, verdicts).write(self._metrics_file)
        except OSError as error:
            self._log_error("metrics", f"Cannot write {self._metrics_file}: {error.strerror}.")
            return False
        return True

    def _log_undelivered(self, undelivered: Mapping[str, str]) -> bool:
        for channel, why in undelivered.items():
            self._log_error("alert", why, channel=channel)
        return not undelivered

    def _log_error(self, stage: str, why: str, **more: object) -> None:
        self.log.write([events.error(self._now(), why, stage=stage, **more)])

    def _now(self) -> datetime:
        return self.sensor.set_clock or utc_now()

    def _say_once(self, remark: str) -> None:
        if remark not in self._said:
            self._said.add(remark)
            say(remark)


def _selects_needed(settings: Settings) -> list[str]:
    """What `_claim` will read."""
    selects = ["cursors"] if settings.triggers else []
    selects += ["channel_claims", "notices", "silences"] if settings.channels else []
    return selects + (["alarms"] if settings.reachable else [])


def _require_service(channel: Channel) -> None:
    from .alerts.services import service_of

    service_of(channel)
