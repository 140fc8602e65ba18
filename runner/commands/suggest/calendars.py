"""A column that comes from a calendar goes on moving while its model's sources stall. Pure."""

import re
from collections.abc import Sequence
from datetime import time

from msgspec.structs import replace

from ...pipeline.planning.checks import Check
from .cadence import Limit
from .columns import is_update_time
from .graph import Graph
from .proposals import Proposal
from .unmeasured import unmeasured_inputs

_MADE_BY_DATE_SPINE = re.compile("(?i)date_(hour|day|week|month|quarter|year)")


def without_calendar_columns(
    proposals: Sequence[Proposal], checks: Sequence[Check], graph: Graph
) -> list[Proposal]:
    """A model with such a column goes on the lineage clock.

    Any plain date may be one, in a model that reads a seed or a model with no source. But where an
    input is unmeasured that date is kept, since nothing else could show the input's stall.
    """
    unmeasured = unmeasured_inputs(proposals, [], checks, graph)
    fed = graph.downstream_of(a.id for a in graph.assets.values() if a.is_input or a.named_tables)
    over_lists = graph.downstream_of(graph.parents.keys() - fed)

    def revised(draft: Proposal) -> Proposal:
        column, id_, newest = draft.column, draft.asset_id, draft.last_updated_at
        if not (column and newest and draft.candidate.is_derived and id_ in fed):
            return draft
        is_date = column.kind == "date" or newest.time() == time()
        is_plain_date = is_date and not is_update_time(column)
        is_in_doubt = is_plain_date and id_ in over_lists and not unmeasured[id_]
        if not (is_in_doubt or _MADE_BY_DATE_SPINE.fullmatch(column.name)):
            return draft
        other = draft.without_column or Proposal(draft.candidate, Limit(), ())
        note = f"{column.name} may follow a calendar, and not the data."
        return replace(other, notes=(*other.notes, note), rests_for=draft.rests_for)

    return list(map(revised, proposals))
