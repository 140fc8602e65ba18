"""The verdict's SQL against cronsim, and against a count of working time minute by minute.

Cases crowd around real clock changes. Each is declared through the package's own macros, and
judged by the SQL that dbt compiled for the runner.
"""

import json
import random
from bisect import bisect_right
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import accumulate
from zoneinfo import ZoneInfo

import msgspec
import pytest
from cronsim import CronSim
from msgspec.structs import replace

from integration_tests.harness import fresh
from integration_tests.harness.macros import load_macros
from shelflife.pipeline.planning.plan import Plan

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
WEEK = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]

# Santiago and Havana change at midnight, Lord Howe by half an hour, and Kathmandu never.
ZONES = [
    *["Europe/Berlin", "America/New_York", "America/Santiago", "America/Havana"],
    *["Australia/Sydney", "Australia/Lord_Howe", "Asia/Kathmandu", "UTC"],
]
# cronsim steps by whole hours, and so misses times after a change of half an hour.
CRON_ZONES = [zone for zone in ZONES if zone != "Australia/Lord_Howe"]
PRESENTS = [datetime(2025, 4, 7, 3, 17), datetime(2025, 11, 3, 14, 30)]
LOOK_BACK, LOOK_AHEAD = 32 * DAY, 22 * DAY


def local(moment, zone):
    return moment.replace(tzinfo=UTC).astimezone(ZoneInfo(zone))


def utc(moment):
    return moment.astimezone(UTC).replace(tzinfo=None)


@cache
def clock_changes(zone, now):
    hours = [now.replace(minute=0) - n * HOUR for n in range(6, (LOOK_BACK - 2 * DAY) // HOUR)]
    return [h for h in hours if local(h, zone).utcoffset() != local(h - HOUR, zone).utcoffset()]


def some_update(dice, zone, now):
    """Half of them are within hours of a clock change."""
    if clock_changes(zone, now) and dice.random() < 0.5:
        return dice.choice(clock_changes(zone, now)) + dice.randint(-60, 24) * 5 * MINUTE
    return now - dice.randrange(dice.choice([DAY, 7 * DAY, LOOK_BACK]) // MINUTE) * MINUTE


def some_field(dice, lowest, highest, names=()):
    def word(number):
        return names[number - lowest] if names and dice.random() < 0.3 else number

    first, last = sorted(dice.sample(range(lowest, highest + 1), 2))
    step = dice.randint(2, max(2, highest // 2))
    span = f"{word(first)}-{word(last)}"
    return dice.choice(
        [f"{word(first)}", f"{word(first)},{word(last)}", span, f"{span}/{step}", f"*/{step}"]
    )


def some_cron(dice):
    return " ".join(
        [
            dice.choice(["0", "30", "*/15", some_field(dice, 0, 59)]),
            dice.choice(["*", some_field(dice, 0, 3), some_field(dice, 0, 23), "23", "2"]),
            some_field(dice, 1, 28) if dice.random() < 0.1 else "*",
            some_field(dice, 1, 12, MONTHS) if dice.random() < 0.05 else "*",
            some_field(dice, 0, 7, ["sun", *WEEK[:6], 7]) if dice.random() < 0.3 else "*",
        ]
    )


def scheduled_times(cron, zone, after):
    """cronsim starts a day early: inside an hour that happens twice, it can step backwards."""
    return (utc(time) for time in CronSim(cron, local(after - DAY, zone)) if utc(time) > after)


class Calendar:
    """A random calendar that knows, for each minute around `now`, how many were worked before."""

    def __init__(self, dice, zone, now):
        self.zone, self.start = zone, now - LOOK_BACK
        self.days = dice.choice([range(5), range(7), [6, 0, 1, 2, 3], dice.sample(range(7), 3)])
        self.holidays = {(now + dice.randint(-20, 20) * DAY).date() for _ in range(6)}
        self.hours = dice.choice(["00:00-24:00", "09:00-17:30", "22:00-06:00", "02:30-12:00"])
        opens, closes = (int(t[:2]) * HOUR + int(t[3:]) * MINUTE for t in self.hours.split("-"))

        def is_worked(clock):
            since_opening = clock - opens
            into_shift = since_opening.hour * HOUR + since_opening.minute * MINUTE
            return self.is_open_on(since_opening.date()) and into_shift < (
                (closes - opens) % DAY or DAY
            )

        self.worked = [0, *accumulate(map(is_worked, wall_clocks(zone, now)))]

    def is_open_on(self, day):
        return day.weekday() in self.days and day not in self.holidays

    def minutes_until(self, moment):
        return self.worked[(moment - self.start) // MINUTE]

    def runs_out(self, since, minutes):
        """The last instant at which no more than `minutes` have been worked."""
        after = bisect_right(self.worked, self.minutes_until(since) + minutes)
        return self.start + (after - 1) * MINUTE

    @property
    def definition(self):
        days = [WEEK[day] for day in self.days]
        return {"days": days, "hours": self.hours, "timezone": self.zone, "holidays": self.holidays}


@cache
def wall_clocks(zone, now):
    """The furthest that the zone's clocks have got, minute by minute: a shift opens only once."""
    minutes = (now - LOOK_BACK + n * MINUTE for n in range((LOOK_BACK + LOOK_AHEAD) // MINUTE))
    return list(accumulate((local(minute, zone).replace(tzinfo=None) for minute in minutes), max))


@cache
def calendars(now):
    dice = random.Random(str(now))
    return {f"c{n}": Calendar(dice, zone, now) for n, zone in enumerate(ZONES)}


def declarer(now):
    definitions = {name: calendar.definition for name, calendar in calendars(now).items()}
    macros = load_macros(shelflife_calendars=definitions)
    return lambda **arguments: macros.declaration("fresh", arguments)


@cache
def schedule_cases(now, count, *, on_working_days=False):
    """[(the declaration with its reading, the verdict)]"""
    dice, declare, cases = random.Random(f"{now} {count}"), declarer(now), []
    for _ in range(count):
        cron, zone, grace = some_cron(dice), dice.choice(CRON_ZONES), dice.randint(1, 3000)
        updated_at, name = some_update(dice, zone, now), None
        times = scheduled_times(cron, zone, updated_at)
        if on_working_days:
            cron = f"{cron.rsplit(' ', 3)[0]} * * *"
            name, calendar = dice.choice(list(calendars(now).items()))
            times = (
                time
                for time in scheduled_times(cron, zone, updated_at)
                if calendar.is_open_on(local(time, calendar.zone).date())
            )
        due_at = next(times) + grace * MINUTE
        rules = declare(schedule=cron, grace=f"{grace} min", timezone=zone, calendar=name)
        reason = "overdue" if now > due_at else None
        verdict = {"reason": reason, "next_due_at": due_at, "stale_at": due_at}
        cases.append((rules | {"newest_utc": updated_at}, verdict))
    return cases


@cache
def working_time_cases(now, count):
    dice, declare, cases = random.Random(f"{now} {count}"), declarer(now), []
    for _ in range(count):
        name, calendar = dice.choice(list(calendars(now).items()))
        updated_at = some_update(dice, calendar.zone, now)
        worked = calendar.minutes_until(now) - calendar.minutes_until(updated_at)
        limit = max(1, dice.choice([worked, worked - 1, dice.randint(1, 1500), 510, 1440]))
        verdict = {
            "reason": "too_old" if worked > limit else None,
            "working_seconds": worked * 60,
            "staleness_seconds": (now - updated_at).total_seconds(),
            "stale_at": calendar.runs_out(updated_at, limit),
        }
        rules = declare(max_staleness=f"{limit} min", calendar=name)
        cases.append((rules | {"newest_utc": updated_at}, verdict))
    return cases


@pytest.fixture(scope="module")
def project(new_project, warehouse):
    project = new_project(warehouse)
    schedule, calendar = {"schedule": "@daily", "grace": "1h"}, {"calendar": "weekdays"}
    mixes = {"plain": {}, "schedule": schedule, "calendar": calendar, "both": schedule | calendar}
    tests = [fresh(name, "1d", column_name="t", **more) for name, more in mixes.items()]
    project.table("raw.orders", "t timestamp")
    project.source("raw", orders=tests)
    return project


@pytest.fixture(scope="module")
def plan(project):
    printed = project.dbt("run-operation", "shelflife.plan", "--quiet").stdout
    return msgspec.convert(json.loads(printed), Plan)


@pytest.fixture
def assert_verdicts(project, plan):
    def judge(mix, now, cases):
        template = plan.judges[plan.by_id[mix].judged_by]
        template = template.replace(plan.slots["now"], replace(plan.clock, frozen_at=now).now)
        rows = [
            rules | {"check_id": str(n), "clock": "column"} for n, (rules, _) in enumerate(cases)
        ]
        judged = [row for sql in plan.judging(template, rows) for row in project.sql(sql)]
        assert len(judged) == len(cases)
        for row in judged:
            rules, expected = cases[int(row["check_id"])]
            assert {column: row[column] for column in expected} == expected, str(rules)
        assert 0.1 < sum(row["status"] == "pass" for row in judged) / len(judged) < 0.9

    return judge


@pytest.mark.parametrize("now", PRESENTS, ids=str)
def test_due_times_agree_with_cronsim(assert_verdicts, now):
    assert_verdicts("schedule", now, schedule_cases(now, 1000))


@pytest.mark.parametrize("now", PRESENTS, ids=str)
def test_days_off_are_not_due(assert_verdicts, now):
    assert_verdicts("both", now, schedule_cases(now, 200, on_working_days=True))


@pytest.mark.parametrize("now", PRESENTS, ids=str)
def test_working_time_agrees_with_a_count_of_minutes(assert_verdicts, now):
    assert_verdicts("calendar", now, working_time_cases(now, 1000))


def test_rare_schedules_are_found(assert_verdicts):
    now, declare = PRESENTS[0], declarer(PRESENTS[0])
    rare = [  # cron, zone, the last update, the next scheduled time
        ("0 0 29 2 *", "UTC", "2024-02-29 00:00", "2028-02-29 00:00"),
        ("0 0 29,30 2 *", "UTC", "2020-03-01 00:00", "2024-02-29 00:00"),
        ("0 0 31 * *", "UTC", "2025-03-31 00:00", "2025-05-31 00:00"),
        ("0 0 */31 jan mon", "UTC", "2024-01-02 00:00", "2029-01-01 00:00"),
        ("@yearly", "Asia/Tokyo", "2022-12-31 15:00", "2023-12-31 15:00"),
        ("0 6 * * fri-sun", "UTC", "2025-04-05 06:00", "2025-04-06 06:00"),
        ("15 2 * * *", "Australia/Lord_Howe", "2024-10-04 16:00", "2024-10-05 15:30"),
        ("50 2 * * *", "Pacific/Chatham", "2024-09-27 15:00", "2024-09-28 14:00"),
        ("10 3 * * *", "Pacific/Chatham", "2024-09-27 15:00", "2024-09-28 14:00"),
        ("30 2 * * *", "Antarctica/Troll", "2024-03-30 03:00", "2024-03-31 01:00"),
        ("30 1 * * *", "Antarctica/Troll", "2024-10-26 03:00", "2024-10-26 23:30"),
    ]
    cases = [
        (
            declare(schedule=cron, grace="1h", timezone=zone) | {"newest_utc": updated_at},
            {"next_due_at": datetime.fromisoformat(scheduled_at) + HOUR},
        )
        for cron, zone, updated_at, scheduled_at in rare
    ]
    assert_verdicts("schedule", now, cases)


def test_a_long_break_is_outlasted_in_any_zone(assert_verdicts):
    def mondays(first, count):
        return [(datetime.fromisoformat(first) + 7 * n * DAY).date() for n in range(count)]

    past = mondays("2020-01-06", 100)[::2]
    office = {"holidays": past + mondays("2025-01-06", 60), "timezone": "UTC"}
    declare = load_macros(shelflife_calendars={"office": office}).declaration
    breaks = [  # cron, zone, the last update, the next scheduled time
        ("0 6 * * mon", "UTC", "2024-12-30 06:00", "2026-03-02 06:00"),
        ("0 6 * * mon", "UTC", "2024-12-23 06:00", "2024-12-30 06:00"),
        ("0 6 * * mon", "UTC", "2020-01-01 06:00", "2020-01-13 06:00"),
        ("0 6 * * *", "UTC", "2025-04-04 06:00", "2025-04-08 06:00"),
        ("0 6 * * *", "Asia/Tokyo", "2025-04-04 21:00", "2025-04-08 21:00"),
        ("0 6 * * tue", "Asia/Tokyo", "2025-03-03 21:00", "2026-03-02 21:00"),
    ]
    rules = {"grace": "1h", "calendar": "office"}
    cases = [
        (
            declare("fresh", rules | {"schedule": cron, "timezone": zone})
            | {"newest_utc": updated},
            {"next_due_at": datetime.fromisoformat(scheduled_at) + HOUR},
        )
        for cron, zone, updated, scheduled_at in breaks
    ]
    assert_verdicts("both", PRESENTS[0], cases)


def test_a_check_has_no_sql_for_what_it_does_not_use(plan):
    def mentions(mix):
        sql = plan.judges[plan.by_id[mix].judged_by]
        return [word for word in ("cron_", "shift") if word in sql]

    assert [mentions(mix) for mix in ("plain", "schedule", "calendar")] == [
        [],
        ["cron_"],
        ["shift"],
    ]
