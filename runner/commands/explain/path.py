"""The path of the late data from its input to the asset, with the age at each step."""

from collections import deque
from collections.abc import Iterator, Sequence

from msgspec import Struct

from ...pipeline.causes import stands_for
from ...pipeline.output.table import table_lines
from ...pipeline.planning.lineage import Asset
from ...pipeline.planning.plan import Plan
from ...pipeline.verdicts import Verdict
from ...shared.console import printable
from ...shared.durations import in_words
from .builds import Build
from .case import Case
from .layout import status_mark

_LONGEST_PATH = 16
_MOST_PATHS = 3


class Step(Struct, frozen=True):
    asset: Asset
    verdict: Verdict | None  # its worst
    build: Build | None
    held_age: int | None  # of what it holds from the start of the path
    is_named: bool  # by the message, or as a cause
    is_reference: bool
    is_stuck: bool  # its builds bring it no newer rows


def paths(case: Case) -> list[list[Step]]:
    """A path from the input that the verdict names, and from each cause that is not on it."""
    worst = {v.check.asset_id: v for v in (*reversed(case.measured), *case.groups[:1])}
    stuck = case.verdict and case.verdict.stuck_input
    unknown = {stuck, *case.unchecked_sources}  # what is held of these says nothing of its age

    def step(asset: Asset, stops: Sequence[str]) -> Step:
        build = case.builds.get(asset.placed_id)
        held_age = build.held_ages.get(stops[-1]) if build and stops[-1] not in unknown else None
        id_, name = asset.placed_id, asset.placed_name
        return Step(
            asset,
            worst.get(id_),
            build,
            held_age,
            name in stops,
            case.is_reference(id_),
            name == stuck,
        )

    found, passed = list[list[Step]](), set[str]()
    for stops in _stops(case):
        if len(found) == _MOST_PATHS:
            break
        route = [] if stops[-1] in passed else _route(case.plan, case.asset_id, stops)
        passed.update(asset.placed_name for asset in route)
        found += [[step(asset, stops) for asset in route]] if route else []
    return found


def drawn(paths: Sequence[Sequence[Step]]) -> list[str]:
    return [line for steps in paths for line in ("", *_drawing(steps))][1:]


def _stops(case: Case) -> Iterator[list[str]]:
    """For each path, the names of the assets that it must go up through."""
    reading = case.verdict.reading if case.verdict else {}
    held = reading.get("held_input")
    if case.verdict and (named := _named_by_a_remark(case.verdict)):
        yield named
    elif held:
        yield [name for name in (reading.get("held_via"), held) if name]
    above = case.ancestors | {case.asset_id}
    upstream = [verdict for verdict in case.measured if verdict.check.asset_id in above]
    for cause in case.causes:
        tables = [v.check.asset_name for v in upstream if stands_for(v, cause)]  # of a pipeline
        yield [held if held in tables else next(iter(tables), cause)]


def _named_by_a_remark(verdict: Verdict) -> list[str]:
    """The stops of a check that is not late, but whose message names an input."""
    if stuck := verdict.stuck_input:
        return [stuck]
    if verdict.reason == "unmeasured_inputs":
        return [verdict.reading["unmeasured"].rpartition(" in the SQL of ")[2]]
    if older := verdict.older_data:
        return older.way.split(" through ")[::-1]
    return []


def _drawing(steps: Sequence[Step]) -> list[str]:
    rows = []
    for number, step in enumerate(steps):
        mark = status_mark(step.verdict.status) if step.verdict else " " * 7
        name, arrow = printable(step.asset.placed_name), "→" if number else " "
        rows.append((f"{mark} {arrow} {name}", printable("; ".join(_facts(step)))))
    return _shortened(table_lines(rows), keep=[step.is_named for step in steps])


def _route(plan: Plan, end: str, stops: Sequence[str]) -> list[Asset]:
    """The shortest path to `end` through the named assets, furthest upstream first."""
    route = [end]
    for name in stops:
        ways, unseen = {route[0]: route}, deque(route[:1])
        while unseen and plan.assets[unseen[0]].placed_name != name:
            child = unseen.popleft()
            for parent in (id_ for id_ in plan.parents(child) if id_ not in ways):
                ways[parent] = [parent, *ways[child]]
                unseen.append(parent)
        route = ways[unseen[0]] if unseen else route
    return [plan.assets[id_] for id_ in route] if len(route) > 1 else []


def _facts(step: Step) -> Iterator[str]:
    build = step.build
    yield from _age(step)
    if step.asset.kind == "table":
        age = build.age if build else None
        yield "no build is recorded" if age is None else f"built {in_words(max(age, 0))} ago"
    if step.is_stuck:
        yield "its builds bring no newer rows"
    if step.is_reference:
        yield "reference data"
    if build and build.error:
        yield "its last build failed"


def _age(step: Step) -> Iterator[str]:
    kind, verdict = step.asset.kind, step.verdict
    if step.held_age is not None:
        yield f"holds data {in_words(step.held_age)} old"
    elif verdict and verdict.reason == "unmeasured_inputs":
        yield "holds data of unknown age"
    elif verdict and verdict.staleness_seconds is not None:
        yield f"data {in_words(verdict.staleness_seconds)} old"
    elif verdict:
        yield (verdict.reason or "no data").replace("_", " ")
    elif kind == "source":
        yield "not checked, so of unknown age"
    elif kind != "table":
        yield f"{kind.replace('_', ' ')}, as old as what it reads"


def _shortened(lines: list[str], keep: Sequence[bool]) -> list[str]:
    """A long path keeps its two ends, and the steps that the message names."""
    end = _LONGEST_PATH // 2
    shown, skipped = [], 0
    for number, line in enumerate(lines):
        if keep[number] or number < end or number >= len(lines) - end:
            shown += [f"{'':7} ┆ {skipped:,} more"] * bool(skipped) + [line]
            skipped = 0
        else:
            skipped += 1
    return shown
