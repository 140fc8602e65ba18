"""Why a model is built, or a check has to wait, in words."""

from datetime import UTC, datetime

from ...shared.durations import in_words
from .selection import Build
from .timing import Postponed, Unkeepable

_BESIDES = {
    "needed": "",
    "behind": "its inputs have moved",
    "missing": "it does not exist, or was left empty",
    "failed_a_test": "its last build failed a test",
    "dropped": "dbt drops it with a table that it reads",
}


def as_time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None, microsecond=0)


def why_built(build: Build, now: float) -> str:
    parts = [_BESIDES[build.why]]
    if need := build.need:
        when = "now" if need.due <= now else f"by {as_time(need.due):%F %R} UTC"
        parts.append(f"{need.promise.name} needs it {when}")
    return ", and ".join(filter(None, parts))


def why_unkeepable(it: Unkeepable) -> str:
    return (
        f"no schedule can keep {it.promise.name}: its data may age {in_words(it.window)},"
        f" and the builds on the way take {in_words(it.takes)}."
        " Give it at least twice that, or make them quicker"
    )


def why_postponed(it: Postponed) -> str:
    name, until = it.promise.name, f"{as_time(it.until):%F %T}"
    if it.failing:
        return f"{name} waits for {it.failing.name}, whose build failed and is retried from {until}"
    if it.busy:
        return f"{name} waits for {it.busy}"
    if it.unkeepable:
        return f"{why_unkeepable(it.unkeepable)}. It is next built from {until}"
    if it.is_early:
        return f"a build before {until} would not count for the schedule of {name}"
    return f"the last rebuild did not help {name}, so the next is from {until}"
