"""A check's verdict as goals. Each deadline is a column of the verdict."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from math import inf

from msgspec.structs import replace

from ...shared.grouping import grouped
from ..planning.rebuilds import Limits
from ..verdicts import Verdict
from .facts import UNKNOWN, Clock, Goal, as_seconds

_CLOCKS: dict[str, Clock] = {
    "lineage": "lineage",
    "build": "build",
    "last_altered": "build",
    "dynamic_table": "refresh",
}
_LIMITS = ("max_staleness_seconds", "max_load_age_seconds", "grace_seconds", "warn_after_seconds")


def check_goals(
    verdicts: Sequence[Verdict], limits: Mapping[str, Limits], first_reads: Mapping[str, float]
) -> Iterator[Goal]:
    for id_, groups in grouped(verdicts, lambda verdict: verdict.check.check_id).items():
        goal = _not_to_fail(groups, limits.get(id_), first_reads.get(id_, inf))
        yield goal
        if id_ in limits:
            yield from _lesser_goals(goal, groups, limits[id_])


def _not_to_fail(groups: Sequence[Verdict], limits: Limits | None, first_read_at: float) -> Goal:
    first = min(groups, key=lambda verdict: (verdict.next_step != "rebuild", _deadline(verdict)))
    check = first.check
    is_scheduled = first.next_due_at is not None and check.max_staleness_seconds is None
    limit = next((check.rules[name] for name in _LIMITS if check.rules.get(name) is not None), 0)
    times = [as_seconds(verdict.known_as_of) for verdict in groups]
    # A check that cannot measure is taken to have new data, so that its readers are still built.
    is_broken = first.status == "error" and first.reason != "missing_relation"
    return Goal(
        check_id=check.check_id,
        name=check.check_name,
        asset_id=check.asset_id,
        clock=_CLOCKS.get(check.clock, "rows"),
        limit=max(limit, 1),
        deadline=_deadline(first),
        as_of=min(times) if check.asset_kind == "source" else as_seconds(first.known_as_of),
        newest=as_seconds(first.checked_at) if is_broken else max(times),
        limit_key=limits.fail if limits and not is_scheduled else None,
        is_reference=bool(limits and limits.is_reference),
        first_read_at=first_read_at,
        next_step=first.next_step,
        not_before=as_seconds(first.next_due_at) - limit if is_scheduled else UNKNOWN,
        is_watched=not is_broken,
    )


def _lesser_goals(goal: Goal, groups: Sequence[Verdict], limits: Limits) -> Iterator[Goal]:
    """Not to warn, be overdue or lack new rows. If one is postponed, the main goal stands."""
    rules = groups[0].check.rules
    if limits.warn != limits.fail and (at := _earliest(v.warns_at for v in groups)) < inf:
        warning = replace(goal, prevents="warning", deadline=at, not_before=UNKNOWN)
        yield replace(warning, limit=max(rules["warn_after_seconds"], 1), limit_key=limits.warn)
    if goal.limit_key and (at := _earliest(v.next_due_at for v in groups)) < inf:
        grace = rules["grace_seconds"]
        overdue = replace(goal, prevents="overdue", deadline=at, not_before=at - grace)
        yield replace(overdue, limit=grace, limit_key=None)
    if (at := _earliest(v.reading.get("stuck_by") for v in groups)) < inf:
        yield replace(goal, prevents="no_new_rows", deadline=at, limit_key=limits.fail)


def _earliest(times: Iterable[datetime | None]) -> float:
    return min(as_seconds(time, inf) for time in times)


def _deadline(verdict: Verdict) -> float:
    """When it fails, or warns if it cannot fail. One that does so for another reason is due now."""
    deadline = as_seconds(verdict.stale_at or verdict.warns_at, inf)
    is_due = verdict.is_violation or (verdict.status == "warn" and verdict.known_as_of is None)
    return UNKNOWN if is_due and deadline > as_seconds(verdict.checked_at) else deadline
