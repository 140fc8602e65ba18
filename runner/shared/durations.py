"""Durations as people write and read them. The spellings are those of `schema.yml`."""

import re
from datetime import timedelta

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_PART = (
    r"([0-9]+(?:\.[0-9]+)?|\.[0-9]+) ?"
    r"(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:(?:ee)?ks?)?)"
)
_ISO_8601 = r"p([0-9.]+[wd])*(t([0-9.]+[hms])+)?"
_LONGEST = 3660 * 86400


def parse_duration(given: object) -> timedelta:
    """Read `30h`, `1 day 6 hours`, `PT30H` or dbt's {count, period}; raise ValueError otherwise."""
    if isinstance(given, dict) and given.keys() == {"count", "period"}:
        given = f"{given['count']} {given['period']}"
    text = " ".join(given.lower().split()) if isinstance(given, str) else ""
    if re.fullmatch(_ISO_8601, text):
        text = text[1:].replace("t", "")

    seconds = 0
    if len(text) <= 100 and re.fullmatch(f"(?:{_PART},? ?(?:and )?)+", text):
        seconds = round(sum(float(n) * _UNITS[unit[0]] for n, unit in re.findall(_PART, text)))
    if not 0 < seconds <= _LONGEST:
        shown = f"`{given}`" if isinstance(given, str | int | float) else "this"
        raise ValueError(
            f"{shown} is not a duration from 1 second to 10 years. Write it like `2 hours`."
        )
    return timedelta(seconds=seconds)


def in_words(seconds: float) -> str:
    """`45s`, `30m`, `26h 5m` or `4d 2h`, rounded down, as the macro `in_words` spells it too."""
    whole = int(seconds)
    if whole >= 3 * 86400:
        parts = [(whole // 86400, "d"), (whole % 86400 // 3600, "h")]
    elif whole >= 3600:
        parts = [(whole // 3600, "h"), (whole % 3600 // 60, "m")]
    elif whole >= 60:
        parts = [(whole // 60, "m")]
    else:
        parts = [(whole, "s")]
    return " ".join(f"{count}{unit}" for count, unit in parts if count) or "0s"


def back_off(failures: int) -> timedelta:
    """The wait after so many failures in a row: 1 minute, then 2, 4 and so on, up to an hour."""
    return timedelta(minutes=min(2 ** min(failures - 1, 6), 60))
