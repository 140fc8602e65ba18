"""When the next run must start, what joins it, and which checks have to wait."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, chain
from math import inf
from typing import NamedTuple

from msgspec import Struct

from ...shared.durations import back_off
from ...shared.grouping import grouped
from .busy import held_back
from .facts import Facts, Node, Promise
from .lags import Lags
from .needs import Need, find_needs
from .selection import Selection, select

_SLOWER = 1.5  # a run is given this many times what its slowest builds have taken
_MARGIN = 300.0
_CLOSE_TOGETHER = 900.0
_NEARLY_SPENT = 0.35  # the share of its limit that is left
_UNKEEPABLE_REST = 3600.0
_BUSY_REST = 60.0  # until it is worth asking whether another dbt run has ended


class Tried(NamedTuple):
    """A run for one check. If the check stands as it did, that run has not helped."""

    standing: str
    models: int
    rests_until: float


class Unkeepable(NamedTuple):
    """A check whose builds take over half of the time that their data may age."""

    promise: Promise
    window: float
    takes: float
    built_at: float  # of the table among them that has waited longest


class Postponed(Struct, frozen=True):
    promise: Promise
    until: float
    failing: Node | None = None
    unkeepable: Unkeepable | None = None
    busy: str | None = None  # the model that another dbt run is building, and the words for that
    is_early: bool = False  # for its schedule. With none of the four, its last run did not help


class Run(Struct, frozen=True):
    starts_at: float
    selection: Selection
    needs: Mapping[str, Need]

    def tried(self, now: float) -> dict[str, Tried]:
        """By check id."""
        counts = Counter(need.promise for need in self.needs.values())
        return {p.check_id: Tried(_standing(p), n, now + p.span / 4) for p, n in counts.items()}


class Outlook(Struct, frozen=True):
    run: Run | None  # none if nothing can help until an input moves
    postponed: list[Postponed]

    @property
    def changes_at(self) -> float:
        """When it is worth asking again, if no input moves before."""
        return min([self.run.starts_at if self.run else inf, *(p.until for p in self.postponed)])


def outlook(facts: Facts, tried: Mapping[str, Tried]) -> Outlook:
    """The next run, without the checks that must wait until after it would start."""
    lags, postponed = Lags(facts), dict[str, Postponed]()
    while True:
        promises = [p for p in facts.promises if p.is_wanted and p.check_id not in postponed]
        run = _first_run(facts, lags, promises)
        obstacles = _obstacles(facts, run, tried) if run else []
        waiting = {
            it.promise.check_id: it for it in obstacles if it.promise.check_id not in postponed
        }
        if not waiting:
            return Outlook(run, list(postponed.values()))
        postponed |= waiting


def needed_within(facts: Facts, seconds: float) -> dict[str, Need]:
    """For the checks that fail by then. An ancestor must last the run as well."""
    until = facts.now + seconds
    promises = [p for p in facts.promises if p.is_wanted and p.deadline <= until]
    needs = find_needs(facts, Lags(facts), promises)
    return _due_by(needs, until + select(facts, _due_by(needs, until)).seconds)


def find_unkeepable(facts: Facts, needs: Mapping[str, Need]) -> Iterator[Unkeepable]:
    """A run reads its inputs as it starts, and what it built must last until the next has ended."""
    tables = [(facts.nodes[id_], need) for id_, need in needs.items() if facts.nodes[id_].is_stored]
    for promise, some in grouped(tables, lambda pair: pair[1].promise).items():
        some.sort(key=lambda pair: pair[1].window)
        shared = accumulate(table.quickest / facts.threads for table, _ in some)
        too_slow = [
            (takes, need.window)
            for (_, need), work in zip(some, shared, strict=True)
            if need.route and 2 * (takes := facts.startup + max(need.route, work)) > need.window
        ]
        if too_slow:
            takes, window = max(too_slow)
            yield Unkeepable(promise, window, takes, min(table.built_at for table, _ in some))


def _due_by(needs: Mapping[str, Need], time: float) -> dict[str, Need]:
    return {id_: need for id_, need in needs.items() if need.due <= time}


def _first_run(facts: Facts, lags: Lags, promises: list[Promise]) -> Run | None:
    """All that could not wait for the run after this one joins it.

    The search starts from everything, so that a long build that falls due later is not overlooked.
    """
    if not (needs := find_needs(facts, lags, promises)):
        return None
    first = min(needs.values(), key=lambda need: need.due)
    due = max(first.due, facts.now)
    margin = facts.tick_seconds + min(_MARGIN, first.window / 4)
    close_together = min(_CLOSE_TOGETHER, first.window / 10)
    while True:
        chosen = (
            _nearly_spent(facts, lags, (p for p in promises if p.asset_id in needs), due) | needs
        )
        selection = select(facts, chosen)
        if 0 < first.due - facts.now < _SLOWER * selection.seconds:  # no time to take them along
            chosen, selection = needs, select(facts, needs)
        takes = _SLOWER * selection.seconds
        # If the first is late, so is this run, and the next cannot start before it ends.
        delay = takes + margin if first.due <= facts.now else 0
        next_start = max(due + delay + close_together, facts.now + margin)
        joining = _due_by(needs, next_start + takes)
        if len(joining) == len(needs):
            return Run(max(due - takes - margin, facts.now), selection, chosen)
        needs = joining


def _nearly_spent(
    facts: Facts, lags: Lags, promises: Iterable[Promise], time: float
) -> dict[str, Need]:
    """Left out of a run for these checks, such an input would soon have them built again."""
    needs = find_needs(facts, lags, promises)
    return {id_: n for id_, n in needs.items() if n.due <= time + n.window * _NEARLY_SPENT}


def _obstacles(facts: Facts, run: Run, tried: Mapping[str, Tried]) -> list[Postponed]:
    """The longest come last."""
    found = chain(
        _behind_failures(facts, run), _behind_other_runs(facts, run), _futile(facts, run, tried)
    )
    return sorted((it for it in found if it.until > run.starts_at), key=lambda it: it.until)


def _behind_failures(facts: Facts, run: Run) -> Iterator[Postponed]:
    retries = {
        build.node.id: build.node.failed_at + back_off(build.node.failures).total_seconds()
        for build in run.selection.builds
        if build.node.failures
    }
    behind = facts.downstream({id_ for id_, at in retries.items() if at > run.starts_at})
    for promise in facts.promises:
        if promise.is_wanted and (failing := behind.get(promise.asset_id)):
            yield Postponed(promise, retries[failing], failing=facts.nodes[failing])


def _behind_other_runs(facts: Facts, run: Run) -> Iterator[Postponed]:
    waiting = held_back(facts, run.selection)
    behind = facts.downstream(set(waiting))
    for promise in facts.promises:
        if promise.is_wanted and (first := behind.get(promise.asset_id)):
            busy = waiting[first]
            why = f"{busy.name}: {facts.busy[busy.id]}"
            yield Postponed(promise, facts.now + _BUSY_REST, busy=why)


def _futile(facts: Facts, run: Run, tried: Mapping[str, Tried]) -> Iterator[Postponed]:
    for it in find_unkeepable(facts, run.needs):
        yield Postponed(
            it.promise, it.built_at + max(_UNKEEPABLE_REST, 4 * it.takes), unkeepable=it
        )
    again = run.tried(facts.now)
    for promise in dict.fromkeys(need.promise for need in run.needs.values()):
        last, this = tried.get(promise.check_id), again[promise.check_id]
        if last and last.standing == this.standing and last.models >= this.models:
            yield Postponed(promise, last.rests_until)
        yield Postponed(promise, promise.opens_at, is_early=True)


def _standing(promise: Promise) -> str:
    return f"{promise.deadline:.0f} {promise.next_step}"
