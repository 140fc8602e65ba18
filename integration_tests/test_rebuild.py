"""`shelflife rebuild`, with real dbt."""

import pytest

from integration_tests.harness import fresh
from integration_tests.harness.lineage import on_ts
from integration_tests.harness.shop import ORDERS_PATH, Shop, select_from

duckdb_only = pytest.mark.parametrize("warehouse", ["duckdb"], indirect=True)


@pytest.fixture(scope="module")
def the_shop(new_project, warehouse):
    return Shop(new_project(warehouse))


@pytest.fixture
def shop(the_shop):
    the_shop.start_afresh()
    return the_shop


def selected(shop, *options):
    run = shop.project.shelflife("rebuild", "--dry-run", *options)
    assert run.code == 0, run.output
    return run.stdout.split()


@pytest.mark.core
def test_builds_the_path_to_the_failing_checks_and_nothing_else(shop):
    shop.wait(hours=5, loading=("orders", "visits", "countries"))
    dry = shop.project.shelflife("rebuild", "--dry-run")
    assert dry.stdout.split() == ORDERS_PATH
    assert dry.stderr.splitlines()[-3:] == [
        "int_orders  fct_orders needs it now",
        "fct_orders  fct_orders needs it now",
        "report      report needs it now",
    ]
    assert shop.built() == []

    run = shop.project.shelflife("rebuild", env={"DBT_FULL_REFRESH": "true"})
    assert (run.code, run.stdout) == (0, ""), run.output
    assert shop.built() == sorted(ORDERS_PATH)
    assert shop.project.sql("select max(ts) as ts from report") == [{"ts": shop.now}]
    assert shop.project.shelflife("check").code == 0

    again = shop.project.shelflife("rebuild")
    assert (again.code, again.stderr.splitlines()[-1]) == (0, "Nothing to rebuild.")


@pytest.mark.wider
def test_marts_rebuilt_by_hand_from_a_stale_table_still_get_that_table(shop):
    shop.wait(hours=5)
    shop.project.dbt("run", "--select", "fct_orders", "report")
    assert selected(shop) == ORDERS_PATH


@pytest.mark.wider
@duckdb_only
def test_within_behind_and_select_widen_and_narrow_the_selection(shop):
    shop.wait(hours=3, loading=("orders", "visits", "countries"))
    assert selected(shop) == []
    assert selected(shop, "--within", "59m") == []
    assert selected(shop, "--within", "1h") == ORDERS_PATH
    assert sorted(selected(shop, "--within", "3h")) == sorted([*ORDERS_PATH, "traffic"])
    assert selected(shop, "--within", "3h", "--select", "traffic") == ["traffic"]
    assert sorted(selected(shop, "--behind")) == sorted([*ORDERS_PATH, "dim_countries", "traffic"])
    assert selected(shop, "--behind", "--select", "traffic") == ["traffic"]


@pytest.mark.wider
def test_waits_behind_a_stalled_source_and_builds_the_rest(shop):
    shop.wait(hours=7, loading=["visits"])
    run = shop.project.shelflife("rebuild")
    assert (run.code, shop.built()) == (0, ["traffic"]), run.output
    left = [line.split(".")[0] for line in run.stderr.splitlines() if line.startswith("Still")]
    assert sorted(left) == [f"Still in violation: {n}" for n in ("fct_orders", "orders", "report")]

    shop.wait(minutes=1)
    assert selected(shop) == ORDERS_PATH


@pytest.mark.wider
@duckdb_only
def test_a_failed_build_exits_3_and_does_not_hold_back_the_others(shop):
    shop.wait(hours=7)
    shop.project.env["BROKEN"] = "int_orders"
    run = shop.project.shelflife("rebuild")
    assert (run.code, shop.built()) == (3, ["traffic"]), run.output
    assert run.stderr.splitlines()[-1] == "The rebuild failed: exit code 1."


@pytest.mark.wider
@duckdb_only
def test_a_what_if_builds_nothing(shop):
    what_if = ("--vars", "{shelflife_now: '2027-01-01 00:00:00'}")
    run = shop.project.shelflife("rebuild", *what_if)
    assert run.code == 2
    assert run.stderr.splitlines()[-1] == (
        "Error: shelflife_now in --vars makes this a what-if. Add --dry-run."
    )


@pytest.mark.wider
@pytest.mark.core
def test_every_clock_gets_what_it_needs(new_project, warehouse):
    shop = Shop(project := new_project(warehouse))
    view, ephemeral = {"materialized": "view"}, {"materialized": "ephemeral"}
    project.model("stage", select_from("raw.visits"))
    project.model("passing", select_from("stage"), config=ephemeral)
    project.model("by_column", select_from("passing"), *on_ts("by_column", "2h"))
    project.model("by_build", select_from("dim_countries"), fresh("by_build", "2h", clock="build"))
    project.model("under_view", select_from("raw.visits"))
    project.model("a_view", select_from("under_view"), fresh("a_view", "2h"), config=view)
    project.model("under_board", select_from("raw.visits"))
    project.write("models/in_folder/member.sql", select_from("raw.visits"))
    folder = {
        "in_folder": {"+materialized": "table", "+meta": {"shelflife": {"max_staleness": "2h"}}}
    }
    project.configure({"models": {"shop": folder}})
    board = {
        "name": "board",
        "type": "dashboard",
        "owner": {"name": "Finance"},
        "depends_on": ["ref('under_board')"],
        "config": {"meta": {"shelflife": {"max_staleness": "2h"}}},
    }
    project.write("models/exposures.yml", {"exposures": [board]})
    shop.start_afresh()

    shop.wait(hours=3)
    run = project.shelflife("rebuild")
    dropped = ["a_view"] if warehouse == "postgres" else []
    needed = ["by_build", "by_column", "member", "stage", "under_board", "under_view"]
    assert (run.code, shop.built()) == (0, dropped + needed), run.output
    assert project.shelflife("check").code == 0


@pytest.mark.wider
@pytest.mark.core
def test_a_project_that_was_never_built_gets_its_views_too(new_project, warehouse):
    shop = Shop(project := new_project(warehouse))
    project.model("nobody_checks", select_from("raw.visits"))
    shop.wait(minutes=1)
    run = project.shelflife("rebuild")
    needed = sorted([*ORDERS_PATH, "dim_countries", "stg_orders", "traffic"])
    assert (run.code, shop.built()) == (0, needed), run.output


@pytest.mark.wider
@pytest.mark.core
def test_a_name_that_dbt_would_take_for_a_folder_selects_one_model(new_project):
    shop = Shop(project := new_project())
    project.model("sales/not_needed", select_from("raw.visits"))
    project.model("other/sales", select_from("raw.visits"), fresh("sales", "2h"))
    project.model("shop", select_from("raw.visits"), fresh("shop", "2h"))
    shop.start_afresh()
    shop.wait(hours=3)
    run = project.shelflife("rebuild")
    assert (run.code, shop.built()) == (0, ["sales", "shop"]), run.output


@pytest.mark.wider
def test_a_freshness_test_that_still_fails_holds_back_no_model(new_project):
    """`mixed` stays red behind the stalled orders, and its visits must reach `after` anyway."""
    shop = Shop(project := new_project())
    project.model("mixed", select_from("raw.visits", "raw.orders"), fresh("mixed", "2h"))
    project.model("after", select_from("mixed"), fresh("after", "2h"))
    shop.start_afresh()
    shop.wait(hours=3, loading=["visits"])
    run = project.shelflife("rebuild")
    assert (run.code, shop.built()) == (0, ["after", "mixed"]), run.output
    assert project.sql("select max(ts) as ts from after") == [{"ts": shop.now}]


@pytest.mark.wider
def test_a_column_behind_a_stall_is_rebuilt_only_as_its_other_input_needs(new_project):
    shop = Shop(project := new_project())
    project.model("joined", select_from("raw.orders", "raw.visits"), *on_ts("joined", "2h"))
    shop.start_afresh()
    shop.wait(hours=3, loading=["visits"])
    project.dbt("run", "--select", "joined")
    shop.wait(minutes=119, loading=["visits"])
    assert selected(shop, "--select", "joined") == []
    shop.wait(minutes=2, loading=["visits"])
    assert selected(shop, "--select", "joined") == ["joined"]


@pytest.mark.wider
def test_a_schedule_and_a_check_with_groups(new_project):
    shop = Shop(project := new_project())
    daily = fresh("daily", None, schedule="0 18 * * *", grace="1h", clock="build")
    project.model("daily", select_from("raw.visits"), daily)
    by_kind = "select ts, 'all' as kind from {{ source('raw', 'visits') }}"
    project.model("grouped", by_kind, *on_ts("grouped", "8h", group_by="kind"))
    shop.start_afresh()
    shop.wait(hours=7, minutes=1)
    assert selected(shop, "--select", "daily", "grouped") == ["daily"]
    shop.wait(hours=1)
    assert sorted(selected(shop, "--select", "daily", "grouped")) == ["daily", "grouped"]


@pytest.mark.wider
def test_one_of_the_users_own_tests_still_holds_back_what_is_behind_it(new_project):
    shop = Shop(project := new_project())
    shop.start_afresh()
    project.write("tests/never.sql", "select * from {{ ref('int_orders') }}")
    shop.wait(hours=5)
    run = project.shelflife("rebuild")
    assert (run.code, shop.built()) == (3, ["int_orders"]), run.output
    assert selected(shop) == ORDERS_PATH
