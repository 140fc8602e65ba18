"""Which drafts are needed, working back from what people read. Pure.

A check on the lineage clock looks through every model to the sources. So a model in the middle
needs a check only for what no check after it would catch, or would catch later.
"""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from ...pipeline.planning.checks import Check
from .cadence import Limit
from .graph import Graph
from .lineage import Flow
from .proposals import Proposal
from .unmeasured import unmeasured_inputs

_DECLARED = Limit(0)  # a declared limit is what its readers need, so no draft behind it is tighter


def without_repeated_columns(
    proposals: Sequence[Proposal], checks: Sequence[Check], graph: Graph
) -> list[Proposal]:
    """A column that is carried from table to table is checked in the last of them.

    The others go on the lineage clock, if all of their inputs are measured.
    """
    unmeasured = unmeasured_inputs(proposals, [], checks, graph)
    drafts = {p.asset_id: p for p in proposals}
    after = defaultdict[str, set[tuple[str, Limit]]](set)  # the columns that are checked, by id
    declared = defaultdict[str, set[tuple[str, Limit]]](set)
    for check in checks:
        if check.column_name:
            declared[check.asset_id].add((check.column_name.strip('"`').lower(), _DECLARED))

    for id_ in reversed(list(graph.parents)):
        columns, draft = after[id_] | declared[id_], drafts.get(id_)
        if draft and draft.column:
            name = draft.column.name.lower()
            is_repeated = any(n == name and it.is_within(draft.limit) for n, it in after[id_])
            is_made_anew = draft.candidate.is_built and not draft.candidate.is_incremental
            if is_repeated and is_made_anew and draft.without_column and not unmeasured[id_]:
                drafts[id_] = draft.without_column
            else:
                columns.add((name, draft.limit.bare))
        for parent in graph.parents[id_]:
            after[parent] |= columns
    return [drafts[p.asset_id] if p.asset_id else p for p in proposals]


def middle_views(graph: Graph) -> set[str]:
    """The views that a model reads, and no exposure does."""
    models = [a.id for a in graph.assets.values() if a.kind != "exposure" and a.key]
    between = graph.upstream_of(models) - _on_dashboards(graph)
    return {a.id for a in graph.assets.values() if a.materialized == "view" and a.id in between}


def needed_and_spare(
    proposals: Sequence[Proposal], checks: Sequence[Check], flow: Flow
) -> tuple[list[Proposal], list[Proposal]]:
    """A spare draft is one that a check after it speaks for. It does no harm, and adds nothing."""
    graph = flow.graph
    views, shown = middle_views(graph), _on_dashboards(graph)
    drafts = {p.asset_id: p for p in proposals if p.follows_lineage}
    declared = {check.asset_id for check in checks if check.clock == "lineage"}
    after = defaultdict[str, set[Limit]](set)  # the limits that look through each model
    kept, spare = dict[str, Proposal](), list[Proposal]()

    for id_ in reversed(list(graph.parents)):
        own, draft = {_DECLARED} if id_ in declared else set(), drafts.get(id_)
        if draft and id_ in views:
            spare += [draft] if after[id_] else []
        elif draft:
            is_read = id_ in shown or not after[id_]
            why = None if is_read else _what_only_it_catches(draft, after[id_], flow)
            if is_read or why:
                kept[id_] = replace(draft, notes=(*filter(None, [why]), *draft.notes))
                own = {draft.limit.bare}
            else:
                spare.append(draft)
        for parent in graph.parents[id_]:
            after[parent] |= own if id_ in flow.references else own | after[id_]

    found = (kept.get(p.asset_id) if p.follows_lineage else p for p in proposals)
    return list(filter(None, found)), spare


def _what_only_it_catches(draft: Proposal, after: set[Limit], flow: Flow) -> str | None:
    if draft.is_reference:
        return "Its readers accept its limit."
    if draft.asset_id.startswith("snapshot."):
        return "A missed build loses history."
    if not flow.routes[draft.asset_id]:
        return "No source is behind it."
    if not any(limit.is_within(draft.limit) for limit in after):
        return "Its readers have looser limits."
    return None


def _on_dashboards(graph: Graph) -> set[str]:
    return {id_ for a in graph.assets.values() if a.kind == "exposure" for id_ in a.parents}
