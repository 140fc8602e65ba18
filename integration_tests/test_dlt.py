"""Everything that dlt leaves behind, written by real pipelines. The stand-in gets a copy.

Each scenario fills a dataset of its own. Its checks are on the table `events`, by the column `t`,
with a limit of 6 hours, unless they say otherwise.
"""

from datetime import UTC, date, datetime
from functools import partial

import dlt
import pyarrow as pa
import pytest
from dlt.pipeline.exceptions import PipelineStepFailed

from integration_tests.harness import dlt_fresh, fresh
from integration_tests.harness.loads import (
    Dataset,
    PostgresDataset,
    copy_loads,
    loader_clock,
    source,
)
from integration_tests.harness.verdicts import (
    DAY,
    HOUR,
    MINUTE,
    Containing,
    errors,
    fails,
    passes,
    plain,
    warns,
)

pytestmark = [pytest.mark.core, pytest.mark.catches("judge a batch of tests together")]

JUST_NOW = "2026-03-11 11:30:00"
AN_HOUR_AGO = "2026-03-11 11:00:00"
YESTERDAY = "2026-03-10 12:00:00"
LAST_WEEK = "2026-03-04 12:00:00"
THE_PIPELINE, THE_SOURCE = Containing("look at the pipeline"), Containing("look at the source")
MERGE = {"write_disposition": "merge", "primary_key": "id"}
BY_LOAD = {"column_name": None}
QUIET = {"max_staleness": "2d", "max_load_age": "1h"}
FIELD = {"loaded_at_field": "t"}
FILTERED = FIELD | {
    "freshness": {"error_after": {"count": 6, "period": "hour"}, "filter": "id = 0"}
}

WITHOUT_THE_LABEL = {
    "duckdb": "timezone('UTC', stalled)",
    "postgres": "timezone('UTC', stalled)",
    "snowflake": "convert_timezone('UTC', stalled)::timestamp_ntz",
}

SCENARIOS = {}
CHECKS = {}


def scenario(**checks):
    """Registers a function that fills a dataset. A check is a verdict, or (arguments, verdict)."""

    def register(fill):
        SCENARIOS[fill.__name__] = fill
        for name, check in checks.items():
            CHECKS[name] = (fill.__name__, *(check if isinstance(check, tuple) else ({}, check)))

    return register


def rows(*times):
    return [{"id": n, "t": f"{time}+00:00"} for n, time in enumerate(times)]


@scenario(
    healthy=passes(HOUR, clock="dlt", last_updated_at=AN_HOUR_AGO),
    healthy_by_load=(BY_LOAD, passes(30 * MINUTE, last_updated_at=JUST_NOW)),
    at_every_limit=(
        {"max_staleness": "1h", "max_load_age": "30m", "max_source_lag": "30m"},
        passes(HOUR, stale_at="2026-03-11 12:00:00"),
    ),
    over_max_staleness=({"max_staleness": "3599s"}, fails("source_stalled", HOUR)),
    over_warn_after=({"warn_after": "3599s"}, warns("source_stalled", HOUR)),
    over_max_load_age=(
        {"max_load_age": "1799s"},
        fails("no_recent_load", HOUR, message=THE_PIPELINE),
    ),
    over_max_source_lag=({"max_source_lag": "1799s"}, fails("source_lagging", HOUR)),
    scheduled_by_load_time=(
        {"max_staleness": None, "schedule": "15 11 * * *", "grace": "30m"},
        passes(HOUR, next_due_at="2026-03-12 11:45:00"),
    ),
    filtered_to_old_rows=({"config": {"where": "id = 0"}}, fails("source_stalled", DAY)),
    by_the_sources_field=(BY_LOAD | {"source": FIELD}, passes(HOUR)),
    by_the_sources_filter=(BY_LOAD | {"source": FILTERED}, fails("source_stalled", DAY)),
    where_replaces_the_sources_filter=(
        BY_LOAD | {"source": FILTERED, "config": {"where": "id = 1"}},
        passes(HOUR),
    ),
    fresh_by_the_sources_filter=(
        BY_LOAD | {"source": FILTERED, "test": fresh},
        fails("too_old", DAY),
    ),
    by_the_sources_query=(
        BY_LOAD | {"source": {"loaded_at_query": "select max(t) from {{ this }}"}},
        errors("query_failed", "cannot tie a loaded_at_query to loads"),
    ),
    misspelt_column=({"column_name": "tt"}, errors("query_failed", "no column `tt`")),
)
def healthy(dataset):
    dataset.load(JUST_NOW, rows(YESTERDAY, AN_HOUR_AGO))


@scenario(
    dead_pipeline=fails("no_recent_load", DAY, message=THE_PIPELINE),
    dead_pipeline_by_load=(BY_LOAD, fails("no_recent_load", DAY)),
    dead_pipeline_overdue=(
        {"max_staleness": None, "schedule": "0 6 * * *", "grace": "1h"},
        fails("overdue", DAY),
    ),
)
def a_run_with_no_rows_leaves_no_load(dataset):
    dataset.load(YESTERDAY, rows(YESTERDAY))
    assert dataset.load(JUST_NOW, []) == []


@scenario(heartbeat=fails("source_stalled", DAY, message=THE_SOURCE))
def a_heartbeat(dataset):
    dataset.load(YESTERDAY, rows(YESTERDAY))
    dataset.load(JUST_NOW, [dlt.mark.materialize_table_schema()])


@scenario(
    fed_other_tables=fails("source_stalled", DAY),
    fed_other_tables_by_load=(BY_LOAD, fails("source_stalled", DAY, last_updated_at=YESTERDAY)),
)
def the_latest_load_fed_other_tables(dataset):
    dataset.load(YESTERDAY, rows(YESTERDAY))
    dataset.load(JUST_NOW, rows(JUST_NOW), table="others")


@scenario(only_state=fails("source_stalled", DAY))
def the_latest_load_held_only_state(dataset):
    def move_the_cursor():
        dlt.current.resource_state()["page"] = 2
        yield from ()

    dataset.load(YESTERDAY, rows(YESTERDAY))
    dataset.load(JUST_NOW, move_the_cursor)


@scenario(
    another_pipelines_load=fails("no_recent_load", DAY),
    the_other_pipeline=({"table": "others"}, passes(HOUR)),
)
def two_pipelines(dataset):
    dataset.load(YESTERDAY, rows(YESTERDAY))
    dataset.load(JUST_NOW, rows(AN_HOUR_AGO), table="others", pipeline="billing")


@scenario(
    dead_beside_a_namesake=(QUIET, fails("no_recent_load", DAY)),
    dead_arrow_beside_a_namesake=(QUIET | {"table": "frames"}, fails("no_recent_load", DAY)),
    quiet_beside_a_namesake=(QUIET | {"table": "others"}, passes(DAY)),
)
def two_pipelines_with_one_source_name(dataset):
    frames = [pa.table({"t": [datetime(2026, 3, 10, 12, tzinfo=UTC)]})]
    dataset.run(YESTERDAY, "crm", source("sql_database", events=rows(YESTERDAY), frames=frames))
    dataset.run(YESTERDAY, "erp", source("sql_database", others=rows(YESTERDAY)))
    dataset.run(JUST_NOW, "erp", source("sql_database", added=[{"events": 1}]))


@scenario(dead_with_no_state=(QUIET, fails("no_recent_load", DAY)))
def namesakes_that_keep_no_state(dataset):
    dataset.run(YESTERDAY, "crm", source("sql_database", events=rows(YESTERDAY)), keeps_state=False)
    dataset.run(JUST_NOW, "erp", source("sql_database", others=[{"events": 1}]), keeps_state=False)


@scenario(
    dead_in_a_shared_schema=(
        QUIET,
        fails("no_recent_load", DAY, message=Containing("give each source a name of its own")),
    ),
    alive_in_a_shared_schema=(QUIET | {"table": "others"}, passes(HOUR)),
)
def namesakes_on_new_machines_restore_each_others_schema(dataset):
    dataset.run(LAST_WEEK, "erp", source("sql_database", others=rows(LAST_WEEK)))
    dataset.run(YESTERDAY, "crm", source("sql_database", events=rows(YESTERDAY)))
    dataset.run(JUST_NOW, "erp", source("sql_database", others=rows(AN_HOUR_AGO)), machine="new")


@scenario(
    heartbeat_in_its_own_schema=(QUIET, passes(DAY)),
    another_pipelines_heartbeat=(QUIET | {"table": "others"}, fails("no_recent_load", DAY)),
)
def a_pipeline_whose_name_sorts_before_its_sources(dataset):
    @dlt.resource(write_disposition="append")
    def heartbeat():
        yield dlt.mark.materialize_table_schema()

    dataset.run(LAST_WEEK, "billing", [source("till", others=rows(YESTERDAY)), heartbeat()])
    dataset.run(YESTERDAY, "acme", [source("webshop", events=rows(YESTERDAY)), heartbeat()])
    dataset.run(JUST_NOW, "acme", [source("webshop", events=[]), heartbeat()])


@scenario(
    failed_part_way=fails("incomplete_load", DAY, message=THE_PIPELINE),
    failed_part_way_by_load=(BY_LOAD, fails("incomplete_load", DAY)),
    failed_within_the_limit=({"max_staleness": "1d"}, passes(DAY)),
)
def one_table_of_a_load_fails(dataset):
    def run(time):
        resources = [dlt.resource(rows(time), name=name) for name in ("events", "others")]
        with loader_clock(time):
            dataset.pipeline().run(resources)

    run(YESTERDAY)
    dataset.sql("drop table others")
    with pytest.raises(PipelineStepFailed):
        run(JUST_NOW)
    assert dataset.sql("select count(*) from events") == [(2,)]


@scenario(
    failed_merge=fails("incomplete_load"),
    failed_merge_is_not_empty=({"allow_empty": True}, fails("incomplete_load")),
)
def a_failed_merge(dataset):
    dataset.load(AN_HOUR_AGO, rows(AN_HOUR_AGO), **MERGE)
    dataset.crash(JUST_NOW, rows(JUST_NOW), **MERGE)


@scenario(
    staging_is_no_dataset=(
        {"schema": "a_merge_staging"},
        errors("missing_relation", "no dlt dataset"),
    ),
    resent_rows=fails("source_stalled", DAY, message=THE_SOURCE),
    resent_rows_by_the_sources_field=(BY_LOAD | {"source": FIELD}, fails("source_stalled", DAY)),
)
def a_merge(dataset):
    dataset.load(YESTERDAY, rows(YESTERDAY), **MERGE)
    dataset.load(JUST_NOW, rows(YESTERDAY), **MERGE)


@scenario(
    old_failure=passes(HOUR),
    old_failure_is_not_blamed=({"max_staleness": "45m"}, fails("source_stalled", HOUR)),
)
def good_loads_after_a_failed_one(dataset):
    dataset.crash(YESTERDAY, rows("2099-01-01 00:00:00"))
    dataset.load(JUST_NOW, rows(AN_HOUR_AGO))


@scenario(
    status_raised=(BY_LOAD, passes(HOUR)),
    second_row_for_a_load=(BY_LOAD | {"table": "others"}, fails("source_stalled", DAY)),
)
def chained_steps(dataset):
    [first] = dataset.load(YESTERDAY, rows(YESTERDAY), table="others")
    [second] = dataset.load(AN_HOUR_AGO, rows(AN_HOUR_AGO))
    dataset.sql(f"update _dlt_loads set status = 2 where load_id = '{second}'")
    dataset.sql(f"insert into _dlt_loads values ('{first}', 'shop', 1, '{JUST_NOW}+00', '')")


@scenario(
    delayed_package=warns("source_lagging", HOUR), delayed_by_load=(BY_LOAD, passes(30 * MINUTE))
)
def a_lower_id_completes_later(dataset):
    delayed = dataset.pipeline(machine="slow")
    delayed.extract(rows(YESTERDAY), table_name="events")
    delayed.normalize()
    dataset.load(AN_HOUR_AGO, rows(AN_HOUR_AGO))
    with loader_clock(JUST_NOW):
        delayed.load()


@scenario(
    backfill=warns("source_lagging", HOUR, message=Containing("backfill")),
    backfill_over_a_stated_lag=({"max_source_lag": "1d"}, fails("source_lagging", HOUR)),
    backfill_within_a_stated_lag=({"max_source_lag": "7d"}, passes(HOUR)),
)
def a_backfill(dataset):
    dataset.load(AN_HOUR_AGO, rows(AN_HOUR_AGO))
    dataset.load(JUST_NOW, rows(LAST_WEEK))


@scenario(replaced_with_old_rows=fails("source_stalled", DAY))
def a_replace(dataset):
    dataset.load(JUST_NOW, rows(YESTERDAY), write_disposition="replace")


@scenario(
    replaced_with_nothing=fails("no_data"),
    replaced_with_nothing_allowed=({"allow_empty": True}, passes(None)),
    empty_but_no_longer_loaded=(
        {"allow_empty": True, "max_load_age": "10m"},
        fails("no_recent_load"),
    ),
)
def a_replace_with_no_rows(dataset):
    dataset.load(AN_HOUR_AGO, rows(AN_HOUR_AGO), write_disposition="replace")
    dataset.load(JUST_NOW, [], write_disposition="replace")


@scenario(
    scd2_unchanged=fails("source_stalled", DAY),
    scd2_pipeline_is_alive=({"max_staleness": "2d", "max_load_age": "1h"}, passes(DAY)),
)
def scd2(dataset):
    for time in (YESTERDAY, JUST_NOW):
        history = {"disposition": "merge", "strategy": "scd2"}
        dataset.load(time, rows(YESTERDAY), write_disposition=history)


@scenario(no_table_yet=errors("missing_relation", "events"))
def a_first_run_with_no_rows(dataset):
    assert dataset.load(JUST_NOW, [])


@scenario(
    arrow=passes(HOUR, message=Containing("no row names a completed load")),
    arrow_stalled=({"max_staleness": "45m"}, fails("source_stalled", HOUR)),
    arrow_by_load=(BY_LOAD, errors("query_failed", "give the test a column_name")),
)
def arrow_has_no_load_id(dataset):
    dataset.load(JUST_NOW, [pa.table({"t": [datetime(2026, 3, 11, 11, tzinfo=UTC)]})])


@scenario(
    rows_from_before_the_load_id=({"config": {"where": "id = 0"}}, passes(HOUR)),
    backfill_since_the_load_id=warns("source_lagging", HOUR),
)
def the_load_id_is_switched_on_late(dataset):
    dataset.load(AN_HOUR_AGO, [pa.table({"id": [0], "t": [datetime(2026, 3, 11, 11, tzinfo=UTC)]})])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NORMALIZE__PARQUET_NORMALIZER__ADD_DLT_LOAD_ID", "true")
        dataset.sql("alter table events add column _dlt_load_id varchar")  # dlt's would be not null
        dataset.load(JUST_NOW, [pa.table({"id": [1], "t": [datetime(2026, 3, 4, tzinfo=UTC)]})])
    assert dataset.sql("select count(*), count(_dlt_load_id) from events") == [(2, 1)]


@scenario(
    nested=({"table": "events__lines"}, passes(HOUR)),
    nested_by_load=(BY_LOAD | {"table": "events__lines"}, errors("query_failed", "root table")),
)
def nested_tables(dataset):
    dataset.load(JUST_NOW, [{"id": 1, "lines": rows(AN_HOUR_AGO)}])


@scenario(
    tokyo_labelled_utc=fails("future_timestamp", 0, message=Containing("timezone")),
    tokyo_corrected=({"column_name": "t - interval '9 hours'"}, passes(HOUR)),
    tokyo_named_to_no_effect=(
        {"column_name": "stalled", "timezone": "Asia/Tokyo"},
        errors("query_failed", "if they are local times labelled UTC, make column_name "),
    ),
    tokyo_by_load=(BY_LOAD | {"timezone": "Asia/Tokyo"}, passes(30 * MINUTE)),
    seattle_labelled_utc=({"column_name": "west"}, fails("source_stalled", 8 * HOUR)),
)
def a_naive_local_time(dataset):
    hours = {"t": 20, "west": 4, "stalled": 12}
    dataset.load(JUST_NOW, [{name: datetime(2026, 3, 11, hour) for name, hour in hours.items()}])


@scenario(
    loaded_date=({"column_name": "sold_on", "max_staleness": "12h"}, passes(12 * HOUR)),
    loaded_epoch=({"column_name": "inserted_at"}, passes(HOUR)),
    loaded_text=({"column_name": "load_id"}, errors("query_failed", "batch 7")),
)
def other_types_under_the_names_of_dlts_own_columns(dataset):
    row = {"sold_on": date(2026, 3, 10), "inserted_at": 1773226800000, "load_id": "batch 7"}
    dataset.load(JUST_NOW, [row])


@scenario(variant_column=fails("source_stalled", DAY))
def a_value_that_does_not_parse(dataset):
    dataset.load(YESTERDAY, rows(YESTERDAY))
    dataset.load(JUST_NOW, [{"id": 1, "t": "a moment ago"}])
    assert dataset.sql("select t, t__v_text from events where id = 1") == [(None, "a moment ago")]


def fill_datasets(folder, dataset_named):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DLT_DATA_DIR", str(folder))
        for name, fill in SCENARIOS.items():
            fill(dataset_named(name))


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    path = tmp_path_factory.mktemp("dlt") / "warehouse.duckdb"
    fill_datasets(path.parent, partial(Dataset, path))
    return path


@pytest.fixture(scope="module")
def project(request, new_project, warehouse):
    project = new_project(warehouse)
    if warehouse == "postgres":
        fill_datasets(project.path, partial(PostgresDataset, project))
    else:
        copy_loads(request.getfixturevalue("loaded"), project)
    for name, (dataset, given, _) in CHECKS.items():
        arguments = {"max_staleness": "6h", "column_name": "t"} | given
        schema, table = arguments.pop("schema", dataset), arguments.pop("table", "events")
        config, test = arguments.pop("source", {}), arguments.pop("test", dlt_fresh)
        entry = {"config": config, "data_tests": [test(name, **arguments)]}
        project.source(name, {"schema": schema}, **{table: entry})
    remedied = dlt_fresh(
        "remedied", "6h", column_name=WITHOUT_THE_LABEL[warehouse], timezone="Asia/Tokyo"
    )
    project.source("remedied", {"schema": "a_naive_local_time"}, events=[remedied])
    by_id = dlt_fresh("grouped", "6h", column_name="t", group_by="id", expected_groups=[2])
    project.source("grouped", {"schema": "healthy"}, events=[by_id])
    return project


@pytest.mark.parametrize("name", CHECKS)
def test_verdict(verdicts, name):
    verdicts.assert_check(name, CHECKS[name][2])


def test_the_remedy_for_a_false_label_shows_the_stall(verdicts, warehouse):
    message = verdicts.view["tokyo_named_to_no_effect"][None]["message"]
    assert message.endswith(f"make column_name {WITHOUT_THE_LABEL[warehouse]}.")
    verdicts.assert_check("remedied", fails("source_stalled", 9 * HOUR))


def test_groups(project, verdicts):
    expected = {"0": fails("source_stalled", DAY), "1": passes(HOUR), "2": fails("missing_group")}
    verdicts.assert_groups("grouped", expected)
    missing = "select pipeline_status, data_status from dlt_load_freshness where group_key = '2'"
    assert project.sql(missing) == [{"pipeline_status": None, "data_status": "fail"}]


PIPELINES = {
    "healthy": "shop",
    "dead_beside_a_namesake": "crm",
    "dead_arrow_beside_a_namesake": "crm",
    "quiet_beside_a_namesake": "erp",
    "dead_with_no_state": "sql_database",
    "dead_in_a_shared_schema": "crm",
    "alive_in_a_shared_schema": "erp",
    "heartbeat_in_its_own_schema": "acme",
    "another_pipelines_heartbeat": "billing",
}


@pytest.mark.usefixtures("verdicts")
def test_a_reading_names_its_pipeline_or_else_its_source(project):
    rows = project.sql("select check_id, pipeline from shelflife__shop__live_dlt")
    assert {row["check_id"]: row["pipeline"] for row in rows}.items() >= PIPELINES.items()


AUDIT = (
    "pipeline_status, last_load_at, data_status, inserted_at, source_timestamp, source_lag_seconds"
)
AUDITS = {
    "healthy": ("pass", JUST_NOW, "pass", JUST_NOW, AN_HOUR_AGO, 30 * MINUTE),
    "dead_pipeline": ("fail", YESTERDAY, "fail", YESTERDAY, YESTERDAY, 0),
    "fed_other_tables": ("pass", JUST_NOW, "fail", YESTERDAY, YESTERDAY, 0),
    "resent_rows": ("pass", JUST_NOW, "fail", JUST_NOW, YESTERDAY, DAY - 30 * MINUTE),
    "backfill": ("pass", JUST_NOW, "warn", JUST_NOW, LAST_WEEK, 7 * DAY - 30 * MINUTE),
    "over_max_load_age": ("fail", JUST_NOW, "pass", JUST_NOW, AN_HOUR_AGO, 30 * MINUTE),
}


@pytest.mark.usefixtures("verdicts")
def test_dlt_load_freshness_judges_pipeline_and_data_side_by_side(project):
    rows = project.sql(f"select check_id, load_id, {AUDIT} from dlt_load_freshness")
    audits = {row["check_id"]: tuple(plain(row).values())[1:] for row in rows}
    assert set(audits) == {*CHECKS, "grouped", "remedied"} - {"fresh_by_the_sources_filter"}
    assert {name: audits[name][1:] for name in AUDITS} == AUDITS
    [delayed] = project.sql("select min(load_id) as id from a_lower_id_completes_later._dlt_loads")
    assert audits["delayed_package"][0] == delayed["id"]
