"""The last builds of some assets and of all that they depend on, with the warehouse's ages."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from ...pipeline.sensor import Measurement


class Build(Struct, frozen=True):
    age: int | None  # of the last that succeeded, in seconds
    error: str | None  # dbt's, if the last attempt failed
    held_ages: dict[str, int | None] = {}  # by the name of the input


Builds = Mapping[str, Build]
"""By the asset's id."""


def read_builds(measurement: Measurement, asset_ids: Iterable[str]) -> Builds:
    plan, builds = measurement.plan, dict[str, Build]()
    assets = (plan.assets[id_] for id_ in plan.ancestors(asset_ids) if id_ in plan.assets)
    ids = {asset.relation_key: asset.placed_id for asset in assets if asset.kind != "source"}
    keys = [{"relation_key": key} for key in ids if key]
    for statement in plan.statements(plan.blame.ages, keys) if plan.blame.ages else ():
        for row in measurement.connection.query(statement):
            build = Build(row["build_age"], row["build_error"])
            build = builds.setdefault(ids[row["relation_key"]], build)
            build.held_ages[row["input_name"]] = row["held_age"]
    return builds
