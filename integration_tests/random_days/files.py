"""Writes graphs as a dbt project. The variables NOW and BROKEN steer its builds."""

from datetime import timedelta

from integration_tests.harness import fresh
from integration_tests.harness.lineage import MOVING_CLOCK, relation
from integration_tests.random_days.days import START, Row
from integration_tests.random_days.graphs import APPENDING, HIGH_WATER, QUERIES

COLUMNS = ", ".join(Row._fields)
SOURCE_COLUMNS = (
    "origin text, id int, version int, customer_id int, ts timestamp, loaded_at timestamp"
)


def write_project(project, graphs):
    project.set_vars(shelflife_now=MOVING_CLOCK)
    sources, exposures = {}, []
    for graph in graphs:
        for name, node in graph.nodes.items():
            if node.is_source:
                project.table(f"raw.{name}", SOURCE_COLUMNS)
                sources[name] = {"data_tests": checks(name, node), "config": config(graph, name)}
            elif node.kind == "dashboard":
                exposures.append(exposure(name, node))
            elif node.kind == "snapshot":
                write_snapshot(project, graph, name)
            else:
                write_model(project, graph, name)
    project.source("raw", **sources)
    project.write("models/exposures.yml", {"exposures": exposures})


def checks(name, node):
    arguments = {"column_name": "ts"} if node.checks_column else {}
    return [fresh(f"on_{name}", f"{node.limit}h", **arguments)] if node.limit else []


def exposure(name, node):
    return {
        "name": name,
        "type": "dashboard",
        "owner": {"name": "Finance"},
        "depends_on": [f"ref('{parent}')" for parent in node.parents],
        "config": {"meta": {"shelflife": {"max_staleness": f"{node.limit}h"}}},
    }


def write_model(project, graph, name):
    node, columns = graph.nodes[name], []
    if node.customers_in:
        arguments = {"to": f"ref('{node.customers_in}')", "field": "id"}
        columns = [
            {"name": "customer_id", "data_tests": [{"relationships": {"arguments": arguments}}]}
        ]
    project.model(
        name, query(graph, name), *checks(name, node), config=config(graph, name), columns=columns
    )


def write_snapshot(project, graph, name):
    node = graph.nodes[name]
    changes = "check_cols=['version']" if node.strategy == "check" else "updated_at='loaded_at'"
    settings = f"{{{{ config(strategy='{node.strategy}', unique_key='id', {changes}) }}}}"
    text = f"{{% snapshot {name} %}}\n{settings}\n{query(graph, name)}\n{{% endsnapshot %}}"
    project.write(f"snapshots/{name}.sql", text)
    entry = {"name": name, "data_tests": checks(name, node)}
    project.write(f"snapshots/{name}.yml", {"snapshots": [entry]})


def config(graph, name):
    node = graph.nodes[name]
    is_batched = any(name in graph.nodes[it].parents for it in graph.of_kind("microbatch"))
    settings = {"event_time": "ts"} if is_batched else {}
    if node.is_source:
        return settings
    if node.kind in ("table", *QUERIES):
        return settings | {"materialized": node.kind}
    by_kind = {
        "window": {"unique_key": ["origin", "id"]},
        "append_hourly": {"meta": {"shelflife": {"rebuild_every": "1h"}}},
        "microbatch": {
            "incremental_strategy": "microbatch",
            "event_time": "ts",
            "batch_size": graph.batch_size,
            "lookback": graph.lookback,
            "begin": str(START - timedelta(hours=1)),
        },
    }
    return settings | {"materialized": "incremental"} | by_kind.get(node.kind, {})


def query(graph, name):
    node = graph.nodes[name]
    first, *others = (
        relation(f"raw.{it}" if graph.nodes[it].is_source else it) for it in node.parents
    )
    rows = first
    if node.kind == "high_water_union":
        rows = f"(select * from {first} union all select * from {others[0]})"
    if node.kind == "high_water_join":
        rows = f"(select e.* from {first} as e join {others[0]} as c on c.id = e.customer_id)"
    is_broken = f"execute and '{name}' in env_var('BROKEN', '').split()"
    sql = f"select {COLUMNS} {{{{ ', no_such_column' if {is_broken} }}}} from {rows}"

    if node.kind in HIGH_WATER:
        since = "(select max(ts) from {{ this }})"
    elif node.kind in ("window", *APPENDING):
        since = f"timestamp '{{{{ env_var('NOW') }}}}' - interval '{node.window} hours'"
    else:
        return sql
    return f"{sql}\n{{% if is_incremental() %}} where ts > {since} {{% endif %}}"
