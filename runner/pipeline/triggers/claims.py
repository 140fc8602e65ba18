"""Claim a run in the warehouse, and store how it went. Call these inside a transaction.

A run happens at least once: a runner that dies holds its claim until the action's time limit,
and whoever takes it over uses the same run key.
"""

from datetime import datetime, timedelta
from uuid import uuid4

from msgspec import Struct
from msgspec.structs import replace

from ...shared.errors import ShelflifeError
from ..history.store import History
from .deciding import Choice, Cursor, Wait
from .result import Result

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
    choice: Choice
    cursor: Cursor
    attempt: Attempt


def read_cursors(history: History) -> dict[str, Cursor]:
    return {cursor.trigger_name: cursor for cursor in history.read("cursors", Cursor)}


def claim_run(
    history: History, stored: Cursor, choice: Choice, now: datetime, lasts: timedelta
) -> Claim | None:
    if isinstance(choice.decision, Wait):
        return None
    cursor = choice.decision.claimed(uuid4().hex, until=now + lasts)
    if not history.swap("cursors", stored, cursor):
        return None
    attempt = Attempt(cursor.trigger_name, cursor.run_key, cursor.attempt, now)
    abandoned = [
        replace(run, finished_at=now, outcome="abandoned", detail="its claim lapsed")
        for run in history.read("running_attempts", Attempt)
        if run.trigger_name == cursor.trigger_name
    ]
    history.put("trigger_runs", [*abandoned, attempt], key=_ATTEMPT_KEY)
    return Claim(choice, cursor, attempt)


def finish_run(
    history: History, claim: Claim, result: Result, now: datetime, *, awaits_builds: bool = False
) -> None:
    done = replace(claim.attempt, finished_at=now, outcome=result.outcome, detail=result.detail)
    history.put("trigger_runs", [done], key=_ATTEMPT_KEY)
    stored = read_cursors(history).get(claim.cursor.trigger_name)
    if stored and stored.claimed_by == claim.cursor.claimed_by:
        moved = {
            "succeeded": stored.awaited() if awaits_builds else stored.succeeded(),
            "failed": stored.failed(now, result.detail),
            "interrupted": stored.interrupted(),
        }
        if not history.swap("cursors", stored, moved[result.outcome]):
            raise ShelflifeError("Another runner changed the cursor meanwhile.")
