"""What a user means by a name."""

from ...pipeline.planning.checks import Check
from ...pipeline.planning.lineage import Exposure
from ...pipeline.planning.plan import Plan
from ...shared.errors import ShelflifeError, did_you_mean


def meant_by(name: str, plan: Plan) -> tuple[list[Check], list[str]]:
    """Checks, and the ids of exposures.

    Case counts only between an exposure and another asset: `Orders` is the dashboard of that
    label, and `orders` the model.
    """
    name = " ".join(name.split())
    checks = [check for check in plan.checks if name.lower() in map(str.lower, check.names)]
    exposures = [e for e in plan.exposures if name.lower() in map(str.lower, _names(e))]
    if not (checks or exposures) and (plan.checks or plan.exposures):
        raise ShelflifeError(f"explain: {_why_not(name, plan)}")

    others = [check for check in checks if check.asset_kind != "exposure"]
    is_label = any(name in _names(exposure) for exposure in exposures)
    if others and (not is_label or any(name in check.names for check in others)):
        return others, []
    ids = {e.exposure_id for e in exposures} | {c.asset_id for c in checks if c not in others}
    return [check for check in plan.checks if check.asset_id in ids], sorted(ids)


def _why_not(name: str, plan: Plan) -> str:
    if name.lower() in (asset.placed_name.lower() for asset in plan.assets.values()):
        return f"`{name}` has no check. `shelflife suggest` drafts some."
    choices = {name for check in plan.checks for name in check.names}
    choices.update(name for e in plan.exposures for name in (e.exposure_name, e.label))
    return (
        f"`{name}` is no check, no asset with one, and no exposure. {did_you_mean(name, choices)}"
    )


def _names(exposure: Exposure) -> set[str]:
    name = exposure.exposure_name
    return {name, f"exposure:{name}", " ".join(exposure.label.split())}
