"""The plan, as the macro `shelflife.plan` prints it."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct

from ...shared.errors import ShelflifeError, did_you_mean
from ...shared.grouping import grouped
from .checks import Check, ClockWords
from .clock import Clock
from .dbt_runs import RunsPlan
from .lineage import Lineage
from .rebuilds import RebuildPlan
from .slots import Abilities, fill, fill_in_batches

UNION = "\nunion all "


class Probe(Struct, frozen=True):
    checks: tuple[str, ...]
    shape: int  # its place in the plan's shapes
    sql: str  # to be run through `Plan.union`
    inputs: tuple[str, ...] | None  # the checks whose verdicts go in its slot, if it has one


class Shape(Struct, frozen=True):
    """What probes have in common. In each select, a union of them goes in place of <probes>."""

    columns: tuple[str, ...]
    around: str
    padded: str  # the same, with the columns of every other shape too


class Blame(Struct, frozen=True):
    """The selects that find causes and next steps. Three are none where no model is checked."""

    last_builds: str | None
    causes: str | None
    blame: str
    ages: str | None


class Sightings(Struct, frozen=True):
    checks: frozenset[str]  # those whose newest values a tick must note
    update: str  # with a slot for them


class Table(Struct, frozen=True):
    relation: str
    insert: str  # with a <source> of all its columns
    rows: str  # such a source, with a slot for the rows


class State(Struct, frozen=True):
    schema: str
    migrations: list[list[str]]  # the statements that lead to format 1, to format 2, and so on
    create_schema: str
    tables: dict[str, Table]
    selects: dict[str, str]  # by table, and by name for some of its rows
    recording: dict[str, str]  # by name
    pruning: dict[str, str]  # by table
    remark: str | None  # why it is not kept beside the views

    @property
    def format_version(self) -> int:
        return len(self.migrations)


class Plan(Lineage, frozen=True, dict=True):
    project: str
    dbt_version: str
    checks: list[Check]
    implied_checks: list[Check]  # declared by nobody, and measured only for the lineage clock
    clocks: dict[str, ClockWords]
    is_whole_project: bool
    digest: str  # of the checks
    views_digest: str  # of what the views are written from
    probes: list[Probe]
    shapes: list[Shape]
    tripwires: list[str]  # selects that find a row once the plan is out of date
    abilities: Abilities
    judges: dict[str, str]  # the verdict's SQL, for each mix of features
    blame: Blame
    rebuilds: RebuildPlan | None  # none if the project has no model
    sightings: Sightings
    dbt_runs: RunsPlan | None  # none with no rebuilds, or if no run can overlap with the runner
    history_queries: dict[str, str]  # for `report` and `explain`, by name
    status_columns: list[str]
    slots: dict[str, str]
    clock: Clock
    state: State

    @cached_property
    def by_id(self) -> dict[str, Check]:
        return {check.check_id: check for check in (*self.checks, *self.implied_checks)}

    def named(self, name: str, place: str) -> list[Check]:
        """The checks that a user means by an asset's or a check's name, in any letter case."""
        if checks := self._by_name.get(name.strip().lower()):
            return checks
        names = {name for check in self.checks for name in check.names}
        raise ShelflifeError(
            f"{place}: `{name}` is no check, nor an asset with one. {did_you_mean(name, names)}"
        )

    @cached_property
    def _by_name(self) -> dict[str, list[Check]]:
        found: dict[str, list[Check]] = {}
        for check in self.checks:
            for name in {name.lower() for name in check.names}:
                found.setdefault(name, []).append(check)
        return found

    def upstream(self, check: Check) -> list[Check]:
        """The checks on the assets that this one's depends on."""
        ancestors = self.ancestors(self.parents(check.asset_id))
        return [other for other in self.checks if other.asset_id in ancestors]

    def union(self, probes: Iterable[Probe]) -> str:
        """One select of the readings of these probes."""
        alike = grouped(probes, lambda probe: self.shapes[probe.shape])
        return UNION.join(
            (shape.padded if len(alike) > 1 else shape.around).replace(
                "<probes>", UNION.join(probe.sql for probe in some)
            )
            for shape, some in alike.items()
        )

    def statement(self, template: str, rows: Iterable[object]) -> str:
        """The template over all of the rows."""
        template = template.replace(self.slots["now"], self.clock.now)
        return fill(template, self.slots["rows"], rows, self.abilities)

    def statements(
        self, template: str, rows: Iterable[object], shared: Iterable[object] = ()
    ) -> Iterator[str]:
        """The template over the rows, in as many statements as they need, each with `shared`."""
        template = template.replace(self.slots["now"], self.clock.now)
        template = fill(template, self.slots["shared"], shared, self.abilities)
        return fill_in_batches(template, self.slots["rows"], rows, self.abilities)

    def judging(self, template: str, subjects: list[dict[str, object]]) -> Iterator[str]:
        """The statements that judge these rows. Each list of holidays is sent once, in `shared`."""
        lists: dict[object, int] = {}
        for subject in subjects:
            if (holidays := subject.pop("calendar_holidays", None)) is not None:
                subject["holiday_list"] = lists.setdefault(holidays, len(lists))
        shared = ({"list_number": n, "calendar_holidays": days} for days, n in lists.items())
        return self.statements(template, subjects, shared)
