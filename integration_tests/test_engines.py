"""The runner and the user's `dbt`, v1 or v2: which one it runs, and what it reads itself."""

import json
import os
import re
import shutil
import sys
from contextlib import closing
from pathlib import Path

import pytest

from integration_tests.harness import NOW, ROOT, engine, fresh
from integration_tests.test_faults import held
from shelflife.pipeline.dbt.executable import Output, find_dbt
from shelflife.pipeline.dbt.profile import read_profile
from shelflife.pipeline.dbt.project import Project as DbtOptions
from shelflife.pipeline.dbt.variables import find_dotenv
from shelflife.pipeline.planning.inputs import find_inputs
from shelflife.pipeline.planning.selection import Selection
from shelflife.pipeline.warehouse.drivers import open_driver
from shelflife.pipeline.warehouse.drivers.interface import Login
from shelflife.shared.errors import ShelflifeError

pytestmark = pytest.mark.core

WITHOUT_DBT = "import sys; sys.modules['dbt'] = None; from shelflife.main import cli; cli()"
PRINT_TARGET = """{% macro show_target() %}
{% do print(tojson([target.name, target.schema, target.threads, target.path])) %}
{% endmacro %}"""


@pytest.fixture
def project(new_project):
    project = new_project()
    project.table("raw.orders", "ts timestamp", ["2026-03-11 10:00"])
    project.table("raw.visits", "ts timestamp", [NOW])
    tables = {name: [fresh(name, "1h", column_name="ts")] for name in ("orders", "visits")}
    project.source("raw", **tables)
    return project


def statuses(run):
    return {row["check_id"]: row["status"] for row in run.json()}


def program(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def test_dbt_is_the_first_on_path_or_else_the_one_beside_python(tmp_path, monkeypatch):
    first, beside = (program(tmp_path / folder / "dbt", "") for folder in ("first", "beside"))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "beside/python"))
    monkeypatch.setenv("PATH", str(tmp_path / "first"))
    assert find_dbt() == first
    Path(first).unlink()
    assert find_dbt() == beside
    Path(beside).unlink()
    with pytest.raises(ShelflifeError, match="There is no `dbt` on PATH"):
        find_dbt()


def test_duckdb_needs_nothing_of_dbt_but_its_executable(project, tmp_path):
    """With a trigger, an attached database and a setting, and the user's own dbt variables."""
    far = project.add_database("far")
    project.sql(f"create table {far}.main.events as select timestamp '{NOW}' as ts")
    tests = [fresh("events", "1h", column_name="ts")]
    project.source("far", {"database": far, "schema": "main"}, events=tests)
    project.model("mart", "select 7 as id")
    trigger = {"when": "stale", "watch": "orders", "dbt": "run --select mart"}
    project.write("shelflife.yml", {"triggers": {"rebuild": trigger}})
    project.set_target(settings={"TimeZone": "Asia/Tokyo"})
    note = f'echo "$1 $DO_NOT_TRACK $DBT_DISABLE_VERSION_CHECK" >> {tmp_path}/calls'
    program(tmp_path / "dbt", f'{note}\nexec {shutil.which("dbt")} "$@"')
    project.env["PATH"] = f"{tmp_path}{os.pathsep}{project.env['PATH']}"
    project.env |= {"DBT_QUIET": "true", "DBT_PRINT": "false", "DO_NOT_TRACK": "0"}
    del project.env["DBT_DISABLE_VERSION_CHECK"]

    run = project.run(sys.executable, "-c", WITHOUT_DBT, "check")

    assert [line["check"] for line in run.events("freshness_violation")] == ["orders"], run.output
    assert (run.code, run.events("freshness_tick")[0]["pass"]) == (1, "2")
    assert project.sql("from mart") == [{"id": 7}]
    assert (tmp_path / "calls").read_text().splitlines() == ["run-operation 1 1", "run 1 1"]
    assert not (project.path / "target/run_results.json").exists()


@pytest.mark.wider
def test_the_checks_of_a_renamed_model_are_errors(project):
    """dbt v2 hides their entries from macros, so the runner reads them."""
    off = fresh("off", "1h", column_name="a", config={"enabled": False})
    routed = fresh("left_behind", "1h", config={"meta": {"owner": "Ada"}, "tags": ["pager"]})
    column = {"name": "t", "data_tests": ["not_null", fresh(None, "1h")]}
    by_meta = {"meta": {"shelflife": {"max_staleness": "4h"}}}
    entries = [
        {"name": "renamed", "data_tests": [off, routed], "columns": [column]},
        {"name": "moved", "config": by_meta},
        {"name": "unchecked", "columns": [{"name": "t", "data_tests": ["not_null"]}]},
    ]
    project.write("models/left behind.yml", {"models": entries})
    project.dbt("run", "--select", "package:shelflife")

    run = project.shelflife("status", "--format", "json")

    left = ["left_behind", "model.shop.renamed:column:t", "model.shop.moved:build"]
    assert statuses(run) == {"orders": "fail", "visits": "pass"} | dict.fromkeys(left, "error")
    [row] = [row for row in run.json() if row["check_id"] == "left_behind"]
    assert (row["owner"], row["tags"], "views" in run.stderr) == ("Ada", "pager", False)
    assert "models/left behind.yml declares this check on `renamed`" in row["message"]
    assert project.shelflife("validate").code == 2


def test_a_compile_waits_for_a_held_file(project, tmp_path):
    """The file is let go when dbt has failed on it once."""
    project.set_target(settings={"threads": 2})  # so that no plan is sought in the file first
    with held(project) as holder:
        once = f'{shutil.which("dbt")} "$@" && exit\ntouch {tmp_path}/failed; kill {holder.pid}'
        program(tmp_path / "dbt", f"{once}; exit 1")
        project.env["PATH"] = f"{tmp_path}{os.pathsep}{project.env['PATH']}"
        run = project.shelflife("status", "--format", "json")
    assert statuses(run) == {"orders": "fail", "visits": "pass"}
    assert (tmp_path / "failed").exists()


def test_a_source_that_is_a_file_is_measured_there(project):
    file = project.path / "orders.parquet"
    project.sql(f"copy raw.visits to '{file}'")
    config = {"meta": {"external_location": str(file)}}
    orders = {"config": config, "data_tests": [fresh("orders", "1h", column_name="ts")]}
    project.source("raw", orders=orders, visits=[fresh("visits", "1h", column_name="ts")])
    tested = project.dbt("build").statuses
    run = project.shelflife("status", "--format", "json")
    assert statuses(run) == {name: tested[name] for name in ("orders", "visits")}
    assert run.code == 0


@pytest.fixture
def open_without_dbt(tmp_path, monkeypatch):
    for module in [name for name in sys.modules if name.startswith("dbt.")]:
        monkeypatch.delitem(sys.modules, module)
    monkeypatch.setitem(sys.modules, "dbt", None)

    def open_target(**target):
        (tmp_path / "dbt_project.yml").write_text("profile: p")
        (tmp_path / "profiles.yml").write_text(json.dumps({"p": {"outputs": {"default": target}}}))
        options = DbtOptions(str(tmp_path), "target", str(tmp_path))
        target = read_profile(options, None).target
        return open_driver(Login(options, target, None, 60, 60, read_only=False))

    return open_target


@pytest.mark.parametrize(
    ("target", "package"),
    [
        ({"type": "snowflake"}, "dbt-snowflake"),
        ({"type": "duckdb", "plugins": [{"module": "excel"}]}, "dbt-duckdb"),
    ],
)
def test_a_missing_adapter_is_named(open_without_dbt, target, package):
    with pytest.raises(ShelflifeError, match=f"`pip install {package}`"):
        open_without_dbt(**target)


def test_a_duckdb_profile_is_followed_without_its_adapter(open_without_dbt, project):
    driver = open_without_dbt(
        type="duckdb",
        config_options={"threads": 3},
        settings={"TimeZone": "Asia/Tokyo"},
        secrets=[{"type": "http", "name": "api", "extra_http_headers": {"x": "it's"}}],
        attach=[{"path": str(project.warehouse.path), "alias": "far", "read_only": True}],
    )
    with closing(driver.cursor(lasting=False)) as cursor:
        row = cursor.execute(
            "select current_setting('threads'), current_setting('TimeZone'), secrets.name, readonly"
            " from duckdb_secrets() as secrets, duckdb_databases() where database_name = 'far'"
        ).fetchall()
    driver.close()
    assert row == [(3, "Asia/Tokyo", "api", True)]


def test_the_profile_is_read_as_dbt_reads_it(project, monkeypatch):
    target = project.warehouse.target | {
        "path": "{{ env_var('FOLDER') }}/{{ var('file') }}.duckdb",
        "schema": "{% if env_var('UNSET_', '') %}a{% else %}{{ env_var('S') | lower }}{% endif %}",
        "threads": "{{ env_var('UNSET_', '3') | as_number }}",
    }
    outputs = {"other": {"type": "duckdb", "path": "{{ env_var('UNSET_') }}"}, "live": target}
    project.write("profiles.yml", {"shop": {"target": "{{ env_var('T') }}", "outputs": outputs}})
    project.write(".env", "T=live\nS=Overridden\n")
    project.write("macros/show_target.sql", PRINT_TARGET)
    variables = {"FOLDER": str(project.path), "S": "Marts", "T": "live"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    cli_vars, folder = "{file: warehouse}", str(project.path)

    run = project.dbt("run-operation", "show_target", "-q", "--vars", cli_vars, env=variables)
    ours = read_profile(DbtOptions(folder, "target", folder, vars=cli_vars), f"{folder}/.env")

    found = [ours.target.name, ours.settings["schema"], ours.target.threads, ours.local_file]
    assert found == json.loads(run.stdout) == ["live", "marts", 3, str(project.warehouse.path)]


@pytest.mark.parametrize(
    ("version", "here", "below"),
    [((1, 11), False, False), ((1, 12), True, True), ((2, 0), True, False)],
)
def test_dotenv_is_read_where_that_dbt_reads_it(tmp_path, monkeypatch, version, here, below):
    (tmp_path / ".env").touch()
    (tmp_path / "below").mkdir()
    for folder, is_read in ((tmp_path, here), (tmp_path / "below", below)):
        monkeypatch.chdir(folder)
        assert find_dotenv(lambda: version) == (str(tmp_path / ".env") if is_read else None)


def test_a_secret_that_is_also_a_name_changes_no_verdict(project):
    """dbt v1 masks it in the plan's SQL and in the ids that `ls` prints.

    This runs the installed dbt, which takes its several commands in one process.
    """
    if not engine.is_v2:
        project.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{project.env['PATH']}"
    project.write(".env", "")
    secrets = {"DBT_ENV_SECRET_USER": "orders", "DBT_ENV_SECRET_ROLE": "warehouse"}
    run = project.shelflife("status", "--select", "source:raw", "--format", "json", env=secrets)
    assert (run.code, sorted(statuses(run).values())) == (1, ["fail", "pass"])


def test_a_log_line_that_dbt_has_masked_is_never_passed_over():
    output = Output()
    output.read('{"data": {"msg": "a"}, "info": {"name": "PrintEvent", "pid": 1*****5}}')
    assert output.printed == ["a"]
    with pytest.raises(ShelflifeError, match="very short DBT_ENV_SECRET"):
        output.read('{"data": {"msg": "a\\*****"}}')


def test_a_selection_of_thousands_reaches_the_plan(project):
    listed = project.dbt("ls", "-q", "-s", "visits", "--output", "json").stdout
    ids = [*(f"test.shop.absent_{n}" for n in range(12_000)), json.loads(listed)["unique_id"]]
    variables = Selection(ids, []).as_variables()
    plan = project.dbt("run-operation", "shelflife.plan", "-q", env=variables).json()
    assert {c["check_id"]: c["is_selected"] for c in plan["checks"]} == {
        "orders": False,
        "visits": True,
    }


@pytest.mark.parametrize(
    ("text", "matter"),
    [
        ("{{ env_var('LIMIT') }}", {"LIMIT"}),
        ('"{{ env_var(\\"LIMIT\\", 1) }}"', {"LIMIT"}),
        ("'{{ env_var( ''LIMIT'' ) }}'", {"LIMIT"}),
        ("{{ env_var('LIMIT_' ~ name) }}", {"LIMIT_EU"}),
        ("{{ env_var('LIMIT' if a else 'OTHER') }}", {"LIMIT", "LIMIT_EU", "OTHER"}),
        ("{{ env_var(name) }}", {"LIMIT", "LIMIT_EU", "OTHER"}),
        ("{% set read = env_var %}", {"LIMIT", "LIMIT_EU", "OTHER"}),
    ],
)
def test_a_variable_that_may_be_read_outdates_the_plan(tmp_path, monkeypatch, text, matter):
    (tmp_path / "model.sql").write_text(text)
    inputs, outdating = find_inputs([tmp_path], [], "", None), set()
    for name in ("LIMIT", "LIMIT_EU", "OTHER", "INVOCATION_ID", "HOSTNAME"):
        before = inputs.fingerprint()
        monkeypatch.setenv(name, "changed")
        outdating |= {name} if inputs.fingerprint() != before else set()
    assert outdating == matter


def test_the_plan_follows_folders_with_other_names_and_packages(project):
    def orders():
        return statuses(project.shelflife("status", "--format", "json"))["orders"]

    def declare(limit):
        table = {"name": "orders", "data_tests": [fresh("orders", limit, column_name="ts")]}
        sources = {"sources": [{"name": "raw", "tables": [table]}]}
        project.write("vendor/extra/declared/raw.yml", sources)

    shutil.rmtree(project.path / "models")
    (project.path / "dbt_packages").rename(project.path / "installed")
    project.configure({"packages-install-path": "installed"})
    paths = ["{{ env_var('UNSET_', 'declared') }}"]
    project.write("vendor/extra/dbt_project.yml", {"name": "extra", "model-paths": paths})
    (project.path / "installed/extra").symlink_to(project.path / "vendor/extra")
    project.write("packages.yml", {"packages": [{"local": str(ROOT)}, {"local": "vendor/extra"}]})
    declare("3h")
    assert orders() == "pass"
    declare("1h")
    assert orders() == "fail"


def test_one_module_imports_from_dbt():
    importers = [
        file.name
        for file in (ROOT / "runner").rglob("*.py")
        if re.search(r"(?m)^\s*(from|import) dbt(_common)?\b", file.read_text())
    ]
    assert importers == ["dbt_adapter.py"]


def test_the_views_are_made_though_a_checked_table_is_away_for_a_moment(new_project):
    if not engine.is_v2:
        pytest.skip("v1 replaces a table within a transaction")
    project = new_project()
    project.table("raw.orders", "ts timestamp", [NOW])
    project.source("raw", orders=[fresh("orders", "1h", column_name="ts")])
    swap = ["alter table raw.orders rename to away", "select sleep_ms(2500)"]
    back = "alter table raw.away rename to orders"
    project.model("swapper", "select 1 as id", config={"pre_hook": [*swap, back]})
    project.dbt("run")
    assert project.sql("select status from freshness_status") == [{"status": "pass"}]
