"""Whether a trigger with `when: due` fires. Pure, like `deciding`.

Its run is over only once dbt has recorded a build, which for a webhook is long after the answer.
The last model of the selection is the witness to that.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from math import inf

from msgspec.structs import replace

from ..config.settings import Trigger
from ..output import events
from ..planning.plan import Plan
from ..rebuilding.facts import Facts
from ..rebuilding.needs import Need
from ..rebuilding.paces import never_rebuilt
from ..rebuilding.parts import Parts
from ..rebuilding.reasons import as_time, why_barred, why_built, why_postponed, why_skipped
from ..rebuilding.selection import Selection
from ..rebuilding.timing import Outlook, Run, Tried, find_barred, outlook
from .deciding import AWAITED, Choice, Cursor, Marks, Wait, as_json, run_key, watched_checks

_CHECK, _WITNESS = "check ", "witness"


def facts_for(trigger: Trigger, plan: Plan, facts: Facts) -> Facts | Wait:
    """Only the watched checks are wanted, with the paces behind them. With no `watch`, all are."""
    ids = set[str]().union(*watched_checks(trigger, plan).values())
    watched = [check for check in plan.checks if check.check_id in ids or not trigger.watch]
    behind = plan.ancestors(check.asset_id for check in watched)
    if left_out := [c for c in plan.checks if c.asset_id in behind and not c.is_selected]:
        return Wait(f"this tick did not measure {left_out[0].check_name}, which a rebuild goes by")
    return replace(
        facts.only_for({check.check_id for check in watched}),
        paced=behind if trigger.watch else None,
        lead=trigger.lead.total_seconds(),
        sets_batches=trigger.action != "webhook",
    )


def settled(cursor: Cursor, facts: Facts, now: datetime) -> Cursor:
    """The cursor, after what dbt has recorded of its last run."""
    if not (witness := json.loads(cursor.pending or "{}").get(_WITNESS)) or cursor.is_acting(now):
        return cursor
    id_, attempted_at, started_at = json.loads(witness)
    is_recorded = id_ not in facts.nodes or facts.nodes[id_].attempted_at != attempted_at
    if cursor.claimed_by == AWAITED and not is_recorded:
        return cursor if cursor.is_waiting(now) else cursor.failed(now, "dbt recorded no build")
    if any(node.failures and node.failed_at >= started_at for node in facts.nodes.values()):
        return Cursor(cursor.trigger_name, cursor.handled)  # that model backs off, and no other
    return cursor.succeeded() if cursor.claimed_by == AWAITED else cursor


def decide_rebuild(
    cursor: Cursor, cursors: Iterable[Cursor], plan: Plan, facts: Facts, now: datetime
) -> Choice:
    if running := under_way([cursor, *cursors], facts, now):
        return Choice(running.wait_for_run())

    ahead = outlook(facts, _tried(cursor))
    postponed = list(dict.fromkeys(_waits(ahead, facts)))
    if ahead.run is None or ahead.run.starts_at > facts.now:
        next_start = min(ahead.run.starts_at if ahead.run else inf, ahead.next_pace)
        when = f" before {as_time(next_start):%F %T}" if next_start < inf else ""
        return Choice(Wait(f"no rebuild is due{when}", is_notable=False), postponed=postponed)
    if cursor.is_waiting(now):
        return Choice(cursor.wait_to_retry(), postponed=postponed)

    name, selection = cursor.trigger_name, ahead.run.selection
    key = key_of(name, plan, selection)
    # Attempts go on counting until a run succeeds, so that failures back off under any key.
    started = replace(
        cursor, pending=as_json(_marks(ahead.run, _tried(cursor), facts.now)), run_key=key
    )
    reasons = [
        events.rebuild(
            name,
            now,
            run_key=key,
            model=build.node.name,
            check=_check_name(build.need),
            due_at=build.need and as_time(max(build.need.due, facts.now)),
            detail=why_built(build, facts.now),
        )
        for build in selection.builds
    ]
    parts = Parts(facts, selection)
    return Choice(started, selection.selectors, reasons, postponed, selection.seconds, parts)


def _waits(ahead: Outlook, facts: Facts) -> Iterator[Wait]:
    for postponed in ahead.postponed:
        yield Wait(why_postponed(postponed, facts), not postponed.is_early)
    for barred in find_barred(facts, facts.tick_seconds):
        yield Wait(why_barred(barred))
    for node in () if facts.sets_batches else facts.nodes.values():
        yield from (Wait(why_skipped(node, gap)) for gap in node.gaps[:1])
    for name, why in never_rebuilt(facts):
        yield Wait(f"{name} is never rebuilt: {why}", is_notable=False)


def _check_name(need: Need | None) -> str | None:
    return need.promise.name if need and need.promise.goes_by != "pace" else None


def under_way(cursors: Iterable[Cursor], facts: Facts, now: datetime) -> Cursor | None:
    """Any rebuild that has yet to end, for a trigger or by hand."""
    rebuilds = (
        settled(c, facts, now) for c in cursors if _WITNESS in json.loads(c.pending or "{}")
    )
    return next((it for it in rebuilds if it.claimed_by and it.is_waiting(now)), None)


def witnessed(selection: Selection, now: float) -> Marks:
    witness = selection.builds[-1].node
    return {_WITNESS: json.dumps([witness.id, witness.attempted_at, now])}


def seconds_to_next_run(cursor: Cursor, facts: Facts) -> float:
    """At the least: data may arrive meanwhile for a check that still passes."""
    passing = {promise.check_id for promise in facts.promises if promise.deadline > facts.now}
    cases = facts, facts.only_for(passing).after_loads()
    return min(outlook(case, _tried(cursor)).changes_at for case in cases) - facts.now


def key_of(name: str, plan: Plan, selection: Selection) -> str:
    """It changes only with the selection, or once dbt has attempted part of it."""
    models = [(build.node.id, build.node.attempted_at) for build in selection.builds]
    return run_key(plan, name, json.dumps(sorted(models)))


def _tried(cursor: Cursor) -> dict[str, Tried]:
    marks: Marks = json.loads(cursor.handled)
    checks = (key for key in marks if key.startswith(_CHECK))
    return {key.removeprefix(_CHECK): Tried(*json.loads(marks[key])) for key in checks}


def _marks(run: Run, before: Mapping[str, Tried], now: float) -> Marks:
    resting = {id_: tried for id_, tried in before.items() if tried.rests_until > now}
    return witnessed(run.selection, now) | {
        _CHECK + id_: json.dumps(tried) for id_, tried in (resting | run.tried(now)).items()
    }
