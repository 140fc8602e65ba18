"""Which models other dbt runs are building now, by the record that their hooks keep."""

import json
import time
from collections.abc import Sequence
from datetime import timedelta

from ..shared.blanks import filled
from ..shared.console import say
from .planning.dbt_runs import RunsPlan
from .planning.plan import Plan
from .warehouse.connection import Connection, QueryError, Row

_UNSEEN = "This role cannot see that run's queries"


def read_busy(connection: Connection, plan: Plan) -> dict[str, str]:
    """By id, each such model with the words for why it cannot be built.

    Unless this is a dry run, it renews each live run's lease, and deletes each dead run's record.
    """
    if plan.dbt_runs is None or not connection.query(plan.dbt_runs.any_open):
        return {}
    runs = _open_runs(connection, plan, plan.dbt_runs)
    if not (connection.is_read_only or plan.clock.is_what_if):
        _update_leases(connection, plan, plan.dbt_runs, runs)
    by_key = {
        key: _why_busy(run, plan.dbt_runs)
        for run in sorted(runs, key=lambda run: run["started_at"], reverse=True)
        if run["life"] != "dead"
        for key in json.loads(run["assets"]).values()
    }
    return {
        id_: by_key[a.relation_key] for id_, a in plan.assets.items() if a.relation_key in by_key
    }


def _open_runs(connection: Connection, plan: Plan, sql: RunsPlan) -> list[Row]:
    """dbt has no session between two nodes, so a run is dead only if several queries agree."""
    seen_alive = set[str]()
    for _ in range(sql.lease.looks):
        runs = _look(connection, plan, sql)
        seen_alive.update(run["invocation_id"] for run in runs if run["life"] == "alive")
        runs = [r | {"life": "alive"} if r["invocation_id"] in seen_alive else r for r in runs]
        if all(run["life"] != "dead" for run in runs):
            break
        time.sleep(sql.lease.pause)
    return runs


def _look(connection: Connection, plan: Plan, sql: RunsPlan) -> list[Row]:
    try:
        return connection.query(plan.statement(sql.look, ()))
    except QueryError as error:
        say(f"Cannot see which dbt runs are alive: {error}")
        return connection.query(plan.statement(sql.look_blind, ()))


def _update_leases(connection: Connection, plan: Plan, sql: RunsPlan, runs: Sequence[Row]) -> None:
    statements = {"alive": sql.renew, "dead": sql.forget}
    session = connection.session()
    for id_, life in {run["invocation_id"]: run["life"] for run in runs}.items():
        if life in statements:
            session.query(filled(plan.statement(statements[life], ()), id=id_.replace("'", "''")))


def _why_busy(run: Row, sql: RunsPlan) -> str:
    words = f"another dbt run, started at {run['started_at']:%R} UTC, is building it"
    if run["life"] != "unseen":
        return words
    until = run["seen_at"] + timedelta(seconds=sql.lease.unseen_seconds)
    return f"{words}. {_UNSEEN}, so it is taken for dead only at {until:%F %R} UTC"
