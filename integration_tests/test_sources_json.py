"""`check --write-sources`, as dbt reads its file."""

import json
import re

import pytest

from integration_tests.harness import ROOT, fresh

pytestmark = pytest.mark.core

CHECK = ("check", "--write-sources", "target/sources.json")
NINE, ELEVEN, NOON = (f"2026-03-11T{hour}:00:00Z" for hour in ("09", "11", "12"))
NEVER = "0001-01-01T00:00:00Z"
TABLES = {
    "adopted": [("eu", "2026-03-11 09:00")],
    "ahead": [("eu", "2027-01-01 00:00")],
    "empty": [],
    "grouped": [("eu", "2026-03-11 09:00"), ("us", "2026-03-11 11:00")],
    "half_broken": [("eu", "2026-03-11 11:00")],
    "orders": [("eu", "2026-03-11 11:00")],
    "unchecked": [("eu", "2026-03-11 11:00")],
}


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project()
    for name, rows in TABLES.items():
        project.table(f"raw.{name}", "region varchar, ts timestamp", rows)
        project.model(f"of_{name}", f"select * from {{{{ source('raw', '{name}') }}}}")
    project.model("mart", "select * from {{ ref('of_orders') }}", fresh(None, "1d"))
    limits = {
        "warn_after": {"count": 2, "period": "hour"},
        "error_after": {"count": 1, "period": "day"},
    }
    checked = [fresh(None, "90m", column_name="ts")]
    project.source(
        "raw",
        adopted={"config": {"loaded_at_field": "ts", "freshness": limits}},
        grouped=[fresh(None, "2h", column_name="ts", group_by="region")],
        half_broken=[*checked, fresh(None, "30s", column_name="gone")],
        unchecked=[],
        **dict.fromkeys(("absent", "ahead", "empty", "orders"), checked),
    )
    return project


@pytest.fixture(scope="module")
def document(project):
    assert project.shelflife(*CHECK).code == 1
    return json.loads((project.path / "target/sources.json").read_bytes())


@pytest.fixture(scope="module")
def results(document):
    return {it["unique_id"].removeprefix("source.shop.raw."): it for it in document["results"]}


@pytest.mark.v1("v2 has a spelling of its own")
def test_each_checked_source_has_its_worst_status_and_its_newest_time(results):
    assert {name: (it["status"], it.get("max_loaded_at")) for name, it in results.items()} == {
        "absent": ("runtime error", None),
        "adopted": ("warn", NINE),
        "ahead": ("runtime error", None),
        "empty": ("error", NEVER),
        "grouped": ("error", ELEVEN),
        "half_broken": ("error", ELEVEN),
        "orders": ("pass", ELEVEN),
    }
    assert results["ahead"]["error"].startswith("The newest value is in the future")


def test_limits_are_in_dbts_periods(results):
    limits = {
        name: [tuple(limit.values()) for limit in results[name]["criteria"].values()]
        for name in ("adopted", "half_broken", "orders")
    }
    assert limits == {
        "adopted": [(2, "hour"), (1, "day")],
        "half_broken": [(None, None), (1, "minute")],
        "orders": [(None, None), (90, "minute")],
    }
    orders = results["orders"]
    assert (orders["snapshotted_at"], orders["max_loaded_at_time_ago_in_s"]) == (NOON, 3600)


@pytest.mark.wider
@pytest.mark.v1("the schema comes from dbt v1's own classes")
def test_it_is_valid_against_dbts_schema(document):
    from dbt.artifacts.schemas.freshness import FreshnessExecutionResultArtifact
    from jsonschema import validate

    schema = FreshnessExecutionResultArtifact.json_schema()
    validate(document, schema)
    assert document["metadata"]["dbt_schema_version"] == schema["$id"]


@pytest.mark.wider
@pytest.mark.usefixtures("document")
def test_the_manuals_job_builds_what_has_new_data(project):
    page = (ROOT / "docs/adopting.md").read_text("utf-8")
    job, _ = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    project.write("last/sources.json", (project.path / "target/sources.json").read_text())
    project.sql("delete from raw.ahead")
    for name in ("ahead", "empty", "orders", "unchecked"):
        project.insert(f"raw.{name}", [("eu", "2026-03-11 11:30")])

    def built():
        run = project.run("sh", "-c", job)
        assert run.code == 0, run.output
        tables = project.sql(
            "select table_name from information_schema.tables"
            " where table_schema = 'analytics' and table_name not like 'shelflife%' order by 1"
        )
        for table in tables:
            project.sql(f"drop table {table['table_name']}")
        return [table["table_name"] for table in tables]

    assert built() == ["mart", "of_ahead", "of_empty", "of_orders"]
    assert built() == []


@pytest.mark.wider
def test_a_dry_run_writes_it_and_a_tick_that_cannot_check_leaves_none(project):
    file = project.path / "new/sources.json"
    run = project.shelflife(
        "check", "--write-sources", file, "--dry-run", "-s", "source:raw.adopted"
    )
    listed = [result["unique_id"] for result in json.loads(file.read_bytes())["results"]]
    assert (run.code, listed) == (0, ["source.shop.raw.adopted"])
    run = project.shelflife("check", "--write-sources", file, "--target", "absent")
    assert (run.code, file.exists()) == (2, False)


@pytest.mark.wider
def test_a_wrong_file_is_left_alone(project):
    declared = project.path / "models/sources/raw.yml"
    before = declared.read_bytes()
    run = project.shelflife("check", "--write-sources", declared)
    assert (run.code, "name one that ends in .json" in run.stderr) == (2, True)
    run = project.shelflife("check", "--write-sources", declared / "sources.json")
    assert (run.code, len(run.events("freshness_tick"))) == (3, 1)
    assert run.stderr.endswith("raw.yml/sources.json: File exists.\n")
    assert declared.read_bytes() == before


@pytest.mark.wider
def test_a_time_moves_only_when_the_data_does(new_project):
    project = new_project()
    today = [("eu", "2026-03-11"), ("us", "2026-03-10")]
    tables = {
        "dated": ("date", today, {}),
        "dated_text": ("varchar", today, {}),
        "dated_groups": ("date", today, {"group_by": "region"}),
        "dated_abroad": ("date", today, {"timezone": "Asia/Tokyo"}),
        "may_be_empty": ("date", [], {"allow_empty": True}),
        "just_ahead": ("timestamp", [("eu", "2026-03-11 12:04")], {}),
    }
    for name, (kind, rows, _) in tables.items():
        project.table(f"raw.{name}", f"region varchar, ts {kind}", rows)
    project.source(
        "raw",
        **{name: [fresh(None, "3d", column_name="ts", **it[2])] for name, it in tables.items()},
    )

    def times(now):
        project.set_vars(shelflife_now=now)
        assert project.shelflife(*CHECK).code == 0
        results = json.loads((project.path / "target/sources.json").read_bytes())["results"]
        return {it["unique_id"].rpartition(".")[2]: it["max_loaded_at"] for it in results}

    expected = dict.fromkeys(("dated", "dated_text", "dated_groups"), "2026-03-11T00:00:00Z") | {
        "dated_abroad": "2026-03-10T15:00:00Z",
        "may_be_empty": NEVER,
        "just_ahead": "2026-03-11T12:04:00Z",
    }
    assert times("2026-03-11 12:00:00") == expected
    assert times("2026-03-11 12:02:00") == expected
    project.insert("raw.dated", [("eu", "2026-03-12")])
    assert times("2026-03-12 06:00:00") == expected | {"dated": "2026-03-12T00:00:00Z"}
