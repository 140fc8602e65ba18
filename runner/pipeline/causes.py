"""Read the root causes that the SQL gave a verdict."""

from collections.abc import Sequence

from .planning.plan import Plan
from .verdicts import Verdict

_PIPELINE = "dlt:"
_AND_MORE = "..."  # ends a list that the SQL has cut short
_MOST_NAMES = 5


def causes_of(verdict: Verdict) -> list[str]:
    return listed_causes(verdict.root_cause, verdict.root_causes)


def listed_causes(root_cause: str | None, root_causes: str | None) -> list[str]:
    """The one that explains most of the age comes first."""
    named = [root_cause, *(root_causes or "").split(",")]
    return list(dict.fromkeys(name for name in named if name and name != _AND_MORE))


def causes_in_words(causes: Sequence[str], most: int = _MOST_NAMES) -> str:
    """Such as `a, b and 3 more`."""
    rest = f" and {len(causes) - most} more" if len(causes) > most else ""
    return ", ".join(causes[:most]) + rest


def is_pipeline(cause: str) -> bool:
    return cause.startswith(_PIPELINE)


def stands_for(verdict: Verdict, cause: str) -> bool:
    """Whether the check is on the cause itself, or, if that is a dlt pipeline, on its table."""
    if not is_pipeline(cause):
        return verdict.check.asset_name == cause
    is_loaded = verdict.check.asset_id.startswith("source.") or verdict.pipeline_status is not None
    return is_loaded and cause in causes_of(verdict)


def advice_for(lead: Verdict, others: Sequence[Verdict], plan: Plan) -> str | None:
    """The advice of `lead`. If that is a rebuild, its command covers the others' rebuilds too."""
    checks = [v.check for v in (lead, *others) if v.next_step == lead.next_step == "rebuild"]
    assets = {check.asset_id: check.selector for check in checks}
    if len(assets) < 2:
        return lead.advice
    upstream = plan.ancestors(parent for id_ in assets for parent in plan.parents(id_))
    selectors = sorted(f"+{name}" for id_, name in assets.items() if id_ not in upstream)
    selection = "" if len(selectors) > _MOST_NAMES else f" --select {' '.join(selectors)}"
    return f"Rebuild them, with dbt build{selection}."
