"""The stages in order: for a trigger, and for `shelflife rebuild`, which postpones nothing."""

from collections.abc import Mapping, Sequence
from math import inf

from msgspec import Struct
from msgspec.structs import replace

from .due_times import find_due
from .facts import Facts, Goal
from .intervals import interval_goals
from .outdated import Outdated
from .postponing import LastTry, Postponed, find_postponed
from .selection import Selection, select
from .timing import Run, due_by, first_run


class Schedule(Struct, frozen=True):
    run: Run | None  # none if nothing can help until an input has newer data
    postponed: list[Postponed]
    next_start: float  # of that run, or sooner if a model's interval ends

    @property
    def changes_at(self) -> float:
        """When it is worth asking again, if no input moves before."""
        return min([self.next_start, *(it.until for it in self.postponed)])


def schedule(facts: Facts, last_tries: Mapping[str, LastTry]) -> Schedule:
    outdated, now = Outdated(facts), facts.now
    intervals = list(interval_goals(facts, outdated))
    goals = [goal for goal in facts.goals if goal.is_watched]
    goals += (goal for goal in intervals if goal.deadline <= now)
    run, postponed = _first_run_possible(facts, outdated, goals, last_tries)

    later = [goal for goal in intervals if goal.deadline > now]
    may_join = [replace(goal, deadline=now) for goal in later if goal.not_before <= now]
    if may_join and run and run.starts_at <= now:
        run, postponed = _first_run_possible(facts, outdated, goals + may_join, last_tries)
    next_start = min([run.starts_at if run else inf, *(goal.deadline for goal in later)])
    return Schedule(run, postponed, next_start)


def _first_run_possible(
    facts: Facts, outdated: Outdated, goals: Sequence[Goal], last_tries: Mapping[str, LastTry]
) -> tuple[Run | None, list[Postponed]]:
    """Leave out the goals that the first run must postpone, until it has none."""
    postponed: dict[str, Postponed] = {}
    while (run := first_run(facts, outdated, goals)) and (
        more := find_postponed(facts, run, goals, last_tries)
    ):
        postponed |= more
        goals = [goal for goal in goals if goal.id not in more]
    return run, list(postponed.values())


def select_due(facts: Facts, within: float = 0, *, behind: bool = False) -> Selection:
    """For the goals that fall due `within` that time. With `behind`, every outdated table too."""
    outdated, until = Outdated(facts), facts.now + within
    goals = [goal for goal in (*facts.goals, *interval_goals(facts, outdated)) if goal.is_watched]
    due = find_due(facts, outdated, (goal for goal in goals if goal.deadline <= until))
    # What falls due while the run is under way is built too.
    run_ends_at = until + select(facts, outdated, due_by(due, until)).seconds
    others = set(filter(facts.is_watched, outdated.certainly)) if behind else ()
    return select(facts, outdated, due_by(due, run_ends_at), others)
