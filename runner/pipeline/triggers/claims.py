"""Claim a run in the warehouse, and store how it went. Call these inside a transaction.

A claim is a short lease, which its holder renews while the action runs. A run happens at least
once: when a runner dies its lease lapses, and whoever takes it over uses the same run key.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta
from uuid import uuid4

from msgspec import Struct
from msgspec.structs import replace

from ...shared.errors import ShelflifeError
from ..history.store import History
from .deciding import AWAITED, Choice, Cursor, Wait
from .holders import is_held
from .result import Result

LEASE = timedelta(seconds=210)
"""It outlasts two renewals that fail, and a tick a minute takes it over within five minutes."""

_ATTEMPT_KEY = ("trigger_name", "run_key", "attempt")


class Attempt(Struct, frozen=True):
    """A row of freshness_trigger_runs."""

    trigger_name: str
    run_key: str | None
    attempt: int
    started_at: datetime
    finished_at: datetime | None = None
    outcome: str = "running"
    detail: str | None = None


class Claim(Struct, frozen=True):
    id: str
    choice: Choice
    cursor: Cursor
    attempt: Attempt
    duckdb_file: str | None  # if it is stored in one


def read_cursors(history: History) -> dict[str, Cursor]:
    return {cursor.trigger_name: cursor for cursor in history.read("cursors", Cursor)}


def current_cursors(history: History, now: datetime, busy: Iterable[str]) -> dict[str, Cursor]:
    """The cursors, after renewing each lapsed claim whose run is known to go on.

    `busy` has the ids of the models that dbt runs are building.
    """
    cursors = read_cursors(history)
    for name, stored in cursors.items():
        if stored.claimed_by == AWAITED and why_held(history):
            cursors[name] = stored.interrupted()
        elif stored.claimed_by and not stored.is_waiting(now):
            if stored.claimed_by == AWAITED:  # its marks name the model whose build is awaited
                goes_on = any(id_ in (stored.pending or "") for id_ in busy)
            else:
                goes_on = is_held(stored.claimed_by, history.duckdb_file)
            cursors[name] = stored.renewed(now + LEASE) if goes_on else stored
        if cursors[name] != stored:
            history.swap("cursors", stored, cursors[name])
    return cursors


def why_held(history: History) -> str | None:
    """Why the last rebuild's dbt built nothing, if it gave way to another dbt run."""
    rows = history.select(history.plan.dbt_runs.held) if history.plan.dbt_runs else []
    return rows[0]["reason"] if rows else None


def claim_run(history: History, stored: Cursor, choice: Choice, now: datetime) -> Claim | None:
    if isinstance(choice.decision, Wait):
        return None
    claim_id = uuid4().hex
    cursor = choice.decision.claimed(claim_id, until=now + LEASE)
    if not history.swap("cursors", stored, cursor):
        return None
    attempt = Attempt(cursor.trigger_name, cursor.run_key, cursor.attempt, now)
    abandoned = [
        replace(run, finished_at=now, outcome="abandoned", detail="its claim lapsed")
        for run in history.read("running_attempts", Attempt)
        if run.trigger_name == cursor.trigger_name
    ]
    history.put("trigger_runs", [*abandoned, attempt], key=_ATTEMPT_KEY)
    if choice.selectors and history.plan.dbt_runs:  # what held an earlier rebuild is not this one's
        history.delete("dbt_runs", [{"state": "held"}])
    return Claim(claim_id, choice, cursor, attempt, history.duckdb_file)


def renew_claim(history: History, claim: Claim, now: datetime) -> bool:
    """Whether the claim was still its holder's."""
    stored = read_cursors(history).get(claim.cursor.trigger_name)
    if stored is None or stored.claimed_by != claim.id:
        return False
    return history.swap("cursors", stored, stored.renewed(now + LEASE))


def finish_run(
    history: History,
    claim: Claim,
    result: Result,
    now: datetime,
    *,
    awaits: timedelta | None = None,
) -> None:
    """With `awaits`, dbt has that long from the run's start to record its builds."""
    outcome = "interrupted" if result.outcome == "held" else result.outcome
    done = replace(claim.attempt, finished_at=now, outcome=outcome, detail=result.detail)
    history.put("trigger_runs", [done], key=_ATTEMPT_KEY)
    stored = read_cursors(history).get(claim.cursor.trigger_name)
    if stored and stored.claimed_by == claim.id:
        moved = {
            "succeeded": stored.awaited(done.started_at + awaits) if awaits else stored.succeeded(),
            "failed": stored.failed(now, result.detail),
            "interrupted": stored.interrupted(),
        }
        if not history.swap("cursors", stored, moved[outcome]):
            raise ShelflifeError("Another runner changed the cursor meanwhile.")
