"""Limits, declared or drafted, as the models downstream of them see them."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from ...pipeline.planning.checks import Check
from .graph import Graph


class Promise(Struct, frozen=True):
    asset_name: str
    seconds: int
    on_weekdays: bool


def promise_of(check: Check, seconds: int) -> Promise:
    return Promise(check.asset_name, seconds, check.rules.get("calendar") == "weekdays")


def promises(checks: Sequence[Check]) -> dict[str, Promise]:
    """The tightest limit of each asset that has one, by its id."""
    loosest_first = sorted(checks, key=lambda check: -(check.max_staleness_seconds or 0))
    return {
        check.asset_id: promise_of(check, limit)
        for check in loosest_first
        if (limit := check.max_staleness_seconds)
    }


def feeds(graph: Graph, promised: Mapping[str, Promise]) -> dict[str, Promise]:
    """For each asset, the tightest of the nearest limits upstream.

    A column can be as new as its freshest input.
    """
    fed_by: dict[str, Promise] = {}
    for id_, parents in graph.parents.items():
        nearest = (promised.get(parent) or fed_by.get(parent) for parent in parents)
        if inputs := list(filter(None, nearest)):
            fed_by[id_] = min(inputs, key=lambda promise: promise.seconds)
    return fed_by
