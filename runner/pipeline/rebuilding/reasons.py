"""Why a model is built, or a check has to wait, in words."""

from datetime import UTC, datetime
from math import inf

from ...shared.durations import in_words
from .facts import Facts, Node, Promise
from .selection import Build
from .timing import Barred, Postponed, Unkeepable

_BESIDES = {
    "needed": "",
    "behind": "its inputs have moved",
    "missing": "it does not exist, or was left empty",
    "failed_a_test": "its last build failed a test",
    "clock_driven": "it changes with the clock",
    "dropped": "dbt drops it with a table that it reads",
    "read": "{} keeps what it reads from it",
    "compared": "a test of {} reads it",
    "shares": "all that load by {} must keep in step",
}


def as_time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None, microsecond=0)


def why_built(build: Build, now: float) -> str:
    parts = [_BESIDES[build.why].format(build.reader and build.reader.name)]
    if (need := build.need) and (need.promise.goes_by != "pace" or build.why == "needed"):
        when = "now" if need.due <= now else f"by {as_time(need.due):%F %R} UTC"
        parts.append(f"{need.promise.name} needs it {when}")
    return ", and ".join(filter(None, parts))


def why_unkeepable(it: Unkeepable) -> str:
    return (
        f"no schedule can keep {it.promise.name}: its data may age {in_words(it.window)},"
        f" and the builds on the way take {in_words(it.takes)}."
        " Give it at least twice that, or make them quicker"
    )


def why_barred(it: Barred) -> str:
    until = "" if it.bar.until == inf else f", and next from {as_time(it.bar.until):%F %T}"
    return f"{it.promise.name} waits for {it.table.name}: {it.bar.why}{until}"


def why_skipped(node: Node, gap: tuple[float, float]) -> str:
    return (
        f"{node.name} has skipped its batches from {as_time(gap[0]):%F %R}"
        f" to {as_time(gap[1]):%F %R} UTC,"
        " and a webhook cannot ask for them. Run `shelflife rebuild`"
    )


def _subject(promise: Promise, facts: Facts) -> str:
    return facts.nodes[promise.asset_id].name if promise.goes_by == "pace" else promise.name


def why_postponed(it: Postponed, facts: Facts) -> str:
    name, until = _subject(it.promise, facts), f"{as_time(it.until):%F %T}"
    if it.failing:
        return f"{name} waits for {it.failing.name}, whose build failed and is retried from {until}"
    if it.busy:
        return f"{name} waits for {it.busy}"
    if it.unkeepable:
        return f"{why_unkeepable(it.unkeepable)}. It is next built from {until}"
    if it.is_early:
        return f"a build before {until} would not count for the schedule of {name}"
    return f"the last rebuild did not help {name}, so the next is from {until}"
