"""A random project in DuckDB, and the things that can be done to it in an hour."""

import json
import random
from collections import defaultdict
from datetime import timedelta

from integration_tests.random_days.days import Row, random_hours
from integration_tests.random_days.files import COLUMNS, write_project
from integration_tests.random_days.graphs import random_graphs
from integration_tests.random_days.hourly import first_batch
from integration_tests.random_days.oracle import Oracle

MINUTE = timedelta(minutes=1)


class Life:
    """Faults are gathered, not raised, so that one run shows each kind and where it began."""

    def __init__(self, project, seed, graphs, hours):
        chance = random.Random(seed)
        self.project, self.seed, self.now = project, seed, None
        self.graphs = random_graphs(chance, graphs)
        self.oracles = [Oracle(graph) for graph in self.graphs]
        self.script = [random_hours(graph, chance, hours) for graph in self.graphs]
        self.faults, self.broken, self.variables = {}, [], {}
        write_project(project, self.graphs)

    def hours(self):
        """Loads the sources for each hour in turn. The first goes to building the project."""
        for n, hours in enumerate(zip(*self.script, strict=True)):
            for oracle, hour in zip(self.oracles, hours, strict=True):
                oracle.advance(hour)
            self.now = hours[0].now
            self.broken = sorted(name for hour in hours for name in hour.broken)
            self.load({name: rows for hour in hours for name, rows in hour.sources.items()})
            self.set_clock(self.now)
            if n:
                yield self.now
            else:
                self.build_everything()

    def load(self, sources):
        statements = []
        for name, rows in sources.items():
            values = ", ".join(f"({', '.join(map(self.project.literal, row))})" for row in rows)
            statements += [f"delete from raw.{name}", f"insert into raw.{name} values {values}"]
        self.project.sql(";".join(statements))

    def set_clock(self, time):
        self.variables = {"NOW": str(time), "BROKEN": " ".join(self.broken)}
        self.project.env |= self.variables
        self.project.write("variables.json", json.dumps(self.variables))

    def build(self, graph, *selectors):
        """A plain `dbt build`, given the window that dbt would take from a real clock."""
        run = self.project.dbt(
            *("build", "--select", *selectors, "--exclude", "tag:shelflife"),
            *("--indirect-selection", "cautious"),
            *("--event-time-start", first_batch(graph, self.now), "--event-time-end", self.now),
            check=not self.broken,
        )
        return {name for name, status in run.statuses.items() if status == "success"}

    def build_everything(self):
        for graph in self.graphs:
            self.build(graph, *graph.relations)

    def run_teams_job(self):
        """If it is due, it runs a minute before the tick."""
        for oracle in (oracle for oracle in self.oracles if oracle.hour.team_builds):
            self.set_clock(self.now - MINUTE)
            built = self.build(oracle.graph, *(f"+{name}" for name in oracle.hour.team_builds))
            oracle.note_teams_job(built, self.tables())
            self.set_clock(self.now)

    def tables(self):
        queries = (
            f"select '{name}' as model, {COLUMNS} from {name}"
            for graph in self.graphs
            for name in graph.relations
        )
        tables = defaultdict(list)
        for row in self.project.sql(" union all ".join(queries)):
            tables[row.pop("model")].append(Row(**row))
        return tables

    def hold_to(self, rule, *arguments, **options):
        """`rule` is a method of `Oracle`."""
        for oracle in self.oracles:
            for fault in rule(oracle, *arguments, **options):
                self.note(*fault)

    def note(self, name, what, detail):
        line = f"seed {self.seed}, {self.now:%d %H:%M}: {name} {what}: {detail}"
        self.faults.setdefault((name, what), line)

    def assert_no_fault(self):
        assert not self.faults, "\n".join([*self.faults.values(), "", *self.story()])

    def story(self):
        """The graphs, and what befell them, for whoever reads a failure."""
        for graph, hours in zip(self.graphs, self.script, strict=True):
            for name, node in graph.nodes.items():
                reads = f" reads {', '.join(node.parents)}" if node.parents else ""
                clock = " on its column" if node.checks_column else ""
                yield name + reads + (f" ({node.limit}h{clock})" if node.limit else "")
            for hour in hours:
                events = [
                    *(f"{name} is stalled" for name in sorted(hour.stalled)),
                    *(f"{name} fails" for name in sorted(hour.broken)),
                    *(f"the team builds +{name}" for name in hour.team_builds),
                ]
                if events:
                    yield f"  {hour.now:%d %H:%M}: {', '.join(events)}"
