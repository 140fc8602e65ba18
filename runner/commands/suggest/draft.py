"""Draft schema.yml for what has no check.

`inventory`, `catalog`, `evidence` and `trials` ask dbt and the warehouse. The others decide:
`candidates` picks the tables and their tests, `columns` the column, `cadence` the limit,
`unmeasured` deals with inputs that have no clock, and `lineage` fits a check with no column to the
`routes` of its data. `entries` puts the result in dbt's terms, for `schema_yml` to print or
`writing` to add to the project.
"""

from zoneinfo import ZoneInfo

from ...pipeline.history.store import ReadOnlyHistory
from ...pipeline.planning.executable import running_dbt
from ...pipeline.sensor import Sensor
from ...shared.console import spinner
from ...shared.errors import ShelflifeError
from .candidates import find_candidates
from .catalog import read_catalog
from .entries import Suggestions, as_drafts
from .evidence import EvidenceReader
from .graph import Graph
from .inventory import read_inventory
from .lineage import follow_lineage, resting_models
from .proposals import propose_all, with_expected_violations
from .review import review
from .trials import Judge
from .unmeasured import around_unmeasured, opt_outs


def draft_checks(sensor: Sensor) -> Suggestions:
    with running_dbt():
        compiled = sensor.compiled(unconfined=True)  # a source may be a file
        plan, inventory = compiled.plan, read_inventory(sensor)
    if inventory.selected == frozenset():
        raise ShelflifeError("Nothing in the project matches --select and --exclude.")

    zone = ZoneInfo(inventory.timezone)
    with spinner("Looking at the tables"), sensor.connect(compiled, read_only=True) as connection:
        history = ReadOnlyHistory(connection, plan)
        with history.transaction() as ledger:
            now = ledger.now
        catalog = read_catalog(connection, inventory)
        candidates, passed_over = find_candidates(
            inventory, catalog, plan.checks, by_name=bool(sensor.project.select)
        )
        judge = Judge(connection, inventory.queries.verdicts)
        reader = EvidenceReader(connection, history, judge, inventory, now)
        evidence, builds = reader.evidence(candidates), reader.builds
        graph, checks = Graph.of(inventory.assets, plan.exposures), plan.checks

        proposals, unfit = propose_all(evidence, graph, checks, zone)
        waivers = opt_outs(proposals, passed_over + unfit, checks, graph, inventory)
        proposals, unmeasured = around_unmeasured(proposals, waivers, checks, graph)
        proposals, unfed, flow = follow_lineage(proposals, checks, graph, builds, zone)
        waived = {waiver.asset.id for waiver in waivers}
        waivers += [w for w in resting_models(proposals, checks, flow) if w.asset.id not in waived]
        proposals = with_expected_violations(proposals, judge, now)
        remarks = review(checks, inventory, flow, reader.track_records(), zone)
    omissions = [o for o in passed_over + unfit if o.clockless_id not in waived]
    return Suggestions(
        as_drafts(proposals, waivers, inventory), omissions + unmeasured + unfed, remarks
    )
