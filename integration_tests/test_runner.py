"""`check` and `status` from the command line: the log contract, the options and the plan cache."""

import json
import os
import pty
import shutil
import subprocess

import pytest

from integration_tests.harness import NOW, ROOT, engine, fresh
from integration_tests.harness.ticks import Ticks
from shelflife.pipeline.planning import compiler

AWKWARD = 'it\'s \\ "50%"\n{{ $$ <b>é\u2028\x1b[31m'


def declare(project, limit="1h"):
    project.source(
        "raw",
        orders=[fresh("orders", limit, column_name="ts", config={"tags": ["finance"]})],
        visits=[
            fresh(
                "visits", "{{ env_var('VISITS_LIMIT', '4h') }}", column_name="ts", warn_after="1h"
            )
        ],
        regions=[fresh("regions", "1d", column_name="ts", group_by="region")],
    )


def three_sources(new_project):
    project = new_project()
    project.table("raw.orders", "ts timestamp", ["2026-03-10 09:55"])
    project.table("raw.visits", "ts timestamp", ["2026-03-11 10:00"])
    project.table(
        "raw.regions",
        "region varchar, ts timestamp",
        [("EU", "2026-03-11 11:59"), (AWKWARD, "2026-03-01")],
    )
    declare(project)
    return project


@pytest.fixture(scope="module")
def project(new_project):
    """Shared, so for the tests that neither edit it nor run dbt in it."""
    return three_sources(new_project)


@pytest.mark.core
def test_the_log_of_a_project_that_dbt_has_never_run(project):
    run = project.shelflife("check")
    first, *_, warning, tick = run.stdout.split("\n")[:-1]
    assert first == (
        'freshness_violation asset=["warehouse","raw","orders"] check=orders'
        " timestamp=2026-03-11T12:00:00Z status=fail reason=too_old"
        " last_updated_at=2026-03-10T09:55:00Z staleness_seconds=93900 max_staleness_seconds=3600"
        ' message="Last updated 26h 5m ago, over the limit of 1h." next_step=mend_source'
    )
    assert warning.startswith('freshness_warning asset=["warehouse","raw","visits"] check=visits ')
    assert (
        tick
        == "freshness_tick timestamp=2026-03-11T12:00:00Z checks=4 pass=1 warn=1 fail=2 error=0"
    )
    assert (run.code, run.stderr) == (
        1,
        "shelflife_now freezes the clock at 2026-03-11 12:00:00 UTC, for everything.\n",
    )


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_an_event_is_one_line_whatever_it_holds(project, log_format):
    run = project.shelflife("check", "--log-format", log_format, env={"PYTHONIOENCODING": "ascii"})
    assert len(run.stdout.splitlines()) == 4
    assert "\x1b" not in run.stdout
    assert [line.get("group") for line in run.events("freshness_violation")] == [None, AWKWARD]


def test_the_table_is_worst_first_and_plain_in_a_pipe(project):
    lines = project.shelflife("status").stdout.splitlines()
    shown = r"""it's \ "50%"\n{{ $$ <b>é\u2028\x1b[31m"""
    assert [" ".join(line.split()) for line in lines if line[:1].strip()] == [
        "STATUS CHECK AGE LIMIT LEFT REASON",
        "✗ fail raw.orders: orders 26h 5m 1h too old",
        f"✗ fail raw.regions: regions [{shown}] 10d 12h 24h too old",
        "▲ warn raw.visits: visits 2h 4h 2h too old",
        "✓ pass raw.regions: regions [EU] 1m 24h 23h 59m",
        "2 fail, 1 warn, 1 pass at 2026-03-11 12:00:00 UTC",
    ]


def test_a_terminal_gets_colour_and_a_spinner(project, tmp_path):
    screen, terminal = pty.openpty()
    env = project.env | {"DBT_TARGET_PATH": str(tmp_path), "VISITS_LIMIT": "9h", "TERM": "xterm"}
    shown = b""
    with subprocess.Popen(
        ["shelflife", "status"], cwd=project.path, env=env, stdout=terminal, stderr=terminal
    ):
        while b"freezes the clock" not in shown and b"Error" not in shown:
            shown += os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
    assert "dbt is compiling the checks" in shown.decode()
    assert "\x1b[31m✗ fail" in shown.decode()


@pytest.mark.core
@pytest.mark.parametrize(
    ("options", "checks", "code"),
    [
        (["--select", "tag:finance", "visits"], ["orders", "visits"], 1),
        (["--exclude", "source:raw.orders", "regions"], ["visits"], 0),
    ],
)
def test_selection_is_dbts(project, options, checks, code):
    run = project.shelflife("status", *options, "--format", "json")
    assert ([row["check_id"] for row in run.json()], run.code) == (checks, code)


def test_a_tag_selects_the_folder_checks_as_it_does_for_dbt_test(new_project):
    project = new_project()
    project.table("mart", "ts timestamp", ["2026-03-10 12:00"])
    project.model("mart", "select 1 as ts")
    declared = {"shelflife": {"max_staleness": "1h", "column_name": "ts"}}
    project.configure({"models": {"shop": {"+meta": declared}}})
    tested = project.dbt("test", "--select", "tag:shelflife", check=False)
    run = project.shelflife("check", "--select", "tag:shelflife")
    lines = [(e["check"], e["staleness_seconds"]) for e in run.events("freshness_violation")]
    assert tested.statuses["shelflife_folder_checks"] == "fail"
    assert (run.code, lines) == (1, [("mart.ts", "86400")])


def test_the_manual_says_which_files_prometheus_reads():
    for page in ("cli.md", "alerts.md"):
        words = " ".join((ROOT / "docs" / page).read_text("utf-8").replace("`", "").split())
        assert "reads only files named *.prom" in words


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--select", "nothing_like_it"], "No check matches"),
        (["--target", "nope"], "does not have a target named 'nope'"),
        (["--vars", "{shelflife_now: soon}"], "`soon` is not a time"),
        (["--project-dir", "/"], "There is no dbt_project.yml in /"),
        (["--timeout", "5"], "`5` is not a duration"),
    ],
)
def test_what_cannot_be_checked_exits_2_and_says_why(project, options, words):
    run = project.shelflife("check", *options)
    assert (run.code, words in run.stderr, "Traceback" in run.stderr) == (2, True, False)
    assert run.events("freshness_tick") == []


def test_dbts_variables_find_the_project_from_elsewhere(project, tmp_path):
    env = project.env | dict.fromkeys(["DBT_PROJECT_DIR", "DBT_PROFILES_DIR"], str(project.path))
    command = ["shelflife", "status", "--format", "json"]
    run = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, check=False)
    assert (len(json.loads(run.stdout)), list(tmp_path.iterdir())) == (4, [])


def test_a_plan_is_compiled_when_its_inputs_change_and_only_then(new_project, monkeypatch):
    project = three_sources(new_project)
    compiles, run_macro = [], compiler.run_macro
    monkeypatch.setattr(compiler, "run_macro", lambda *args: compiles.append(1) or run_macro(*args))

    def tick():
        """In a new runner each time, as under cron."""
        compiles.clear()
        return len(Ticks(project).after().events("freshness_violation")), len(compiles)

    assert [tick(), tick()] == [(2, 1), (2, 1)]  # the second finds the history that the first made
    monkeypatch.setenv("INVOCATION_ID", "new for each run of a systemd timer")
    assert tick() == (2, 0)
    monkeypatch.setenv("VISITS_LIMIT", "90m")
    assert tick() == (3, 1)
    declare(project, limit="2d")
    assert [tick(), tick()] == [(2, 1), (2, 0)]

    for plan in (project.path / "target/shelflife").glob("plan-*"):
        plan.write_bytes(plan.read_bytes().replace(b"5400", b"9999"))
    assert tick() == (2, 0)  # the warehouse has it too


def test_the_runner_says_when_the_views_are_behind(new_project):
    project = three_sources(new_project)
    project.dbt("run")
    assert "views are behind" not in project.shelflife("status").stderr
    declare(project, limit="3d")
    assert "views are behind" in project.shelflife("status").stderr


def test_no_check_no_package_and_no_database_are_not_passes(new_project):
    project = new_project()
    missing = project.shelflife("check")
    assert (missing.code, "There is no DuckDB file" in missing.stderr) == (2, True)
    assert not project.warehouse.path.exists()

    project.sql("select 1")
    empty = project.shelflife("check")
    assert (empty.code, "declares no check" in empty.stderr) == (2, True)

    (project.path / "packages.yml").unlink()
    (project.path / "dbt_packages").rename(project.path / "elsewhere")
    alone = project.shelflife("check")
    assert (alone.code, "Add it to packages.yml" in alone.stderr) == (2, True)


@pytest.mark.snowflake
@pytest.mark.usefixtures("standin")
def test_no_secret_reaches_the_cache_or_the_log(new_project):
    project = new_project("snowflake")
    password = project.warehouse.target["password"]
    project.set_target(password="{{ env_var('DBT_ENV_SECRET_PASSWORD') }}")
    project.source("raw", absent=[fresh("absent", "1h", column_name="ts")])
    run = project.shelflife("check", env={"DBT_ENV_SECRET_PASSWORD": password})
    files = [path for path in (project.path / "target").rglob("*") if path.is_file()]
    assert (run.code, len(files) > 0) == (1, True)
    assert [path for path in files if password.encode() in path.read_bytes()] == []
    assert password not in run.output


def test_a_selector_that_matches_nothing_is_no_pass_and_stops_no_tick(new_project):
    project = new_project()
    project.table("raw.orders", "ts timestamp", [NOW])
    project.source("raw", orders=[fresh("orders", "1h", column_name="ts")])
    for _ in ("compiled", "cached"):
        run = project.shelflife("check", "--select", "source:raw", "odrers")
        assert (run.code, len(run.events("freshness_tick"))) == (2, 1)
        assert run.stderr.splitlines()[-1] == "Error: The selector `odrers` matches nothing."


def test_the_target_in_dotenv_is_the_one_measured(new_project, tmp_path):
    project = new_project()
    project.table("raw.orders", "ts timestamp", ["2026-03-01"])
    project.source("raw", orders=[fresh("orders", "1h", column_name="ts")])
    prod = project.warehouse.target | {"path": f"~/{project.warehouse.path.name}"}
    shutil.copy(project.warehouse.path, tmp_path)
    project.insert("raw.orders", [NOW])
    outputs = {"dev": project.warehouse.target, "prod": prod}
    project.write("profiles.yml", {"shop": {"target": "dev", "outputs": outputs}})
    project.write(".env", "DBT_TARGET=prod\n")
    assert project.shelflife("check", env={"HOME": str(tmp_path)}).code == 1


@pytest.mark.parametrize("slip", ["password: hunter2\n     role: [x", "password: '{{ hunter2'"])
def test_a_broken_profile_is_not_quoted(project, tmp_path, slip):
    text = f"shop:\n  target: a\n  outputs:\n    a:\n      type: snowflake\n      {slip}\n"
    (tmp_path / "profiles.yml").write_text(text)
    run = project.shelflife("check", "--profiles-dir", tmp_path)
    says = "Jinja" if engine.is_v2 and "{{" in slip else "cannot load the project's profile"
    assert (run.code, says in run.stderr) == (2, True)
    assert "hunter2" not in run.output


def test_a_duckdb_profile_with_settings_goes_through_dbts_adapter(new_project):
    project = new_project()
    project.table("raw.orders", "ts timestamp", ["2026-03-01"])
    project.source("raw", orders=[fresh("orders", "1h", column_name="ts")])
    project.set_target(settings={"TimeZone": "Asia/Tokyo"})
    reload = {"when": "stale", "watch": "orders", "dbt": ["dbt", "run", "-s", "freshness_status"]}
    project.write("shelflife.yml", {"triggers": {"reload": reload}})
    assert project.shelflife("check").events("freshness_trigger")[0]["outcome"] == "succeeded"

    project.set_target(path=":memory:")
    assert "this target is in memory" in project.shelflife("check").stderr
