"""What may be written in a check, what it means, and how a mistake is refused."""

import json
import random
from datetime import date, datetime, timedelta

import duckdb
import pytest

from integration_tests.harness import engine, fresh
from integration_tests.harness.macros import RefusalError, load_macros
from integration_tests.harness.verdicts import DAY, HOUR, MINUTE
from shelflife.shared.durations import in_words, parse_duration

A_DAY = {"max_staleness": "1d"}
READ_EACH = """{% macro read(cases) %}{% for case in cases %}
    {{ print("read " ~ tojson(shelflife.declaration("fresh", case))) }}
{% endfor %}{% endmacro %}"""


def declare(arguments, test="fresh", **variables):
    return load_macros(**variables).declaration(test, arguments)


def refusal(arguments, test="fresh", **variables):
    return declare(arguments, test, **variables)["refusal"] + "."


def cron(schedule, **more):
    return {"schedule": schedule, "grace": "1h", **more}


# Durations

SPELLINGS = {
    1: ["s", "sec", "secs", "second", "seconds"],
    MINUTE: ["m", "min", "mins", "minute", "minutes"],
    HOUR: ["h", "hr", "hrs", "hour", "hours"],
    DAY: ["d", "day", "days"],
    7 * DAY: ["w", "wk", "wks", "week", "weeks"],
}
NO_DURATIONS = [
    *[30, 1.5, True, "30", "", "hours", "1h30", "1:30", "1,5 h", "1,000 hours", "1e3 s", "1 ms"],
    *["1 month", "1 mo", "P1M", "1 year", "P1Y", "PT", "P1H", "two days", "٣ days", ["1h"]],
    *["0h", "0.4 s", "-1h", "1 day -6 hours", "3661 days", "1s " * 50, "9" * 400 + "h"],
    {"count": 1, "period": "month"},
    {"count": 0, "period": "hour"},
    {"count": None, "period": "hour"},
    {"count": 1},
    {"hours": 1},
]


def some_duration(dice):
    """A duration as someone might type it, and its seconds."""
    units = sorted(dice.sample(list(SPELLINGS), dice.randint(1, 3)), reverse=True)
    counts = {unit: dice.randint(1, 99) + dice.choice([0, 0, 0.5]) * (unit > 1) for unit in units}
    counts = {unit: f"{count:g}" for unit, count in counts.items()}
    seconds = sum(float(count) * unit for unit, count in counts.items())
    if len(units) == 1 and dice.random() < 0.3:
        return {"count": float(counts[units[0]]), "period": SPELLINGS[units[0]][-2]}, seconds
    if dice.random() < 0.2:
        days = "".join(n + SPELLINGS[unit][0] for unit, n in counts.items() if unit >= DAY)
        time = "".join(n + SPELLINGS[unit][0] for unit, n in counts.items() if unit < DAY)
        text = f"p{days}t{time}".removesuffix("t")
    else:
        gap = dice.choice(["", " ", "  ", "\N{NO-BREAK SPACE}"])
        parts = [count + gap + dice.choice(SPELLINGS[unit]) for unit, count in counts.items()]
        text = dice.choice(["", " ", ", ", " and "]).join(parts)
    case = dice.choice([str.lower, str.upper, str.title])
    return dice.choice(["", " "]) + case(text) + dice.choice(["", "\r\n"]), seconds


def test_both_duration_parsers_read_what_people_type():
    dice, macros = random.Random(1), load_macros()
    for _ in range(3000):
        given, seconds = some_duration(dice)
        assert macros.duration(given, [], "limit") == seconds, given
        assert parse_duration(given) == timedelta(seconds=seconds), given


def test_both_duration_parsers_agree_on_slips_of_the_finger():
    dice, macros, accepted = random.Random(2), load_macros(), 0
    for _ in range(3000):
        text = str(some_duration(dice)[0])
        at = dice.randrange(len(text))
        text = text[:at] + dice.choice(["", *"0.,- mtpy"]) + text[at + dice.randint(0, 1) :]
        slips = []
        in_jinja = macros.duration(text, slips, "limit")
        try:
            seconds = parse_duration(text).total_seconds()
        except ValueError:
            assert len(slips) == 1, text
        else:
            accepted += 1
            assert (in_jinja, slips) == (seconds, []), text
    assert 500 < accepted < 2500


@pytest.mark.parametrize("given", NO_DURATIONS, ids=lambda given: str(given)[:30])
def test_what_is_no_duration(given):
    assert refusal({"max_staleness": given}).endswith("Write it like `max_staleness: 30 hours`.")
    with pytest.raises(ValueError, match="Write it like `2 hours`"):
        parse_duration(given)


@pytest.mark.parametrize(
    ("seconds", "words"),
    [
        (0, "0s"),
        (59, "59s"),
        (119, "1m"),
        (26 * HOUR + 5 * MINUTE, "26h 5m"),
        (3 * DAY, "3d"),
        (4 * DAY + HOUR, "4d 1h"),
    ],
)
def test_the_runner_and_the_sql_spell_an_age_alike(seconds, words):
    [(in_sql,)] = duckdb.sql(f"select {load_macros().in_words(str(seconds))}").fetchall()
    assert (in_words(seconds), in_sql) == (words, words)


# Other arguments


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ({}, "it needs a limit. Write it like `max_staleness: 30 hours`"),
        ({"warn_after": "1h"}, "it needs a limit"),
        ({"max_stalenes": "1h"}, "unknown argument `max_stalenes`. Choose from max_staleness,"),
        (A_DAY | {"max_load_age": "1h"}, "unknown argument `max_load_age`"),
        (A_DAY | {"warn_after": "25h"}, "could never warn"),
        (A_DAY | {"warn_after": 0}, "Write it like `warn_after: 30 hours`"),
        (A_DAY | {"column_name": " "}, "Write it like `column_name: loaded_at`"),
        (A_DAY | {"column_name": ["a", "b"]}, "Write it like `column_name: loaded_at`"),
        (A_DAY | {"timezone": "Europe/Berlim"}, "Write it like `timezone: Europe/Berlin`"),
        (A_DAY | {"timezone": "+02:00"}, "`+02:00` is not an IANA time zone"),
        (A_DAY | {"allow_empty": "maybe"}, "Write it like `allow_empty: true`"),
        (A_DAY | {"group_by": []}, "Write it like `group_by: region`"),
        (A_DAY | {"group_by": ["region", 1]}, "Write it like `group_by: region`"),
        (A_DAY | {"expected_groups": ["EU"]}, "Write it like `group_by: region`"),
        (A_DAY | {"group_by": "r", "expected_groups": "EU, US"}, "`expected_groups: [EU, US]`"),
        (A_DAY | {"group_by": "r", "expected_groups": ["SE", False]}, "Quote it"),
        (A_DAY | {"group_by": ["r", "s"], "expected_groups": [["a", False]]}, "Quote it"),
        (A_DAY | {"calendar": "ofice"}, "unknown calendar `ofice`. Choose from weekdays."),
        (A_DAY | {"grace": "1h"}, "grace needs a schedule"),
        ({"schedule": "@daily"}, "Write it like `grace: 1 hour`"),
        (cron("@daily", grace=30), "Write it like `grace: 30 hours`"),
        (cron("0 6 * *"), "a cron has five fields"),
        (cron("0 0 6 * * *"), "a cron has five fields"),
        (cron("@reboot"), "a cron has five fields"),
        (cron("60 6 * * *"), "`60` is not a value, a rising range or a step from 0 to 59"),
        (cron("0 24 * * *"), "`24` is not a value"),
        (cron("0 22-2 * * *"), "`22-2` is not a value"),
        (cron("0 6 0 * *"), "`0` is not a value"),
        (cron("0 6 L * *"), "`l` is not a value"),
        (cron("0 6 * 13 *"), "`13` is not a value"),
        (cron("0 6 * * 8"), "Write it like `schedule: 0 6 * * mon-fri`"),
        (cron("0 6 * * jan"), "`jan` is not a value"),
        (cron("*/0 6 * * *"), "`*/0` is not a value"),
        (cron("0, 6 * * *"), "`` is not a value"),
        (cron("0 6 30 feb *"), "nothing would ever be due"),
        (cron("0 6 * * sat,sun", calendar="weekdays"), "only on days that the calendar has off"),
    ],
    ids=str,
)
def test_a_bad_argument_is_refused_with_a_good_one(arguments, says):
    assert says in refusal(arguments)


def test_each_test_has_its_own_arguments():
    assert "unknown argument `column_name`" in refusal(
        A_DAY | {"column_name": "t"}, "dynamic_table_fresh"
    )
    assert "`max_source_lag: 30 hours`" in refusal(A_DAY | {"max_source_lag": 5}, "dlt_fresh")


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ({"timezone": " europe/BERLIN "}, {"timezone": "Europe/Berlin"}),
        ({"timezone": "utc"}, {"timezone": "UTC"}),
        ({"allow_empty": "Yes"}, {"allow_empty": True}),
        ({"calendar": "Weekdays"}, {"calendar": "weekdays"}),
        ({"warn_after": None, "column_name": None}, {}),
        (cron("@DAILY"), cron("0 0 * * *")),
        (cron(" 0  6 * *\tMON\n"), cron("0 6 * * mon")),
    ],
    ids=str,
)
def test_arguments_as_typed(typed, clean):
    assert declare(A_DAY | typed) == declare(A_DAY | clean)
    assert "refusal" not in declare(A_DAY | clean)


# Calendars and other vars


def office(definition, **arguments):
    calendars = {"Office": definition}
    return declare(A_DAY | {"calendar": "office"} | arguments, shelflife_calendars=calendars)


@pytest.mark.parametrize(
    ("definition", "column", "value"),
    [
        (None, "days", "1,2,3,4,5"),
        ({"days": "Sun-Thu"}, "days", "1,2,3,4,7"),
        ({"days": ["Monday", "tues", "THURS - sat"]}, "days", "1,2,4,5,6"),
        ({"hours": "9-17"}, "closes", 17 * HOUR),
        ({"hours": "08:30 to 17:45"}, "opens", 8 * HOUR + 30 * MINUTE),
        ({"hours": "22:00-6:00"}, "closes", 30 * HOUR),
        ({"hours": "09:00-02:00"}, "closes", 26 * HOUR),
        ({"timezone": "asia/dubai"}, "zone", "Asia/Dubai"),
        ({"holidays": date(2026, 12, 25)}, "holidays", "20261225"),
        ({"holidays": {date(2026, 12, 25): "Christmas"}}, "holidays", "20261225"),
        (
            {"holidays": ["2026-5-1", "2026/05/01", 20260501, datetime(2026, 5, 1), "2024.02.29"]},
            "holidays",
            "20240229,20260501",
        ),
    ],
    ids=str,
)
def test_calendars_as_typed(definition, column, value):
    assert office(definition)[f"calendar_{column}"] == value


@pytest.mark.parametrize(
    ("definition", "says"),
    [
        ("mon-fri", "write it like `{days: mon-fri, hours: 09:00-17:00}`"),
        ({"holiday": []}, "unknown key `holiday`"),
        ({"days": []}, "is not a day's name"),
        ({"days": [1, 2]}, "`1` is not a day's name"),
        ({"days": "mon-wed-fri"}, "`wed-fri` is not a day's name"),
        ({"hours": "9am-5pm"}, "Write it like `hours: 09:00-17:00`"),
        ({"hours": "09:00-24:30"}, "Write it like `hours: 09:00-17:00`"),
        ({"hours": "9-5"}, "could be a day or a night"),
        ({"hours": "9:00-5:00"}, "could be a day or a night"),
        ({"timezone": "Berlin"}, "is not an IANA time zone"),
        ({"holidays": ["01/05/2026"]}, "Write it like 2026-12-25"),
        ({"holidays": ["2026-02-29"]}, "Write it like 2026-12-25"),
        ({"days": "mon", "hours": "09:00-09:01"}, "over ten years"),
    ],
    ids=str,
)
def test_a_bad_calendar_is_refused(definition, says):
    message = office(definition)["refusal"]
    assert message.startswith("calendar `office`: ")
    assert says in message


def test_a_calendar_has_the_zone_of_its_check_and_a_check_that_of_the_project():
    assert office({}, timezone="Asia/Tokyo")["calendar_zone"] == "Asia/Tokyo"
    assert declare(A_DAY, shelflife_timezone="Asia/Tokyo")["timezone"] == "Asia/Tokyo"


@pytest.mark.parametrize(
    "given",
    [datetime(2026, 3, 11, 12), "2026-03-11 12:00", "2026-03-11t12:00z", "2026-03-11T14:00+02:00"],
)
def test_the_frozen_clock_as_typed(given):
    assert load_macros(shelflife_now=given).frozen_time() == "2026-03-11 12:00:00"


@pytest.mark.parametrize("given", ["yesterday", "2026-02-30", "11/03/2026", "2026-03-11'; --"])
def test_a_bad_frozen_clock_is_refused(given):
    with pytest.raises(RefusalError, match="Write it like 2026-03-11 12:00:00"):
        load_macros(shelflife_now=given).frozen_time()


def test_enforcement_as_typed():
    modes = [load_macros(shelflife_enforce=given).enforcement() for given in (False, "OFF", "Warn")]
    assert modes == ["off", "off", "warn"]
    with pytest.raises(RefusalError, match="`error` is not one of fail, warn and off"):
        load_macros(shelflife_enforce="error").enforcement()


# The same, from dbt itself


@pytest.fixture(scope="module")
def project(new_project):
    return new_project()


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        pytest.param(
            {"max_staleness": 30}, "Write it like `max_staleness: 30 hours`", marks=pytest.mark.core
        ),
        (A_DAY | {"config": {"error_if": ">5"}}, "error_if could turn"),
        (A_DAY | {"config": {"where": 'a = "b"', "warn_if": ">5"}}, "warn_if could turn"),
        (A_DAY | {"config": {"fail_calc": "0"}}, "fail_calc could turn"),
        (A_DAY | {"config": {"limit": 0}}, "limit could turn"),
    ],
    ids=["duration", "error_if", "warn_if", "fail_calc", "limit"],
)
def test_dbt_parse_refuses_and_names_the_test(project, arguments, says):
    project.source("raw", orders=[fresh("orders_are_fresh", column_name="t", **arguments)])
    run = project.dbt("parse", check=False)
    assert run.code == (1 if engine.is_v2 else 2)
    place = "" if engine.is_v2 else " in models/sources/raw.yml"
    assert f"test orders_are_fresh (shelflife.fresh{place})" in run.output
    assert says in run.output


@pytest.mark.core
@pytest.mark.catches("find the time zone Europe/Bern")
def test_dbt_reads_arguments_as_these_tests_do(new_project):
    """The tables above run on Python's Jinja, and dbt v2 has its own."""
    dice = random.Random(3)
    limits = [some_duration(dice)[0] for _ in range(200)] + NO_DURATIONS
    crons = ["0 6 * * mon-fri", "*/15 8-18/2 1,15 jan-mar fri-sun", "@weekly", "0 0 29 2 *"]
    crons += ["0 25 * * *", "0 0 31 2 *", "5-1 * * * *", "* * *", "0 0 * * 0,7"]
    calendars = {
        "office": {"hours": "09:00-17:00", "holidays": ["2026-12-25", "2028/2/29", 20270101]},
        "nights": {"days": ["Sun", "thursday"], "hours": "22 to 06:00", "timezone": "asia/tokyo"},
        "unclear": {"hours": "9-5"},
        "no_such_day": {"holidays": ["2026-02-29"]},
        "no_such_name": {"days": "mon-wed-fri"},
    }
    others = [
        {"column_name": "t", "group_by": ["a", "b"], "expected_groups": [["x,y", None], [1, "z"]]},
        {"column_name": " t ", "allow_empty": "Yes", "timezone": "europe/berlin"},
        {"column_name": "t", "group_by": "g", "expected_groups": [False]},
        {"clock": "Build", "warn_after": "2d"},
        {"colum": "t"},
        {"timezone": "Europe/Bern"},
        *({"calendar": name} for name in calendars),
    ]
    cases = [{"max_staleness": limit} for limit in limits if "٣" not in str(limit)]
    cases += [*map(cron, crons), *(A_DAY | other for other in others)]

    project = new_project()
    project.set_vars(shelflife_calendars=calendars)
    project.write("macros/read.sql", READ_EACH)
    run = project.dbt("run-operation", "read", "--args", json.dumps({"cases": cases}))
    read = [json.loads(line[5:]) for line in run.output.splitlines() if line.startswith("read ")]
    macros = load_macros(shelflife_calendars=calendars)
    assert read == [macros.declaration("fresh", case) for case in cases]
