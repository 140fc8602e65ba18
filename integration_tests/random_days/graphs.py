"""Small random graphs. Each has a snapshot and a microbatch model, and shares out the other kinds.

Every model passes on its parents' rows unchanged, so any row can be traced to its source.
"""

from dataclasses import dataclass, field, replace

QUERIES = ("view", "ephemeral")
HIGH_WATER = ("high_water", "high_water_union", "high_water_join")
APPENDING = ("append", "append_hourly")  # the second has `rebuild_every: 1h`
PACED = ("snapshot", "window", "append_hourly")  # built even with no check
CUMULATIVE = ("snapshot", "microbatch", "window", *HIGH_WATER, *APPENDING)
LIMITS = (3, 4, 6, 6, 9, 12, 26)  # every length of time here is in hours


@dataclass(frozen=True)
class Node:
    kind: str
    parents: tuple[str, ...] = ()
    limit: int | None = None
    checks_column: bool = False
    every: int = 1  # a source: the time between loads
    window: int = 1  # a model that loads only recent rows: how recent
    strategy: str | None = None  # a snapshot's
    customers_in: str | None = None  # the other side of a `relationships` test

    @property
    def is_source(self):
        return self.kind in ("events", "customers")

    @property
    def is_model(self):
        return not self.is_source and self.kind != "dashboard"

    @property
    def rows_from(self):
        """The second parent of a join only filters."""
        return self.parents[:1] if self.kind == "high_water_join" else self.parents


@dataclass
class Graph:
    prefix: str
    batch_size: str
    lookback: int
    nodes: dict[str, Node] = field(default_factory=dict)  # parents come first

    def add(self, kind, *parents, **settings):
        name = f"{self.prefix}_{len(self.nodes)}_{kind}"
        self.nodes[name] = Node(kind, parents, **settings)
        return name

    def of_kind(self, *kinds):
        return [name for name, node in self.nodes.items() if node.kind in kinds]

    @property
    def relations(self):
        """The models that can be queried, and whose build can fail."""
        return [n for n, node in self.nodes.items() if node.is_model and node.kind != "ephemeral"]

    def with_ancestors(self, name):
        return {name}.union(*map(self.with_ancestors, self.nodes[name].parents))

    def origins(self, name):
        """The sources whose rows it holds."""
        node = self.nodes[name]
        return {name} if node.is_source else set().union(*map(self.origins, node.rows_from))

    def is_or_reads(self, name, *kinds):
        return not self.with_ancestors(name).isdisjoint(self.of_kind(*kinds))


def random_graphs(chance, count):
    """Any two or more graphs have every kind between them."""
    kinds = [*HIGH_WATER, "window", *APPENDING, "relationships"] * (count // 2)
    chance.shuffle(kinds)
    graphs = []
    for n in range(count):
        batches = ("day", 1) if n % 2 else ("hour", chance.randint(1, 2))
        drawing = Drawing(Graph(f"g{n}", *batches), chance)
        drawing.add_snapshot("timestamp" if n % 2 else "check")
        for kind in chance.sample(mine := ["microbatch", *kinds[n::count]], len(mine)):
            drawing.add_branch(kind)
        drawing.add_dashboard()
        graphs.append(drawing.graph)
    return graphs


class Drawing:
    """Adds random branches to one graph."""

    def __init__(self, graph, chance):
        self.graph, self.chance, self.ends = graph, chance, []
        self.customers = self.add_source("customers", every=chance.randint(2, 4))
        self.orders = self.add_source("events", every=1)
        self.refunds = self.add_source("events", every=chance.randint(1, 2))

    def add_source(self, kind, every):
        limit = every + self.chance.choice([1, 3])
        return self.graph.add(kind, every=every, limit=limit, checks_column=True)

    def staged(self, parent):
        kind = self.chance.choice([None, "table", "table", *QUERIES])
        return self.graph.add(kind, parent) if kind else parent

    def some_events(self, origins=None):
        """A source of events, or a model that has all of its rows."""
        graph = self.graph
        allowed = origins or {self.orders, self.refunds}
        choices = [
            name
            for name in graph.nodes
            if graph.origins(name) <= allowed and not graph.is_or_reads(name, *APPENDING)
        ]
        return self.chance.choice(choices)

    def add_snapshot(self, strategy):
        self.finish(self.graph.add("snapshot", self.staged(self.customers), strategy=strategy))

    def add_branch(self, kind):
        add = self.graph.add
        if kind == "relationships":
            dimension = add("table", self.customers, limit=26)
            name = add("table", self.orders, customers_in=dimension)
            self.ends.append(add("table", name, limit=3))
        elif kind == "high_water_union":
            sides = [self.some_events({source}) for source in (self.orders, self.refunds)]
            self.finish(add(kind, *(self.side(parent) for parent in sides)))
        elif kind == "high_water_join":
            self.finish(add(kind, self.side(self.some_events()), self.side(self.customers)))
        else:
            window = self.chance.randint(2, 3) if kind == "window" else 1
            self.finish(add(kind, self.staged(self.some_events()), window=window))

    def side(self, parent):
        """A table that may have a limit of its own, and so be built apart from the other side."""
        return self.graph.add("table", parent, limit=self.chance.choice([None, 4, 26]))

    def finish(self, name):
        """Gives it a check, a mart with a check, or both. A paced model may get neither."""
        graph, chance = self.graph, self.chance
        node = graph.nodes[name]
        ways = ["check", "mart", "both"] + ["neither"] * (node.kind in PACED)
        way = chance.choice(ways)
        if way in ("check", "both"):
            limit = chance.choice(LIMITS)
            on_column = node.kind != "snapshot" and limit >= 6 and chance.random() < 0.4
            graph.nodes[name] = replace(node, limit=limit, checks_column=on_column)
        if way in ("mart", "both"):
            name = graph.add(
                chance.choice(["table", "table", "view"]), name, limit=chance.choice(LIMITS)
            )
        if node.kind != "append":
            self.ends.append(name)

    def add_dashboard(self):
        shown = self.chance.sample(self.ends, 2)
        self.graph.add("dashboard", *shown, limit=self.chance.choice([4, 6, 12]))
