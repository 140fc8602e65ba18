"""`shelflife suggest --write` on a project, and what dbt then makes of its files."""

import json

import pytest

from integration_tests.harness import NOW, engine

pytestmark = [pytest.mark.core, pytest.mark.wider]

PINS = "models/versioned/pins.yml"
FILES = {
    "models/sources.yml": """\
sources:
  - name: raw
    tables:
      - name: orders
        tests:
          - has_rows
      - name: paused
        data_tests:
          - shelflife.fresh:
              arguments: {column_name: loaded_at, max_staleness: 1h}
              config: {enabled: false}
""",
    "models/flow.yml": "models:\n  - name: plain\n    config: {tags: [x]}\n  - {name: flowing}\n",
    PINS: """\
models:
  - name: shared
    data_tests:
      - has_rows
    versions:
      - v: 1
      - v: 2
  - name: apart
    versions:
      - v: 1
""",
    "snapshots/in_yaml.yml": """\
snapshots:
  - name: in_yaml
    relation: source('raw', 'orders')
    config: {strategy: check, unique_key: id, check_cols: all}
""",
    "snapshots/in_sql.sql": """{% snapshot in_sql %}
{{ config(strategy='check', unique_key='id', check_cols='all') }}
select * from {{ source('raw', 'orders') }}
{% endsnapshot %}""",
    "macros/has_rows.sql": "{% test has_rows(model) %} select 1 where false {% endtest %}",
    "dbt_packages/theirs/dbt_project.yml": "name: theirs",
    "dbt_packages/theirs/models/src.yml": "sources:\n- name: vendor\n  tables:\n  - name: feed\n",
}
MODELS = ["plain", "flowing", "marts/bare", "shared_v1", "shared_v2", "apart_v1"]


def contents(project):
    files = (path for path in project.path.rglob("*.yml") if "target" not in path.parts)
    return {str(path.relative_to(project.path)): path.read_text() for path in files}


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project()
    for table in ("raw.orders", "raw.paused", "vendor.feed"):
        project.table(table, "id int, loaded_at timestamp", [(1, NOW)])
    loads = "load_id text, schema_name text, status int, inserted_at timestamptz"
    project.table("lake._dlt_loads", loads, [("1", "lake", 0, f"{NOW}+00:00")])
    project.table("lake.events", "_dlt_load_id text", ["1"])
    for name, text in FILES.items():
        project.write(name, text)
    if engine.is_v2:  # which shows no disabled test
        sources = FILES["models/sources.yml"]
        project.write("models/sources.yml", sources[: sources.index("      - name: paused")])
    project.write(
        "packages.yml",
        {"packages": [{"local": f"dbt_packages/{name}"} for name in ("shelflife", "theirs")]},
    )
    for name in MODELS:
        project.write(f"models/{name}.sql", "select id from {{ source('raw', 'orders') }}")
    # In flow style this takes no default, so each model must get its own draft.
    settings = (project.path / "dbt_project.yml").read_text()
    project.write("dbt_project.yml", settings + "models: {shop: {+materialized: table}}\n")
    project.dbt("build", "--select", "package:shop")
    project.before = contents(project)
    project.first = project.shelflife("suggest", "--write")
    return project


def test_it_says_what_became_of_each_file(project):
    assert (project.first.code, project.first.stderr.splitlines()) == (
        3,
        [
            "models/_shelflife.yml: added lake.events.",
            "models/flow.yml: added plain.",
            "models/flow.yml: left out flowing, because line 4 is in flow style, with brackets or braces.",  # noqa: E501
            "models/marts/_shelflife.yml: added bare.",
            "models/sources.yml: added raw.orders.",
            f"{PINS}: added apart.v1, shared.v1, shared.v2.",
            "snapshots/_shelflife.yml: added in_sql.",
            "snapshots/in_yaml.yml: added in_yaml.",
            "Added 9 drafts for 9 checks, with 9 placeholders. Look them over, and run `shelflife status`.",  # noqa: E501
            "A Shelflife check with `draft: true` only warns. Delete that to confirm it.",
            "Left to add by hand, from the printed drafts: 1 draft for 1 check, with 1 placeholder.",  # noqa: E501
        ],
    )
    changed = {name for name, text in contents(project).items() if project.before.get(name) != text}
    assert changed == {
        line.partition(":")[0] for line in project.first.stderr.splitlines() if ": added" in line
    }


@pytest.mark.parametrize(
    "words",
    [
        "# Merge into models/flow.yml\n  - name: flowing\n",
        pytest.param(
            "raw.paused. Its entry has a Shelflife test already",
            marks=pytest.mark.v1("v2 shows no disabled test"),
        ),
        "vendor.feed. In the installed package theirs, which is never edited.",
    ],
)
def test_it_prints_what_it_left(project, words):
    assert words in project.first.stdout


def test_the_second_time_it_changes_nothing_and_dbt_has_every_check(project):
    written = contents(project)
    second = project.shelflife("suggest", "--write")
    assert (second.code, contents(project)) == (3, written)
    assert ": added" not in second.stderr

    results = project.dbt("test", "--exclude", "package:shelflife").results
    assert {result["status"] for result in results.values()} <= {"pass", "success"}
    nodes = json.loads((project.path / "target/manifest.json").read_text())["nodes"].values()
    tests = [
        (node["test_metadata"]["name"], node["depends_on"]["nodes"][-1].split(".", 2)[2])
        for node in nodes
        if node["package_name"] == "shop" and node["resource_type"] == "test"
    ]
    assert sorted(tests) == [
        ("dlt_fresh", "lake.events"),
        *(("fresh", name) for name in ("in_yaml", "plain")),  # their `config` is in flow style
        *(("has_rows", name) for name in ("raw.orders", "shared.v1", "shared.v2")),
    ]
    rows = project.shelflife("status", "--format", "json").json()
    assert sorted(row["asset_name"] for row in rows) == [
        *("apart.v1", "bare", "in_sql", "in_yaml", "lake.events", "plain", "raw.orders"),
        *("shared.v1", "shared.v2"),
    ]
