"""The sections on a check's groups, upstream checks, builds, exposures and incidents."""

from collections.abc import Iterator, Sequence, Sized
from datetime import datetime

from ...pipeline.causes import causes_in_words, listed_causes
from ...pipeline.history.incidents import Incident
from ...pipeline.verdicts import Verdict
from ...shared.console import printable
from ...shared.durations import in_words
from .case import Case
from .layout import in_group, joined, table, the_rest, utc, wrapped

_LONGEST_LIST = 10


def groups(verdicts: Sequence[Verdict]) -> Iterator[str]:
    if verdicts[0].group_key is None:
        return
    yield from table([(v, v.group_key or "", v.message) for v in verdicts[:_LONGEST_LIST]])
    yield from the_rest(verdicts[_LONGEST_LIST:])


def upstream(case: Case) -> Iterator[str]:
    """A long chain keeps its worst checks."""
    plan, measured = case.plan, case.upstream
    shown = sorted(measured[:_LONGEST_LIST], key=lambda v: -plan.assets[v.check.asset_id].height)
    yield from table([(v, v.check.title, in_group(v.group_key, v.message)) for v in shown])
    yield from the_rest(measured[_LONGEST_LIST:])
    if unselected := sum(c.asset_id in case.ancestors for c in plan.checks) - len(measured):
        yield f"{unselected:,} not measured, because --select or --exclude left them out"


def failed_builds(case: Case) -> Iterator[str]:
    """Except the one that the next step already quotes."""
    failed = [it for it in case.failed_builds.items() if f" {it[0]}: " not in (case.advice or "")]
    for name, error in failed[:_LONGEST_LIST]:
        first, *rest = wrapped(f"{name}: {error}", "  ")
        yield from (first.lstrip(), *rest)
    yield from _more(failed)


def unchecked(case: Case) -> Iterator[str]:
    """The sources that a check could be put on."""
    if case.exposure or case.groups[0].reason == "unmeasured_inputs":
        names = case.unchecked_sources
        yield from (*map(printable, names[:_LONGEST_LIST]), *_more(names))


def exposures(case: Case) -> Iterator[str]:
    downstream = case.downstream
    for exposure in downstream[:_LONGEST_LIST]:
        about = joined(exposure.exposure_type, exposure.exposure_owner, exposure.exposure_url)
        yield printable(f"{exposure.label} ({about})")
    yield from _more(downstream)


def _more(items: Sized) -> Iterator[str]:
    if len(items) > _LONGEST_LIST:
        yield f"and {len(items) - _LONGEST_LIST:,} more"


def incidents(recent: Sequence[Incident], now: datetime) -> Iterator[str]:
    latest_first = sorted(recent, key=lambda i: (not i.ended_at, i.started_at), reverse=True)
    for incident in latest_first[:_LONGEST_LIST]:
        lasted = in_words(
            max(((incident.ended_at or now) - incident.started_at).total_seconds(), 0)
        )
        endings = {"recovered": "recovered after", "removed": "removed after", None: "open for"}
        cause = causes_in_words(listed_causes(incident.root_cause, incident.root_causes))
        reason = (incident.reason or "").replace("_", " ")
        story = joined(reason, cause and f"from {cause}", f"{endings[incident.outcome]} {lasted}")
        yield printable(f"{utc(incident.started_at)}  {in_group(incident.group_key, story)}")
    if len(recent) > _LONGEST_LIST:
        yield f"and {len(recent) - _LONGEST_LIST:,} more, in the view freshness_incidents"
    if not recent:
        yield "None. `shelflife check` and `shelflife watch` record them."
