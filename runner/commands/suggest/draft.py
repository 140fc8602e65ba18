"""Draft the checks that a project lacks.

`inventory`, `catalog`, `evidence` and `trials` ask dbt and the warehouse. The others decide:
`candidates` picks the tables and their tests, `columns` and `calendars` the column, and `cadence`
the limit. `unmeasured` deals with inputs that have no clock, and `lineage` fits a check with no
column to the `routes` of its data. Of all those drafts, `needed` keeps the few that catch as much,
and `defaults` joins those that agree. `entries` puts the result in dbt's terms, for `schema_yml` to
print or `writing` to add to the project.
"""

from zoneinfo import ZoneInfo

from ...pipeline.dbt.executable import running_dbt
from ...pipeline.history.store import ReadOnlyHistory
from ...pipeline.sensor import Sensor
from ...shared.console import spinner
from ...shared.errors import ShelflifeError
from .calendars import without_calendar_columns
from .candidates import find_candidates
from .catalog import read_catalog
from .entries import Suggestions, as_drafts
from .evidence import EvidenceReader
from .graph import Graph
from .inventory import read_inventory
from .lineage import follow_lineage, resting_models
from .needed import middle_views, needed_and_spare, without_repeated_columns
from .proposals import propose_all, with_expected_warnings
from .review import review
from .trials import Judge
from .unmeasured import around_unmeasured, opt_outs


def draft_checks(sensor: Sensor) -> Suggestions:
    with running_dbt():
        compiled = sensor.compiled(unconfined=True)  # a source may be a file
        plan, inventory = compiled.plan, read_inventory(sensor)
    if inventory.selected == frozenset():
        raise ShelflifeError("Nothing in the project matches --select and --exclude.")

    zone, by_name = ZoneInfo(inventory.timezone), bool(sensor.project.select)
    with spinner("Looking at the tables"), sensor.connect(compiled, read_only=True) as connection:
        history = ReadOnlyHistory(connection, plan)
        with history.transaction() as ledger:
            now = ledger.now
        catalog = read_catalog(connection, inventory)
        candidates, passed_over = find_candidates(inventory, catalog, plan.checks, by_name=by_name)
        judge = Judge(connection, inventory.abilities, inventory.queries.verdicts)
        reader = EvidenceReader(connection, history, judge, inventory, now)
        evidence, builds = reader.evidence(candidates), reader.builds
        graph, checks = Graph.of(inventory.assets), plan.checks

        proposals, unfit = propose_all(evidence, graph, checks, zone)
        proposals = without_calendar_columns(proposals, checks, graph)
        proposals = proposals if by_name else without_repeated_columns(proposals, checks, graph)
        # A waiver is no draft, and would turn the warning of a confirmed check into a pass.
        confirmed = {it.asset_id for it in checks if it.clock == "lineage" and not it.draft}
        confirmed |= graph.upstream_of(confirmed)
        waivers = opt_outs(passed_over + unfit, graph, inventory)
        waivers = [waiver for waiver in waivers if waiver.asset.id not in confirmed]
        proposals, unmeasured = around_unmeasured(proposals, waivers, checks, graph)
        proposals, unfed, flow = follow_lineage(proposals, checks, graph, builds, zone)
        proposals, spare = (proposals, []) if by_name else needed_and_spare(proposals, checks, flow)
        resting = resting_models([*proposals, *spare], checks, flow)
        waivers = [*(waiver for waiver in resting if waiver.asset.id not in confirmed), *waivers]
        proposals = with_expected_warnings(proposals, judge, now)
        remarks = review(checks, inventory, flow, reader.track_records(), zone)

    on_lineage = {check.asset_id for check in checks if check.clock == "lineage"}
    on_lineage |= {p.asset_id for p in proposals if p.follows_lineage}
    followed = on_lineage | graph.upstream_of(on_lineage)
    drafts, waived = as_drafts(proposals, spare, waivers, followed, inventory)
    unwanted = set() if by_name else {graph.assets[id_].label for id_ in middle_views(graph)}
    omissions = [
        omission
        for omission in passed_over + unfit + unmeasured + unfed
        if omission.clockless_id not in waived and omission.label not in unwanted
    ]
    return Suggestions(drafts, omissions, remarks)
