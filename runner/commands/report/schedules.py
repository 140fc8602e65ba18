"""A cron in words, from the lists of numbers that the verdict itself matches against."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

_WEEKDAYS = ("", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = ("", "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MOST_TIMES = 4


def schedule_in_words(rules: Mapping[str, Any]) -> str:
    """Such as `at 06:00 on Monday to Friday (Europe/Berlin)`."""
    minutes, hours, days, months, weekdays = (
        [int(number) for number in rules[f"cron_{field}"].split(",")]
        for field in ("minutes", "hours", "days", "months", "weekdays")
    )
    dates = _dates(days, weekdays, either=rules["cron_either_day"])
    season = f"in {_ranges(months, _MONTHS)}" if len(months) < 12 else ""
    times = _times(hours, minutes)
    daily = "daily" if not dates and "every" not in times else ""
    words = filter(None, (daily, times, dates, season))
    return f"{' '.join(words)} ({rules['timezone']})"


def _times(hours: Sequence[int], minutes: Sequence[int]) -> str:
    times = [f"{hour:02}:{minute:02}" for hour in hours for minute in minutes]
    if len(times) <= _MOST_TIMES:
        return f"at {_listed(times)}"

    marks = [60 * hour + minute for hour in hours for minute in minutes]
    step = marks[1] - marks[0]
    if marks != list(range(marks[0], marks[-1] + 1, step)):
        which = "every hour" if len(hours) == 24 else f"hour {_ranges(hours)}"
        return f"at minute {_ranges(minutes)} of {which}"
    count, unit = (step, "minute") if step % 60 else (step // 60, "hour")
    every = f"every {unit}" if count == 1 else f"every {count} {unit}s"
    is_all_day = marks[0] == 0 and marks[-1] + step == 24 * 60
    return every if is_all_day else f"{every} from {times[0]} to {times[-1]}"


def _dates(days: Sequence[int], weekdays: Sequence[int], *, either: bool) -> str:
    of_month = f"on day {_ranges(days)} of the month" if len(days) < 31 else ""
    of_week = f"on {_ranges(weekdays, _WEEKDAYS)}" if len(weekdays) < 7 else ""
    if of_month and of_week:
        return f"{of_month} {'and' if either else 'if that falls'} {of_week}"
    return "" if either else of_month or of_week


def _ranges(numbers: Sequence[int], names: Sequence[object] = range(60)) -> str:
    parts = []
    for _, run in groupby(enumerate(numbers), lambda item: item[1] - item[0]):
        words = [str(names[number]) for _, number in run]
        parts += [f"{words[0]} to {words[-1]}"] if words[2:] else words
    return _listed(parts)


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))
