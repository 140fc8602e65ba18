"""Write one tick into the history."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from hashlib import sha256

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from ...shared.blanks import filled
from ..planning.plan import Plan
from ..verdicts import Subject, Verdict
from .incidents import Incident, Standing, follow
from .store import History, Ledger

_LIMITS = (
    "max_staleness_seconds",
    "warn_after_seconds",
    "max_load_age_seconds",
    "max_source_lag_seconds",
)
_FINDINGS = (
    "status",
    "reason",
    "message",
    "root_cause",
    "root_causes",
    "next_step",
    "last_updated_at",
    "staleness_seconds",
    "working_seconds",
    "stale_at",
    "next_due_at",
    "source_lag_seconds",
)


class Recorded(Struct, frozen=True):
    """A tick as it went into the history."""

    now: datetime
    standing: Standing  # without the checks that an overlapping runner has seen more recently
    open_incidents: dict[Subject, Incident]
    ended_incidents: list[Incident]
    unusual_gap: timedelta | None = None  # since the tick before


@contextmanager
def recording(
    history: History, verdicts: Sequence[Verdict], *selects: str
) -> Iterator[tuple[Ledger, Recorded]]:
    """Record the tick, in one transaction with the block. `selects` are what the block reads."""
    plan, groups_digest = history.plan, _groups_digest(verdicts)

    def count_tick(ledger: Ledger) -> str:
        return filled(
            plan.state.recording["count_tick"],
            tick=ledger.tick,
            checks_digest=_checks_digest(plan, ledger),
            groups_digest=groups_digest,
            **asdict(ledger.gaps.after_tick(_measured_at(verdicts, ledger))),
        )

    with history.transaction("open_incidents", *selects, lock=count_tick) as ledger:
        have_groups_moved = groups_digest not in {"", ledger.groups_digest}
        yield ledger, _record(history, ledger, verdicts, with_groups=have_groups_moved)


def _record(
    history: History, ledger: Ledger, verdicts: Sequence[Verdict], *, with_groups: bool
) -> Recorded:
    plan, tick, now = history.plan, ledger.tick + 1, _measured_at(verdicts, ledger)
    overtaken = _overtaken(history, ledger, now)
    verdicts = [verdict for verdict in verdicts if verdict.check.check_id not in overtaken]

    if ledger.checks_digest != _checks_digest(plan, ledger):
        _record_checks(history, now)
    steps = ["keep_observations"]
    steps += ["mark_simulated"] if plan.clock.frozen_at else []
    steps += ["forget_groups", "remember_groups"] if with_groups else []
    steps += ["forget_earlier" if plan.is_whole_project and not overtaken else "forget_replaced"]
    history.insert("latest", (_observation(verdict, tick, now) for verdict in verdicts))
    for step in steps:
        history.write(filled(plan.state.recording[step], tick=tick, now=now))

    before = history.read("open_incidents", Incident)
    standing = Standing(verdicts, plan.by_id if plan.is_whole_project else None)
    incidents = follow(before, standing, now, tick)
    ended = [incident for incident in incidents if incident.outcome]
    history.delete("incidents", [{"incident_id": incident.incident_id} for incident in ended])
    history.insert("incidents", ended + incidents[len(before) :])
    still_open = {incident.subject: incident for incident in incidents if not incident.outcome}
    return Recorded(now, standing, still_open, ended, ledger.gaps.unusual(now))


def _measured_at(verdicts: Sequence[Verdict], ledger: Ledger) -> datetime:
    return max((verdict.checked_at for verdict in verdicts), default=ledger.now)


def _overtaken(history: History, ledger: Ledger, measured_at: datetime) -> set[str]:
    """The checks that another runner measured after this one, and recorded before it."""
    if ledger.gaps.ticked_at and ledger.gaps.ticked_at <= measured_at:
        return set()
    sql = history.plan.state.recording["overtaken"]
    later = filled(sql, measured_at=measured_at, now=ledger.now)
    return {row["check_id"] for row in history.select(later)}


def _groups_digest(verdicts: Sequence[Verdict]) -> str:
    readings = [v.reading for v in verdicts if v.reading.get("group_set") is not None]
    return sha256(msgspec.json.encode(readings)).hexdigest() if readings else ""


def _checks_digest(plan: Plan, ledger: Ledger) -> str:
    """Only a tick on all checks removes old ones. So a selection leaves a digest that it lacks."""
    is_whole = plan.is_whole_project or ledger.checks_digest == plan.digest
    return plan.digest if is_whole else f"{plan.digest} selected"


def _record_checks(history: History, now: datetime) -> None:
    """Bring the stored checks up to the project's."""
    plan = history.plan
    if plan.is_whole_project:
        history.write(filled(plan.state.recording["remove_checks"], now=now))
    history.delete("checks", [{"check_id": check.check_id} for check in plan.checks])
    history.insert("checks", (msgspec.to_builtins(check) | check.rules for check in plan.checks))


def _observation(verdict: Verdict, tick: int, now: datetime) -> dict[str, object]:
    rules = verdict.check.rules
    row = {**verdict.reading, "tick": tick, "observed_at": now}
    row.update((name, rules[name]) for name in _LIMITS if name in rules)
    row.update((name, value) for name in _FINDINGS if (value := getattr(verdict, name)) is not None)
    return row
