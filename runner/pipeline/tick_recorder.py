"""Record a tick, and in the same transaction claim the alerts and find the triggers that are due.

Alerts and triggers are imported where they are used, to keep start-up short.
"""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from msgspec import Struct

from ..shared.console import say
from ..shared.errors import ShelflifeError
from .config.settings import FILE_NAME, Channel, Settings
from .history.last_seen import LastSeen
from .history.recording import Recorded, recording
from .history.sightings import note_sightings
from .history.store import History, ReadOnlyHistory
from .output import events
from .output.tick_log import TickLog
from .sensor import Measurement, Sensor

if TYPE_CHECKING:
    from .alerts.alarms import DueAlarm
    from .alerts.outbox import DueAlert
    from .rebuilding.facts import Facts
    from .triggers.review import Review


class DueActions(Struct):
    """What a tick has left to do once it has disconnected from the warehouse."""

    now: datetime
    alerts: dict[Channel, DueAlert] = {}
    alarms: list[DueAlarm] = []
    review: Review | None = None  # of the triggers
    failure: ShelflifeError | None = None  # why the tick was not recorded
    unusual_gap: timedelta | None = None  # since the tick before


class TickRecorder(Struct, frozen=True):
    sensor: Sensor
    log: TickLog
    measurement: Measurement
    settings: Settings
    is_dry: bool  # then all is worked out, and nothing is written

    def record(self, interval: float | None) -> DueActions:
        measurement, plan = self.measurement, self.measurement.plan
        self._require_recordable()
        facts = self._facts_for_rebuilds(interval)
        last_seen = LastSeen(self.sensor.project, measurement.compiled.target)
        try:
            history = (ReadOnlyHistory if self.is_dry else History)(measurement.connection, plan)
            with recording(history, measurement.verdicts, *self._selects()) as (ledger, recorded):
                due = self._claim(history, recorded, facts, ledger.now)
        except ShelflifeError as error:
            now = plan.clock.local_now()
            failure = ShelflifeError(f"The tick was not recorded, so nothing was started: {error}")
            self.log.write([events.error(now, str(failure), stage="recording")])
            return DueActions(now, failure=failure)

        if self.is_dry:
            last_seen.show_loss(plan, ledger)
        else:
            if loss := last_seen.after_tick(plan, ledger):
                self.log.write_error("history", loss)
                say(loss)
            self.sensor.plans.share(history)
            self._note_sightings(history)
        self.log.write(
            events.recovered(plan.by_id[incident.check_id], incident, recorded.now)
            for incident in recorded.ended_incidents
            if incident.outcome == "recovered"
        )
        self.log.say_once(*measurement.remarks(ledger))
        return due

    def _require_recordable(self) -> None:
        measurement = self.measurement
        # A project with no check left is still recorded, so that its last incidents end.
        selects_nothing = not (measurement.verdicts or measurement.plan.is_whole_project)
        if measurement.interruption or selects_nothing:
            measurement.require_complete()
        acts = not self.is_dry and (self.settings.triggers or self.settings.reachable)
        if acts and measurement.compiled.target.is_in_memory:
            raise ShelflifeError(
                f"{FILE_NAME}: alerts and triggers must remember what they have done, and this"
                " target is in memory. Give it a `path` to a DuckDB file."
            )

    def _facts_for_rebuilds(self, interval: float | None) -> Facts | None:
        if not any(trigger.when == "due" for trigger in self.settings.triggers):
            return None
        from .rebuilding.reading import read_facts

        try:
            return read_facts(self.measurement, interval)
        except ShelflifeError as error:
            self.log.write_error("trigger", str(error))
            return None

    def _selects(self) -> list[str]:
        """What `_claim` will read, so that it can be fetched in one statement."""
        selects = ["cursors"] if self.settings.triggers else []
        selects += ["channel_claims", "notices", "silences"] if self.settings.channels else []
        return selects + (["alarms"] if self.settings.reachable else [])

    def _claim(
        self, history: History, tick: Recorded, facts: Facts | None, now: datetime
    ) -> DueActions:
        settings, due = self.settings, DueActions(tick.now, unusual_gap=tick.unusual_gap)
        if settings.triggers:
            from .triggers.deciding import Situation
            from .triggers.review import review_triggers

            verdicts, incidents = tick.standing.verdicts.values(), tick.open_incidents.values()
            situation = Situation(history.plan, list(verdicts), incidents, tick.now, facts)
            due.review = review_triggers(history, settings.triggers, situation, is_dry=self.is_dry)
            self.log.write(due.review.lines)
        if settings.channels:
            from .alerts.outbox import claim_alerts

            due.alerts = claim_alerts(history, settings.channels, tick, now)
        if settings.reachable and not self.is_dry:
            from .alerts.alarms import claim_alarms

            failing = due.review.failing if due.review else {}
            due.alarms = claim_alarms(history, settings, failing, now)
        return due

    def _note_sightings(self, history: History) -> None:
        try:
            note_sightings(history, self.measurement.verdicts)
        except ShelflifeError as error:
            self.log.write_error("recording", f"Cannot note how far the sources have got: {error}")
