"""What happens to one graph in each hour. It is all drawn before dbt runs."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from integration_tests.harness import NOW

HOUR = timedelta(hours=1)
START = datetime.fromisoformat(NOW) + timedelta(minutes=10)  # ticks fall inside a batch
QUIET_START, QUIET_END = 5, 2  # hours with no stall and no failure
TIME_TO_RECOVER = 3


class Row(NamedTuple):
    origin: str
    id: int
    version: int
    customer_id: int
    ts: datetime  # the checked column, which a change in place leaves as it was
    loaded_at: datetime

    def __str__(self):
        return f"{self.origin} #{self.id} v{self.version} of {self.ts:%d %H:%M}"


@dataclass(frozen=True)
class Hour:
    now: datetime
    sources: dict[str, frozenset[Row]]
    stalled: frozenset[str]
    broken: frozenset[str]
    team_builds: tuple[str, ...]  # what the team's own job selects, with ancestors
    is_calm: bool  # no stall and no failure, now or lately


@dataclass(frozen=True)
class Trouble:
    name: str  # a source that stalls, or a model whose build fails
    hours: range


def random_hours(graph, chance, count):
    """The first hour is the one in which the project is first built."""
    troubles = random_troubles(graph, chance, count)
    sources, hours = Sources(graph, chance), []
    for n in range(count):
        now = START + n * HOUR
        troubled = {it.name for it in troubles if n in it.hours}
        sources.load(now, stalled=troubled)
        is_teams_turn = 0 < n < count - 1 and chance.random() < 0.08
        hours.append(
            Hour(
                now,
                {name: frozenset(rows.values()) for name, rows in sources.rows.items()},
                stalled=frozenset(troubled.intersection(sources.rows)),
                broken=frozenset(troubled.intersection(graph.relations)),
                team_builds=tuple(chance.sample(graph.relations, 3)) if is_teams_turn else (),
                is_calm=not any(
                    it.hours.start <= n < it.hours.stop + TIME_TO_RECOVER for it in troubles
                ),
            )
        )
    return hours


def random_troubles(graph, chance, count):
    """About one stall and one failing model a day. They may overlap."""

    def one_of(names, shortest, longest):
        start = chance.randrange(QUIET_START, count - QUIET_END - shortest)
        stop = min(start + chance.randint(shortest, longest), count - QUIET_END)
        return Trouble(chance.choice(names), range(start, stop))

    sources = graph.of_kind("events", "customers")
    days = range(max(1, round(count / 24)))
    return [it for _ in days for it in (one_of(sources, 5, 12), one_of(graph.relations, 2, 6))]


class Sources:
    def __init__(self, graph, chance):
        self.graph, self.chance = graph, chance
        self.rows = {name: {} for name in graph.of_kind("customers", "events")}
        self.customers = self.rows[graph.of_kind("customers")[0]]
        self.last_load = {}

    def load(self, now, stalled):
        for name in (name for name in self.rows if name not in stalled):
            node = self.graph.nodes[name]
            if node.kind == "customers":
                self.change_customers(now)
            waited = (now - self.last_load[name]) // HOUR if name in self.last_load else node.every
            if waited >= node.every:
                # After a stall, the rows of the hours between may arrive too.
                has_backlog = waited > node.every and self.chance.random() < 0.6
                for hours_ago in reversed(range(waited if has_backlog else 1)):
                    self.add_rows(name, now - hours_ago * HOUR, now)
                self.last_load[name] = now

    def change_customers(self, now):
        for row in list(self.customers.values())[:3]:
            if self.chance.random() < 0.3:
                self.customers[row.id] = row._replace(version=row.version + 1, loaded_at=now)

    def add_rows(self, name, hour_end, now):
        """The newest customer orders first, so a stale list of customers drops an early row."""
        rows = self.rows[name]
        earlier, later = sorted(self.chance.sample(range(3, 58), 2), reverse=True)
        if rows is self.customers:
            new = [(len(rows) + 1, later)]
        else:
            new = [(len(self.customers), earlier), (1, later)]
        for customer, minutes_ago in new:
            ts = hour_end - timedelta(minutes=minutes_ago)
            rows[len(rows) + 1] = Row(name, len(rows) + 1, 1, customer, ts, now)
