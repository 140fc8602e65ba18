"""An incident is one stretch of violation of one check, or of one group of it."""

from collections.abc import Container, Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ...shared.hashing import short_hash
from ..verdicts import Subject, Verdict

Outcome = Literal["recovered", "removed"]


class Incident(Struct, frozen=True):
    incident_id: str
    check_id: str
    group_key: str | None
    reason: str | None
    root_cause: str | None
    started_at: datetime
    ended_at: datetime | None = None
    outcome: Outcome | None = None
    next_step: str | None = None  # at its start, as are the reason and the causes
    root_causes: str | None = None

    @property
    def subject(self) -> Subject:
        return self.check_id, self.group_key


class Standing:
    """One tick's verdicts by subject, and what it means if a subject has none."""

    def __init__(self, verdicts: Sequence[Verdict], declared: Container[str] | None) -> None:
        """`declared` holds the project's check ids, or is none if the tick saw only a selection."""
        self.verdicts = {verdict.subject: verdict for verdict in verdicts}
        self._measured = {verdict.check.check_id for verdict in verdicts}
        self._declared = declared

    def outcome_of_absent(self, subject: Subject) -> Outcome | None:
        """What became of a subject that has no verdict. None means that nothing is known."""
        check_id, group_key = subject
        if check_id not in self._measured:
            is_removed = self._declared is not None and check_id not in self._declared
            return "removed" if is_removed else None
        if group_key is None:
            return "recovered"  # the check now has a verdict for each group, and none as a whole
        whole = self.verdicts.get((check_id, None))
        return None if whole and whole.status != "pass" else "removed"


def follow(
    open_before: Sequence[Incident], standing: Standing, now: datetime, tick: int
) -> list[Incident]:
    """Each incident of `open_before`, ended if it is over, followed by those that begin now."""
    incidents = []
    for incident in open_before:
        verdict = standing.verdicts.get(incident.subject)
        if verdict is None:
            outcome = standing.outcome_of_absent(incident.subject)
        else:
            outcome = None if verdict.is_violation else "recovered"
        incidents.append(replace(incident, ended_at=now, outcome=outcome) if outcome else incident)

    known = {incident.subject for incident in open_before}
    for subject, verdict in standing.verdicts.items():
        if verdict.is_violation and subject not in known:
            id_ = short_hash((subject, str(now), tick), 16)
            opened = Incident(id_, *subject, verdict.reason, verdict.root_cause, now)
            incidents.append(
                replace(opened, next_step=verdict.next_step, root_causes=verdict.root_causes)
            )
    return incidents
