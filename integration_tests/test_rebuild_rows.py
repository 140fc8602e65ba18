"""A rebuild loses and doubles no row, in each kind of model that keeps its rows."""

from datetime import timedelta

import pytest

from integration_tests.harness import fresh
from integration_tests.harness.due import Runner
from integration_tests.harness.lineage import on_ts, relation
from integration_tests.harness.listener import listening
from integration_tests.harness.project import NOW
from integration_tests.harness.shop import Days, select_from

pytestmark = pytest.mark.wider

HOUR = timedelta(hours=1)
ORDERS = ["orders"]
RECENT = "timestamp '{{ env_var('NOW') }}' - interval '3 hours'"
NEWEST = "(select max(ts) from {{ this }})"
SNAPSHOT = """
{% snapshot history %}
{{ config(strategy='check', unique_key='id', check_cols=['tier']) }}
select id, tier from {{ ref('tiers') }}
{% endsnapshot %}
"""


def start(project):
    """raw.orders has a limit of 6 hours, and a row of the present time."""
    days = Days(project)
    project.table("raw.orders", "ts timestamp")
    project.source("raw", orders={"data_tests": on_ts("orders"), "config": {"event_time": "ts"}})
    days.wait(loading=ORDERS)
    return days


def incremental(project, name, since, *tests, parent="raw.orders", **config):
    sql = select_from(parent) + f"\n{{% if is_incremental() %}} where ts > {since} {{% endif %}}"
    project.model(name, sql, *tests, config={"materialized": "incremental"} | config)


def microbatch(project, name, limit, **more):
    config = {
        "materialized": "incremental",
        "incremental_strategy": "microbatch",
        "event_time": "ts",
        "batch_size": "hour",
        "begin": "2026-03-11 11:00:00",
    }
    if project.warehouse.name == "postgres":
        config["unique_key"] = "ts"
    project.model(name, select_from("raw.orders"), fresh(name, limit), config=config | more)


def plain_build(days):
    """With the batches that dbt would take from a real clock: this hour's, and the one before."""
    start, end = days.now.replace(minute=0) - HOUR, days.now + timedelta(seconds=1)
    window = ("--event-time-start", start, "--event-time-end", end)
    days.project.dbt("build", "--exclude", "tag:shelflife", *window)


def due(days, **trigger):
    runner = Runner(days)
    runner.declare("keep", **trigger)
    return runner


def times(project, table):
    return [row["ts"] for row in project.sql(f"select ts from {table} order by ts")]


def rebuild(project, *options):
    run = project.shelflife("rebuild", *options)
    assert run.code == 0, run.output
    return run


@pytest.mark.core
def test_a_microbatch_model_gets_every_batch_since_its_last(new_project, real_warehouse):
    days = start(project := new_project(real_warehouse))
    project.insert("raw.orders", [days.now - HOUR])
    microbatch(project, "hourly", "8h")
    microbatch(project, "daily", "8h", batch_size="day")
    plain_build(days)
    for _ in range(13):
        days.wait(hours=1, loading=ORDERS)
    rebuild(project)
    assert len(times(project, "raw.orders")) == 15
    assert times(project, "hourly") == times(project, "daily") == times(project, "raw.orders")
    assert project.shelflife("check").code == 0


@pytest.mark.core
def test_batches_that_a_plain_build_skipped_are_loaded(new_project):
    days = start(project := new_project())
    microbatch(project, "hourly", "8h")
    plain_build(days)
    for _ in range(6):
        days.wait(hours=1, loading=ORDERS)
    plain_build(days)
    assert len(times(project, "hourly")) == 3

    with listening() as listener:
        runner = due(days, webhook=f"http://{listener.address}/")
        assert runner.tick(minutes=1, loading=[]) == []
    why = (
        "hourly has skipped its batches from 2026-03-11 12:00 to 2026-03-11 17:00 UTC,"
        " and a webhook cannot ask for them. Run `shelflife rebuild`"
    )
    assert runner.said == [("held", why)]

    assert rebuild(project).stderr.splitlines()[-1] != "Nothing to rebuild."
    assert times(project, "hourly") == times(project, "raw.orders")
    assert rebuild(project).stderr.splitlines()[-1] == "Nothing to rebuild."


def test_a_webhook_is_called_hourly_so_that_the_lookback_is_left_for_late_rows(new_project):
    days = start(project := new_project())
    microbatch(project, "hourly", "26h", lookback=3)
    plain_build(days)
    with listening() as listener:
        runner = due(days, webhook=f"http://{listener.address}/")
        assert [runner.tick(minutes=30, loading=ORDERS) for _ in range(2)] == [[], ["hourly"]]
        plain_build(days)
        assert [runner.tick(minutes=70, loading=[]) for _ in range(2)] == [[], ["hourly"]]


def test_a_microbatch_model_that_dbt_makes_anew_is_loaded_from_its_begin(new_project):
    days = start(project := new_project())
    microbatch(project, "anew", "2h", full_refresh=True)
    for _ in range(2):
        days.wait(hours=7, loading=ORDERS)
        rebuild(project)
    assert len(times(project, "anew")) == 3


def test_a_first_build_that_fails_in_one_batch_is_taken_up_from_its_start(new_project):
    days = start(project := new_project())
    microbatch(project, "hourly", "2h")
    fault = "{{ ' where oops' if model.batch and model.batch.id == env_var('BROKEN', '') }}"
    project.write("models/hourly.sql", select_from("raw.orders") + fault)
    for _ in range(4):
        days.wait(hours=1, loading=ORDERS)
    assert project.shelflife("rebuild", env={"BROKEN": "20260311T13"}).code == 3
    assert len(times(project, "hourly")) == 4
    rebuild(project)
    assert times(project, "hourly") == times(project, "raw.orders")


def test_a_run_that_fails_holds_back_only_the_later_runs_that_read_it(new_project):
    days = start(project := new_project())
    microbatch(project, "a_daily", "2h", batch_size="day")
    microbatch(project, "b_hourly", "2h")
    project.model("both", select_from("a_daily", "b_hourly"), fresh("both", "2h"))
    plain_build(days)
    project.write("tests/never.sql", "select * from {{ ref('a_daily') }}")
    days.wait(hours=7, loading=ORDERS)
    assert (project.shelflife("rebuild").code, days.built()) == (3, ["a_daily", "b_hourly"])


def test_rows_that_a_stalled_source_sends_late_reach_their_batches(new_project):
    days = start(project := new_project())
    microbatch(project, "hourly", "8h")
    plain_build(days)
    for _ in range(3):
        days.wait(hours=1, loading=[])
        plain_build(days)
    project.insert("raw.orders", [days.now - n * HOUR for n in range(3)])
    days.wait(minutes=5, loading=[])
    rebuild(project, "--behind")
    assert times(project, "hourly") == times(project, "raw.orders")


@pytest.mark.core
def test_a_snapshot_keeps_each_version_though_its_source_shows_no_change(new_project):
    days = start(project := new_project())
    project.table("crm.customers", "id int, tier text, ts timestamp", [(1, "first", NOW)])
    project.source("crm", customers=on_ts("customers", "30d"))
    project.model("tiers", f"select id, tier from {relation('crm.customers')}")
    project.write("snapshots/history.sql", SNAPSHOT)
    entry = {"name": "history", "data_tests": [fresh("history", "8d")]}
    project.write("snapshots/history.yml", {"snapshots": [entry]})
    project.dbt("build")

    runner = due(days)
    assert runner.tick(minutes=50, loading=ORDERS) == []
    for tier in ("second", "third", "fourth"):
        project.sql(f"update crm.customers set tier = '{tier}'")
        assert runner.tick(hours=1, loading=ORDERS) == ["tiers", "history"]
    assert [line["detail"] for line in runner.run.events("freshness_rebuild")] == [
        "history keeps what it reads from it",
        "its pace of 1h needs it now",
    ]
    kept = project.sql("select tier from history order by dbt_valid_from")
    assert [row["tier"] for row in kept] == ["first", "second", "third", "fourth"]

    runner.declare("keep", watch=["source:raw.orders"])
    assert runner.tick(hours=1, loading=ORDERS) == []


@pytest.mark.core
def test_a_model_that_loads_a_window_is_built_hourly_while_its_source_moves(new_project):
    days = start(project := new_project())
    project.model("staged", select_from("raw.orders"))
    incremental(project, "recent", RECENT, fresh("recent", "26h"), parent="staged", unique_key="ts")
    incremental(project, "high_water", NEWEST, fresh("high", "26h"))
    shown = select_from("raw.orders") + " where ts > now() - interval '30 years'"
    project.model("lately", shown, config={"materialized": "view"})
    incremental(project, "of_lately", NEWEST, parent="lately")
    project.dbt("build")

    runner = due(days)
    assert runner.tick(minutes=30, loading=ORDERS) == []
    for _ in range(3):
        assert sorted(runner.tick(hours=2, loading=ORDERS)) == ["of_lately", "recent", "staged"]
    assert runner.tick(hours=2, loading=[]) == []
    assert times(project, "recent") == times(project, "raw.orders")
    assert len(times(project, "high_water")) == 1


def test_a_model_that_only_appends_is_built_only_at_a_pace_of_its_own(new_project):
    days = start(project := new_project())
    incremental(project, "log", RECENT)
    project.model("report", select_from("log"), fresh("report", "2h"))
    project.dbt("build")
    runner = due(days)
    why = (
        "it may only append, and does not read its own table, so an extra run could double rows."
        " Give it `rebuild_every` in its meta.shelflife"
    )

    days.wait(minutes=1, loading=ORDERS)
    dry = rebuild(project, "--dry-run", "--behind")
    assert dry.stdout.split() == ["report"]
    assert dry.stderr.splitlines()[-1] == f"Never rebuilt: log: {why}."
    assert f"log is never rebuilt: {why}." in " ".join(project.shelflife("validate").output.split())
    assert "log" not in runner.tick(hours=3, loading=ORDERS)
    assert ("held", f"report waits for log: {why}") in runner.said
    assert len(times(project, "log")) == 1

    incremental(project, "log", RECENT, meta={"shelflife": {"rebuild_every": "3h"}})
    assert runner.tick(minutes=1, loading=[])[0] == "log"
    assert "log" not in runner.tick(hours=2, minutes=30, loading=ORDERS)
    assert runner.tick(minutes=30, loading=ORDERS)[0] == "log"
    assert len(times(project, "log")) == len(set(times(project, "log"))) == 4


def test_a_model_that_only_appends_is_not_built_again_after_a_run_that_never_ended(new_project):
    days = start(project := new_project())
    incremental(project, "log", RECENT, meta={"shelflife": {"rebuild_every": "3h"}})
    project.dbt("run")
    dies = "import os\ndef model(dbt, session):\n    log = dbt.ref('log')\n    return os._exit(9)"
    project.write("models/dies.py", dies)
    days.wait(hours=3, loading=ORDERS)
    project.dbt("run", "--select", "log+", check=False)
    assert (days.built(), len(times(project, "log"))) == ([], 2)

    runner = due(days)
    assert runner.tick(minutes=10, loading=[]) == []
    assert runner.tick(hours=2, minutes=50, loading=ORDERS) == ["log"]
    assert times(project, "log") == times(project, "raw.orders")


def test_a_packages_tables_are_left_alone_until_this_project_has_built_them(new_project):
    days = start(project := new_project())
    project.write("dbt_packages/theirs/dbt_project.yml", {"name": "theirs"})
    packages = [{"local": f"dbt_packages/{name}"} for name in ("shelflife", "theirs")]
    project.write("packages.yml", {"packages": packages})
    settings = "{{ config(materialized='incremental', unique_key='ts') }}"
    project.write("dbt_packages/theirs/models/recent.sql", settings + select_from("raw.orders"))
    project.table("analytics.recent", "ts timestamp", [NOW])
    project.model("mart", select_from("recent", "raw.orders"), fresh("mart", "2h"))
    project.dbt("run", "--select", "mart")
    days.wait(hours=7, loading=ORDERS)
    dry = rebuild(project, "--dry-run")
    assert (dry.stdout, "recent: it is a package's" in dry.stderr) == ("mart\n", True)

    project.dbt("run", "--select", "recent")
    days.wait(hours=7, loading=ORDERS)
    assert rebuild(project, "--dry-run").stdout.split() == ["recent", "mart"]


def test_rebuild_every_needs_no_check_and_due_leaves_a_model_to_the_limits(new_project):
    days = start(project := new_project())

    def every(pace):
        return {"meta": {"shelflife": {"rebuild_every": pace}}}

    project.model("paced", select_from("raw.orders"), config=every("6 Hours"))
    incremental(project, "recent", RECENT, fresh("recent", "8h"), unique_key="ts", **every("due"))
    project.dbt("build")
    runner = due(days)
    built = [runner.tick(hours=2, loading=ORDERS) for _ in range(4)]
    assert (built, runner.run.code) == ([[], [], ["paced"], ["recent"]], 0)


@pytest.mark.core
def test_a_dimension_that_a_test_compares_with_is_built_too(new_project, real_warehouse):
    days = start(project := new_project(real_warehouse))
    project.table("crm.customers", "ts timestamp", [NOW])
    project.source("crm", customers=on_ts("customers", "30d"))
    project.model("dimension", select_from("crm.customers"), fresh("dimension", "26h"))
    related = {"relationships": {"arguments": {"to": "ref('dimension')", "field": "ts"}}}
    columns = [{"name": "ts", "data_tests": [related]}]
    project.model("fact", select_from("raw.orders"), columns=columns)
    project.model("report", select_from("fact"), fresh("report", "2h"))
    project.dbt("build")

    days.wait(hours=7, loading=ORDERS)
    project.insert("crm.customers", [days.now])
    run = rebuild(project)
    assert days.built() == ["dimension", "fact", "report"]
    assert "dimension  a test of fact reads it, and report needs it now" in run.stderr


@pytest.mark.parametrize(("trigger", "hour"), [({}, 24), ({"lead": "4h"}, 20)])
def test_a_check_is_rebuilt_before_it_warns_and_earlier_by_the_lead(new_project, trigger, hour):
    days = start(project := new_project())
    project.model("mart", select_from("raw.orders"), fresh("mart", "30h", warn_after="24h"))
    project.dbt("build")
    runner = due(days, **trigger)
    assert runner.tick(hours=hour - 1, minutes=30, loading=ORDERS) == []
    assert runner.tick(minutes=25, loading=ORDERS) == ["mart"]


@pytest.mark.core
def test_names_that_dbt_would_take_for_operators_are_selected(new_project):
    days = start(project := new_project())
    for n, name in enumerate(["plus+", "br[a]", "1+first", "bra"]):
        tests = [fresh(f"check_{n}", "2h")] if name != "bra" else []
        project.model(name, select_from("raw.orders"), *tests, config={"alias": f"table_{n}"})
    project.dbt("run")
    days.wait(hours=7, loading=ORDERS)
    rebuild(project)
    assert days.built() == ["1+first", "br[a]", "plus+"]


def test_a_model_that_takes_no_new_rows_is_tried_once_within_its_limit(new_project):
    days = start(project := new_project())
    incremental(project, "spoilt", "timestamp '2030-01-01' and exists (select 1 from {{ this }})")
    project.model("mart", select_from("spoilt"), fresh("mart", "8h"))
    project.dbt("build")
    runner = due(days)
    built = ["spoilt" in runner.tick(hours=2, loading=ORDERS) for _ in range(9)]
    assert built == [False, False, False, True, False, False, False, True, False]
    (mart,) = project.shelflife("status", "--format", "json", "--select", "mart").json()
    assert (mart["status"], mart["reason"]) == ("warn", "no_new_rows")


@pytest.mark.core
def test_a_calendar_is_built_with_what_joins_to_it(new_project, real_warehouse):
    days = start(project := new_project(real_warehouse))
    today = "least(current_date, cast(timestamp '{{ env_var('NOW') }}' as date))"
    dates = "(values (date '2026-03-11'), (date '2026-03-12')) as dates (day)"
    project.model("spine", f"select day from {dates} where day <= {today}")
    project.model("calendar", f"select day from {relation('spine')}")
    project.model("fixed", "select 1 as id, current_timestamp as built_at")
    joined = f"{select_from('raw.orders', 'fixed')} join {relation('calendar')} on day = ts::date"
    project.model("daily", joined, fresh("daily", "20h"))
    project.dbt("run")
    assert rebuild(project).stderr.endswith("Nothing to rebuild.\n")

    days.wait(days=1, loading=ORDERS)
    said = rebuild(project).stderr
    assert "calendar  it changes with the clock, and daily needs it now" in said
    assert days.built() == ["calendar", "daily", "spine"]
    assert times(project, "daily") == times(project, "raw.orders")


def test_models_that_share_a_bookmark_are_built_together(new_project):
    days = start(project := new_project())
    # As in Snowplow's packages, a window ends at the furthest model until all have caught up.
    empty = "select '' as model, null::timestamp as ts where false"
    project.model("progress", empty, config={"materialized": "incremental"})
    window = (
        "select case when min(ts) < max(ts) then max(ts) else current_date end as until"
        f" from (select max(ts) as ts from {relation('progress')} group by model)"
    )
    project.model("bookmark", window)
    since = f"{NEWEST} and ts <= (select until from {relation('bookmark')})"
    for name, tests in {"sessions": [fresh("sessions", "8h")], "users": []}.items():
        note = f"insert into {relation('progress')} select '{name}', max(ts) from {{{{ this }}}}"
        edge = f"select 1 /* {relation('bookmark')} */"
        incremental(project, name, since, *tests, pre_hook=edge, post_hook=note)
    project.dbt("run")
    for _ in range(2):
        days.wait(hours=9, loading=ORDERS)
        assert "all that load by bookmark must keep in step" in rebuild(project).stderr
    assert times(project, "sessions") == times(project, "users") == times(project, "raw.orders")
