"""Checks find their table however it is named or placed, and sources keep dbt's own freshness."""

import pytest

from integration_tests.harness import engine, fresh
from integration_tests.harness.verdicts import DAY, HOUR, Verdicts, errors, fails, passes, warns

pytestmark = [
    pytest.mark.core,
    pytest.mark.catches("render the loaded_at_query of source.shop.raw.broken_jinja"),
]

AN_HOUR_OLD = "select '2026-03-11 11:00'::timestamp as loaded_at"
A_WEEK_OLD = "select '2026-03-04 12:00'::timestamp as loaded_at"

DECLARED = {
    "quoted_column": passes(HOUR),
    "reserved_name": passes(HOUR, asset_name="raw.order"),
    "aliased": passes(HOUR, asset_name="aliased"),
    "custom_schema": passes(HOUR),
    "other_database": passes(HOUR),
    "a_view": passes(HOUR),
    "a_seed": passes(HOUR, asset_id="seed.shop.rates"),
    "rebuilt_from_old_rows": fails("too_old", 7 * DAY, clock="column"),
    "loaded_at_field": passes(HOUR, asset_id="source.shop.raw.tested"),
    "loaded_at_query": fails("too_old", 7 * DAY),
    "odd_identifier": passes(HOUR),
    "scoped_var": fails("too_old", 7 * DAY),
    "scoped_var_with_a_default": fails("too_old", 7 * DAY),
    "var_in_a_macro_named_like_ours": fails("too_old", 7 * DAY),
    "a_packages_own_var": fails("too_old", 7 * DAY),
    "unset_var": errors("query_failed", "the var `nothing`, which is not set"),
    "broken_jinja": errors("query_failed", "dbt source freshness --select source:raw.broken_jinja"),
}
if engine.is_v2:  # which shows a package neither the project's macros nor another package's vars
    no_macro = errors("query_failed", "can use `this` and vars, but no macro")
    DECLARED |= dict.fromkeys(["var_in_a_macro_named_like_ours", "broken_jinja"], no_macro)
    DECLARED["a_packages_own_var"] = errors("query_failed", "`their_kind`, which is not set")


def limits(warn=None, error=None, column="loaded_at", **more):
    """A source table's properties, with dbt's `freshness:` block in hours."""
    hours = {"warn_after": warn, "error_after": error}
    block = {key: {"count": n, "period": "hour"} for key, n in hours.items() if n is not None}
    return {
        "identifier": "events",
        "config": {"freshness": block | more, "loaded_at_field": column},
    }


# raw.events has a row of kind `live`, 3 hours old, and one of kind `batch`, a week old.
ADOPTED = {
    "at_the_limit": (limits(error=3), passes(3 * HOUR, max_staleness_seconds=3 * HOUR)),
    "over_the_limit": (limits(warn=1, error=2), fails("too_old", 3 * HOUR)),
    "over_the_warning": (limits(warn=2, error=3), warns("too_old", 3 * HOUR)),
    "warn_only": (limits(warn=2), warns("too_old", 3 * HOUR, max_staleness_seconds=None)),
    "warn_only_and_fresh": (limits(warn=3), passes(3 * HOUR)),
    "filtered": (limits(error=3, filter="kind = 'batch'"), fails("too_old", 7 * DAY)),
    "filtered_to_nothing": (limits(error=3, filter="kind = 'none'"), fails("no_data")),
    "an_expression": (limits(error=3, column="loaded_at::date"), passes(0)),
    "misspelt": (limits(error=3, column="laoded_at"), errors("query_failed", "laoded_at")),
    "count_of_zero": (limits(error=0), fails("too_old", 3 * HOUR, max_staleness_seconds=0)),
    "frozen_filter": (
        limits(error=3, filter="loaded_at < '{{ modules.datetime.date.today() }}'"),
        errors("query_failed", "time would freeze, so use current_timestamp in its filter"),
    ),
}

# The model's properties. Its row is a week old.
DAILY = {"error_after": {"count": 1, "period": "day"}}
ADOPTED_MODELS = {
    "by_field": (
        {"config": {"freshness": DAILY, "loaded_at_field": "loaded_at"}},
        fails("too_old", 7 * DAY, clock="column", max_staleness_seconds=DAY),
    ),
    "outside_config": (
        {"freshness": {"warn_after": DAILY["error_after"]}, "loaded_at_field": "loaded_at"},
        warns("too_old", 7 * DAY),
    ),
    "by_query": (
        {
            "config": {
                "freshness": DAILY,
                "loaded_at_query": "select max(loaded_at) from {{ this }}",
            }
        },
        fails("too_old", 7 * DAY),
    ),
    "by_lineage": ({"config": {"freshness": DAILY}}, passes(0, clock="lineage")),
    "in_months": (
        {"config": {"freshness": {"error_after": {"count": 1, "period": "month"}}}},
        errors("query_failed", "is not a duration"),
    ),
}


def declare_models(project):
    def daily(name):
        return fresh(name, "1d", column_name="loaded_at")

    quoted = {"name": "Loaded At", "quote": True, "data_tests": [fresh("quoted_column", "1d")]}
    project.model("spaced", AN_HOUR_OLD.replace("loaded_at", '"Loaded At"'), columns=[quoted])
    project.model("aliased", AN_HOUR_OLD, daily("aliased"), config={"alias": "renamed"})
    project.model("placed", AN_HOUR_OLD, daily("custom_schema"), config={"schema": "marts"})
    if project.warehouse.name != "postgres":
        elsewhere = {"database": project.add_database("archive")}
        project.model("moved", AN_HOUR_OLD, daily("other_database"), config=elsewhere)
    project.model("viewed", AN_HOUR_OLD, daily("a_view"), config={"materialized": "view"})
    project.model("rebuilt", A_WEEK_OLD, daily("rebuilt_from_old_rows"))
    for name, (properties, _) in ({} if engine.is_v2 else ADOPTED_MODELS).items():
        project.model(name, A_WEEK_OLD, **properties)
    project.write(
        "models/groups.yml", {"groups": [{"name": "money", "owner": {"name": "Finance"}}]}
    )
    project.model("grouped", AN_HOUR_OLD, daily("grouped"), config={"group": "money"})
    owned = {"group": "money", "meta": {"owner": "Ada"}}
    project.model("owned", AN_HOUR_OLD, daily("owned"), config=owned)
    project.write("seeds/rates.csv", "loaded_at\n2026-03-11 11:00:00\n")
    project.write(
        "seeds/rates.yml", {"seeds": [{"name": "rates", "data_tests": [daily("a_seed")]}]}
    )
    project.write("models/people_v1.sql", A_WEEK_OLD)
    project.write("models/people_v2.sql", AN_HOUR_OLD)
    people = {"name": "people", "versions": [{"v": 1}, {"v": 2}], "data_tests": [daily(None)]}
    project.write("models/people.yml", {"models": [people]})


KINDS = {
    "scoped_var": "var('kind')",
    "scoped_var_with_a_default": "var('kind', default='live')",
    "var_in_a_macro_named_like_ours": "setting()",
    "unset_var": "var('nothing')",
    "broken_jinja": "no_such_macro()",
}


def queried(name, kind):
    """A source table whose loaded_at_query takes the kind of its rows from Jinja."""
    query = "select max(loaded_at) from {{ this }} where kind = '{{ " + kind + " }}'"
    config = {"loaded_at_query": query}
    return {"identifier": "events", "config": config, "data_tests": [fresh(name, "1d")]}


def declare_sources(project):
    project.set_vars(shop={"kind": "{{ var('slow') }}", "slow": "batch"}, kind="live")
    project.write("macros/setting.sql", "{% macro setting() %}{{ var('kind') }}{% endmacro %}")
    rows = [("live", "2026-03-11 09:00"), ("batch", "2026-03-04 12:00")]
    project.table("raw.events", "kind text, loaded_at timestamp", rows)
    for table in ("tested", '"order"', '"Q1 sales.final"'):
        project.sql(f"create table raw.{table} as {AN_HOUR_OLD}")
    quoted = {"quoting": {"identifier": True}, "config": {"loaded_at_field": "loaded_at"}}
    project.source(
        "raw",
        **{name: properties for name, (properties, _) in ADOPTED.items()},
        order=quoted | {"data_tests": [fresh("reserved_name", "1d")]},
        sales=quoted
        | {"identifier": "Q1 sales.final", "data_tests": [fresh("odd_identifier", "1d")]},
        tested=limits(error=1)
        | {"identifier": "tested", "data_tests": [fresh("loaded_at_field", "1d")]},
        queried=queried("loaded_at_query", "'batch'"),
        **{name: queried(name, kind) for name, kind in KINDS.items()},
        no_column=limits(error=3, column=None),
        opted_out={"identifier": "events", "config": {"freshness": None}},
    )
    vendored = {
        "name": "vendor",
        "schema": "raw",
        "tables": [
            {"name": "theirs", **limits(error=1)},
            {"name": "queried", **queried("a_packages_own_var", "var('their_kind', 'live')")},
        ],
    }
    project.write(
        "dbt_packages/vendor/dbt_project.yml", {"name": "vendor", "vars": {"their_kind": "batch"}}
    )
    project.write("dbt_packages/vendor/models/sources.yml", {"sources": [vendored]})
    packages = [{"local": f"dbt_packages/{name}"} for name in ("shelflife", "vendor")]
    project.write("packages.yml", {"packages": packages})


@pytest.fixture(scope="module")
def project(new_project, warehouse):
    project = new_project(warehouse)
    declare_models(project)
    declare_sources(project)
    project.dbt("seed")
    return project


def checks_on(verdicts, asset_id):
    return [check for check, rows in verdicts.view.items() if rows[None]["asset_id"] == asset_id]


@pytest.mark.parametrize("name", DECLARED)
def test_declared(verdicts, warehouse, name):
    if (warehouse, name) == ("postgres", "other_database"):
        pytest.skip("a connection to PostgreSQL reads one database")
    verdicts.assert_check(name, DECLARED[name])


def test_each_version_of_a_model_has_its_own_verdict(verdicts):
    for version, expected in {"v1": fails("too_old", 7 * DAY), "v2": passes(HOUR)}.items():
        [check] = checks_on(verdicts, f"model.shop.people.{version}")
        verdicts.assert_check(check, expected, has_test=False)
    in_dbt = {name: status for name, status in verdicts.dbt.items() if "people" in name}
    assert [in_dbt[name] for name in sorted(in_dbt)] == ["fail", "pass"]


@pytest.mark.parametrize("name", ADOPTED)
def test_adopted(verdicts, name):
    [check] = checks_on(verdicts, f"source.shop.raw.{name}")
    verdicts.assert_check(check, ADOPTED[name][1], has_test=False)


def test_what_is_not_adopted(verdicts):
    assert checks_on(verdicts, "source.shop.raw.tested") == ["loaded_at_field"]
    assert checks_on(verdicts, "source.shop.raw.opted_out") == []


def test_a_packages_sources_are_adopted_unless_the_var_leaves_it_out(project, verdicts):
    theirs = "source.vendor.vendor.theirs:column:loaded_at"
    verdicts.assert_check(theirs, fails("too_old", 3 * HOUR), has_test=False)
    if project.warehouse.name == "duckdb":
        run = project.shelflife("status", "--format=json", "--vars=shelflife_adopt_packages: []")
        assert {row["check_id"] for row in run.json()} == verdicts.view.keys() - {theirs}


@pytest.mark.v1("this build of v2 refuses freshness on a model")
@pytest.mark.parametrize("name", ADOPTED_MODELS)
def test_dbts_freshness_on_a_model(verdicts, name):
    [check] = checks_on(verdicts, f"model.shop.{name}")
    verdicts.assert_check(check, ADOPTED_MODELS[name][1], has_test=False)


def test_a_group_owns_its_models_unless_they_name_an_owner(verdicts):
    verdicts.assert_check("grouped", passes(HOUR, owner="Finance"))
    verdicts.assert_check("owned", passes(HOUR, owner="Ada"))


def test_a_source_with_no_column_goes_by_last_altered_where_there_is_one(verdicts, warehouse):
    [check] = checks_on(verdicts, "source.shop.raw.no_column")
    expected = {} if warehouse == "snowflake" else errors("query_failed", "loaded_at_field")
    assert {column: verdicts.view[check][None][column] for column in expected} == expected
    assert verdicts.view[check][None]["clock"] == "last_altered"


@pytest.mark.snowflake
def test_last_altered(new_project, standin):  # noqa: ARG001
    project = new_project("snowflake")
    project.table("raw.events", "id int")
    altered = (project.warehouse.database.upper(), "RAW", "EVENTS", "2026-03-11 09:00:00+00:00")
    project.insert("standin.public.last_altered", [altered])
    project.source(
        "raw",
        fresh=limits(error=3, column=None),
        stale=limits(error=2, column=None),
        absent=limits(error=2, column=None) | {"identifier": "absent"},
    )
    verdicts = Verdicts.of(project)
    for name, expected in {
        "fresh": passes(3 * HOUR, clock="last_altered"),
        "stale": fails("too_old", 3 * HOUR),
        "absent": errors("missing_relation", "absent"),
    }.items():
        [check] = checks_on(verdicts, f"source.shop.raw.{name}")
        verdicts.assert_check(check, expected, has_test=False)


def test_an_empty_build_passes_records_nothing_and_still_catches_a_typo(new_project, warehouse):
    project = new_project(warehouse)
    tests = fresh("by_column", "1h", column_name="loaded_at"), fresh("by_build", "1h")
    project.model("orders", A_WEEK_OLD, *tests)
    project.model("typo", A_WEEK_OLD, fresh("misspelt", "1h", column_name="laoded_at"))
    project.table("raw.events", "kind text, loaded_at timestamp", [("live", "2026-03-11 11:00")])
    project.source("raw", events=queried("by_query", "'live'"))
    statuses = project.dbt("build", "--empty", check=False).statuses
    expected = {"by_column": "pass", "by_build": "pass", "misspelt": "error"}
    assert {name: statuses[name] for name in expected} == expected
    rows = project.sql("select check_id, reason from freshness_status")
    reasons = {row["check_id"]: row["reason"] for row in rows}
    assert (reasons["by_build"], reasons["by_query"]) == ("never_built", None)
