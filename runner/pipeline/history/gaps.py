"""Detect that the runner was down, from an unusually long gap between two recorded ticks."""

from datetime import datetime, timedelta

from msgspec import Struct

_REMEMBERED = timedelta(days=8)  # over a week, so that a pause at weekends counts as usual
_TOLERANCE = 1.5
_SHORTEST_SECONDS = 60


class Gaps(Struct, frozen=True):
    """Three columns of the ledger."""

    ticked_at: datetime | None = None
    long_gap_seconds: int | None = None  # the longest between two ticks lately
    long_gap_at: datetime | None = None  # when there was last a gap of about that length

    def unusual(self, now: datetime) -> timedelta | None:
        """The time since the last tick, if it is well over any recent gap."""
        if not (self.ticked_at and self.long_gap_seconds):
            return None
        gap, usual = now - self.ticked_at, max(self.long_gap_seconds, _SHORTEST_SECONDS)
        return gap if gap.total_seconds() > _TOLERANCE * usual else None

    def after_tick(self, now: datetime) -> "Gaps":
        last = self.ticked_at or now
        gap, long_at = max(round((now - last).total_seconds()), 0), self.long_gap_at or now
        longest = (self.long_gap_seconds or 0) if now - long_at < _REMEMBERED else 0
        is_long = gap * _TOLERANCE >= longest
        return Gaps(max(last, now), max(gap, longest), now if is_long else long_at)
