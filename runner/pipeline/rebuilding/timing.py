"""When the first run must start, and what shares it."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from .due_times import Due, find_due
from .facts import Facts, Goal
from .outdated import Outdated
from .selection import Selection, select

_SLOWDOWN = 1.5  # a run is given this many times what its slowest builds have taken
_MARGIN_SECONDS = 300.0  # it is meant to end this long before its first deadline
_SHARING_SECONDS = 900.0  # a deadline this soon after the first is met by the same run
_NEARLY_DUE = 0.35  # a run also takes its checks' other inputs with this share of a limit left


class Run(Struct, frozen=True):
    starts_at: float
    selection: Selection
    due: Mapping[str, Due]


def first_run(facts: Facts, outdated: Outdated, goals: Sequence[Goal]) -> Run | None:
    """The run for the first deadline, with all that could not wait for the run after it.

    It starts from all that is ever due, and drops what can wait until nothing more can. So a long
    build that falls due later is not overlooked.
    """
    if not (due := _due_less_lead(facts, outdated, goals)):
        return None
    first = min(due.values(), key=lambda it: it.at)
    deadline = max(first.at, facts.now)
    margin = facts.tick_seconds + min(_MARGIN_SECONDS, first.max_age / 4)
    sharing = min(_SHARING_SECONDS, first.max_age / 10)
    while True:
        included, selection = _with_nearly_due(facts, outdated, goals, due, deadline)
        takes = _SLOWDOWN * selection.seconds
        # If the first is late, so is this run, and the next cannot start before it ends.
        delay = takes + margin if first.at <= facts.now else 0
        next_start = max(deadline + delay + sharing, facts.now + margin)
        cannot_wait = due_by(due, next_start + takes)
        if len(cannot_wait) == len(due):
            return Run(max(deadline - takes - margin, facts.now), selection, included)
        due = cannot_wait


def due_by(due: Mapping[str, Due], time: float) -> dict[str, Due]:
    return {id_: it for id_, it in due.items() if it.at <= time}


def _due_less_lead(facts: Facts, outdated: Outdated, goals: Iterable[Goal]) -> dict[str, Due]:
    """The trigger's lead takes at most half of a limit, or one run would follow another."""
    return {
        id_: replace(it, at=it.at - min(facts.lead, it.goal.max_age / 2))
        for id_, it in find_due(facts, outdated, goals).items()
    }


def _with_nearly_due(
    facts: Facts, outdated: Outdated, goals: Sequence[Goal], due: dict[str, Due], deadline: float
) -> tuple[dict[str, Due], Selection]:
    """Add the inputs that would soon have the same checks rebuilt, if there is time for them."""
    inputs = _due_less_lead(facts, outdated, (goal for goal in goals if goal.asset_id in due))
    nearly = {id_: it for id_, it in inputs.items() if it.at <= deadline + it.max_age * _NEARLY_DUE}
    selection = select(facts, outdated, nearly | due)
    if 0 < deadline - facts.now < _SLOWDOWN * selection.seconds:
        return due, select(facts, outdated, due)
    return nearly | due, selection
