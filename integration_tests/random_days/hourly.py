"""An hourly `dbt build` of one graph, on sets of rows."""

from datetime import timedelta

from integration_tests.random_days.days import HOUR
from integration_tests.random_days.graphs import HIGH_WATER, QUERIES


def first_batch(graph, now):
    """Where dbt starts a microbatch model when it is given no window."""
    if graph.batch_size == "hour":
        return now.replace(minute=0) - graph.lookback * HOUR
    return now.replace(hour=0, minute=0) - timedelta(days=graph.lookback)


class HourlyBuild:
    def __init__(self, graph):
        self.graph, self.stored = graph, {}

    def run(self, hour, broken):
        """As in dbt, all that reads a failed model is skipped."""
        self.stored |= hour.sources
        for name in self.graph.relations:
            is_view = self.graph.nodes[name].kind == "view"
            if not is_view and broken.isdisjoint(self.graph.with_ancestors(name)):
                self.stored[name] = self.built(name, hour.now)

    def rows(self, name):
        return self.selected(name) if self.graph.nodes[name].kind in QUERIES else self.stored[name]

    def selected(self, name):
        node = self.graph.nodes[name]
        rows = set().union(*map(self.rows, node.rows_from))
        if node.kind == "high_water_join":
            known = {customer.id for customer in self.rows(node.parents[1])}
            return {row for row in rows if row.customer_id in known}
        return rows

    def built(self, name, now):
        node, rows = self.graph.nodes[name], self.selected(name)
        if node.kind == "table" or name not in self.stored:
            return rows
        held = self.stored[name]
        if node.kind == "snapshot":
            return held | rows
        if node.kind == "microbatch":
            return held | {row for row in rows if row.ts >= first_batch(self.graph, now)}
        since = max(row.ts for row in held) if node.kind in HIGH_WATER else now - node.window * HOUR
        return held | {row for row in rows if row.ts > since}
