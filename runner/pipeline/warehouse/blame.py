"""Add root causes and next steps to verdicts, by running macros/verdict/blame.sql over them."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from ..planning.lineage import Asset
from ..planning.plan import Plan
from ..verdicts import Verdict
from .connection import Connection, Row

_BUILD = ("built_at", "build_error")


def with_blame(connection: Connection, plan: Plan, verdicts: list[Verdict]) -> list[Verdict]:
    if not any(verdict.is_violation for verdict in verdicts):
        return verdicts
    found = connection.query(plan.blame.last_builds) if plan.blame.last_builds else []
    builds = {row["built_key"]: {name: row[name] for name in _BUILD} for row in found}

    def suspect(verdict: Verdict) -> Row:
        return _finding(verdict) | _place(plan.assets.get(verdict.check.asset_id), builds)

    troubles = [(v, suspect(v)) for v in verdicts if v.status != "pass"]
    causes = list(_causes(connection, plan, [row for _, row in troubles], builds))
    effects = [row for v, row in troubles if v.is_violation or (causes and row.get("upstream"))]
    if causes:
        passing = (
            suspect(v) for v in verdicts if v.status == "pass" and plan.parents(v.check.asset_id)
        )
        effects += passing

    blame = {
        (row.pop("blamed_id"), row.pop("blamed_group")): row
        for statement in plan.statements(plan.blame.blame, effects, shared=causes)
        for row in connection.query(statement)
    }
    return [replace(v, **blame[v.subject]) if v.subject in blame else v for v in verdicts]


def _causes(
    connection: Connection, plan: Plan, troubles: list[Row], builds: Mapping[str, Row]
) -> Iterator[Row]:
    if not plan.blame.causes:
        return
    failed = [
        {"asset_name": asset.placed_name} | _place(asset, builds)
        for asset in plan.assets.values()
        if builds.get(asset.relation_key or "", {}).get("build_error")
    ]
    candidates = [row for row in (*troubles, *failed) if row.get("height")]
    troubled = {row["lineage_position"] for row in candidates if row.get("status") != "warn"}
    shared = [{"lineage_position": position} for position in troubled]
    for statement in plan.statements(plan.blame.causes, candidates, shared):
        yield from connection.query(statement)


def _finding(verdict: Verdict) -> Row:
    check = verdict.check
    return {
        "check_id": check.check_id,
        "group_key": verdict.group_key,
        "asset_name": check.asset_name,
        "asset_kind": check.asset_kind,
        "clock": check.clock,
        "status": verdict.status,
        "reason": verdict.reason,
        "staleness_seconds": verdict.staleness_seconds,
        "counted_seconds": verdict.counted_seconds,
        "max_staleness_seconds": check.max_staleness_seconds,
        "stale_at": verdict.stale_at,
        "pipeline": verdict.reading.get("pipeline"),
    }


def _place(asset: Asset | None, builds: Mapping[str, Row]) -> Row:
    if asset is None:
        return {}
    return {
        "lineage_position": asset.lineage_position,
        "height": asset.height,
        "upstream": asset.upstream,
        "feed_seconds": asset.feed_seconds,
        "reads_tables": asset.reads_tables,
        **builds.get(asset.relation_key or "", {}),
    }
