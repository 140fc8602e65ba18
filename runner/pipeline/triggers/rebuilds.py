"""Whether a trigger with `when: due` fires. Pure, like `deciding`.

Its run is over only once dbt has recorded an attempt at the last model of the selection. So its
marks are that model's previous attempt, and each goal's `LastTry`.
"""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from math import inf

from msgspec.structs import replace

from ..config.settings import Trigger
from ..output import events
from ..planning.plan import Plan
from ..rebuilding.blocked import blocked_checks, never_rebuilt
from ..rebuilding.deciding import schedule
from ..rebuilding.facts import Facts, as_time
from ..rebuilding.invocations import Rebuild
from ..rebuilding.postponing import LastTry, tries_of
from ..rebuilding.selection import Selection
from ..rebuilding.timing import Run
from .cursor import AWAITING_DBT, Cursor, Marks, as_json, as_marks
from .deciding import Choice, Wait, run_key, wait_for_run, wait_to_retry, watched_ids

_LAST_MODEL, _LAST_TRY = "witness", "check "  # as stored in marks. The second is a prefix


def facts_for(trigger: Trigger, plan: Plan, facts: Facts) -> Facts | Wait:
    """With the trigger's own settings. With no `watch`, it keeps every check and interval."""
    ids = watched_ids(trigger, plan)
    watched = [check for check in plan.checks if check.check_id in ids or not trigger.watch]
    behind = plan.ancestors(check.asset_id for check in watched)
    if left_out := [c for c in plan.checks if c.asset_id in behind and not c.is_selected]:
        return Wait(f"this tick did not measure {left_out[0].check_name}, which a rebuild goes by")
    facts = facts.watching({check.check_id for check in watched}, behind if trigger.watch else None)
    lead = trigger.lead.total_seconds()
    return replace(facts, lead=lead, can_set_batches=trigger.action != "webhook")


def after_recorded_builds(cursor: Cursor, facts: Facts, now: datetime) -> Cursor:
    """The cursor, moved on by what dbt has recorded of its pending run."""
    is_awaiting_dbt = cursor.claimed_by == AWAITING_DBT
    last_model = as_marks(cursor.pending).get(_LAST_MODEL)
    if not last_model or (cursor.is_claimed(now) and not is_awaiting_dbt):
        return cursor
    id_, attempted_at, started_at = json.loads(last_model)
    if is_awaiting_dbt and id_ in facts.nodes and facts.nodes[id_].attempted_at == attempted_at:
        return cursor if cursor.is_waiting(now) else cursor.failed(now, "dbt recorded no build")
    if any(node.failures and node.failed_at >= started_at for node in facts.nodes.values()):
        return Cursor(cursor.trigger_name, cursor.handled)  # the model backs off, not the trigger
    return cursor.succeeded() if is_awaiting_dbt else cursor


def decide_rebuild(
    cursor: Cursor, cursors: Iterable[Cursor], plan: Plan, facts: Facts, now: datetime
) -> Choice:
    if running := rebuild_under_way([cursor, *cursors], facts, now):
        return Choice(wait_for_run(running))

    ahead = schedule(facts, _last_tries(cursor))
    postponed = (Wait(it.why, it.is_notable) for it in ahead.postponed)
    waits = list(dict.fromkeys([*postponed, *_cannot_be_built(facts)]))
    if ahead.run is None or ahead.run.starts_at > facts.now:
        when = f" before {as_time(ahead.next_start):%F %T}" if ahead.next_start < inf else ""
        return Choice(Wait(f"no rebuild is due{when}", is_notable=False), waits)
    if cursor.is_waiting(now):
        return Choice(wait_to_retry(cursor), waits)

    rebuild = Rebuild(facts, ahead.run.selection)
    key = rebuild_key(cursor.trigger_name, plan, rebuild.selection)
    # Attempts go on counting until a run succeeds, so that failures back off under any key.
    started = replace(cursor, pending=as_json(_marks(ahead.run, cursor, facts.now)), run_key=key)
    return Choice(started, waits, rebuild, list(_lines(cursor.trigger_name, key, rebuild, now)))


def _cannot_be_built(facts: Facts) -> Iterator[Wait]:
    for _, _, why in blocked_checks(facts, within=facts.tick_seconds):
        yield Wait(why)
    for node in () if facts.can_set_batches else facts.nodes.values():
        for start, end in node.gaps[:1]:
            yield Wait(
                f"{node.name} has skipped its batches from {as_time(start):%F %R}"
                f" to {as_time(end):%F %R} UTC,"
                " and a webhook cannot ask for them. Run `shelflife rebuild`"
            )
    for name, why in never_rebuilt(facts):
        yield Wait(f"{name} is never rebuilt: {why}", is_notable=False)


def _lines(name: str, key: str, rebuild: Rebuild, now: datetime) -> Iterator[events.Event]:
    for build in rebuild.selection.builds:
        due = build.due
        yield events.rebuild(
            name,
            now,
            run_key=key,
            model=build.node.name,
            check=due.goal.name if due and due.goal.clock != "interval" else None,
            due_at=due and as_time(max(due.at, rebuild.facts.now)),
            detail=build.why(rebuild.facts.now),
        )


def rebuild_under_way(cursors: Iterable[Cursor], facts: Facts, now: datetime) -> Cursor | None:
    """Any that has yet to end, for a trigger or by hand."""
    rebuilds = (cursor for cursor in cursors if _LAST_MODEL in as_marks(cursor.pending))
    moved_on = (after_recorded_builds(cursor, facts, now) for cursor in rebuilds)
    return next((cursor for cursor in moved_on if cursor.is_claimed(now)), None)


def seconds_to_next_run(cursor: Cursor, facts: Facts) -> float:
    """At the least: data may arrive meanwhile for a check that still passes."""
    passing = {goal.check_id for goal in facts.goals if goal.deadline > facts.now}
    cases = facts, facts.watching(passing, facts.watched_nodes).after_loads()
    return min(schedule(case, _last_tries(cursor)).changes_at for case in cases) - facts.now


def rebuild_key(name: str, plan: Plan, selection: Selection) -> str:
    """It changes only with the selection, or once dbt has attempted part of it."""
    models = [(build.node.id, build.node.attempted_at) for build in selection.builds]
    return run_key(plan, name, json.dumps(sorted(models)))


def last_model_mark(selection: Selection, now: float) -> Marks:
    last = selection.builds[-1].node
    return {_LAST_MODEL: json.dumps([last.id, last.attempted_at, now])}


def _last_tries(cursor: Cursor) -> dict[str, LastTry]:
    marks = as_marks(cursor.handled)
    keys = (key for key in marks if key.startswith(_LAST_TRY))
    return {key.removeprefix(_LAST_TRY): LastTry(*json.loads(marks[key])) for key in keys}


def _marks(run: Run, cursor: Cursor, now: float) -> Marks:
    tries = {id_: it for id_, it in _last_tries(cursor).items() if it.retry_at > now}
    marks = {_LAST_TRY + id_: json.dumps(it) for id_, it in (tries | tries_of(run, now)).items()}
    return marks | last_model_mark(run.selection, now)
