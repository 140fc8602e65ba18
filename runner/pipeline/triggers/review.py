"""Which triggers a tick should start, and the lines for those that it should not."""

from collections.abc import Mapping, Sequence
from math import inf

from msgspec import Struct

from ..config.settings import Trigger
from ..history.store import History
from ..output import events
from .claims import current_cursors
from .deciding import Choice, Cursor, Situation, Wait, decide, is_still_wanted, note_stalls
from .holders import is_held_here
from .rebuilds import decide_rebuild, facts_for, seconds_to_next_run, settled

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
        rests = (_rest(*each, self.situation) for each in self.cursors.items())
        return 0 if self.due else min(rests, default=inf)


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
            cursor = settled(cursor, situation.facts, now)
        if stored is None:
            history.insert("cursors", [cursor])
        elif cursor != stored:
            history.swap("cursors", stored, cursor)
        cursors[name] = review.cursors[trigger] = cursor

        found = consider(trigger, cursors, situation)
        for decision in (*found.postponed, found.decision):
            match decision:
                case Wait(why, claim_id=str(id_)) if trigger.when == "due" and not is_held_here(
                    id_
                ):
                    why = f"another runner has claimed a rebuild: {why}"
                    review.lines.append(events.trigger(name, now, "held", detail=why))
                case Wait(why, is_notable) if is_notable or is_dry:
                    outcome = "held" if is_notable else "idle"
                    review.lines.append(events.trigger(name, now, outcome, detail=why))
                case Cursor(run_key=run_key) if is_dry:
                    review.lines.append(events.trigger(name, now, "would_fire", run_key=run_key))
                    review.lines.extend(found.reasons)
                case Cursor():
                    review.due.append(trigger)
    return review


def consider(trigger: Trigger, cursors: Mapping[str, Cursor], situation: Situation) -> Choice:
    cursor = cursors[trigger.name]
    if trigger.when != "due":
        return Choice(decide(trigger, cursor, situation))
    if situation.facts is None:
        return Choice(Wait("the records of dbt's builds could not be read"))
    facts = facts_for(trigger, situation.plan, situation.facts)
    if isinstance(facts, Wait):
        return Choice(facts)
    return decide_rebuild(cursor, cursors.values(), situation.plan, facts, situation.now)


def _rest(trigger: Trigger, cursor: Cursor, situation: Situation) -> float:
    if trigger.when == "refreshed":
        return 0
    if cursor.not_before and cursor.is_waiting(situation.now) and not cursor.claimed_by:
        return (cursor.not_before - situation.now).total_seconds()
    if cursor.claimed_by:
        return 0
    if trigger.when == "due" and situation.facts:
        facts = facts_for(trigger, situation.plan, situation.facts)
        return inf if isinstance(facts, Wait) else seconds_to_next_run(cursor, facts)
    return inf
