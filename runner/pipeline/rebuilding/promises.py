"""A check's verdict as the deadlines that a rebuild is to keep."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from math import inf
from typing import Literal

from msgspec.structs import replace

from ...shared.grouping import grouped
from ..planning.rebuilds import Limits, RebuildPlan
from ..verdicts import Verdict
from .facts import UNKNOWN, Promise

_GOES_BY: dict[str, Literal["lineage", "build", "refresh"]] = {
    "lineage": "lineage",
    "build": "build",
    "last_altered": "build",
    "dynamic_table": "refresh",
}
_LIMITS = ("max_staleness_seconds", "max_load_age_seconds", "grace_seconds", "warn_after_seconds")


def seconds(time: datetime | None, otherwise: float = UNKNOWN) -> float:
    return time.replace(tzinfo=UTC).timestamp() if time else otherwise


def promises_of(
    verdicts: Sequence[Verdict], rebuilds: RebuildPlan, read_since: Mapping[str, float]
) -> list[Promise]:
    promises = []
    for id_, groups in grouped(verdicts, lambda verdict: verdict.check.check_id).items():
        limits = rebuilds.limits.get(id_)
        not_to_fail = _not_to_fail(groups, limits, read_since.get(id_, inf))
        promises += [not_to_fail, *(_not_to_warn(not_to_fail, groups, limits) if limits else ())]
    return promises


def _not_to_fail(groups: Sequence[Verdict], limits: Limits | None, read_since: float) -> Promise:
    first = min(groups, key=lambda verdict: (verdict.next_step != "rebuild", _deadline(verdict)))
    check = first.check
    is_scheduled = first.next_due_at is not None and check.max_staleness_seconds is None
    limit = next((check.rules[name] for name in _LIMITS if check.rules.get(name) is not None), 0)
    times = [seconds(verdict.known_as_of) for verdict in groups]
    # Data may well be arriving behind a check that is broken, so its readers are not starved.
    is_broken = first.status == "error" and first.reason != "missing_relation"
    return Promise(
        check_id=check.check_id,
        name=check.check_name,
        asset_id=check.asset_id,
        goes_by=_GOES_BY.get(check.clock, "rows"),
        limit=max(limit, 1),
        deadline=_deadline(first),
        as_of=min(times) if check.asset_kind == "source" else seconds(first.known_as_of),
        newest=seconds(first.checked_at) if is_broken else max(times),
        limit_key=limits.fail if limits and not is_scheduled else None,
        is_reference=bool(limits and limits.is_reference),
        read_since=read_since,
        next_step=first.next_step,
        opens_at=seconds(first.next_due_at) - limit if is_scheduled else UNKNOWN,
        is_wanted=not is_broken,
    )


def _not_to_warn(promise: Promise, groups: Sequence[Verdict], limits: Limits) -> Iterator[Promise]:
    """Each is kept where it can be. Where it cannot, the promise not to fail still stands."""
    rules = groups[0].check.rules

    def first(times: Iterator[datetime | None]) -> float:
        return min(seconds(time, inf) for time in times)

    if limits.warn != limits.fail and (at := first(v.warns_at for v in groups)) < inf:
        yield replace(
            promise,
            against="warning",
            deadline=at,
            limit=max(rules["warn_after_seconds"], 1),
            limit_key=limits.warn,
            opens_at=UNKNOWN,
        )
    if promise.limit_key and (at := first(v.next_due_at for v in groups)) < inf:
        grace = rules["grace_seconds"]
        yield replace(
            promise,
            against="overdue",
            deadline=at,
            limit=grace,
            limit_key=None,
            opens_at=at - grace,
        )
    if (at := first(v.reading.get("stuck_by") for v in groups)) < inf:
        yield replace(promise, against="no_new_rows", deadline=at, limit_key=limits.fail)


def _deadline(verdict: Verdict) -> float:
    """A check that can only warn is kept from that."""
    deadline = seconds(verdict.stale_at or verdict.warns_at, inf)
    is_late = verdict.is_violation or (verdict.status == "warn" and verdict.known_as_of is None)
    return UNKNOWN if is_late and deadline > seconds(verdict.checked_at) else deadline
