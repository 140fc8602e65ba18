"""The way from a cause to the dashboards and checks that it reaches, as a tree to draw."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from heapq import heappop, heappush

from msgspec import Struct

from ...pipeline.causes import is_pipeline
from ...pipeline.planning.plan import Plan
from ..explain.builds import Build, Builds
from .causes import Cause
from .dashboards import Dashboard
from .entries import Entry

_MOST_ENDS = 5
_LONGEST_CHAIN = 5
_START = ""


class Step(Struct, frozen=True):
    name: str
    following: Sequence["Step"]
    entry: Entry | None = None
    dashboard: Dashboard | None = None
    build: Build | None = None
    is_checked: bool = False  # it may be, and yet lie outside the selection
    skipped: int = 0  # if any, it stands for so many steps

    @property
    def is_pipeline(self) -> bool:
        return is_pipeline(self.name)

    @property
    def depth(self) -> int:
        return 1 + max((step.depth for step in self.following), default=0)


class Path(Struct, frozen=True):
    start: Step
    other_dashboards: Sequence[Dashboard]  # these two are reached, but not drawn
    other_entries: Sequence[Entry]


class Paths(Struct, frozen=True, dict=True):
    plan: Plan
    entries: Sequence[Entry]  # worst first
    dashboards: Sequence[Dashboard]
    builds: Builds

    def of(self, cause: Cause) -> Path:
        starts = [entry.check.asset_id for entry in cause.entries] or [
            id_ for id_, asset in self.plan.assets.items() if asset.placed_name == cause.name
        ]
        came_from = self._ways(starts)
        ends = [dashboard.exposure.exposure_id for dashboard in cause.dashboards]
        # A tree has one way to each dashboard. A check on another would look like a dead end.
        ends += [entry.check.asset_id for entry in cause.effects if not entry.exposures]

        tree, drawn = defaultdict[str, list[str]](list), {_START}
        for end in [id_ for id_ in ends if id_ in came_from]:
            if len(drawn - tree.keys()) == _MOST_ENDS:
                break
            at = end
            while at not in drawn:
                drawn.add(at)
                tree[came_from[at]].append(at)
                at = came_from[at]

        steps = [self._step(id_, tree) for id_ in tree[_START]]
        return Path(
            steps[0] if steps and not is_pipeline(cause.name) else Step(cause.name, steps),
            [d for d in cause.dashboards if d.exposure.exposure_id not in drawn],
            [
                entry
                for entry in cause.effects
                if entry.check.asset_id not in drawn and entry.check.asset_kind != "exposure"
            ],
        )

    def _ways(self, starts: Iterable[str]) -> dict[str, str]:
        """For all that is downstream, the step before it on the way with fewest passing checks."""
        came_from, ahead = dict[str, str](), [(0, 0, id_, _START) for id_ in sorted(starts)]
        while ahead:
            passes, length, id_, before = heappop(ahead)
            if id_ not in came_from:
                came_from[id_] = before
                passes += id_ in self._worst and not self._worst[id_].verdict.is_violation
                for child in self._children[id_]:
                    heappush(ahead, (passes, length + 1, child, id_))
        return came_from

    def _step(self, id_: str, tree: Mapping[str, Sequence[str]]) -> Step:
        """A long stretch with no branch keeps only its ends."""
        chain = [id_]
        while len(following := tree.get(chain[-1], ())) == 1 and following[0] not in self._shown:
            chain += following
        steps = [self._step(child, tree) for child in following]
        if len(chain) > _LONGEST_CHAIN:
            steps = [Step("", [self._described(chain[-1], steps)], skipped=len(chain) - 3)]
            chain = chain[:2]
        for link in reversed(chain):
            steps = [self._described(link, steps)]
        return steps[0]

    def _described(self, id_: str, following: Sequence[Step]) -> Step:
        dashboard = self._shown.get(id_)
        asset, entry = self.plan.assets[id_], self._worst.get(id_)
        name = dashboard.exposure.label if dashboard else asset.placed_name
        build = self.builds.get(id_)
        if build and asset.kind != "table" and not build.error:  # a view is as old as what it reads
            build = None
        return Step(name, following, entry, dashboard, build, is_checked=id_ in self._checked)

    @cached_property
    def _children(self) -> defaultdict[str, list[str]]:
        children = defaultdict(list)
        for id_, asset in self.plan.assets.items():
            for parent in asset.parents:
                children[parent].append(id_)
        return children

    @cached_property
    def _worst(self) -> dict[str, Entry]:
        return {entry.check.asset_id: entry for entry in reversed(self.entries)}

    @cached_property
    def _shown(self) -> dict[str, Dashboard]:
        return {dashboard.exposure.exposure_id: dashboard for dashboard in self.dashboards}

    @cached_property
    def _checked(self) -> set[str]:
        return {check.asset_id for check in self.plan.checks}
