"""Gather the facts: a measurement's verdicts, and the records of dbt's builds."""

from collections.abc import Container, Iterator, Mapping, Sequence
from datetime import datetime
from math import inf
from statistics import median

from msgspec.structs import replace

from ...shared.console import warn_once
from ...shared.errors import ShelflifeError
from ...shared.grouping import grouped
from ..dbt_runs import read_busy
from ..planning.lineage import Asset
from ..planning.rebuilds import BatchSettings, Loading, RebuildPlan
from ..sensor import Measurement
from ..warehouse.connection import Connection, QueryError, QueryTimeoutError, Row
from ..warehouse.measuring import as_inputs
from .batches import batch_start, first_late_batch, resume_from
from .facts import UNKNOWN, UNTIMED_SECONDS, Deadline, Deadlines, Facts, Holding, Node, as_seconds
from .goals import check_goals
from .outdated import Outdated


def read_facts(measurement: Measurement, interval: float | None) -> Facts:
    """`interval` is the seconds to the next tick. If it is none, those since the last are used."""
    plan, connection = measurement.plan, measurement.connection
    rebuilds = plan.rebuilds
    checked_at = (verdict.checked_at for verdict in measurement.verdicts)
    now = as_seconds(max(checked_at, default=plan.clock.local_now()))
    if rebuilds is None:
        return Facts(now, {}, [])
    if rebuilds.why_no_hooks:
        raise ShelflifeError(
            "Nothing is rebuilt without the hooks' record of builds, or rows could be doubled,"
            f" and {rebuilds.why_no_hooks}."
        )

    busy = read_busy(connection, plan)  # first, so a run that has ended is in the records
    verdicts = [v for v in measurement.verdicts if v.check.asset_id in plan.assets]
    measured = as_inputs(verdict for verdict in verdicts if verdict.check.clock != "lineage")
    records = {row["built_key"]: row for row in connection.query(rebuilds.records)}
    holdings = grouped(connection.query(rebuilds.holdings), lambda row: row["relation_key"])
    deadlines = _deadlines(connection.query(plan.statement(rebuilds.deadlines, measured.values())))
    existing = set(_existing(connection, rebuilds))
    nodes = {}
    for asset in sorted(plan.assets.values(), key=lambda asset: -asset.height):  # parents first
        key = asset.relation_key or ""
        node = _node(asset, rebuilds, existing, records.get(key, {}), holdings.get(key), deadlines)
        nodes[node.id] = node
    startups = [row["startup"] for row in records.values() if row["startup"] is not None]
    if interval is None:
        (last_tick,) = connection.query(rebuilds.last_tick)
        interval = max(now - as_seconds(last_tick["observed_at"], now), 0)
    facts = Facts(
        now,
        nodes,
        list(check_goals(verdicts, rebuilds.limits, _first_reads(connection, rebuilds, measured))),
        current_deadlines={id_: deadlines.get(f"now {id_}", {}) for id_ in measured},
        tested_together=rebuilds.tested_together,
        busy=busy,
        threads=measurement.compiled.target.threads,
        startup=float(median(startups or [UNTIMED_SECONDS])),
        tick_seconds=interval,
    )
    return _with_batches(facts, measurement, rebuilds, records)


def _from_micros(micros: int | None, otherwise: float = UNKNOWN) -> float:
    return otherwise if micros is None else int(micros) / 1_000_000


def _deadlines(rows: Sequence[Row]) -> dict[str, Deadlines]:
    return {
        key: {
            row["limit_key"]: Deadline(_from_micros(row["ages_at"]), _from_micros(row["late_at"]))
            for row in some
        }
        for key, some in grouped(rows, lambda row: row["holding_key"]).items()
    }


def _first_reads(
    connection: Connection, rebuilds: RebuildPlan, measured: Mapping[str, Row]
) -> dict[str, float]:
    """By check, when a dbt run first read the value that is its newest now."""
    is_needed = rebuilds.loadings or rebuilds.tested_together
    return {
        row["origin"]: _from_micros(row["first_read_at"])
        for row in (connection.query(rebuilds.first_reads) if is_needed else ())
        if (input_ := measured.get(row["origin"]))
        and input_["known_as_of"]
        and as_seconds(input_["newest_at"], 0) <= _from_micros(row["newest"])
    }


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
    holdings: Sequence[Row] | None,
    deadlines: Mapping[str, Deadlines],
) -> Node:
    id_, is_model = asset.placed_id, asset.kind in {"table", "seed", "view"}
    is_there = asset.relation_key in existing and not record.get("is_emptied")
    built_at = as_seconds(record.get("built_at"))
    return Node(
        id=id_,
        name=asset.placed_name,
        kind=asset.kind,
        parents=asset.parents,
        selector=rebuilds.selectors.get(id_, asset.placed_name),
        opts_out=id_ in rebuilds.timeless,
        drops_views=id_ in rebuilds.replaced,
        is_dropped_with_parent=asset.kind == "view" or id_ in rebuilds.stored_views,
        is_missing=bool(is_model and asset.relation_key and not is_there),
        is_clock_driven=id_ in rebuilds.clock_driven,
        may_be_built_elsewhere=id_ in rebuilds.packaged and is_there and not record,
        built_at=built_at,
        maybe_built_at=as_seconds(record.get("maybe_built_at")),
        started_at=min(as_seconds(record.get("started_at"), inf), built_at),
        holdings=None if holdings is None else _holdings(holdings, deadlines),
        build_deadlines=deadlines.get(f"built {asset.relation_key}", {}),
        retry_deadlines=deadlines.get(f"rebuilt {asset.relation_key}", {}),
        attempted_at=as_seconds(record.get("attempted_at")),
        failures=record.get("failures") or 0,
        failed_at=as_seconds(record.get("failed_at")),
        failed_a_test=bool(record.get("failed_a_test")),
        slowest=UNTIMED_SECONDS if record.get("slowest") is None else float(record["slowest"]),
        quickest=float(record.get("quickest") or 0),
        loading=rebuilds.loadings.get(id_, Loading()),
    )


def _holdings(rows: Sequence[Row], deadlines: Mapping[str, Deadlines]) -> list[Holding]:
    holdings = []
    for row in (row for row in rows if row["kind"] != "none"):
        as_of = UNKNOWN if row["problem"] else _from_micros(row["as_of"])
        own = deadlines.get(row["holding_key"], {})
        newest = None if row["newest"] is None else _from_micros(row["newest"])
        holdings.append(Holding(row["kind"], row["input_id"], row["origin"], as_of, own, newest))
    return holdings


def _with_batches(
    facts: Facts, measurement: Measurement, rebuilds: RebuildPlan, records: Mapping[str, Row]
) -> Facts:
    """With what each microbatch model has yet to load."""
    settings = {id_: it.batches for id_, it in rebuilds.loadings.items() if it.batches}
    if not settings:
        return facts
    plan, connection, outdated = measurement.plan, measurement.connection, Outdated(facts)
    gaps = grouped(connection.query(plan.statement(rebuilds.gaps, [])), lambda r: r["relation_key"])
    nodes = dict(facts.nodes)
    for id_, batches in settings.items():
        node, key = nodes[id_], plan.assets[id_].relation_key or ""
        if node.is_missing or node.kind != "table" or batches.is_made_anew:  # dbt starts afresh
            nodes[id_] = replace(node, batches_from=batch_start(batches.begin, batches.size))
            continue
        skipped = [(_from_micros(r["gap_from"]), _from_micros(r["gap_until"])) for r in gaps[key]]
        nodes[id_] = replace(
            node,
            batches_from=_batches_from(connection, batches, records.get(key, {}), node, outdated),
            gaps=[(batch_start(start, batches.size), end) for start, end in skipped],
        )
    return replace(facts, nodes=nodes)


def _batches_from(
    connection: Connection, batches: BatchSettings, record: Row, node: Node, outdated: Outdated
) -> float | None:
    """Where its next build starts: by the record, or in doubt by its rows. None if unknown."""
    loaded_until = min(node.started_at, _from_micros(record.get("batches_until"), inf))
    if loaded_until == UNKNOWN and record.get("failed_batches_from") is not None:
        loaded_until = _from_micros(record["failed_batches_from"])  # any batch of it may be missing
    by_record = resume_from(batches, loaded_until) if loaded_until > UNKNOWN else None
    oldest_input = min((data.as_of for data in outdated.data_in(node)), default=inf)
    if by_record is not None and oldest_input >= by_record:
        return by_record

    try:
        newest: datetime | None = connection.query(batches.newest_event)[0]["newest"]
    except QueryTimeoutError:
        raise
    except QueryError as error:
        warn_once(f"Cannot read the newest event_time of {node.name}: {error}")
        return by_record
    newest_event = as_seconds(newest, batches.begin - 1)
    start = resume_from(batches, newest_event) if by_record is None else by_record
    if not UNKNOWN < oldest_input < start:
        return start
    return min(start, first_late_batch(batches, newest_event, oldest_input))
