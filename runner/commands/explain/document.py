"""The same for programs. Checks and exposures are rows of their views."""

import json
from collections.abc import Sequence

from msgspec.structs import asdict

from ...pipeline.exposures import ExposureStatus
from ...pipeline.output.events import timestamp
from ...pipeline.output.status_table import status_rows
from .case import Case
from .facts import probe_sql
from .path import Step, paths


def as_json(cases: Sequence[Case]) -> str:
    return json.dumps(list(map(_explanation, cases)), indent=2, default=timestamp)


def _explanation(case: Case) -> dict[str, object]:
    rows, verdict = status_rows(case.groups, case.plan.status_columns), case.verdict
    return {
        "status": case.finding.status,
        "message": case.finding.message,
        "causes": case.causes,
        "advice": case.advice,
        "check": next(iter(rows), None),
        "groups": [row for row in rows if row["group_key"] is not None],
        "exposure": case.exposure and _exposure(case.exposure),
        "paths": [list(map(_step, steps)) for steps in paths(case)],
        "failed_builds": case.failed_builds,
        "unchecked_sources": case.unchecked_sources,
        "unchecked_behind_causes": case.blind_spots,
        "upstream": status_rows(case.upstream, case.plan.status_columns),
        "exposures_downstream": [exposure.exposure_name for exposure in case.downstream],
        "incidents": list(map(asdict, case.incidents)),
        "probe_sql": verdict and probe_sql(verdict.check, case.plan),
    }


def _exposure(status: ExposureStatus) -> dict[str, object]:
    row = asdict(status)
    about = asdict(row.pop("exposure"))
    about["owner"] = about.pop("exposure_owner")
    del about["parents"]
    return {**about, **row}


def _step(step: Step) -> dict[str, object]:
    return {
        "asset_name": step.asset.placed_name,
        "kind": step.asset.kind,
        "status": step.verdict and step.verdict.status,
        "staleness_seconds": step.verdict and step.verdict.staleness_seconds,
        "held_seconds": step.held_age,
        "build_age_seconds": step.build and step.build.age,
    }
