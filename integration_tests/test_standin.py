"""The stand-in against answers from Snowflake's documentation. An account can confirm them."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import date, datetime

import pytest
from snowflake.connector.errors import ProgrammingError

pytestmark = pytest.mark.snowflake

NOON = "'2026-03-11 12:00:00 +00:00'::timestamp_ltz"
ANSWERS = {
    f"{NOON}::timestamp_ntz": datetime(2026, 3, 11, 5),
    f"{NOON} = '2026-03-11 12:00:00'::timestamp_ntz": False,
    f"convert_timezone('UTC', {NOON})::timestamp_ntz": datetime(2026, 3, 11, 12),
    "convert_timezone(zone, 'UTC', naive) from (select 'Asia/Tokyo' as zone, "
    "'2026-03-11 10:00'::timestamp_ntz as naive)": datetime(2026, 3, 11, 1),
    "round(datediff(minute, current_timestamp()::timestamp_ntz, sysdate()) / 60) in (7, 8)": True,
    "datediff(hour, '2026-03-11 01:59:59'::timestamp, '2026-03-11 02:00:00'::timestamp)": 1,
    "dateadd(day, 1, '2026-03-11'::date)": date(2026, 3, 12),
    "dayofweekiso('2026-03-15'::date)": 7,
    "try_to_timestamp_ntz('2026-03-11T13:00:00+02:00')": datetime(2026, 3, 11, 13),
    "try_to_timestamp_ntz('soon')": None,
    f"try_to_timestamp_tz('2026-03-11T14:00:00+02:00') = {NOON}": True,
    "try_to_date('20260310', 'YYYYMMDD')": date(2026, 3, 10),
    "to_timestamp_ntz(1773230400000001, 6)": datetime(2026, 3, 11, 12, 0, 0, 1),
    "system$typeof(max(d)) from (select current_date() as d)": "DATE[SB4]",
    "system$typeof(max(t)) from (select sysdate() as t) where false": "TIMESTAMP_NTZ(9)[SB16]",
    """value:a::string from table(flatten(input => parse_json('[{"a": "b"}]')))""": "b",
    "max(value::int * index) from table(flatten(input => array_generate_range(1, 4)))": 6,
    "max(f.value::string) from (select 'a,b' as s), lateral flatten(input => split(s, ',')) f": "b",
    "regexp_like('ab', 'a')": False,
    r"regexp_replace('a1b2', '\\d', '')": "ab",
    "regexp_substr('ab', 'c')": None,
    "regexp_substr('a12', 'a(.)', 1, 1, 'e')": "1",
    "greatest(1, null)": None,
    "max_by(column1, column2) from values ('a', 2), ('b', 1)": "a",
    "column1 from values (1), (2) qualify row_number() over (order by column1 desc) = 1": 2,
    "max_by(column1, column2) from values (null, 2), ('b', 1), ('c', null)": None,
    "min_by(column1, column2) from values ('a', 2), ('b', 1)": "b",
    "listagg(column1, ',') within group (order by column1 desc) from values (1), (2)": "2,1",
    "listagg(distinct column1) within group (order by column1) from values (1), (2), (1)": "12",
    "listagg(column1, ',') from values (1) where false": "",
    "$$it's -- $$ || '$$' /* it's $$ */ || $$'$$": "it's -- $$'",
    "md5('a')": "0cc175b9c0f1b6a831c399e269772661",
    "1 where exists (select 1 from values (3) join (select 2 as a) on column1 between a and 4)": 1,
    "case (1) when 1 then iff(equal_null(null, null), 'a', 'b') end": "a",
    "try_cast('1.5' as double)": 1.5,
    "try_to_date('2026-03-10', 'AUTO')": date(2026, 3, 10),
    "collate('eu', 'en-ci') = 'EU'": True,
    "collate(collate('eu', 'en-ci'), '') = 'EU'": False,
    r"'it''s \\ $x'": r"it's \ $x",
}
REFUSED = [
    'select "id" from (select 1 as id)',
    "select strftime(current_date(), '%Y')",
    "select count(*) filter (where true)",
    "select try_to_timestamp_ntz(sysdate())",
    "select * from no_such_database.information_schema.tables",
    "select 1 as rows",
    "select 1; select 2",
    "select value from unnest([1, 2]) as u(value)",
    "select distinct on (a) a from (select 1 as a)",
    "from information_schema.tables",
    "select * from (from information_schema.tables)",
    "select 1::hugeint",
    "select parse_json('{}') ->> 'a'",
    "select try_cast(1 as int)",
    "select try_cast(a as double) from (select 1 as a)",
    "select try_cast('1' as variant)",
    "select 1::int8",
    "select '{}'::json",
    "select [1]::int[]",
    "select parse_json('{}') -> 'a'",
    "select 1 == 1",
    "select 2 ** 3",
    "select 2 ^ 3",
    "select 1 where 1 notnull",
    "select true is true",
    "select 'a' similar to 'a'",
    "select sysdate() at time zone 'UTC'",
    "select if(true, 1, 2)",
    "select now()",
    "select string_agg('a', ',')",
    "select bool_or(true)",
    "select array_agg(a order by a) from (select 1 as a)",
    "select listagg(a, ',' order by a) from (select 1 as a)",
    "select listagg(distinct a) within group (order by b) from (select 1 as a, 2 as b)",
    "select * from (select 1 as a) as x anti join (select 2 as b) as y on a = b",
    "select sum(1) over w window w as ()",
    "with a as materialized (select 1) select * from a",
    "insert into standin.public.last_altered by name select 'a' as table_name",
    "delete from standin.public.last_altered where false returning *",
]


@pytest.fixture(scope="module")
def project(new_project):
    return new_project("snowflake")


@pytest.mark.parametrize("query", ANSWERS)
def test_answer(project, query):
    [row] = project.sql(f"select {query}")
    assert list(row.values()) == [ANSWERS[query]]


@pytest.mark.parametrize("statement", REFUSED)
def test_refusal(project, statement):
    with pytest.raises(ProgrammingError):
        project.sql(statement)


@pytest.mark.usefixtures("standin")
def test_a_refusal_says_how_to_teach_the_standin(project):
    advice = "Unknown function SOUNDEX.*add it to FUNCTIONS in integration_tests/standin/vocabulary"
    with pytest.raises(ProgrammingError, match=f"(?s){advice}"):
        project.sql("select soundex('a')")


def test_writes_count_their_rows(project):
    project.table("counted", "id int", [1, 2, 3])
    project.sql("alter table counted add column if not exists note varchar collate ''")
    writes = {
        "update counted set note = 'a' where id > 1": 2,
        "update counted set note = 'b' where id > 3": 0,
        "update counted set note = 'c' from (select 1 as n) as given where id = n": 1,
        "delete from counted using (select 'a' as n) as doomed where note = n": 2,
    }
    cursor = project.warehouse.connection.cursor()
    assert {sql: cursor.execute(sql).rowcount for sql in writes} == writes


def test_columns_inherit_the_default_collation(new_project):
    project = new_project("snowflake")
    project.warehouse.ignore_case_by_default()
    project.table("regions", "inherits text, plain text collate ''", [("eu", "eu"), ("EU", "EU")])
    project.sql("create view seen as select inherits || '.' as inherits, plain from regions")
    counts = {
        "inherits": 1,
        "rtrim(inherits)": 1,
        "plain": 2,
        "regexp_replace(plain, 'x', '')": 2,
        "rtrim(collate(inherits, ''), '.')": 2,
    }
    groups = {key: len(project.sql(f"select {key} from seen group by 1")) for key in counts}
    assert groups == counts
    for call in ("rtrim(inherits, '.')", "trim(inherits, '.')", "regexp_like(inherits, 'a')"):
        with pytest.raises(ProgrammingError, match=r"(?i)collation"):
            project.sql(f"select {call} from seen")


def test_views_nest_twenty_deep(project):
    project.table("level_0", "id int")
    for level in range(20):
        project.sql(f"create view level_{level + 1} as select * from level_{level}")
    with pytest.raises(ProgrammingError):
        project.sql("create view level_21 as select * from level_20")


@pytest.mark.parametrize(
    ("condition", "refused", "error", "accepted"),
    [
        ({"is_out_of_credit": True}, "select * from a", "resource monitor", "select 1"),
        (
            {"secondary_only": {"ANALYTICS.A"}},
            "create view v as select * from a",
            "not authorized",
            "select * from a",
        ),
        (
            {"most_listed": 1},
            "select 1 from information_schema.tables where lower(table_name) = 'a'",
            "too much data",
            "select 1 from information_schema.tables where table_name in ('A') and true",
        ),
        (
            {"takes_repeated_names": False},
            "with c as (select * from a as c) select * from c",
            "holds another 'C'",
            "with c as (select * from a as d) select * from c",
        ),
        (
            {"collation": ""},
            "select * from a where id in (select id from a limit 1)",
            "Unsupported subquery",
            "select * from a where id in (select id from (select id from a limit 1))",
        ),
        (
            {"secondary_only": set()},
            "select (select max(id) from a as b where b.id = a.id) from a",
            "Unsupported subquery",
            "select (select max(b.id) from a as b) from a",
        ),
        ({"refused": "where"}, "select 1 from a where true", "Unsupported", "select 1 from a"),
        (
            {"ignores_quoted_case": True},
            'select * from "b"',
            "'B' does not exist",
            'select "id" from "a"',
        ),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_condition(new_project, standin, condition, refused, error, accepted):
    project = new_project("snowflake")
    project.table("a", "id int", [1])
    project.table('"b"', "id int")
    vars(standin.conditions(project.warehouse.database)).update(condition)
    assert len(project.sql(accepted)) == 1
    with pytest.raises(ProgrammingError, match=error):
        project.sql(refused)


def test_scripting_block_returns_the_error(project):
    def attempt(sql):
        quote = project.warehouse.quote
        block = f"begin execute immediate {quote(sql)}; return null; "
        block += "exception when other then return sqlerrm; end"
        return project.sql(f"execute immediate {quote(block)}")[0]["anonymous block"]

    assert attempt(r"create view tried as select 'a''\\;' as text") is None
    assert project.sql("select * from tried") == [{"text": "a'\\;"}]
    assert project.sql("execute immediate $$select 'a' as text$$") == [{"text": "a"}]
    assert "does not exist or not authorized" in attempt("select * from absent")


def test_an_update_waits_for_the_commit_of_another(project):
    project.table("claims", "holder text", [None])
    claim = "update claims set holder = '{}' where holder is null"
    with project.warehouse.connect() as first, ThreadPoolExecutor() as pool:
        first.cursor().execute("begin")
        assert first.cursor().execute(claim.format("first")).rowcount == 1
        second = pool.submit(project.warehouse.connection.cursor().execute, claim.format("second"))
        assert not wait([second], timeout=0.3).done
        first.cursor().execute("commit")
        assert second.result().rowcount == 0


def test_a_dead_client_is_rolled_back(project, standin):
    project.table("claims", "holder text", [None])
    login = standin.login | {"database": project.warehouse.database, "schema": "analytics"}
    script = f"""if True:
        import os, snowflake.connector
        cursor = snowflake.connector.connect(**{login}).cursor()
        cursor.execute("begin").execute("update claims set holder = 'dead'")
        os._exit(0)"""
    subprocess.run([sys.executable, "-c", script], check=True)
    project.sql("update claims set holder = 'alive' where holder is null")
    assert project.sql("select holder from claims") == [{"holder": "alive"}]


def test_statements_are_recorded(project, standin):
    project.sql("select 'é'")
    assert (standin.statements[-1].sql, standin.statements[-1].size) == ("select 'é'", 11)
