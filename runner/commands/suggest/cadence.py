"""From the updates that a table has had, the tightest limit that raises no false alarm."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from math import ceil
from statistics import median
from zoneinfo import ZoneInfo

from msgspec import Struct
from msgspec.structs import replace

from ...shared.durations import in_words
from .trials import Age

MINUTE, HOUR, DAY = 60, 3600, 86400
ENOUGH_UPDATES = 5
PLACEHOLDER = 30 * HOUR  # what a daily job is given, so that it may run late
_ROUND_LIMITS = [minutes * MINUTE for minutes in (15, 30)] + [
    hours * HOUR for hours in (1, 2, 3, 4, 6, 8, 12, 15, 18, 24, 30, 36, 42, 48, 60)
]


class Wait(Struct, frozen=True):
    """The newest time was `since`, until an update arrived at `until` and made it `moved_to`."""

    since: datetime
    until: datetime
    moved_to: datetime
    age: Age  # that the data had reached by then


class Trail(Struct, frozen=True):
    """A table's recent updates of one kind, such as its loads or its builds. Times are UTC."""

    noun: str  # what the updates are called, as "load(s)"
    updates: int
    first: datetime
    last: datetime
    interval: float  # the usual seconds between two
    waits: tuple[Wait, ...]  # the longest of each day

    @property
    def span(self) -> float:
        return (self.last - self.first).total_seconds()

    @property
    def is_slow(self) -> bool:
        """Whether it moves about once a month, or less often."""
        return self.interval > 26 * DAY

    def __str__(self) -> str:
        if self.updates == 1:
            return f"1 {self.noun.replace('(s)', '')}"
        usually = f", usually {roughly(self.interval)} apart" if self.updates > 2 else ""
        plural = self.noun.replace("(s)", "s")
        return f"{self.updates:,} {plural} in {roughly(self.span)}{usually}"


class Limit(Struct, frozen=True):
    seconds: int = PLACEHOLDER
    on_weekdays: bool = False
    is_placeholder: bool = True
    usual_age: float = 0  # the greatest that the data reaches when all is well
    outages: tuple[Wait, ...] = ()  # the waits that it does not allow for

    @property
    def bare(self) -> "Limit":
        """Without its evidence."""
        return Limit(self.seconds, self.on_weekdays)

    def is_within(self, other: "Limit") -> bool:
        """Whether all that keeps this limit keeps the other too."""
        return self.seconds <= other.seconds and self.on_weekdays <= other.on_weekdays

    def as_placeholder(self) -> "Limit":
        return replace(self, seconds=max(self.seconds, PLACEHOLDER), is_placeholder=True)

    def __str__(self) -> str:
        return in_words(self.seconds) + (" on weekdays" if self.on_weekdays else "")


def estimate(trails: Sequence[Trail], zone: ZoneInfo, lag: Age | None = None) -> Limit:
    """A limit that suits every trail. Saturday and Sunday in `zone` are the weekend.

    `lag` is how old rows are on arrival, where the trails do not already include that.
    """
    on_weekdays = any(_rests_at_weekends(trail, zone) for trail in trails)
    waits, outages, is_settled = list[float](), list[Wait](), bool(trails)
    for trail in trails:
        longest, unusual = _longest_usual_wait(trail, on_weekdays)
        waits += [longest] if trail.updates > 2 and longest else []  # one gap shows no pattern
        outages += unusual
        is_settled &= _is_enough(trail, longest)
    usual = max(waits, default=0) + max(lag.counted(on_weekdays) if lag else 0, _drift(waits))
    seconds = with_margin(usual)
    caught = tuple(wait for wait in outages if wait.age.counted(on_weekdays) > seconds)
    limit = Limit(seconds, on_weekdays, is_placeholder=False, usual_age=usual, outages=caught)
    return limit if is_settled else replace(limit, outages=()).as_placeholder()


def with_margin(seconds: float) -> int:
    """A round limit with room for a late run: 2 hours for hourly, 30 hours for daily."""
    return rounded_up(seconds + max(seconds / 5, min(seconds * 3 / 4, 45 * MINUTE)))


def rounded_up(seconds: float) -> int:
    return next((limit for limit in _ROUND_LIMITS if limit >= seconds), ceil(seconds / DAY) * DAY)


def holds_a_weekend(trail: Trail, zone: ZoneInfo) -> bool:
    return bool(_saturday_nights(trail.first, trail.last, zone))


def _drift(waits: Sequence[float]) -> float:
    """The shorter wait, unless it divides the longer: schedules out of step sometimes add up."""
    beats = max(waits) / min(waits) if waits else 1
    return min(waits) if abs(beats - round(beats)) > 0.1 else 0


def roughly(seconds: float) -> str:
    unit = next((unit for unit in (DAY, HOUR, MINUTE) if seconds >= 3 * unit), 1)
    return in_words(round(seconds / unit) * unit)


def _longest_usual_wait(trail: Trail, on_weekdays: bool) -> tuple[float, list[Wait]]:
    """Also returns the outages: waits far longer than the rest, at most one a fortnight."""
    waits = sorted(trail.waits, key=lambda wait: -wait.age.counted(on_weekdays))
    lengths = [wait.age.counted(on_weekdays) for wait in waits]
    most = min(ceil(trail.span / (14 * DAY)), len(waits) // 3) if trail.span >= 2 * DAY else 0
    for count in range(most, 0, -1):
        stands_out = lengths[count - 1] > with_margin(lengths[count])
        if stands_out and sum(lengths[:count]) <= trail.span / 3:
            return lengths[count], waits[:count]
    return max(lengths, default=0), []


def _is_enough(trail: Trail, longest: float) -> bool:
    """Whether the trail shows a schedule. Evenly spaced updates show one sooner than others."""
    lag = min(((wait.until - wait.moved_to).total_seconds() for wait in trail.waits), default=0)
    gap = longest - max(lag, 0)
    shortest_span = max(3 * gap, 4 * HOUR if gap <= 2 * trail.interval else DAY)
    return trail.updates >= ENOUGH_UPDATES and trail.span >= shortest_span


def _rests_at_weekends(trail: Trail, zone: ZoneInfo) -> bool:
    """Whether it had no update in nearly every weekend, and has one on most other days."""
    rests, others = [], []
    for wait in trail.waits:
        still = (wait.moved_to - wait.since).total_seconds()
        if still >= 36 * HOUR and _saturday_nights(wait.since, wait.moved_to, zone):
            rests.append(still)
        else:
            others.append(still)
    if not rests or len(others) < 2 * len(rests) or median(others) >= 36 * HOUR:
        return False
    seen = min(w.since for w in trail.waits), max(w.moved_to for w in trail.waits)
    return len(rests) >= 0.75 * _saturday_nights(*seen, zone)


def _saturday_nights(since: datetime, until: datetime, zone: ZoneInfo) -> int:
    """How many midnights between a Saturday and a Sunday lie within the stretch."""
    first = since.date() - timedelta(days=since.weekday() + 1)
    sundays = (first + timedelta(weeks=n) for n in range((until - since).days // 7 + 3))
    return sum(since < _midnight(sunday, zone) < until for sunday in sundays)


@cache
def _midnight(day: date, zone: ZoneInfo) -> datetime:
    return datetime.combine(day, time(), zone).astimezone(UTC).replace(tzinfo=None)
