"""Whether a trigger fires. Pure: verdicts and a cursor in, a run or a reason to wait out."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from ...shared.hashing import short_hash
from ..config.settings import Trigger
from ..history.incidents import Incident
from ..output.events import Event
from ..planning.plan import Plan
from ..rebuilding.facts import Facts
from ..rebuilding.invocations import Rebuild
from ..verdicts import NextStep, Verdict
from .cursor import AWAITING_DBT, Cursor, Marks, as_json, as_marks


class Wait(Struct, frozen=True):
    why: str
    is_notable: bool = True  # if not, only a dry run tells of it
    claim_id: str | None = None  # of the run that it waits for


class Choice(Struct, frozen=True):
    """What a tick makes of one trigger. Only a rebuild has more than the decision."""

    decision: Cursor | Wait
    waits: list[Wait] = []  # of the checks and models that the rebuild leaves out
    rebuild: Rebuild | None = None
    lines: list[Event] = []  # why each model is built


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
    if cursor.is_claimed(situation.now):
        return wait_for_run(cursor)

    watched = {
        name: {check.check_id for check in situation.plan.named(name, trigger.name)}
        for name in trigger.watch
    }
    measured = {verdict.check.check_id for verdict in situation.verdicts}
    if left_out := [name for name, ids in watched.items() if not ids <= measured]:
        return Wait(f"this tick did not measure {', '.join(left_out)}", is_notable=False)

    is_stale = trigger.when == "stale"
    marks = (
        _incident_marks(watched, cursor, situation)
        if is_stale
        else _newest_times(watched, situation)
    )
    if isinstance(marks, Wait):
        return marks
    current = {key: mark for some in marks.values() for key, mark in some.items()}

    # A failed run goes again under its own key, unless the incidents that it was for are over.
    pending = as_marks(cursor.pending)
    if pending and (not is_stale or pending.items() & current.items()):
        return wait_to_retry(cursor) if cursor.is_waiting(situation.now) else cursor
    return _new_run(trigger, cursor, marks, current, situation.plan)


def wait_for_run(cursor: Cursor) -> Wait:
    why = f"run {cursor.run_key} is under way"
    if cursor.claimed_by == AWAITING_DBT:
        return Wait(why, is_notable=False)
    lapse = f"Unless it is renewed, its claim lapses at {cursor.not_before:%F %T}"
    return Wait(f"{why}. {lapse}", is_notable=False, claim_id=cursor.claimed_by)


def wait_to_retry(cursor: Cursor) -> Wait:
    return Wait(f"run {cursor.run_key} is retried from {cursor.not_before:%F %T}")


def note_stalls(trigger: Trigger, cursor: Cursor, situation: Situation) -> Cursor:
    """Note each incident that waits for its source, to fire again when the data is back."""
    if trigger.when != "stale":
        return cursor
    before, handled, stalls = as_marks(cursor.stalls), as_marks(cursor.handled), {}
    for key, incident, step in _open_incidents(watched_ids(trigger, situation.plan), situation):
        mark = _mark_of(incident, before.get(key))
        if step not in {None, "rebuild"} and mark in {None, handled.get(key)}:
            mark = f"{incident.incident_id} {situation.now}"
        if mark:
            stalls[key] = mark
    return replace(cursor, stalls=as_json(stalls) if stalls else None)


def is_still_wanted(trigger: Trigger, cursor: Cursor, situation: Situation) -> bool:
    """Whether the pending run is. One for incidents is not, once they are over."""
    ids = _incident_ids(cursor.pending)
    return trigger.when != "stale" or any(i.incident_id in ids for i in situation.open_incidents)


def watched_ids(trigger: Trigger, plan: Plan) -> set[str]:
    return {check.check_id for name in trigger.watch for check in plan.named(name, trigger.name)}


def run_key(plan: Plan, name: str, state: str) -> str:
    return sha256(f"{plan.project}\n{plan.state.schema}\n{name}\n{state}".encode()).hexdigest()[:20]


def _new_run(
    trigger: Trigger, cursor: Cursor, marks: Mapping[str, Marks], current: Marks, plan: Plan
) -> Cursor | Wait:
    """`marks` are by watched name, and `current` is all of them together."""
    handled = as_marks(cursor.handled)

    def is_new(key: str, mark: str) -> bool:
        before = handled.get(key, "")
        return mark > before if trigger.when == "refreshed" else mark != before

    unchanged = [name for name, some in marks.items() if not any(is_new(*m) for m in some.items())]
    if len(unchanged) == len(marks) or (unchanged and trigger.require == "all"):
        news = "new data" if trigger.when == "refreshed" else "new incident"
        return Wait(f"no {news} in {', '.join(unchanged)}", is_notable=False)

    # A time that has gone back or is gone keeps its old mark, or the same data would fire twice.
    advanced = {key: mark for key, mark in current.items() if is_new(key, mark)}
    reached = handled | advanced if trigger.when == "refreshed" else current
    pending = as_json(reached)
    key = run_key(plan, trigger.name, pending)
    run = Cursor(trigger.name, cursor.handled, pending, key, stalls=cursor.stalls)
    if _incident_ids(cursor.pending).isdisjoint(_incident_ids(pending)):
        return run
    # It replaces a run that failed for the same incident, so its failures go on counting.
    return replace(run, failures=cursor.failures, last_failure=cursor.last_failure)


def _newest_times(watched: Mapping[str, set[str]], situation: Situation) -> dict[str, Marks] | Wait:
    marks: dict[str, Marks] = {}
    for name, ids in watched.items():
        verdicts = [verdict for verdict in situation.verdicts if verdict.check.check_id in ids]
        broken = next((i for i in situation.open_incidents if i.check_id in ids), None)
        if broken:
            reason = next((v.reason for v in verdicts if v.is_violation), broken.reason)
            return Wait(f"{name} is in violation ({reason})")
        times = {short_hash(v.subject, 12): str(v.newest_at) for v in verdicts if v.newest_at}
        if {verdict.check.check_id for verdict in verdicts if verdict.newest_at} != ids:
            return Wait(f"{name} has no data yet")
        if any(verdict.reason == "future_timestamp" for verdict in verdicts):
            return Wait(f"{name} has a time in the future, which no later data could pass")
        marks[name] = times
    return marks


def _incident_marks(
    watched: Mapping[str, set[str]], cursor: Cursor, situation: Situation
) -> dict[str, Marks]:
    """An incident's mark is its id, and then the one in `stalls` once a rebuild could end it."""
    stalls, pending, handled = map(as_marks, (cursor.stalls, cursor.pending, cursor.handled))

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
            yield (
                short_hash((*incident.subject, "incident"), 12),
                incident,
                steps.get(incident.subject),
            )


def _mark_of(incident: Incident, *marks: str | None) -> str | None:
    """The first of the marks that is this incident's, and not an earlier one's."""
    return next((mark for mark in marks if mark and mark.startswith(incident.incident_id)), None)


def _incident_ids(marks: str | None) -> set[str]:
    return {mark.partition(" ")[0] for mark in as_marks(marks).values()}
