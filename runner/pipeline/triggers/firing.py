"""Claim a run in the warehouse, carry it out, and store how it went.

A run happens at least once: a runner that dies holds its claim until the action's time limit,
and whoever takes it over uses the same run key.
"""

from collections.abc import Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from datetime import datetime
from threading import Event
from uuid import uuid4

from ...shared.background import in_background
from ...shared.errors import ShelflifeError, as_shelflife_error
from ..config.settings import Trigger
from ..history.incidents import Incident
from ..output import events
from ..output.tick_log import TickLog
from ..planning.cache import Compiled
from ..sensor import Sensor
from ..verdicts import Verdict
from .actions import perform
from .deciding import Cursor, Situation, Wait, decide
from .due import read_cursors
from .result import Result

_ATTEMPT_KEY = ("trigger_name", "run_key", "attempt")
_TRIES_TO_REPORT = 15


@dataclass(frozen=True)
class Attempt:
    """A row of freshness_trigger_runs."""

    trigger_name: str
    run_key: str | None
    attempt: int
    started_at: datetime
    finished_at: datetime | None = None
    outcome: str = "running"
    detail: str | None = None


class Launcher:
    """Runs each tick's triggers in the background, one after another.

    In turn, because two dbt commands cannot share a DuckDB file. One that hangs holds up no other
    for long: those behind it are still unclaimed, so the next tick starts them.
    """

    def __init__(self, sensor: Sensor, log: TickLog) -> None:
        self._sensor, self._log = sensor, log
        self._running: list[Future[bool]] = []
        self._stopping = Event()
        self._acting: set[str] = set()  # an action that is slow to die outlasts its claim

    @property
    def is_busy(self) -> bool:
        return bool(self._acting)

    def start(
        self, triggers: Sequence[Trigger], compiled: Compiled, verdicts: Sequence[Verdict]
    ) -> Future[bool]:
        """The future tells whether all went well."""

        def fire_all() -> bool:
            went_well = [self._fire(trigger, compiled, verdicts) for trigger in triggers]
            return all(went_well)

        self._running = [future for future in self._running if not future.done()]
        self._running.append(in_background(fire_all))
        return self._running[-1]

    def stop(self) -> None:
        """End the actions under way, and give up their claims."""
        self._stopping.set()
        wait(self._running)

    def _fire(self, trigger: Trigger, compiled: Compiled, verdicts: Sequence[Verdict]) -> bool:
        try:
            is_free = not self._stopping.is_set() and trigger.name not in self._acting
            claim = self._claim(trigger, compiled, verdicts) if is_free else None
            return claim is None or self._act(trigger, *claim, compiled)
        except Exception as failure:  # noqa: BLE001 - under `watch`, nobody else would see it
            error, now = as_shelflife_error(failure), compiled.plan.clock.local_now()
            self._log.write([events.error(now, str(error), stage="trigger", trigger=trigger.name)])
            return False

    def _act(self, trigger: Trigger, cursor: Cursor, attempt: Attempt, compiled: Compiled) -> bool:
        self._acting.add(trigger.name)
        try:
            project = self._sensor.project.on(compiled.target)
            result = perform(trigger, cursor.run_key or "", project, self._stopping)
            self._log.write([self._event(attempt, result, compiled)])
            # An outcome that is lost costs a second run, so it waits out a busy warehouse.
            for tries_left in reversed(range(_TRIES_TO_REPORT)):
                try:
                    self._finish(cursor, attempt, result, compiled)
                    break
                except ShelflifeError:
                    if not tries_left or self._stopping.wait(1):
                        raise
        finally:
            self._acting.discard(trigger.name)
        return result.outcome == "succeeded"

    def _claim(
        self, trigger: Trigger, compiled: Compiled, verdicts: Sequence[Verdict]
    ) -> tuple[Cursor, Attempt] | None:
        """Decide again under the lock: another runner, or a later tick, may have got in first."""
        with self._sensor.history(compiled) as history, history.transaction() as ledger:
            incidents = history.read("open_incidents", Incident)
            situation = Situation(compiled.plan, verdicts, incidents, ledger.now)
            stored = read_cursors(history)[trigger.name]
            decision = decide(trigger, stored, situation)
            if isinstance(decision, Wait):
                return None
            cursor = decision.claimed(uuid4().hex, until=ledger.now + trigger.timeout)
            if not history.swap("cursors", stored, cursor):
                return None
            attempt = Attempt(trigger.name, cursor.run_key, cursor.attempt, ledger.now)
            abandoned = [
                replace(run, finished_at=ledger.now, outcome="abandoned", detail="its claim lapsed")
                for run in history.read("running_attempts", Attempt)
                if run.trigger_name == trigger.name
            ]
            history.put("trigger_runs", [*abandoned, attempt], key=_ATTEMPT_KEY)
            return cursor, attempt

    def _finish(self, cursor: Cursor, attempt: Attempt, result: Result, compiled: Compiled) -> None:
        with self._sensor.history(compiled) as history, history.transaction() as ledger:
            done = replace(
                attempt, finished_at=ledger.now, outcome=result.outcome, detail=result.detail
            )
            history.put("trigger_runs", [done], key=_ATTEMPT_KEY)
            stored = read_cursors(history).get(cursor.trigger_name)
            if stored and stored.claimed_by == cursor.claimed_by:
                moved = {
                    "succeeded": stored.succeeded(),
                    "failed": stored.failed(ledger.now, result.detail),
                    "interrupted": stored.interrupted(),
                }
                if not history.swap("cursors", stored, moved[result.outcome]):
                    raise ShelflifeError("Another runner changed the cursor meanwhile.")

    @staticmethod
    def _event(attempt: Attempt, result: Result, compiled: Compiled) -> events.Event:
        return events.trigger(
            attempt.trigger_name,
            compiled.plan.clock.local_now(),
            result.outcome,
            run_key=attempt.run_key,
            attempt=attempt.attempt,
            detail=result.detail,
        )
