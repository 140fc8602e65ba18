"""Random graphs, built by dbt in random part-runs, against the rules of the lineage clock.

The oracle follows every path and forgets nothing. All that it takes from dbt is which models
were built and which failed. A check waits for every model behind it whose last build failed,
since dbt would skip it.
"""

import random
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

import pytest

from integration_tests.harness import NOW, fresh
from integration_tests.harness.lineage import MOVING_CLOCK, reading, relation
from integration_tests.harness.ticks import Ticks
from integration_tests.harness.verdicts import HOUR
from shelflife.pipeline.history.sightings import note_sightings
from shelflife.pipeline.history.store import History

LIMITS = [2, 6, 26, 26, 26, 48, 192]  # every time here is in hours, counted from NOW
TABLES = ("table", "incremental", "snapshot")
BREAKS = " {{ 'where no_such_column' if execute and this.name in env_var('BROKEN').split() }}"
COMPARED = ("status", "reason", "staleness_seconds", "next_step", "root_causes")


@dataclass(frozen=True)
class Node:
    kind: str  # a materialization, or source, or timeless for a source that opts out
    parents: tuple[str, ...] = ()
    clock: str | None = None
    limit: int = 0
    is_reference: bool = False


@dataclass(frozen=True)
class Held:
    origin: str
    time: int | None  # none if the input had no data
    own_limit: int | None  # none for a source with no check
    lent_limit: int = 0  # the loosest of the reference data that it came through


@dataclass
class World:
    nodes: dict[str, Node]  # parents come first
    now: int = 0
    newest: dict[str, int | None] = field(default_factory=dict)
    built: dict[str, int] = field(default_factory=dict)
    holds: dict[str, set[Held]] = field(default_factory=dict)
    broken: frozenset[str] = frozenset()
    looks: list[tuple[int, dict]] = field(default_factory=list)  # what each tick saw

    def build(self, name):
        node = self.nodes[name]
        self.built[name], self.broken = self.now, self.broken - {name}
        self.holds[name] = self.read(node.parents)
        if node.clock == "column":
            self.newest[name] = self.newest[node.parents[0]]

    def read(self, names):
        return {held for name in names for held in self.offer(name)}

    def offer(self, name):
        node = self.nodes[name]
        if node.kind == "source" and not node.clock:
            return {Held(name, self.now, None)}
        is_measured = node.clock in ("column", "build")
        own = {Held(name, self.measure(name), node.limit)} if is_measured else set()
        if node.kind in TABLES and name not in self.built and self.read(node.parents):
            return own | {Held(name, None, 0)}
        lent = node.limit * node.is_reference
        return own | {replace(h, lent_limit=max(h.lent_limit, lent)) for h in self.inside(name)}

    def measure(self, name):
        node = self.nodes[name]
        if node.clock == "build":
            return self.built.get(name)
        return self.newest.get(node.parents[0] if node.kind == "view" else name)

    def inside(self, name):
        node = self.nodes[name]
        return self.holds.get(name, set()) if node.kind in TABLES else self.read(node.parents)

    def look(self):
        measured = (name for name, node in self.nodes.items() if node.clock in ("column", "build"))
        self.looks.append((self.now, {name: self.measure(name) for name in measured}))

    def waiting_since(self, held):
        """Since when the origin has had newer data, going by the looks at it, or None."""
        unmoved_at, moved_at = held.time, None
        present = {held.origin: self.measure(held.origin)}
        for time, seen in [*self.looks, (self.now, present)]:
            if (newest := seen[held.origin]) is None:
                continue
            if newest <= held.time:
                unmoved_at, moved_at = max(time, unmoved_at), None
            elif moved_at is None:
                moved_at = max(unmoved_at, min(newest, time))
        return moved_at

    def is_late(self, held, limit):
        limit, age = max(limit, held.lent_limit), self.now - held.time
        if age <= limit or held.own_limit is None or age > held.own_limit:
            return age > limit
        since = self.waiting_since(held)
        return since is not None and self.now - since > limit

    def finding(self, name):
        """The status, reason and age of a check."""
        node = self.nodes[name]
        if node.kind not in ("source", "ephemeral") and name not in self.built:
            is_missing = node.clock == "column"
            return (
                ("error", "missing_relation", None) if is_missing else ("fail", "never_built", None)
            )
        if node.clock == "lineage":
            return self.by_lineage(name, node.limit)
        if (time := self.measure(name)) is None:
            return "fail", "no_data", None
        age = self.now - time
        return ("fail", "too_old", age) if age > node.limit else ("pass", None, age)

    def by_lineage(self, name, limit):
        held = self.inside(name)
        if any(h.time is None for h in held):
            return "fail", "stale_input", None
        is_table, late = (
            self.nodes[name].kind in TABLES,
            [h for h in held if self.is_late(h, limit)],
        )
        ages = [self.now - h.time for h in held if h in late or self.now - h.time <= limit]
        age = max([*ages, self.now - self.built[name] if is_table else 0])
        if is_table and self.now - self.built[name] > limit:
            return "fail", "too_old", age
        if late:
            return "fail", "stale_input", age
        if any(h.own_limit is None for h in held):
            return "warn", "unmeasured_inputs", age
        return "pass", None, age

    def ancestors(self, name):
        parents = self.nodes[name].parents
        return set(parents).union(*map(self.ancestors, parents))

    def violates(self, name):
        return bool(self.nodes[name].clock) and self.finding(name)[0] in ("fail", "error")

    def next_step(self, name):
        """Found by trying it: whether a build of the asset and all behind it would end it."""
        behind = self.ancestors(name) | {name}
        if not self.violates(name):
            return None
        if behind & self.broken:
            return "mend_build"
        trial = replace(self, **{k: dict(getattr(self, k)) for k in ("newest", "built", "holds")})
        for other in self.nodes:
            if other in behind and "." not in other:
                trial.build(other)
        return "mend_source" if trial.violates(name) else "rebuild"

    def root_causes(self, name):
        def is_in_trouble(other):
            return other in self.broken or self.violates(other)

        causes = {
            other
            for other in self.ancestors(name)
            if self.violates(other) and not any(map(is_in_trouble, self.ancestors(other)))
        }
        if self.violates(name):
            causes |= self.broken & (self.ancestors(name) | {name})
        return ",".join(sorted(causes)) or None

    def verdicts(self):
        found = {}
        for name in (name for name, node in self.nodes.items() if node.clock):
            status, reason, age = self.finding(name)
            steps = self.next_step(name), self.root_causes(name)
            found[check_on(name)] = (status, reason, age and age * HOUR, *steps)
        return found


def check_on(name):
    return "on_" + name.removeprefix("raw.")


def random_graph(chance, prefix, size):
    nodes = {}
    for n in range(chance.randint(2, size - 1)):
        checked = Node("source", (), "column", chance.choice(LIMITS))
        others = [Node("source"), Node("source"), Node("timeless")] if n else []
        nodes[f"raw.{prefix}s{n}"] = chance.choice([checked] * 4 + others)
    if chance.random() < 0.3:
        nodes[f"{prefix}seed"] = Node("seed")
    for n in range(size):
        kind = chance.choice([*TABLES, "table", "table", "view", "view", "ephemeral"])
        clock = chance.choice([None] * 3 + ["lineage"] * 5 + ["column", "build"])
        near = {
            chance.choice(list(nodes)[-3:]),
            *chance.choices(list(nodes), k=chance.randint(0, 2)),
        }
        parents, limit = (
            tuple(sorted(near)) if chance.random() < 0.95 else (),
            chance.choice(LIMITS),
        )
        if clock in ("column", "build") and kind not in ("table", "view"):
            kind = "table"
        if clock == "column":  # a plain copy, so that what a rebuild would bring is known
            parents = (f"raw.{prefix}s0",)
            limit = max(limit, nodes[parents[0]].limit)
        is_reference = clock == "lineage" and limit >= 48 and n % 2 == 0
        nodes[f"{prefix}m{n}"] = Node(kind, parents, clock, limit if clock else 0, is_reference)
    return nodes


def write_project(project, nodes):
    tables = {}
    for name, node in nodes.items():
        how = {"column": {"column_name": "ts"}, "build": {"clock": "build"}}.get(node.clock, {})
        how |= {"reference_data": True} if node.is_reference else {}
        short = name.removeprefix("raw.")
        tests = [fresh(check_on(name), f"{node.limit}h", **how)] if node.clock else []
        rows = " union all ".join(f"select ts from {relation(parent)}" for parent in node.parents)
        sql = f"select 1 as id, max(ts) as ts from ({rows or 'select null::timestamp as ts'}) as t"
        is_query = node.kind in ("view", "ephemeral") and node.clock != "column"
        if is_query and project.warehouse.name == "postgres":
            # dbt would drop a view there whenever it rebuilt a table under it.
            sql = reading(*node.parents) + ", null::timestamp as ts"
        if node.kind != "ephemeral":
            sql += BREAKS

        if short != name:
            tables[short] = (
                tests if node.kind == "source" else {"config": {"meta": {"shelflife": False}}}
            )
        elif node.kind == "seed":
            project.write(f"seeds/{name}.csv", f"ts\n{NOW}\n")
        elif node.kind == "snapshot":
            config = "{{ config(strategy='check', unique_key='id', check_cols='all') }}"
            project.write(
                f"snapshots/{name}.sql", f"{{% snapshot {name} %}}{config}{sql}{{% endsnapshot %}}"
            )
            project.write(
                f"snapshots/{name}.yml", {"snapshots": [{"name": name, "data_tests": tests}]}
            )
        else:
            meta = {"meta": {"shelflife": {"allow_no_new_rows": True}}}
            config = {"materialized": node.kind} | (meta if node.kind == "incremental" else {})
            project.model(name, sql, *tests, config=config)
    project.source("raw", **tables)


def moment(hours):
    return str(datetime.fromisoformat(NOW) + timedelta(hours=hours))


def load(project, world, chance):
    """Most sources get new rows, some of them already old. A few are emptied."""
    statements = ["create schema if not exists raw"]
    for name in (name for name in world.nodes if name.startswith("raw.")):
        if name in world.newest and chance.random() < 0.35:
            continue
        time = None if chance.random() < 0.04 else world.now - chance.choice([0, 0, 1, 1, 5, 30])
        world.newest[name] = time
        value = "null" if time is None else f"'{moment(time)}'"
        statements += [
            f"create table if not exists {name} (ts timestamp)",
            f"delete from {name}",
            f"insert into {name} values ({value})",
        ]
    project.sql(";".join(statements))


def part_run(project, world, chance, share):
    """Builds some of the models, a few of which break. Returns what dbt said of each node."""
    chosen = [name for name in world.nodes if "." not in name and chance.random() < share]
    broken = [name for name in chosen if chance.random() < 0.1 and world.built]
    project.env |= {"NOW": moment(world.now), "BROKEN": " ".join(broken)}
    run = project.dbt("build", "--select", *chosen, check=False)
    assert "Shelflife could not" not in run.output
    for name in chosen:
        if run.statuses.get(name) == "success":
            world.build(name)
        elif run.statuses.get(name) == "error":
            world.broken |= {name}
    return run.statuses


def assert_same(found, expected, when):
    assert found.keys() == expected.keys()
    differing = {name: (found[name], it) for name, it in expected.items() if found[name] != it}
    assert not differing, f"{when}: {differing}"


def assert_tests(statuses, world, when):
    """The project does not enforce its checks, so that a failure skips no model."""
    expected = {
        check: "pass" if status == "pass" else "error" if status == "error" else "warn"
        for check, (status, *_) in world.verdicts().items()
        if statuses.get(check, "skipped") != "skipped"
    }
    assert_same({check: statuses[check] for check in expected}, expected, when)


def live_through(project, seed, graphs, size, runs):
    """Returns each (reason, next step) that came up."""
    chance, nodes, seen = random.Random(seed), {}, set()
    for n in range(graphs):
        nodes |= random_graph(chance, f"g{n}_", size)
    write_project(project, nodes)
    project.set_vars(shelflife_now=MOVING_CLOCK, shelflife_enforce="warn")
    world, sensor = World(nodes), Ticks(project).sensor

    def ask_runner(when):
        sensor.set_clock = datetime.fromisoformat(moment(world.now))
        with sensor.measure() as measurement:
            found = {v.check.check_id: tuple(map(v.column, COMPARED)) for v in measurement.verdicts}
            note_sightings(History(measurement.connection, measurement.plan), measurement.verdicts)
        world.look()
        assert_same(found, world.verdicts(), when)
        seen.update((reason, step) for _, reason, _, step, _ in found.values())

    load(project, world, chance)
    for n in range(runs):
        assert_tests(part_run(project, world, chance, 0.5 if n else 1), world, f"in run {n}")
        ask_runner(f"after run {n}")
        for _ in range(3):
            world.now += chance.choice([1, 1, 4, 4, 20, 27])
            load(project, world, chance)
            ask_runner(f"at {world.now} hours, after run {n}")

    project.env["NOW"] = moment(world.now)
    project.dbt("run", "--select", "freshness_status")
    rows = project.sql("select * from freshness_status")
    view = {row["check_id"]: tuple(row[column] for column in COMPARED) for row in rows}
    assert_same(view, world.verdicts(), "in the view")
    return seen


def test_random_graphs_agree_with_the_oracle(new_project, real_warehouse):
    seen = live_through(new_project(real_warehouse), seed=1, graphs=7, size=6, runs=3)
    steps = ("mend_build", "mend_source", "rebuild")
    assert seen >= {
        *((reason, step) for reason in ("stale_input", "too_old") for step in steps),
        ("unmeasured_inputs", None),
        (None, None),
    }


@pytest.mark.soak
@pytest.mark.parametrize("seed", range(2, 10))
def test_larger_graphs_over_more_runs(new_project, seed):
    project = new_project()
    live_through(project, seed, graphs=6, size=6 + seed, runs=6)
