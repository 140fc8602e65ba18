"""Gather the facts: a measurement's verdicts, and the records of dbt's builds."""

from collections.abc import Container, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from math import inf
from statistics import median
from typing import Literal

from ...shared.errors import ShelflifeError
from ...shared.grouping import grouped
from ..dbt_runs import read_busy
from ..planning.lineage import Asset
from ..planning.rebuilds import RebuildPlan
from ..sensor import Measurement
from ..verdicts import Verdict
from ..warehouse.connection import Connection, QueryError, Row
from .facts import UNKNOWN, UNTIMED_SECONDS, Facts, Hold, Node, Promise

_GOES_BY: dict[str, Literal["lineage", "build", "refresh"]] = {
    "lineage": "lineage",
    "build": "build",
    "last_altered": "build",
    "dynamic_table": "refresh",
}


def read_facts(measurement: Measurement, interval: float | None) -> Facts:
    """With no `interval`, the time since the last tick stands for it."""
    plan, connection = measurement.plan, measurement.connection
    rebuilds = plan.rebuilds
    checked_at = (verdict.checked_at for verdict in measurement.verdicts)
    now = seconds(max(checked_at, default=plan.clock.local_now()))
    if rebuilds is None:
        return Facts(now, {}, [])

    busy = read_busy(connection, plan)  # first: a run records its builds before it ends
    records = {row["built_key"]: row for row in connection.query(rebuilds.records)}
    holds = grouped(connection.query(rebuilds.holds), lambda row: row["relation_key"])
    existing = set(_existing(connection, rebuilds))
    nodes = [
        _node(asset, rebuilds, existing, records.get(key, {}), holds.get(key))
        for asset in sorted(plan.assets.values(), key=lambda asset: -asset.height)
        for key in [asset.relation_key or ""]
    ]
    by_check = grouped(measurement.verdicts, lambda verdict: verdict.check.check_id)
    startups = [row["startup"] for row in records.values() if row["startup"] is not None]
    if interval is None:
        (last_tick,) = connection.query(rebuilds.last_tick)
        interval = max(now - seconds(last_tick["observed_at"], now), 0)
    return Facts(
        now,
        {node.id: node for node in nodes},
        [
            _promise(groups)
            for groups in by_check.values()
            if groups[0].check.asset_id in plan.assets
        ],
        threads=measurement.compiled.target.threads,
        startup=float(median(startups or [UNTIMED_SECONDS])),
        tick_seconds=interval,
        busy=busy,
    )


def seconds(time: datetime | None, otherwise: float = UNKNOWN) -> float:
    return time.replace(tzinfo=UTC).timestamp() if time else otherwise


def _existing(connection: Connection, rebuilds: RebuildPlan) -> Iterator[str]:
    for listing in rebuilds.listings:
        try:
            yield from (row["relation_key"] for row in connection.query(listing))
        except QueryError as error:
            raise ShelflifeError(f"Cannot list the models that exist: {error}") from error


def _node(
    asset: Asset,
    rebuilds: RebuildPlan,
    existing: Container[str],
    record: Row,
    holds: Sequence[Row] | None,
) -> Node:
    id_, is_built_by_us = asset.placed_id, asset.kind in {"table", "seed", "view"}
    is_there = asset.relation_key in existing and not record.get("is_emptied")
    return Node(
        id=id_,
        name=asset.placed_name,
        kind=asset.kind,
        parents=asset.parents,
        selector=rebuilds.selectors.get(id_, asset.placed_name),
        ages=id_ not in rebuilds.timeless,
        drops_views=id_ in rebuilds.replaced,
        is_dropped_too=asset.kind == "view" or id_ in rebuilds.stored_views,
        is_missing=bool(is_built_by_us and asset.relation_key and not is_there),
        built_at=seconds(record.get("built_at")),
        holds=None if holds is None else list(_holds(holds)),
        attempted_at=seconds(record.get("attempted_at")),
        failures=record.get("failures") or 0,
        failed_at=seconds(record.get("failed_at")),
        failed_a_test=bool(record.get("failed_a_test")),
        slowest=UNTIMED_SECONDS if record.get("slowest") is None else float(record["slowest"]),
        quickest=float(record.get("quickest") or 0),
    )


def _holds(rows: Sequence[Row]) -> Iterable[Hold]:
    for row in [row for row in rows if row["is_current"]] or rows:
        as_of, excused_until = (
            UNKNOWN if row[name] is None else int(row[name]) / 1_000_000
            for name in ("as_of", "excused_until")
        )
        if row["kind"] != "none":
            yield Hold(row["kind"], row["input_id"], row["origin"], as_of, excused_until)


def _promise(groups: Sequence[Verdict]) -> Promise:
    first = min(groups, key=lambda verdict: (verdict.next_step != "rebuild", _deadline(verdict)))
    check, rules = first.check, first.check.rules
    is_scheduled = first.next_due_at is not None and check.max_staleness_seconds is None
    limits = (
        "max_staleness_seconds",
        "max_load_age_seconds",
        "grace_seconds",
        "warn_after_seconds",
    )
    limit = next((rules[name] for name in limits if rules.get(name) is not None), 0)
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
        next_step=first.next_step,
        opens_at=seconds(first.next_due_at) - limit if is_scheduled else UNKNOWN,
        is_wanted=not is_broken,
    )


def _deadline(verdict: Verdict) -> float:
    """A check that only warns is kept from warning."""
    now, warn_after = seconds(verdict.checked_at), verdict.check.rules.get("warn_after_seconds")
    if verdict.stale_at is None and warn_after is not None and not verdict.is_violation:
        return seconds(verdict.last_updated_at) + float(warn_after)
    deadline = seconds(verdict.stale_at, inf)
    is_late = verdict.is_violation or (verdict.status == "warn" and verdict.known_as_of is None)
    return UNKNOWN if is_late and deadline > now else deadline
