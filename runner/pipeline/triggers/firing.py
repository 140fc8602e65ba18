"""Start the triggers that a tick found due, and log how each went."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from functools import partial
from itertools import count

from msgspec.structs import replace

from ...shared.background import in_background
from ...shared.console import warn_once
from ...shared.errors import ShelflifeError, as_shelflife_error
from ...shared.stopping import is_stopping
from ..config.settings import Trigger
from ..history.incidents import Incident
from ..output import events
from ..output.tick_log import TickLog
from ..planning.cache import Compiled
from ..sensor import Sensor
from .actions import perform
from .claims import Claim, Result, claim_run, current_cursors, finish_run, held_result
from .deciding import Situation
from .renewing import renewing
from .review import choose

_TRIES, _TRIES_WHEN_STOPPING = 15, 2  # to store a result


class Launcher:
    """Runs each tick's triggers in the background, one after another.

    Two dbt commands cannot share a DuckDB file. A trigger that hangs holds up no other for long:
    those behind it are still unclaimed, so the next tick starts them.
    """

    def __init__(self, sensor: Sensor, log: TickLog) -> None:
        self._sensor, self._log = sensor, log
        self._running: list[Future[bool]] = []
        self._acting: set[str] = set()

    @property
    def is_busy(self) -> bool:
        return bool(self._acting)

    def start(
        self, triggers: Sequence[Trigger], compiled: Compiled, situation: Situation
    ) -> Future[bool]:
        """The future tells whether all went well."""

        def fire_all() -> bool:
            went_well = [self._fire(trigger, compiled, situation) for trigger in triggers]
            return all(went_well)

        self._running = [future for future in self._running if not future.done()]
        self._running.append(in_background(fire_all))
        return self._running[-1]

    def wait(self) -> None:
        """For the actions under way. On a stop they end early, and give up their claims."""
        wait(self._running)

    def _fire(self, trigger: Trigger, compiled: Compiled, situation: Situation) -> bool:
        try:
            is_free = not is_stopping() and trigger.name not in self._acting
            claim = self._claim(trigger, compiled, situation) if is_free else None
            if claim is None:
                return True
            if rebuild := claim.choice.rebuild:
                trigger = trigger.allowing_for(rebuild.selection.seconds)
            log_error = partial(self._log_error, trigger, compiled)
            with renewing(claim, self._sensor, compiled, log_error):
                return self._act(trigger, claim, compiled)
        except Exception as failure:  # noqa: BLE001 - under `watch`, nobody else would see it
            self._log_error(trigger, compiled, str(as_shelflife_error(failure)))
            return False

    def _act(self, trigger: Trigger, claim: Claim, compiled: Compiled) -> bool:
        self._acting.add(trigger.name)
        try:
            project = self._sensor.project.on(compiled.target)
            self._log.write(claim.choice.lines)
            result = perform(trigger, claim, project)
            if claim.choice.rebuild and result.outcome == "failed":
                result = self._held(trigger, compiled) or result
            key, attempt = claim.attempt.run_key, claim.attempt.attempt
            fields = {"run_key": key, "attempt": attempt, "detail": result.detail}
            now = compiled.plan.clock.local_now()
            self._log.write([events.trigger(trigger.name, now, result.outcome, **fields)])
            _with_retries(partial(self._finish, trigger, claim, result, compiled))
        finally:
            self._acting.discard(trigger.name)
        return result.outcome in {"succeeded", "held"}

    def _held(self, trigger: Trigger, compiled: Compiled) -> Result | None:
        """A rebuild's dbt also ends in an error when it gives way to another run."""
        if compiled.plan.dbt_runs is None:
            return None
        try:
            with self._sensor.history(compiled) as history:
                return held_result(history)
        except ShelflifeError as error:
            self._log_error(trigger, compiled, f"Cannot tell whether the rebuild was held: {error}")
            return None

    def _claim(self, trigger: Trigger, compiled: Compiled, situation: Situation) -> Claim | None:
        """Decide again under the lock: another runner, or a later tick, may have got in first."""
        with self._sensor.history(compiled) as history, history.transaction() as ledger:
            if is_stopping():  # the lock may have been a long wait
                return None
            incidents = history.read("open_incidents", Incident)
            cursors = current_cursors(history, ledger.now, situation.busy)
            situation = replace(situation, open_incidents=incidents, now=ledger.now)
            choice = choose(trigger, cursors, situation)
            return claim_run(history, cursors[trigger.name], choice, ledger.now)

    def _finish(self, trigger: Trigger, claim: Claim, result: Result, compiled: Compiled) -> None:
        awaits = trigger.timeout if claim.choice.rebuild else None
        with self._sensor.history(compiled) as history, history.transaction() as ledger:
            finish_run(history, claim, result, ledger.now, awaits)

    def _log_error(self, trigger: Trigger, compiled: Compiled, why: str) -> None:
        now = compiled.plan.clock.local_now()
        self._log.write([events.error(now, why, stage="trigger", trigger=trigger.name)])


def _with_retries(store_result: Callable[[], None]) -> None:
    """A result that is lost costs a second run, so this waits out a busy warehouse."""
    for tries in count(1):
        try:
            store_result()
            return
        except ShelflifeError as error:
            if tries >= (_TRIES_WHEN_STOPPING if is_stopping() else _TRIES):
                raise
            warn_once(f"Cannot store how a trigger's run ended, and will try again: {error}")
            time.sleep(1)
