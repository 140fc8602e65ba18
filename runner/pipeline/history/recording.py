"""Write one tick into the history."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import msgspec

from ...shared.blanks import filled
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


@dataclass(frozen=True)
class Recorded:
    """A tick as it went into the history."""

    now: datetime
    standing: Standing  # without the checks that an overlapping runner has seen more recently
    open_incidents: dict[Subject, Incident]
    ended_incidents: list[Incident]


def record(history: History, ledger: Ledger, verdicts: Sequence[Verdict]) -> Recorded:
    """Call it inside `history.transaction()`, which gives the ledger."""
    plan, tick = history.plan, ledger.tick + 1
    now = max((verdict.checked_at for verdict in verdicts), default=ledger.now)
    overtaken = _overtaken(history, now, ledger.now)
    verdicts = [verdict for verdict in verdicts if verdict.check.check_id not in overtaken]

    digest = _record_checks(history, ledger, now)
    steps = ["count_tick", "keep_observations"]
    if plan.clock.frozen_at:
        steps += ["mark_simulated"]
    if any(verdict.reading.get("group_set") is not None for verdict in verdicts):
        steps += ["forget_groups", "remember_groups"]
    steps += ["forget_earlier" if plan.is_whole_project and not overtaken else "forget_replaced"]
    history.insert("latest", (_observation(verdict, tick, now) for verdict in verdicts))
    for step in steps:
        history.write(filled(plan.state.recording[step], tick=tick, digest=digest, now=now))

    before = history.read("open_incidents", Incident)
    standing = Standing(verdicts, plan.by_id if plan.is_whole_project else None)
    incidents = follow(before, standing, now, tick)
    ended = [incident for incident in incidents if incident.outcome]
    history.delete("incidents", [{"incident_id": incident.incident_id} for incident in ended])
    history.insert("incidents", ended + incidents[len(before) :])
    return Recorded(now, standing, {i.subject: i for i in incidents if not i.outcome}, ended)


def _overtaken(history: History, measured_at: datetime, now: datetime) -> set[str]:
    """The checks that another runner measured after this one, and recorded before it."""
    later = filled(history.plan.state.recording["overtaken"], measured_at=measured_at, now=now)
    return {row["check_id"] for row in history.select(later)}


def _record_checks(history: History, ledger: Ledger, now: datetime) -> str:
    """Bring the stored checks up to the project's, and return the digest that says so."""
    plan = history.plan
    # A tick on a selection removes nothing, and leaves a digest that a whole tick will not accept.
    digest = plan.digest if plan.is_whole_project else f"{plan.digest} selected"
    if ledger.checks_digest in {plan.digest, digest}:
        return ledger.checks_digest or digest

    if plan.is_whole_project:
        history.write(filled(plan.state.recording["remove_checks"], now=now))
    history.delete("checks", [{"check_id": check.check_id} for check in plan.checks])
    history.insert("checks", (msgspec.to_builtins(check) | check.rules for check in plan.checks))
    return digest


def _observation(verdict: Verdict, tick: int, now: datetime) -> dict[str, object]:
    rules = verdict.check.rules
    row = {**verdict.reading, "tick": tick, "observed_at": now}
    row.update((name, rules[name]) for name in _LIMITS if name in rules)
    row.update((name, value) for name in _FINDINGS if (value := getattr(verdict, name)) is not None)
    return row
