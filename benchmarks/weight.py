"""What the package adds to the build of an ordinary project, in CPU time."""

import statistics
from collections.abc import Callable
from pathlib import Path

from . import projects, tools
from .measures import Rows, secs
from .timing import run

_SOURCES = 50
_LAYERS = {"staging": 100, "joined": 100, "summed": 100, "marts": 100}
_EDITED = "marts_50"


def weight() -> Rows:
    for title, dbt in (("1.11", tools.programs_of("dbt-1.11") / "dbt"), ("1.12", Path("dbt"))):
        plain, ours = shop("shop-plain"), with_folder_check(shop("shop-checked"))
        for folder in (plain, ours):
            run([dbt, "build"], folder, codes=(0,))

        one = [dbt, "run", "--select", _EDITED]
        yield f"dbt {title}: dbt build of 400 models", *_added([dbt, "build"], plain, ours, 3)
        yield "  a run of one model", *_added(one, plain, ours, 7)
        yield "  that run after a new ref", *_added(one, plain, ours, 7, before=_add_ref)


def shop(name: str) -> Path:
    """A layer of views on the sources, and three of tables that each join two of the last."""
    limit = {"error_after": {"count": 7, "period": "day"}}
    config = {"loaded_at_field": "loaded_at", "freshness": limit}
    folder = projects.dbt_project(name, _SOURCES, lambda _: {"config": config})
    (folder / "models/one_model.sql").unlink()

    for n in range(_LAYERS["staging"]):
        source = f"source('raw', '{projects.table_names(_SOURCES)[n % _SOURCES]}')"
        select = f"select id, region, loaded_at from {{{{ {source} }}}} where id < 100\n"
        projects.write(folder / f"models/staging/staging_{n}.sql", select)
    for before, layer in zip(_LAYERS, list(_LAYERS)[1:], strict=False):
        for n in range(_LAYERS[layer]):
            one, other = (f"{{{{ ref('{before}_{(n + step) % 100}') }}}}" for step in (0, 7))
            select = f"select one.* from {one} as one join {other} as other using (id)\n"
            projects.write(folder / f"models/{layer}/{layer}_{n}.sql", select)
    _configure(folder, {})
    return folder


def with_folder_check(folder: Path) -> Path:
    """The README's set-up, and a limit on the lineage clock for the 100 marts."""
    marts = {"+meta": {"shelflife": {"max_staleness": "7d"}}}
    _configure(folder, marts, shelflife={"+schema": "shelflife"})
    return projects.install_package(folder)


def _add_ref(folder: Path, number: int) -> None:
    projects.add_ref(folder / f"models/marts/{_EDITED}.sql", f"summed_{number}")


def _configure(folder: Path, marts: projects.Entry, **packages: projects.Entry) -> None:
    layers = {"+materialized": "table", "staging": {"+materialized": "view"}, "marts": marts}
    settings = {"name": "bench", "profile": "bench", "models": {"bench": layers} | packages}
    projects.write(folder / "dbt_project.yml", settings)


def _added(
    command: list[str | Path],
    plain: Path,
    ours: Path,
    runs: int,
    before: Callable[[Path, int], None] = lambda _folder, _number: None,
) -> tuple[str, str]:
    """The two take turns, so that a busy moment falls on both."""
    seconds: dict[Path, list[float]] = {plain: [], ours: []}
    for number in range(runs):
        for folder, samples in seconds.items():
            before(folder, number)
            timing = run(command, folder, codes=(0,))
            if "Shelflife could not" in timing.output:
                raise SystemExit(timing.output[-3000:])
            samples.append(timing.cpu_seconds)
    without, with_it = (statistics.median(samples) for samples in seconds.values())
    return f"{secs(with_it)} of CPU", f"adds {with_it / without - 1:.0%} to {secs(without)}"
