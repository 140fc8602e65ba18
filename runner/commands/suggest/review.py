"""Declared limits that look wrong, given their inputs' limits or their own history."""

from collections.abc import Iterator, Mapping, Sequence
from graphlib import TopologicalSorter
from zoneinfo import ZoneInfo

from msgspec import Struct

from ...pipeline.planning.checks import Check
from ...shared.durations import in_words
from .cadence import estimate
from .evidence import TrackRecord
from .inventory import Asset, Inventory


class Promise(Struct, frozen=True):
    asset_name: str
    seconds: int
    on_weekdays: bool


def promises(checks: Sequence[Check]) -> dict[str, Promise]:
    """The tightest limit of each asset that has one, by its id."""
    loosest_first = sorted(checks, key=lambda check: -(check.max_staleness_seconds or 0))
    return {
        check.asset_id: Promise(check.asset_name, limit, check.rules.get("calendar") == "weekdays")
        for check in loosest_first
        if (limit := check.max_staleness_seconds)
    }


def feeds(assets: Sequence[Asset], promised: Mapping[str, Promise]) -> dict[str, Promise]:
    """For each asset, the tightest of the nearest limits upstream.

    A column can be as new as its freshest input.
    """
    parents = {asset.id: asset.parents for asset in assets}
    fed_by: dict[str, Promise] = {}
    for id_ in TopologicalSorter(parents).static_order():
        nearest = (promised.get(parent) or fed_by.get(parent) for parent in parents.get(id_, ()))
        if inputs := list(filter(None, nearest)):
            fed_by[id_] = min(inputs, key=lambda promise: promise.seconds)
    return fed_by


def review(
    checks: Sequence[Check],
    inventory: Inventory,
    records: Mapping[object, TrackRecord],
    zone: ZoneInfo,
) -> list[str]:
    fed_by = feeds(inventory.assets, promises(checks))
    return [
        f"{check.check_name} ({check.path}) allows {in_words(limit)}, but {concern}"
        for check in checks
        if (limit := check.max_staleness_seconds) and inventory.selects(check.asset_id)
        for concern in (
            *_against_its_feed(check, limit, fed_by.get(check.asset_id)),
            *_against_its_record(check, limit, records.get(check.check_id), zone),
        )
    ]


def _against_its_feed(check: Check, limit: int, feed: Promise | None) -> Iterator[str]:
    if feed is None or feed.seconds <= limit:
        return
    fact = f"{feed.asset_name}, its freshest checked input, may be {in_words(feed.seconds)} old"
    if check.clock in {"build", "dynamic_table"}:
        yield f"{fact}, so a pass does not mean that the data is that fresh."
    else:
        yield f"{fact}. Tighten that limit, or loosen this one."


def _against_its_record(
    check: Check, limit: int, record: TrackRecord | None, zone: ZoneInfo
) -> Iterator[str]:
    calendar = check.rules.get("calendar")
    if record is None or calendar not in {None, "weekdays"}:
        return
    fitting = estimate([record.trail], zone)
    if fitting.is_placeholder or (calendar and not fitting.on_weekdays):
        return
    peak = f"its age normally peaks at {in_words(fitting.usual_age)}"
    advice = f"Evidence: {record.trail}. Try {fitting}."
    if record.recoveries >= 2 and fitting.usual_age > limit:
        yield f"{peak}, and it has failed {record.recoveries} times. {advice}"
    elif record.recoveries >= 2 and fitting.on_weekdays and not calendar:
        yield f"it rests at weekends, and has failed {record.recoveries} times. {advice}"
    elif limit > 4 * fitting.seconds:
        yield f"{peak}, so a stall would long go unseen. {advice}"
