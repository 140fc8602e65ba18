"""Claim a run in the warehouse, and store how it went. Call these inside a transaction.

A claim is a short lease, which its holder renews while the action runs. A run happens at least
once: when a runner dies its lease lapses, and whoever takes it over uses the same run key.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Literal
from uuid import uuid4

from msgspec import Struct
from msgspec.structs import replace

from ...shared.errors import ShelflifeError
from ..history.store import History
from .claim_locks import is_held
from .cursor import AWAITING_DBT, Cursor
from .deciding import Choice, Wait

LEASE = timedelta(seconds=210)  # outlasts two failed renewals, and is taken over within 5 minutes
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


class Result(Struct, frozen=True):
    """How an attempt ended. It is `held` if it gave way to another dbt run."""

    outcome: Literal["succeeded", "failed", "interrupted", "held"]
    detail: str


class Claim(Struct, frozen=True):
    id: str
    choice: Choice
    attempt: Attempt
    duckdb_file: str | None  # if it is stored in one


def _read_cursors(history: History) -> dict[str, Cursor]:
    return {cursor.trigger_name: cursor for cursor in history.read("cursors", Cursor)}


def current_cursors(history: History, now: datetime, busy: Iterable[str]) -> dict[str, Cursor]:
    """The cursors, after renewing each lapsed claim whose run is known to go on.

    `busy` has the ids of the models that dbt runs are building.
    """
    cursors = _read_cursors(history)
    for name, stored in cursors.items():
        if stored.claimed_by == AWAITING_DBT and held_result(history):
            cursors[name] = stored.interrupted()
        elif stored.claimed_by and not stored.is_waiting(now):
            if stored.claimed_by == AWAITING_DBT:  # its marks name the rebuild's last model
                goes_on = any(id_ in (stored.pending or "") for id_ in busy)
            else:
                goes_on = is_held(stored.claimed_by, history.duckdb_file)
            cursors[name] = stored.renewed(now + LEASE) if goes_on else stored
        if cursors[name] != stored:
            history.swap("cursors", stored, cursors[name])
    return cursors


def held_result(history: History) -> Result | None:
    """The result of the last rebuild, if its dbt gave way to another run and built nothing."""
    rows = history.select(history.plan.dbt_runs.held) if history.plan.dbt_runs else []
    return Result("held", rows[0]["reason"]) if rows else None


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
    if choice.rebuild and history.plan.dbt_runs:  # forget what held an earlier rebuild
        history.delete("dbt_runs", [{"state": "held"}])
    return Claim(claim_id, choice, attempt, history.duckdb_file)


def renew_claim(history: History, claim: Claim, now: datetime) -> bool:
    """Whether the claim was still its holder's."""
    stored = _still_claimed(history, claim)
    return stored is not None and history.swap("cursors", stored, stored.renewed(now + LEASE))


def finish_run(
    history: History, claim: Claim, result: Result, now: datetime, awaits: timedelta | None = None
) -> None:
    """With `awaits`, dbt has that long from the run's start to record its builds."""
    outcome = "interrupted" if result.outcome == "held" else result.outcome
    done = replace(claim.attempt, finished_at=now, outcome=outcome, detail=result.detail)
    history.put("trigger_runs", [done], key=_ATTEMPT_KEY)
    if stored := _still_claimed(history, claim):
        if outcome == "succeeded":
            moved = stored.awaiting_dbt(done.started_at + awaits) if awaits else stored.succeeded()
        elif outcome == "failed":
            moved = stored.failed(now, result.detail)
        else:
            moved = stored.interrupted()
        if not history.swap("cursors", stored, moved):
            raise ShelflifeError("Another runner changed the cursor meanwhile.")


def _still_claimed(history: History, claim: Claim) -> Cursor | None:
    stored = _read_cursors(history).get(claim.attempt.trigger_name)
    return stored if stored and stored.claimed_by == claim.id else None
