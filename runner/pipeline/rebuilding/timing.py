"""When the next run must start, what joins it, and which checks have to wait."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, chain
from math import inf
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ...shared.durations import back_off
from ...shared.grouping import grouped
from .bars import Bar, find_bars
from .busy import held_back
from .facts import Facts, Node, Promise
from .lags import Lags
from .needs import Need, find_needs
from .paces import find_paces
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
        """By the promise's id. A model that takes no new rows is tried only once a limit."""
        counts = Counter(need.promise for need in self.needs.values())
        return {
            p.id: Tried(_standing(p), n, now + p.span / (1 if p.against == "no_new_rows" else 4))
            for p, n in counts.items()
        }


class Barred(NamedTuple):
    """A check that is due, and waits for a table which is not to be built."""

    promise: Promise
    table: Node
    bar: Bar


class Outlook(Struct, frozen=True):
    run: Run | None  # none if nothing can help until an input moves
    postponed: list[Postponed]
    next_pace: float = inf  # when a model that is not yet due by its pace will be

    @property
    def changes_at(self) -> float:
        """When it is worth asking again, if no input moves before."""
        starts_at = self.run.starts_at if self.run else inf
        return min([starts_at, self.next_pace, *(it.until for it in self.postponed)])


def outlook(facts: Facts, tried: Mapping[str, Tried]) -> Outlook:
    """The next run, without the checks that must wait until after it would start."""
    lags, now = Lags(facts), facts.now
    paces = list(find_paces(facts, lags))
    wanted = [promise for promise in facts.promises if promise.is_wanted]
    wanted += (pace for pace in paces if pace.deadline <= now)
    run, postponed = _next_run(facts, lags, wanted, tried)
    early = [replace(pace, deadline=now) for pace in paces if pace.opens_at <= now < pace.deadline]
    if early and run and run.starts_at <= now:
        run, postponed = _next_run(facts, lags, wanted + early, tried)
    next_pace = min((pace.deadline for pace in paces if pace.deadline > now), default=inf)
    return Outlook(run, postponed, next_pace)


def _next_run(
    facts: Facts, lags: Lags, wanted: list[Promise], tried: Mapping[str, Tried]
) -> tuple[Run | None, list[Postponed]]:
    postponed = dict[str, Postponed]()
    while True:
        promises = [promise for promise in wanted if promise.id not in postponed]
        run = _first_run(facts, lags, promises)
        obstacles = _obstacles(facts, run, promises, tried) if run else []
        if not obstacles:
            return run, list(postponed.values())
        postponed |= {it.promise.id: it for it in obstacles}


def needed_within(facts: Facts, lags: Lags, seconds: float) -> dict[str, Need]:
    """For the promises that are broken by then. An ancestor must last the run as well."""
    until = facts.now + seconds
    wanted = chain((p for p in facts.promises if p.is_wanted), find_paces(facts, lags))
    needs = find_needs(facts, lags, (promise for promise in wanted if promise.deadline <= until))
    return _due_by(needs, until + select(facts, lags, _due_by(needs, until)).seconds)


def find_barred(facts: Facts, seconds: float) -> Iterator[Barred]:
    """The checks that are broken by then, behind a barred table that is out of date."""
    if not (bars := find_bars(facts)):
        return
    due = [p for p in facts.promises if p.is_wanted and p.deadline <= facts.now + seconds]
    aged = {p.asset_id for p in due if p.goes_by != "rows"}
    behind = facts.downstream(bars.keys() & (Lags(facts).behind | aged)) if due else {}
    for promise in {p.check_id: p for p in due if p.next_step != "mend_source"}.values():
        if table := behind.get(promise.asset_id):
            yield Barred(promise, facts.nodes[table], bars[table])


def find_unkeepable(facts: Facts, needs: Mapping[str, Need]) -> Iterator[Unkeepable]:
    """A run reads its inputs as it starts, and what it built must last until the next has ended."""
    tables = [
        (facts.nodes[id_], need)
        for id_, need in needs.items()
        if facts.nodes[id_].is_stored and need.promise.goes_by != "pace"
    ]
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
    if not (needs := _with_lead(facts, find_needs(facts, lags, promises))):
        return None
    first = min(needs.values(), key=lambda need: need.due)
    due = max(first.due, facts.now)
    margin = facts.tick_seconds + min(_MARGIN, first.window / 4)
    close_together = min(_CLOSE_TOGETHER, first.window / 10)
    while True:
        chosen = (
            _nearly_spent(facts, lags, (p for p in promises if p.asset_id in needs), due) | needs
        )
        selection = select(facts, lags, chosen)
        if 0 < first.due - facts.now < _SLOWER * selection.seconds:  # no time to take them along
            chosen, selection = needs, select(facts, lags, needs)
        takes = _SLOWER * selection.seconds
        # If the first is late, so is this run, and the next cannot start before it ends.
        delay = takes + margin if first.due <= facts.now else 0
        next_start = max(due + delay + close_together, facts.now + margin)
        joining = _due_by(needs, next_start + takes)
        if len(joining) == len(needs):
            return Run(max(due - takes - margin, facts.now), selection, chosen)
        needs = joining


def _with_lead(facts: Facts, needs: dict[str, Need]) -> dict[str, Need]:
    """A lead takes at most half of a limit, or one run would follow another."""
    return {
        id_: replace(need, due=need.due - min(facts.lead, need.promise.span / 2))
        for id_, need in needs.items()
    }


def _nearly_spent(
    facts: Facts, lags: Lags, promises: Iterable[Promise], time: float
) -> dict[str, Need]:
    """Left out of a run for these checks, such an input would soon have them built again."""
    needs = _with_lead(facts, find_needs(facts, lags, promises))
    return {id_: n for id_, n in needs.items() if n.due <= time + n.window * _NEARLY_SPENT}


def _obstacles(
    facts: Facts, run: Run, promises: list[Promise], tried: Mapping[str, Tried]
) -> list[Postponed]:
    """The longest come last."""
    found = chain(
        _behind_failures(facts, run, promises),
        _behind_other_runs(facts, run, promises),
        _futile(facts, run, tried),
    )
    return sorted((it for it in found if it.until > run.starts_at), key=lambda it: it.until)


def _behind_failures(facts: Facts, run: Run, promises: list[Promise]) -> Iterator[Postponed]:
    retries = {
        build.node.id: build.node.failed_at + back_off(build.node.failures).total_seconds()
        for build in run.selection.builds
        if build.node.failures
    }
    behind = _waiting_for(facts, run, {id_ for id_, at in retries.items() if at > run.starts_at})
    for promise in promises:
        if failing := behind.get(promise.asset_id):
            yield Postponed(promise, retries[failing], failing=facts.nodes[failing])


def _behind_other_runs(facts: Facts, run: Run, promises: list[Promise]) -> Iterator[Postponed]:
    waiting = held_back(facts, run.selection)
    behind = _waiting_for(facts, run, set(waiting))
    for promise in promises:
        if first := behind.get(promise.asset_id):
            busy = waiting[first]
            why = f"{busy.name}: {facts.busy[busy.id]}"
            yield Postponed(promise, facts.now + _BUSY_REST, busy=why)


def _waiting_for(facts: Facts, run: Run, ids: set[str]) -> dict[str, str]:
    """What is behind these models, and the assets that they are in the run for."""
    needs = ((build.node.id, build.need) for build in run.selection.builds if build.node.id in ids)
    return {need.promise.asset_id: id_ for id_, need in needs if need} | facts.downstream(ids)


def _futile(facts: Facts, run: Run, tried: Mapping[str, Tried]) -> Iterator[Postponed]:
    for it in find_unkeepable(facts, run.needs):
        yield Postponed(
            it.promise, it.built_at + max(_UNKEEPABLE_REST, 4 * it.takes), unkeepable=it
        )
    again = run.tried(facts.now)
    for promise in dict.fromkeys(need.promise for need in run.needs.values()):
        last, this = tried.get(promise.id), again[promise.id]
        if last and last.standing == this.standing and last.models >= this.models:
            yield Postponed(promise, last.rests_until)
        yield Postponed(promise, promise.opens_at, is_early=True)


def _standing(promise: Promise) -> str:
    return f"{promise.deadline:.0f} {promise.next_step}"
