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


def causes_in_words(causes: Sequence[str]) -> str:
    rest = f" and {len(causes) - _MOST_NAMES} more" if causes[_MOST_NAMES:] else ""
    return ", ".join(causes[:_MOST_NAMES]) + rest


def is_pipeline(cause: str) -> bool:
    return cause.startswith(_PIPELINE)


def stands_for(verdict: Verdict, cause: str) -> bool:
    """Whether the check is on the cause itself, or on a table of the dlt pipeline that it is."""
    if not is_pipeline(cause):
        return verdict.check.asset_name == cause
    is_loaded = verdict.check.asset_id.startswith("source.") or verdict.pipeline_status is not None
    return is_loaded and cause in causes_of(verdict)


def advice_for(lead: Verdict, others: Sequence[Verdict], plan: Plan) -> str | None:
    """The lead's next step. If that is a rebuild, one command also covers the others' rebuilds."""
    checks = [v.check for v in (lead, *others) if v.next_step == lead.next_step == "rebuild"]
    assets = {check.asset_id: check.selector for check in checks}
    if len(assets) < 2:
        return lead.advice
    implied = plan.ancestors(parent for id_ in assets for parent in plan.parents(id_))
    ends = sorted(f"+{name}" for id_, name in assets.items() if id_ not in implied)
    selection = "" if ends[_MOST_NAMES:] else f" --select {' '.join(ends)}"
    return f"Rebuild them, with dbt build{selection}."
