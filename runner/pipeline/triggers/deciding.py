"""Whether a trigger fires. Pure: verdicts and a cursor in, a run or a reason to wait out."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from ...shared.durations import back_off
from ..config.settings import Trigger
from ..history.incidents import Incident
from ..output.events import Event
from ..planning.plan import Plan
from ..rebuilding.facts import Facts
from ..rebuilding.parts import Parts
from ..verdicts import NextStep, Verdict

AWAITED = "dbt"
"""Stands for the runner in a claim, once a rebuild's action is over and its builds are awaited."""

Marks = dict[str, str]
"""What a run answers to: for each watched check or group, its newest time or its open incident."""


class Cursor(Struct, frozen=True):
    """Where a trigger stands. It moves only when a run succeeds."""

    trigger_name: str
    handled: str = "{}"  # the marks of the runs that succeeded, as JSON
    pending: str | None = None  # the marks of the run that is under way or has failed
    run_key: str | None = None
    attempt: int = 0
    not_before: datetime | None = None  # when the claim lapses, or the back-off ends
    claimed_by: str | None = None
    stalls: str | None = (
        None  # as JSON, the marks that incidents take once a rebuild would end them
    )
    failures: int | None = None  # of the pending run
    last_failure: str | None = None

    def is_waiting(self, now: datetime) -> bool:
        return self.not_before is not None and now < self.not_before

    def is_acting(self, now: datetime) -> bool:
        return self.claimed_by not in {None, AWAITED} and self.is_waiting(now)

    def wait_for_run(self) -> "Wait":
        why = f"run {self.run_key} is under way"
        if self.claimed_by == AWAITED:
            return Wait(why, is_notable=False)
        lapse = f"Unless it is renewed, its claim lapses at {self.not_before:%F %T}"
        return Wait(f"{why}. {lapse}", is_notable=False, claim_id=self.claimed_by)

    def wait_to_retry(self) -> "Wait":
        return Wait(f"run {self.run_key} is retried from {self.not_before:%F %T}")

    def claimed(self, runner: str, until: datetime) -> "Cursor":
        return replace(self, attempt=self.attempt + 1, claimed_by=runner, not_before=until)

    def succeeded(self) -> "Cursor":
        return Cursor(self.trigger_name, handled=self.pending or self.handled, stalls=self.stalls)

    def failed(self, now: datetime, why: str) -> "Cursor":
        failures, retry_at = (self.failures or 0) + 1, now + back_off(self.attempt)
        return replace(
            self, claimed_by=None, not_before=retry_at, failures=failures, last_failure=why
        )

    def renewed(self, until: datetime) -> "Cursor":
        return replace(self, not_before=until)

    def awaited(self, until: datetime) -> "Cursor":
        return replace(self, claimed_by=AWAITED, not_before=until)

    def interrupted(self) -> "Cursor":
        return replace(self, claimed_by=None, not_before=None)


class Wait(Struct, frozen=True):
    why: str
    is_notable: bool = True  # false for the usual state of affairs, in which nothing has happened
    claim_id: str | None = None  # of the run that it waits for


class Choice(Struct, frozen=True):
    """What a tick makes of one trigger. Only a rebuild has more than the decision."""

    decision: Cursor | Wait
    selectors: list[str] = []
    reasons: list[Event] = []  # a line for each model
    postponed: list[Wait] = []
    seconds: float = 0  # that the run should take
    parts: Parts | None = None


class Situation(Struct, frozen=True):
    plan: Plan
    verdicts: Sequence[Verdict]
    open_incidents: Collection[Incident]
    now: datetime
    facts: Facts | None = None  # read only if a trigger rebuilds

    @property
    def busy(self) -> Mapping[str, str]:
        return self.facts.busy if self.facts else {}


def decide(trigger: Trigger, cursor: Cursor, situation: Situation) -> Cursor | Wait:
    """The cursor with a run pending, or why there is none to start."""
    is_waiting = cursor.is_waiting(situation.now)
    if is_waiting and cursor.claimed_by:
        return cursor.wait_for_run()

    watched = watched_checks(trigger, situation.plan)
    measured = {verdict.check.check_id for verdict in situation.verdicts}
    if left_out := [name for name, ids in watched.items() if not ids <= measured]:
        return Wait(f"this tick did not measure {', '.join(left_out)}", is_notable=False)

    is_stale = trigger.when == "stale"
    marks = _incidents(watched, cursor, situation) if is_stale else _times(watched, situation)
    if isinstance(marks, Wait):
        return marks
    current = {key: mark for some in marks.values() for key, mark in some.items()}

    # A failed run goes again under its own key, unless the incidents that it was for are over.
    pending: Marks = json.loads(cursor.pending or "{}")
    if pending and (not is_stale or pending.items() & current.items()):
        return cursor.wait_to_retry() if is_waiting else cursor
    return _new_run(trigger, cursor, marks, current, situation.plan)


def note_stalls(trigger: Trigger, cursor: Cursor, situation: Situation) -> Cursor:
    """Note the incidents that no rebuild could end now, so that each fires again once one could."""
    if trigger.when != "stale":
        return cursor
    ids = set[str]().union(*watched_checks(trigger, situation.plan).values())
    before, handled, stalls = json.loads(cursor.stalls or "{}"), json.loads(cursor.handled), {}
    for key, incident, step in _open_incidents(ids, situation):
        mark = _mark_of(incident, before.get(key))
        if step not in {None, "rebuild"} and mark in {None, handled.get(key)}:
            mark = f"{incident.incident_id} {situation.now}"
        if mark:
            stalls[key] = mark
    return replace(cursor, stalls=as_json(stalls) if stalls else None)


def is_still_wanted(trigger: Trigger, cursor: Cursor, situation: Situation) -> bool:
    """Whether the pending run has a purpose. One for incidents has none once they are over."""
    ids = _incident_ids(cursor.pending)
    return trigger.when != "stale" or any(i.incident_id in ids for i in situation.open_incidents)


def watched_checks(trigger: Trigger, plan: Plan) -> dict[str, set[str]]:
    return {name: {c.check_id for c in plan.named(name, trigger.name)} for name in trigger.watch}


def run_key(plan: Plan, name: str, state: str) -> str:
    return sha256(f"{plan.project}\n{plan.state.schema}\n{name}\n{state}".encode()).hexdigest()[:20]


def _new_run(
    trigger: Trigger, cursor: Cursor, marks: Mapping[str, Marks], current: Marks, plan: Plan
) -> Cursor | Wait:
    """`marks` are by watched name, and `current` is all of them together."""
    handled: Marks = json.loads(cursor.handled)

    def is_new(key: str, mark: str) -> bool:
        before = handled.get(key, "")
        return mark > before if trigger.when == "refreshed" else mark != before

    unchanged = [name for name, some in marks.items() if not any(is_new(*m) for m in some.items())]
    if len(unchanged) == len(marks) or (unchanged and trigger.require == "all"):
        news = "new data" if trigger.when == "refreshed" else "new incident"
        return Wait(f"no {news} in {', '.join(unchanged)}", is_notable=False)

    # A time that went back or away keeps its high mark, or the same data would fire twice.
    advanced = {key: mark for key, mark in current.items() if is_new(key, mark)}
    reached = handled | advanced if trigger.when == "refreshed" else current
    pending = as_json(reached)
    run = Cursor(trigger.name, cursor.handled, pending, run_key(plan, trigger.name, pending))
    if _incident_ids(cursor.pending).isdisjoint(_incident_ids(pending)):
        return replace(run, stalls=cursor.stalls)
    # It takes over from a run that failed, so the action is not known to be mended.
    return replace(
        run, stalls=cursor.stalls, failures=cursor.failures, last_failure=cursor.last_failure
    )


def _times(watched: Mapping[str, set[str]], situation: Situation) -> dict[str, Marks] | Wait:
    marks: dict[str, Marks] = {}
    for name, ids in watched.items():
        verdicts = [verdict for verdict in situation.verdicts if verdict.check.check_id in ids]
        broken = next((i for i in situation.open_incidents if i.check_id in ids), None)
        if broken:
            reason = next((v.reason for v in verdicts if v.is_violation), broken.reason)
            return Wait(f"{name} is in violation ({reason})")
        times = {_key(*v.subject): str(v.newest_at) for v in verdicts if v.newest_at}
        if {verdict.check.check_id for verdict in verdicts if verdict.newest_at} != ids:
            return Wait(f"{name} has no data yet")
        if any(verdict.reason == "future_timestamp" for verdict in verdicts):
            return Wait(f"{name} has a time in the future, which no later data could pass")
        marks[name] = times
    return marks


def _incidents(
    watched: Mapping[str, set[str]], cursor: Cursor, situation: Situation
) -> dict[str, Marks]:
    """An incident's mark is its id at first, and changes when one of its stalls is over."""
    stalls, pending, handled = (
        json.loads(marks or "{}") for marks in (cursor.stalls, cursor.pending, cursor.handled)
    )

    def mark(key: str, incident: Incident, step: NextStep | None) -> str:
        ended_stall = stalls.get(key) if step == "rebuild" else None
        known = _mark_of(incident, ended_stall, pending.get(key), handled.get(key))
        return known or incident.incident_id

    return {
        name: {key: mark(key, it, step) for key, it, step in _open_incidents(ids, situation)}
        for name, ids in watched.items()
    }


def _open_incidents(
    check_ids: set[str], situation: Situation
) -> Iterator[tuple[str, Incident, NextStep | None]]:
    steps = {verdict.subject: verdict.next_step for verdict in situation.verdicts}
    for incident in situation.open_incidents:
        if incident.check_id in check_ids:
            yield _key(*incident.subject, "incident"), incident, steps.get(incident.subject)


def _mark_of(incident: Incident, *marks: str | None) -> str | None:
    """The first of the marks that is this incident's, and not an earlier one's."""
    return next((mark for mark in marks if mark and mark.startswith(incident.incident_id)), None)


def _incident_ids(marks: str | None) -> set[str]:
    return {mark.partition(" ")[0] for mark in json.loads(marks or "{}").values()}


def as_json(marks: Marks) -> str:
    return json.dumps(marks, sort_keys=True, separators=(",", ":"))


def _key(*parts: str | None) -> str:
    """Short, because a check may have ten thousand groups."""
    return sha256(ascii(parts).encode()).hexdigest()[:12]
