"""Fit the drafts on the lineage clock to what will be measured behind them."""

from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter

from msgspec import Struct
from msgspec.structs import replace

from ...pipeline.planning.checks import Check
from ...shared.durations import in_words
from .cadence import Limit, rounded_up
from .candidates import Omission
from .inventory import Inventory
from .proposals import Proposal
from .review import Promise, promises


class Inputs(Struct, frozen=True):
    """The ids of the assets whose age reaches a model."""

    measured: frozenset[str] = frozenset()
    unchecked: frozenset[str] = frozenset()  # sources


def follow_lineage(
    proposals: Sequence[Proposal], inventory: Inventory, checks: Sequence[Check]
) -> tuple[list[Proposal], list[Omission]]:
    """The drafts count as checks, since they are meant to be saved together."""
    declared = [check for check in checks if check.clock != "lineage"]
    drafted = {
        asset.id: Promise(asset.label, p.limit.seconds, p.limit.on_weekdays)
        for p in proposals
        if (asset := p.candidate.asset) and not p.follows_lineage
    }
    promised = promises(declared) | drafted
    inputs = _inputs(inventory, {check.asset_id for check in declared} | drafted.keys())
    labels = {asset.id: asset.label for asset in inventory.assets}

    def fitted(proposal: Proposal) -> Proposal | Omission:
        if not (proposal.follows_lineage and (asset := proposal.candidate.asset)):
            return proposal
        behind = inputs[asset.id]
        if behind.measured:
            feeds = [promised[id_] for id_ in sorted(behind.measured) if id_ in promised]
            return _behind(proposal, feeds)
        if not proposal.candidate.is_built:
            why = "No column tells when it was last updated, and nothing behind it is measured"
            return Omission(asset.label, why)
        if behind.unchecked:
            return _on_the_build_clock(proposal, sorted(labels[id_] for id_ in behind.unchecked))
        return proposal

    drafts = [fitted(proposal) for proposal in proposals]
    return (
        [draft for draft in drafts if isinstance(draft, Proposal)],
        [draft for draft in drafts if isinstance(draft, Omission)],
    )


def _inputs(inventory: Inventory, measured: set[str]) -> Mapping[str, Inputs]:
    """For each asset, the measured and the unchecked inputs that it passes downstream."""
    assets, inputs = {asset.id: asset for asset in inventory.assets}, dict[str, Inputs]()
    for id_ in TopologicalSorter({a.id: a.parents for a in assets.values()}).static_order():
        asset = assets.get(id_)
        if asset is None or asset.never_ages:
            inputs[id_] = Inputs()
        elif id_ in measured:
            inputs[id_] = Inputs(measured=frozenset([id_]))
        elif asset.kind == "source":
            inputs[id_] = Inputs(unchecked=frozenset([id_]))
        else:
            above = [inputs[parent] for parent in asset.parents]
            inputs[id_] = Inputs(
                frozenset[str]().union(*(each.measured for each in above)),
                frozenset[str]().union(*(each.unchecked for each in above)),
            )
    return inputs


def _behind(proposal: Proposal, feeds: Sequence[Promise]) -> Proposal:
    """A table's data is as old as its input was, plus the wait for its own next build."""
    limit, is_built = proposal.limit, proposal.candidate.is_built
    notes = ["With no column, it is as old as the data that it was built from.", *proposal.notes]
    if not is_built:
        notes[0] = "With no column, it is as old as what it reads."
    if not feeds:
        return replace(proposal, notes=tuple(notes))

    tightest = min(feeds, key=lambda feed: feed.seconds)
    if not is_built:
        limit = Limit(tightest.seconds, is_placeholder=False)
    wait = 0 if limit.is_placeholder else limit.usual_age
    # Data within its input's own limit passes, and that limit has about a fifth to spare. So only
    # an input whose limit is under five times the wait for a build needs the wait added.
    too_tight = [feed for feed in feeds if feed.seconds < 5 * wait]
    feed = max([tightest, *too_tight], key=lambda feed: feed.seconds)
    needed = rounded_up(feed.seconds + wait) if wait else feed.seconds
    on_weekdays = limit.on_weekdays or feed.on_weekdays

    if wait and needed > limit.seconds:
        notes.append(
            f"{feed.asset_name} may be {in_words(feed.seconds)} old when it is read, so that is"
            " added. If the build always follows its update, a tighter limit will do."
        )
    elif not is_built or needed > limit.seconds or on_weekdays != limit.on_weekdays:
        notes.append(f"It is allowed no less than {feed.asset_name}, which feeds it.")
    limit = replace(limit, seconds=max(needed, limit.seconds), on_weekdays=on_weekdays)
    return replace(proposal, limit=limit, notes=tuple(notes))


def _on_the_build_clock(proposal: Proposal, sources: Sequence[str]) -> Proposal:
    """On the lineage clock it would only ever warn that its inputs are unmeasured."""
    others = f" or another of its {len(sources):,} sources" if sources[1:] else ""
    note = (
        "Nothing behind it is measured, so this tells only when dbt built it, and passes on old"
        f" data. Give {sources[0]}{others} a check, and then delete `clock: build`."
    )
    return replace(proposal, clock="build", notes=(note, *proposal.notes))
