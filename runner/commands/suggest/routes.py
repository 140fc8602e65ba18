"""The ways by which measured data reaches each model, and how long it waits for builds on them.

On the lineage clock, data passes while it is within the check's limit. Older data passes too,
while it is within its own limit and nothing newer has waited for longer than the check's.
"""

from collections.abc import Iterable, Mapping, Sequence
from zoneinfo import ZoneInfo

from msgspec import Struct
from msgspec.structs import replace

from ...shared.durations import in_words
from .cadence import DAY, Trail, estimate, roughly, rounded_up, with_margin
from .graph import Graph
from .promises import Promise

_SLOWEST_JOB = 40 * DAY  # a looser limit is about data that seldom changes, and not about builds
_SPARE = 1 / 5  # of a limit, beyond the age that its data normally reaches


class Pace(Struct, frozen=True):
    """How often a table is built."""

    name: str
    wait: float  # the longest usual one between two builds
    on_weekdays: bool = False
    builds: Trail | None = None  # none if too few are recorded, so that the wait is a guess
    limit: int = 0  # the declared one that the guess comes from

    @property
    def allows(self) -> float:
        """How long it is known to be able to go without a build."""
        return self.wait if self.builds else self.limit

    @property
    def in_words(self) -> str:
        if self.builds:
            return f"is built every {roughly(self.wait)}"
        if self.limit:
            return f"is allowed {in_words(self.limit)}"
        return "has too few builds on record"


class Route(Struct, frozen=True):
    feed: Promise  # the check that measures the data
    last: Pace | None = None  # the last table that it was in
    slowest: Pace | None = None  # of the tables after the feed
    added: float = 0  # to the data's age, by those tables
    waited: float = 0  # by newer data, until it has come through them all
    on_weekdays: bool = False  # whether one of them rests at weekends
    is_guess: bool = False  # whether the wait of one of them is
    reference: str | None = None  # the id of the slowest reference data on the way

    @property
    def outlasts_its_feed(self) -> bool:
        """Whether the data can pass its own limit on the way."""
        return self.added > self.feed.seconds * _SPARE

    @property
    def peak(self) -> float:
        """The least limit that holds when every job is on time."""
        aged = self.feed.seconds / (1 + _SPARE) + self.added if self.outlasts_its_feed else 0
        return max(aged, self.waited)

    @property
    def needs(self) -> int:
        """A limit with room for a late run."""
        aged = rounded_up(self.feed.seconds + self.added) if self.outlasts_its_feed else 0
        return max(aged, with_margin(self.waited) if self.waited else 0)

    @property
    def needs_weekdays(self) -> bool:
        return self.on_weekdays or (self.outlasts_its_feed and self.feed.on_weekdays)


def pace_of(name: str, builds: Trail | None, limit: Promise | None, zone: ZoneInfo) -> Pace:
    """With too few builds to go by, a table is taken to be built as its limit needs, or daily."""
    fitting = estimate([builds] if builds else [], zone)
    if not fitting.is_placeholder:
        return Pace(name, fitting.usual_age, fitting.on_weekdays, builds)
    if limit and limit.seconds <= _SLOWEST_JOB:
        return Pace(name, limit.seconds * (1 - _SPARE), limit.on_weekdays, limit=limit.seconds)
    return Pace(name, max(fitting.usual_age, DAY), fitting.on_weekdays)


def find_routes(
    graph: Graph,
    feeds: Mapping[str, Sequence[Promise]],
    paces: Mapping[str, Pace],
    references: Mapping[str, int],
) -> dict[str, list[Route]]:
    """By id, the routes that end in each node. `references` has the limit of each such model."""
    arriving, leaving = dict[str, list[Route]](), dict[str, list[Route]]()
    for id_, parents in graph.parents.items():
        pace, routes = paces.get(id_), [route for parent in parents for route in leaving[parent]]
        routes = arriving[id_] = _longest(_through(r, pace) if pace else r for r in routes)
        routes = [*routes, *(Route(feed, last=pace) for feed in feeds.get(id_, ()))]
        leaving[id_] = [
            replace(route, reference=id_)
            if references.get(id_, 0) > references.get(route.reference or "", 0)
            else route
            for route in routes
        ]
    return arriving


def _through(route: Route, table: Pace) -> Route:
    more = _wait_after(route.last, table) if route.last else table.wait
    return replace(
        route,
        last=table,
        slowest=max(route.slowest or table, table, key=lambda pace: (pace.allows, pace.wait)),
        added=route.added + more,
        waited=route.waited + more if route.waited else table.wait,
        on_weekdays=route.on_weekdays or table.on_weekdays,
        is_guess=route.is_guess or not table.builds,
    )


def _wait_after(parent: Pace, table: Pace) -> float:
    """How much longer data stays in a table than in its parent: no longer, if one job builds both.

    Where the builds of either are not known, one job is taken to.
    """
    slower_by = max(table.wait - parent.wait, 0)
    if not (parent.builds and table.builds):
        return slower_by
    shorter, longer = sorted([parent.builds.interval, table.builds.interval])
    if not shorter or abs(longer / shorter - round(longer / shorter)) > 0.1:
        return table.wait  # their schedules drift through each other
    return slower_by + (table.builds.last - parent.builds.last).total_seconds() % shorter


def _longest(routes: Iterable[Route]) -> list[Route]:
    """One for all that are alike but for their waits, so that 1,000 sources cost a few routes."""
    kept: dict[object, Route] = {}
    for route in routes:
        feed, last = route.feed, route.last and route.last.name
        key = feed.seconds, feed.on_weekdays, route.on_weekdays, route.reference, last
        other = kept.setdefault(key, route)
        longer = route if route.waited > other.waited else other
        kept[key] = replace(longer, added=max(route.added, other.added))
    return list(kept.values())
