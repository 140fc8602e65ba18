"""Keep the lineage clock from warning for ever of inputs that nothing can measure.

Such an input is opted out where that can be written. A draft behind any other times its builds.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from ...pipeline.planning.checks import Check
from .candidates import Omission
from .graph import Graph
from .inventory import Asset, Inventory
from .proposals import Proposal, Waiver


def opt_outs(omissions: Sequence[Omission], graph: Graph, inventory: Inventory) -> list[Waiver]:
    """Of all the inputs that are sound, and yet have no clock. Not all of them will be needed."""
    clockless = {each.clockless_id: each.why for each in omissions}
    return [
        _of_named_tables(asset) if asset.named_tables else _of_a_source(asset, clockless[id_])
        for id_, asset in graph.assets.items()
        if asset.named_tables or (asset.kind == "source" and id_ in clockless)
        if asset.takes_settings and inventory.selects(id_)
    ]


def _of_a_source(asset: Asset, why: str) -> Waiver:
    note = f"{why}. So what reads it passes however old it is."
    return Waiver(asset, False, note, f"{asset.label} is opted out. {why}.")


def _of_named_tables(asset: Asset) -> Waiver:
    names = ", ".join(asset.named_tables)
    note = f"It reads {names} with no source() or ref(), so checks pass however old that is."
    summary = f"{names}, which {asset.label} reads with no source() or ref(), is opted out."
    return Waiver(asset, False, note, summary)


def unmeasured_inputs(
    proposals: Sequence[Proposal], waivers: Sequence[Waiver], checks: Sequence[Check], graph: Graph
) -> dict[str, frozenset[str]]:
    """The names of those behind each node, by its id."""
    checked = {check.asset_id for check in checks} | {p.asset_id for p in proposals}
    waived = {waiver.asset.id for waiver in waivers}
    behind = dict[str, frozenset[str]]()
    for id_, parents in graph.parents.items():
        asset, own = graph.assets.get(id_), list[str]()
        if asset and id_ not in waived and not asset.never_ages:
            own = [f"{name} in the SQL of {asset.label}" for name in asset.named_tables]
            own += [asset.label] if asset.is_input and id_ not in checked else []
        behind[id_] = frozenset(own).union(*(behind[parent] for parent in parents))
    return behind


def around_unmeasured(
    proposals: Sequence[Proposal], waivers: Sequence[Waiver], checks: Sequence[Check], graph: Graph
) -> tuple[list[Proposal], list[Omission]]:
    """The drafts, with none on the lineage clock that would warn `unmeasured_inputs`."""
    behind = unmeasured_inputs(proposals, waivers, checks, graph)
    kept, omissions = list[Proposal](), list[Omission]()
    for proposal in proposals:
        if not (proposal.follows_lineage and (names := sorted(behind[proposal.asset_id]))):
            kept.append(proposal)
        elif proposal.candidate.is_built:
            kept.append(_on_the_build_clock(proposal, names))
        else:
            omissions.append(Omission(proposal.candidate.label, f"Nothing measures {names[0]}"))
    return kept, omissions


def _on_the_build_clock(proposal: Proposal, inputs: Sequence[str]) -> Proposal:
    others = f" or {len(inputs) - 1:,} more of its inputs" if inputs[1:] else ""
    note = f"Nothing measures {inputs[0]}{others}, so `clock: build` passes on old data."
    return replace(proposal, clock="build", notes=(note, *proposal.notes))
