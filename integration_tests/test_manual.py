"""The examples in the README and the manual work as written."""

import re
import shlex
from textwrap import dedent

import pytest
import yaml

from integration_tests.cli_reference import cli_reference
from integration_tests.harness import NOW, ROOT
from integration_tests.harness.ticks import Ticks
from shelflife.main import cli
from shelflife.pipeline.config.reading import read_settings

PAGES = {path.name: path for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text("utf-8"), re.DOTALL)


def test_the_cli_reference_is_current():
    assert PAGES["cli.md"].read_text("utf-8") == cli_reference(), "Run `make docs`."


def test_links_lead_somewhere_and_the_readme_links_every_page():
    links = {
        (path.parent / link).resolve()
        for path in PAGES.values()
        for link in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", path.read_text("utf-8"))
    }
    assert [link for link in links if not link.exists()] == []
    readme = PAGES["README.md"].read_text("utf-8")
    assert [name for name in PAGES if f"(docs/{name})" not in readme] == ["README.md"]


def test_links_to_sections_lead_to_headings():
    def anchors(path):
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8").lower())
        return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}

    assert [
        (path.name, page, anchor)
        for path in (*PAGES.values(), ROOT / "CHANGELOG.md")
        for page, anchor in re.findall(r"\]\(([\w./-]*)#([\w-]+)\)", path.read_text("utf-8"))
        if anchor not in anchors(path.parent / page if page else path)
    ] == []


def test_the_rebuilding_example_is_read(tmp_path):
    (tmp_path / "shelflife.yml").write_text(dedent(blocks("rebuilding.md", "yaml")[0]))
    assert [(t.when, t.action) for t in read_settings(tmp_path).triggers] == [("due", "dbt")]


def test_every_reason_of_the_verdict_has_its_remedy():
    findings = (ROOT / "macros/verdict/findings.sql").read_text()
    reasons = set(re.findall(r'"(?:fail|warn|error)",\s+"(\w+)"', findings))
    listed = re.findall(r"^\| `(\w+)` \|.*\|.*\|$", PAGES["reasons.md"].read_text(), re.MULTILINE)
    assert reasons == set(listed)


def test_the_schedulers_commands_are_valid():
    workflow, job, _ = map(yaml.safe_load, blocks("runner.md", "yaml"))
    (container,) = job["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]
    lines = [*blocks("runner.md", "cron"), *blocks("runner.md", "ini")]
    lines += [workflow["jobs"]["check"]["steps"][-1]["run"], shlex.join(container["command"])]
    for line in lines:
        name, *words = shlex.split(re.search(r"shelflife (\w[^>\n]*)", line)[1])
        assert (
            cli.commands[name].make_context(name, words, **cli.context_settings).params["target"]
            == "prod"
        )


def test_the_triggers_example_is_read(tmp_path):
    (tmp_path / "shelflife.yml").write_text(blocks("triggers.md", "yaml")[0])
    assert [(t.when, t.action, t.require) for t in read_settings(tmp_path).triggers] == [
        ("refreshed", "dbt", "any"),
        ("stale", "command", "any"),
        ("refreshed", "webhook", "all"),
    ]


@pytest.fixture(scope="module")
def project(new_project, warehouse):
    """The README's model and the dlt page's source. The model is stale for one hour of two."""
    project = new_project(warehouse)
    project.write("models/fct_orders.sql", "select ordered_at as loaded_at from webshop.orders")
    project.write("models/readme.yml", blocks("README.md", "yaml")[-1])
    project.write("models/dlt.yml", blocks("dlt.md", "yaml")[0])
    loads = "load_id varchar, schema_name varchar, status int, inserted_at timestamptz"
    project.table("webshop._dlt_loads", loads, [("1", "webshop", 0, "2026-03-09 12:00:00+00:00")])
    project.table(
        "webshop.orders", "ordered_at timestamp, _dlt_load_id varchar", [("2026-03-09 12:00", "1")]
    )
    project.dbt("run")
    ticks = Ticks(project)
    ticks.after(hours=-2)
    project.insert("webshop.orders", [("2026-03-11 11:00", "2")])
    project.insert("webshop._dlt_loads", [("2", "webshop", 0, "2026-03-11 11:00:00+00:00")])
    assert [ticks.after(hours=1).code, ticks.after(hours=1).code, str(ticks.now)] == [0, 0, NOW]
    return project


def test_the_bi_queries(project):
    stale, coming, badge, attained, incidents = map(project.sql, blocks("views.md", "sql"))
    assert stale == []
    assert [(row["badge"], str(row["data_as_of"])) for row in badge] == [
        ("Fresh", "2026-03-11 11:00:00")
    ]
    assert [str(row["stale_at"]) for row in coming] == [
        "2026-03-11 13:00:00",
        "2026-03-12 17:00:00",
    ]
    assert [round(float(row["attainment"]), 3) for row in attained] == [0.5]
    assert [(row["incidents"], row["mean_hours"]) for row in incidents] == [(1, 1), (1, 1)]


def test_the_views_page_names_every_column():
    page = PAGES["views.md"].read_text("utf-8")
    views = yaml.safe_load((ROOT / "models/freshness/freshness.yml").read_text())["models"]
    names = {entry["name"] for view in views for entry in (view, *view["columns"])}
    assert [name for name in names if f"`{name}`" not in page] == []


def test_the_remedy_for_a_falsely_labelled_time(project):
    title = {"duckdb": "DuckDB", "postgres": "PostgreSQL", "snowflake": "Snowflake"}[
        project.warehouse.name
    ]
    expression = re.search(rf"\| {title} \| `(.*)` \|", PAGES["dlt.md"].read_text())[1]
    labelled = "select '2026-03-11 20:30:00+00:00'::timestamptz as created_at"
    (row,) = project.sql(f"select {expression} as wall_clock from ({labelled}) as labelled")
    assert str(row["wall_clock"]) == "2026-03-11 20:30:00"
