"""Which triggers a tick should start, and the lines for those that it should not."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from math import inf

from msgspec import Struct

from ..config.settings import Trigger
from ..history.store import History
from ..output import events
from .claim_locks import is_held_here
from .claims import current_cursors
from .cursor import Cursor
from .deciding import Choice, Situation, Wait, decide, is_still_wanted, note_stalls
from .rebuilds import after_recorded_builds, decide_rebuild, facts_for, seconds_to_next_run

FAILURES_TO_ALERT = 3


class Review(Struct, frozen=True):
    situation: Situation
    cursors: dict[Trigger, Cursor] = {}
    due: list[Trigger] = []
    lines: list[events.Event] = []

    @property
    def failing(self) -> dict[Trigger, Cursor]:
        return {
            trigger: cursor
            for trigger, cursor in self.cursors.items()
            if (cursor.failures or 0) >= FAILURES_TO_ALERT
            and is_still_wanted(trigger, cursor, self.situation)
        }

    @property
    def lacks_facts(self) -> bool:
        return self.situation.facts is None and any(it.when == "due" for it in self.cursors)

    def seconds_at_rest(self) -> float:
        """For how long no trigger can have a run to start, unless a verdict changes."""
        seconds = (_seconds_at_rest(*each, self.situation) for each in self.cursors.items())
        return 0 if self.due else min(seconds, default=inf)


def review_triggers(
    history: History, triggers: Sequence[Trigger], situation: Situation, *, is_dry: bool
) -> Review:
    """Call it inside the tick's transaction. It leaves each trigger a cursor to claim."""
    review, now = Review(situation), situation.now
    cursors = current_cursors(history, now, situation.busy)
    for trigger in triggers:
        name, stored = trigger.name, cursors.get(trigger.name)
        cursor = note_stalls(trigger, stored or Cursor(name), situation)
        if trigger.when == "due" and situation.facts:
            cursor = after_recorded_builds(cursor, situation.facts, now)
        if stored is None:
            history.insert("cursors", [cursor])
        elif cursor != stored:
            history.swap("cursors", stored, cursor)
        cursors[name] = review.cursors[trigger] = cursor

        choice = choose(trigger, cursors, situation)
        for wait in (*choice.waits, choice.decision):
            if isinstance(wait, Wait) and (line := _line(trigger, wait, now, is_dry=is_dry)):
                review.lines.append(line)
        if isinstance(choice.decision, Cursor) and is_dry:
            key = choice.decision.run_key
            review.lines.append(events.trigger(name, now, "would_fire", run_key=key))
            review.lines.extend(choice.lines)
        elif isinstance(choice.decision, Cursor):
            review.due.append(trigger)
    return review


def _line(trigger: Trigger, wait: Wait, now: datetime, *, is_dry: bool) -> events.Event | None:
    if trigger.when == "due" and wait.claim_id and not is_held_here(wait.claim_id):
        wait = Wait(f"another runner has claimed a rebuild: {wait.why}")
    outcome = "held" if wait.is_notable else "idle"
    is_told = wait.is_notable or is_dry
    return events.trigger(trigger.name, now, outcome, detail=wait.why) if is_told else None


def choose(trigger: Trigger, cursors: Mapping[str, Cursor], situation: Situation) -> Choice:
    cursor = cursors[trigger.name]
    if trigger.when != "due":
        return Choice(decide(trigger, cursor, situation))
    if situation.facts is None:
        return Choice(Wait("the records of dbt's builds could not be read"))
    facts = facts_for(trigger, situation.plan, situation.facts)
    if isinstance(facts, Wait):
        return Choice(facts)
    return decide_rebuild(cursor, cursors.values(), situation.plan, facts, situation.now)


def _seconds_at_rest(trigger: Trigger, cursor: Cursor, situation: Situation) -> float:
    if trigger.when == "refreshed" or cursor.claimed_by:
        return 0
    if cursor.not_before and cursor.is_waiting(situation.now):
        return (cursor.not_before - situation.now).total_seconds()
    if trigger.when == "due" and situation.facts:
        facts = facts_for(trigger, situation.plan, situation.facts)
        return inf if isinstance(facts, Wait) else seconds_to_next_run(cursor, facts)
    return inf
