"""On a warehouse that bills for time awake, skip the ticks that could find nothing new."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from math import inf

from ...shared.errors import ExitCode, ShelflifeError
from ..config.reading import read_settings
from ..tick import FinishedTick, Ticker
from ..verdicts import Verdict

MINUTE = 60.0
LONGEST_PAUSE = 1800.0  # attainment counts a gap of this length as observed
_LEAD = 2 * MINUTE  # ticks resume this early, so `freshness_latest` has a new reading in time
_SLACK = 5.0  # seconds by which a tick may start before its minute, and still run


def _seconds_left(verdict: Verdict) -> Iterator[float]:
    """The seconds until each moment at which the check could warn or fail."""
    if verdict.is_violation:
        return
    for time in filter(None, (verdict.stale_at, verdict.next_due_at)):
        yield (time - verdict.checked_at).total_seconds()
    if verdict.warn_after_margin is not None:
        yield verdict.warn_after_margin
    if verdict.check.clock == "lineage" and verdict.check.max_staleness_seconds:
        yield verdict.check.max_staleness_seconds  # data that lands now may wait this long


class PacedTicker:
    """Call `tick` every minute."""

    def __init__(self, ticker: Ticker) -> None:
        self._ticker, self._paused_until = ticker, ticker.sensor.now()
        self._trouble: object = (ExitCode.FRESH, frozenset())  # the exit code and the violations
        self._changed_at: datetime | None = None  # when that last changed

    def tick(self) -> None:
        now, last = self._ticker.sensor.now(), self._ticker.last
        if last and now < self._paused_until and not self._is_edited(last):
            self._ticker.skip_tick(last)
            return
        self._ticker.tick()
        self._paused_until = now + timedelta(seconds=self._pause(self._ticker.last) - _SLACK)

    def _pause(self, last: FinishedTick | None) -> float:
        """Seconds until a limit or a trigger is near, or half the time that nothing has changed."""
        if not (last and last.compiled.plan.abilities.bills_time_awake):
            return 0
        now = max(verdict.checked_at for verdict in last.verdicts)
        violations = frozenset((v.subject, v.next_step) for v in last.verdicts if v.is_violation)
        if (last.code, violations) != self._trouble:
            self._trouble, self._changed_at = (last.code, violations), now
        unchanged_for = (now - self._changed_at).total_seconds() if self._changed_at else inf
        ahead = (left for verdict in last.verdicts for left in _seconds_left(verdict) if left >= 0)
        to_trigger = last.review.seconds_at_rest() if last.review else inf
        return min(min(ahead, default=inf) - _LEAD, to_trigger, unchanged_for / 2, LONGEST_PAUSE)

    def _is_edited(self, last: FinishedTick) -> bool:
        sensor = self._ticker.sensor
        try:
            settings = read_settings(sensor.project.directory)
            return settings != last.declared or sensor.plans.cached() is None
        except ShelflifeError:  # the tick that follows meets the same error, and logs it
            return True
