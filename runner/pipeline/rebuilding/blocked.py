"""The tables that must not be built now, whatever a check needs."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from ...shared.durations import in_words
from ..planning.plan import Plan
from .facts import Facts, Node, as_time
from .intervals import next_build_at
from .outdated import Outdated

ONLY_APPENDS = (
    "it may only append, and does not read its own table, so an extra run could double rows."
    " Give it `rebuild_every` in its meta.shelflife"
)
_BUILT_ELSEWHERE = (
    "it is a package's, and this project has never built it, so another may."
    " If it is this project's to build, do so once with dbt"
)
_NO_FIRST_BATCH = "no build of it is recorded, and its event_time cannot be read. Build it with dbt"


class Block(NamedTuple):
    why: str
    until: float = inf


def find_blocked(facts: Facts) -> dict[str, Block]:
    """By id. A missing table has no row to double, so it is never blocked."""
    blocked = {}
    for node in (node for node in facts.special_tables if not node.is_missing):
        loading, every = node.loading, node.loading.every
        if node.may_be_built_elsewhere:
            blocked[node.id] = Block(_BUILT_ELSEWHERE)
        elif isinstance(every, int) and (at := next_build_at(node, every, facts)) > facts.now:
            why = f"it is built every {in_words(every)}, and next from {as_time(at):%F %T}"
            blocked[node.id] = Block(why, at)
        elif loading.only_appends:
            blocked[node.id] = Block(ONLY_APPENDS)
        elif loading.batches and node.batches_from is None:
            blocked[node.id] = Block(_NO_FIRST_BATCH)
    return blocked


def blocked_checks(facts: Facts, within: float) -> Iterator[tuple[str, Node, str]]:
    """(check's id, table, message) for each check that is due, and waits for a blocked table."""
    due = [goal for goal in facts.goals if goal.is_watched and goal.deadline <= facts.now + within]
    if not (due and (blocked := find_blocked(facts))):
        return
    too_old = {goal.asset_id for goal in due if goal.clock != "rows"}
    waits_for = facts.downstream(blocked.keys() & (Outdated(facts).certainly | too_old))
    for goal in {goal.check_id: goal for goal in due if goal.next_step != "mend_source"}.values():
        if id_ := waits_for.get(goal.asset_id):
            table = facts.nodes[id_]
            yield goal.check_id, table, f"{goal.name} waits for {table.name}: {blocked[id_].why}"


def never_rebuilt(facts: Facts) -> Iterator[tuple[str, str]]:
    """(name, why) for each table that is blocked for good, though a source feeds it."""
    if for_good := {id_: it.why for id_, it in find_blocked(facts).items() if it.until == inf}:
        outdated = Outdated(facts)
        for id_, why in for_good.items():
            if outdated.has_a_source(id_) and facts.is_watched(id_):
                yield facts.nodes[id_].name, why


def only_appending(plan: Plan) -> Iterator[str]:
    """The names of those of `never_rebuilt` that the plan alone shows, with no warehouse."""
    for id_, loading in plan.rebuilds.loadings.items() if plan.rebuilds else ():
        if loading.only_appends and any(
            plan.assets[a].kind == "source" for a in plan.ancestors([id_])
        ):
            yield plan.assets[id_].placed_name
