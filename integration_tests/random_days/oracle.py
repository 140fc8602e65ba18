"""The rules for one graph. They look at rows, and at nothing that Shelflife has recorded.

`tables` is what each model holds, as a list of rows. Each rule yields the faults that it finds.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

from integration_tests.random_days.days import HOUR, START
from integration_tests.random_days.graphs import CUMULATIVE
from integration_tests.random_days.hourly import HourlyBuild


class Fault(NamedTuple):
    name: str
    what: str
    detail: str


def listed(rows):
    more = f", and {len(rows) - 4} more" if len(rows) > 4 else ""
    return ", ".join(map(str, sorted(rows)[:4])) + more


class Oracle:
    def __init__(self, graph):
        self.graph, self.hour = graph, None
        self.hourly, self.never_failing = HourlyBuild(graph), HourlyBuild(graph)
        self.lost_by_team = defaultdict(set)

    def advance(self, hour):
        self.hour = hour
        self.hourly.run(hour, hour.broken)
        self.never_failing.run(hour, frozenset())

    # No row is lost or doubled

    def owed(self, name):
        """What an hourly job would have kept.

        A failure can save a row by luck, since it holds back a high-water mark. Such a row is not
        owed. Nor is one that only the team's job could load, or that it left behind.
        """
        if self.graph.is_or_reads(name, "append"):
            return set()
        excused = set().union(*(self.lost_by_team[it] for it in self.graph.with_ancestors(name)))
        return (self.hourly.rows(name) & self.never_failing.rows(name)) - excused

    def note_teams_job(self, built, tables):
        """It loads only the last batches of a microbatch model, however far behind that is."""
        for name in built.intersection(self.graph.of_kind("microbatch")):
            self.lost_by_team[name] |= self.never_failing.rows(name) - set(tables[name])

    def losses(self, tables, *, is_caught_up=False):
        """A missing row is only late, until the table has a row of the same load or a later one."""
        for name in self.graph.relations:
            rows = tables[name]
            if doubled := [row for row, count in Counter(rows).items() if count > 1]:
                yield Fault(name, "has rows twice", listed(doubled))
            if self.graph.nodes[name].kind not in CUMULATIVE:
                continue
            last_load = {row.origin: row.loaded_at for row in sorted(rows, key=load_time)}
            lost = [
                row
                for row in self.owed(name).difference(rows)
                if is_caught_up or row.loaded_at <= last_load.get(row.origin, START - HOUR)
            ]
            if lost:
                yield Fault(name, "lost what an hourly job keeps", listed(lost))

    def differences_from_hourly(self, tables):
        for name in self.graph.relations:
            if differing := self.hourly.rows(name) ^ set(tables[name]):
                yield Fault(name, "differs from the hourly build in Python", listed(differing))

    def unasked_appends(self, before, after):
        for name in self.graph.of_kind("append"):
            if added := Counter(after[name]) - Counter(before[name]):
                yield Fault(name, "was rebuilt with no `rebuild_every`", listed(added))

    # Nothing stale passes, and nothing healthy fails

    def wrong_verdicts(self, verdicts, tables):
        for name, node in self.graph.nodes.items():
            if not node.limit:
                continue
            verdict = verdicts[name]
            if verdict.status == "pass" and (why := next(self.staleness(name, tables), None)):
                yield Fault(name, f"passes its {node.limit}h", f"{why}. It says: {verdict.message}")
            can_be_kept = self.hour.is_calm and not self.graph.is_or_reads(name, "append")
            if verdict.status == "error" or (verdict.is_violation and can_be_kept):
                yield Fault(name, "is in violation with no cause", verdict.message)

    def staleness(self, name, tables):
        """Each way in which the rows show that it is over its limit."""
        node = self.graph.nodes[name]
        if node.checks_column:
            newest = max((self.hour.sources | tables)[name], key=event_time)
            if self.is_over(newest.ts, node.limit):
                yield f"its newest row is {newest}"
            return
        for shown in node.parents if node.kind == "dashboard" else [name]:
            for source in sorted(self.graph.origins(shown)):
                newest = max((row for row in tables[shown] if row.origin == source), key=event_time)
                if self.is_over(newest.ts, max(node.limit, self.graph.nodes[source].limit)):
                    yield f"the newest row of its source in {shown} is {newest}"
                waiting = [
                    row
                    for row in self.hour.sources[source]
                    # A customer that changed has a new `loaded_at`, which can only excuse it.
                    if row.ts > newest.ts and self.is_over(row.loaded_at, node.limit)
                ]
                if waiting:
                    yield f"{shown} lacks rows that the runner saw longer ago: {listed(waiting)}"

    def is_over(self, time, limit):
        return self.hour.now - time > limit * HOUR


def load_time(row):
    return row.loaded_at


def event_time(row):
    return row.ts
