"""Violations, grouped by what the SQL blames them on."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from ...pipeline.causes import advice_for, causes_of, stands_for
from ...pipeline.planning.plan import Plan
from .dashboards import Dashboard
from .entries import Entry


class Cause(Struct, frozen=True, dict=True):
    """An asset, a failed build or a dlt pipeline that is to blame, and all that it reaches."""

    name: str
    entries: Sequence[Entry]  # its own violations; a model whose build failed may have none
    effects: Sequence[Entry]  # those that pass too: they were built from its old data
    dashboards: Sequence[Dashboard]
    plan: Plan

    @property
    def violations(self) -> list[Entry]:
        return [entry for entry in (*self.entries, *self.effects) if entry.verdict.is_violation]

    @property
    def entry(self) -> Entry | None:
        """The row of the asset that it is named for."""
        return next((entry for entry in self.entries if entry.check.asset_name == self.name), None)

    @property
    def title(self) -> str:
        return self.entry.title if self.entry else self.name

    @cached_property
    def owners(self) -> list[str]:
        """Those of its failing checks, or else of any check on it."""
        checks = [entry.check for entry in self.entries] or [
            check for check in self.plan.checks if check.asset_name == self.name
        ]
        return list(dict.fromkeys(check.owner for check in checks if check.owner))

    @cached_property
    def advice(self) -> str | None:
        """Its own next step, or else that of a violation downstream which points at this cause."""
        verdicts = [entry.verdict for entry in self.violations]
        leads = (
            verdict
            for verdict in verdicts
            if self.entries
            or causes_of(verdict) == [self.name]
            or self.name in re.findall(r"[\w.]*\w", verdict.advice or "")
        )
        lead = next(leads, None)
        return advice_for(lead, verdicts, self.plan) if lead else None

    @property
    def reach(self) -> tuple[int, int, int]:
        broken = sum(dashboard.is_violation for dashboard in self.dashboards)
        return broken, len(self.dashboards), len(self.effects)


def find_causes(
    entries: Sequence[Entry], dashboards: Sequence[Dashboard], plan: Plan
) -> dict[str, Cause]:
    """By name. Those that reach furthest come first."""
    own, effects, reached = defaultdict(list), defaultdict(list), defaultdict(list)
    for entry in entries:
        for name in entry.causes or [entry.check.asset_name]:
            if not stands_for(entry.verdict, name):
                effects[name].append(entry)
            elif entry.verdict.is_violation:
                own[name].append(entry)
    for dashboard in dashboards:
        for name in dashboard.causes:
            reached[name].append(dashboard)
    every = (Cause(name, own[name], effects[name], reached[name], plan) for name in own | effects)
    causes = sorted((c for c in every if c.violations), key=lambda c: c.reach, reverse=True)
    return {cause.name: cause for cause in causes}
