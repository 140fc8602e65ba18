"""Which models of a selection must wait for another dbt run."""

from .facts import Facts, Node
from .selection import Selection


def waiting_for_other_runs(facts: Facts, selection: Selection) -> dict[str, Node]:
    """By id, each such model with the busy one that it waits for: itself, or one that it reads.

    A view that waits cannot be made again, so a table whose build would drop it waits too.
    """
    selected = {build.node.id for build in selection.builds}
    causes = {id_: id_ for id_ in facts.busy}
    while True:
        waiting = {
            id_: causes.get(id_, causes[first])
            for id_, first in facts.downstream(set(causes)).items()
            if id_ in selected
        }
        dropping = _tables_that_would_drop(facts, waiting)
        if not (more := (dropping.keys() & selected) - waiting.keys()):
            return {id_: facts.nodes[cause] for id_, cause in waiting.items()}
        causes |= {id_: dropping[id_] for id_ in more}


def _tables_that_would_drop(facts: Facts, waiting: dict[str, str]) -> dict[str, str]:
    """Those whose build would drop one of the waiting views, each with what that view waits for."""
    beneath: dict[str, str] = {}
    for node in facts.children_first if waiting else ():
        is_dropped = node.is_dropped_with_parent and not node.is_missing
        cause = waiting.get(node.id) if is_dropped else None
        if is_dropped or not node.is_stored:
            cause = cause or beneath.get(node.id)
        if cause:
            beneath |= dict.fromkeys(node.parents, cause)
    return {id_: cause for id_, cause in beneath.items() if facts.nodes[id_].drops_views}
