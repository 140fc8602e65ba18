"""Spare a warehouse that bills for time awake the ticks that could find nothing new."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from math import inf

from ...shared.errors import ExitCode, ShelflifeError
from ..config.reading import read_settings
from ..planning.clock import utc_now
from ..tick import FinishedTick, Ticker
from ..verdicts import Verdict

MINUTE = 60.0
LONGEST_PAUSE = 1800.0  # attainment counts a gap of this length as observed
_IN_HAND = 2 * MINUTE  # so that a new reading is stored before `freshness_latest` fails the old
_SLACK = 5.0  # a minute's tick does not start on the very second


class Pace:
    """It remembers when the trouble last changed, to look less often the longer that lasts."""

    def __init__(self) -> None:
        self._trouble: object = (ExitCode.FRESH, frozenset())
        self._changed_at: datetime | None = None

    def pause(self, verdicts: Sequence[Verdict], code: ExitCode) -> float:
        """For how many seconds after these verdicts no tick is needed."""
        now = max(verdict.checked_at for verdict in verdicts)
        trouble = code, frozenset((v.subject, v.next_step) for v in verdicts if v.is_violation)
        if trouble != self._trouble:
            self._trouble, self._changed_at = trouble, now
        lasted = (now - self._changed_at).total_seconds() if self._changed_at else inf
        left = (left for verdict in verdicts for left in _seconds_left(verdict) if left >= 0)
        return min(min(left, default=inf) - _IN_HAND, lasted / 2, LONGEST_PAUSE)


def _seconds_left(verdict: Verdict) -> Iterator[float]:
    if not verdict.is_violation:
        times = filter(None, (verdict.stale_at, verdict.next_due_at))
        yield from ((time - verdict.checked_at).total_seconds() for time in times)
        yield -1 if verdict.warn_after_margin is None else verdict.warn_after_margin
        if verdict.check.clock == "lineage":  # data that lands now may wait no longer than this
            yield verdict.check.max_staleness_seconds or -1


class PacedTicker:
    """Call `tick` every minute."""

    def __init__(self, ticker: Ticker) -> None:
        self._ticker, self._pace, self._rests_until = ticker, Pace(), utc_now()

    def tick(self) -> None:
        now, last = self._ticker.sensor.set_clock or utc_now(), self._ticker.last
        if last and now < self._rests_until and not self._is_edited(last):
            self._ticker.show_life(last)
            return
        self._ticker.tick()
        self._rests_until = now + timedelta(seconds=self._pause(self._ticker.last) - _SLACK)

    def _pause(self, last: FinishedTick | None) -> float:
        if not (last and last.compiled.plan.abilities.bills_time_awake):
            return 0
        pause = self._pace.pause(last.verdicts, last.code)
        return min(pause, last.review.seconds_at_rest()) if last.review else pause

    def _is_edited(self, last: FinishedTick) -> bool:
        sensor = self._ticker.sensor
        try:
            return read_settings(sensor.project.directory) != last.declared or sensor.is_edited()
        except ShelflifeError:
            return True
