"""The goals that a run must leave out for now. Each rule is a function, with its message."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

from ...shared.durations import back_off, in_words
from ...shared.grouping import grouped
from .busy import waiting_for_other_runs
from .due_times import Due
from .facts import Facts, Goal, as_time
from .timing import Run

_TOO_SLOW_RETRY_SECONDS = 3600.0
_BUSY_RETRY_SECONDS = 60.0


class Postponed(NamedTuple):
    goal: Goal
    until: float
    why: str
    is_notable: bool = True  # if not, only a dry run tells of it


class LastTry(NamedTuple):
    """A run for one goal. A trigger's cursor stores it as a list, in this order."""

    goal_state: str  # if that has not changed since, the run did not help
    models: int
    retry_at: float


def find_postponed(
    facts: Facts, run: Run, goals: Sequence[Goal], last_tries: Mapping[str, LastTry]
) -> dict[str, Postponed]:
    """By the goal's id, its longest wait, if that lasts beyond the start of the run."""
    found = chain(
        _behind_a_failed_build(facts, run, goals),
        _behind_another_run(facts, run, goals),
        _too_slow(facts, run),
        _would_not_help(facts, run, last_tries),
    )
    by_length = sorted(found, key=lambda it: it.until)
    return {it.goal.id: it for it in by_length if it.until > run.starts_at}


def _behind_a_failed_build(facts: Facts, run: Run, goals: Sequence[Goal]) -> Iterator[Postponed]:
    failing = (build.node for build in run.selection.builds if build.node.failures)
    retry_at = {
        node.id: node.failed_at + back_off(node.failures).total_seconds() for node in failing
    }
    backing_off = {id_ for id_, at in retry_at.items() if at > run.starts_at}
    for goal, id_ in _goals_behind(facts, run, goals, backing_off):
        why = f"whose build failed and is retried from {as_time(retry_at[id_]):%F %T}"
        waits = f"{_name(goal, facts)} waits for {facts.nodes[id_].name}"
        yield Postponed(goal, retry_at[id_], f"{waits}, {why}")


def _behind_another_run(facts: Facts, run: Run, goals: Sequence[Goal]) -> Iterator[Postponed]:
    busy = waiting_for_other_runs(facts, run.selection)
    for goal, id_ in _goals_behind(facts, run, goals, set(busy)):
        why = f"{_name(goal, facts)} waits for {busy[id_].name}: {facts.busy[busy[id_].id]}"
        yield Postponed(goal, facts.now + _BUSY_RETRY_SECONDS, why)


def _goals_behind(
    facts: Facts, run: Run, goals: Sequence[Goal], ids: set[str]
) -> list[tuple[Goal, str]]:
    """Each goal that is downstream of one of these models, or that one is built for, with it."""
    builds = (build for build in run.selection.builds if build.node.id in ids)
    models = {it.due.goal.asset_id: it.node.id for it in builds if it.due} | facts.downstream(ids)
    return [(goal, models[goal.asset_id]) for goal in goals if goal.asset_id in models]


def _too_slow(facts: Facts, run: Run) -> Iterator[Postponed]:
    for goal, until, why, _ in too_slow_to_keep(facts, run.due):
        if until > run.starts_at:
            yield Postponed(goal, until, f"{why}. It is next built from {as_time(until):%F %T}")


def too_slow_to_keep(facts: Facts, due: Mapping[str, Due]) -> Iterator[Postponed]:
    """The checks whose builds take over half of the age that their data may reach.

    A run reads its inputs as it starts, and what it built must last until the next has ended.
    """
    tables = [
        id_ for id_ in due if facts.nodes[id_].is_stored and due[id_].goal.clock != "interval"
    ]
    for goal, ids in grouped(tables, lambda id_: due[id_].goal).items():
        ids.sort(key=lambda id_: due[id_].max_age)
        # A table shares the threads with all those whose data may age no longer than its own.
        per_thread = accumulate(facts.nodes[id_].quickest / facts.threads for id_ in ids)
        timed = [
            (facts.startup + max(due[id_].build_seconds, share), due[id_].max_age)
            for id_, share in zip(ids, per_thread, strict=True)
            if due[id_].build_seconds
        ]
        if too_slow := [(takes, max_age) for takes, max_age in timed if 2 * takes > max_age]:
            takes, max_age = max(too_slow)
            built_at = min(facts.nodes[id_].built_at for id_ in ids)
            why = (
                f"no schedule can keep {goal.name}: its data may age {in_words(max_age)},"
                f" and the builds on the way take {in_words(takes)}."
                " Give it at least twice that, or make them quicker"
            )
            yield Postponed(goal, built_at + max(_TOO_SLOW_RETRY_SECONDS, 4 * takes), why)


def _would_not_help(
    facts: Facts, run: Run, last_tries: Mapping[str, LastTry]
) -> Iterator[Postponed]:
    """A run with no more models than one that did not help, or one too early for a schedule."""
    tries = tries_of(run, facts.now)
    for goal in dict.fromkeys(due.goal for due in run.due.values()):
        name, last, this = _name(goal, facts), last_tries.get(goal.id), tries[goal.id]
        if last and last.goal_state == this.goal_state and last.models >= this.models:
            why = f"the last rebuild did not help {name}, so the next is from"
            yield Postponed(goal, last.retry_at, f"{why} {as_time(last.retry_at):%F %T}")
        if goal.not_before > run.starts_at:
            build = f"a build before {as_time(goal.not_before):%F %T}"
            why = f"{build} would not count for the schedule of {name}"
            yield Postponed(goal, goal.not_before, why, is_notable=False)


def tries_of(run: Run, now: float) -> dict[str, LastTry]:
    """By the goal's id. The retry is after a quarter of its limit, or all of it for no new rows."""
    tries = {}
    for goal, models in Counter(due.goal for due in run.due.values()).items():
        pause = goal.max_age if goal.prevents == "no_new_rows" else goal.max_age / 4
        tries[goal.id] = LastTry(f"{goal.deadline:.0f} {goal.next_step}", models, now + pause)
    return tries


def _name(goal: Goal, facts: Facts) -> str:
    return facts.nodes[goal.asset_id].name if goal.clock == "interval" else goal.name
