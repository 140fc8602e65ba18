"""Each command and view, on a project with lineage and dashboards, small and large."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from integration_tests.harness.browser import chromium

from . import postgres, projects
from .measures import Rows, duckdb_seconds
from .timing import median, median_seconds, run

_COMMANDS = (
    "check",
    "check --write-sources target/sources.json",
    "status",
    "wait --select source:raw.t00001 --up-to 1m",
    "explain board_1",
    "coverage",
    "rebuild --dry-run --behind",
    "suggest",
    "report",
)
_VIEWS = ("freshness_status", "freshness_exposure_status", "freshness_coverage")


def commands() -> Rows:
    for checks in (20, 1000):
        folder = _project(checks)
        yield from _measured(f"DuckDB, {checks} checks", folder, partial(duckdb_seconds, folder))
    yield from _in_a_browser(folder / "shelflife-report.html")

    for checks in (20, 1000):
        with postgres.server(checks) as login:
            folder = postgres.point_at(login, _project(checks, "dashboards-postgres"))
            query = partial(postgres.query_seconds, login)
            yield from _measured(f"PostgreSQL, {checks} checks", folder, query, "analytics")


def _project(checks: int, name: str = "dashboards") -> Path:
    """Of ten checks, eight are on sources, one on a model and one on one of two dashboards."""
    sources, models, boards = checks * 8 // 10, checks // 10, checks // 5
    folder = projects.dbt_project(f"{name}-{checks}", sources, lambda _: projects.declared())
    projects.add_lineage(folder, models, sources, width=max(models // 5, 1))
    projects.check_layers(folder)
    tables = projects.table_names(sources)
    exposures = [
        {
            "name": f"board_{n}",
            "label": f"Weekly figures {n}",
            "type": "dashboard",
            "owner": {"name": f"Team {n % 7}"},
            "depends_on": [
                f"ref('m{n % models}')",
                *(f"source('raw', '{table}')" for table in tables[n::boards]),
            ],
            "config": {"meta": {"shelflife": {"max_staleness": "24h"}} if n % 2 else {}},
        }
        for n in range(boards)
    ]
    projects.write(folder / "models/exposures.yml", {"exposures": exposures})
    return projects.install_package(folder)


def _measured(
    title: str, folder: Path, query_seconds: Callable[[str], float], schema: str = "main"
) -> Rows:
    run(["dbt", "run"], folder, codes=(0,))
    for command in _COMMANDS:
        timing = median(partial(run, ["shelflife", *command.split()], folder), 3)
        cost = f"{timing.megabytes:.0f} MB"
        yield f"{title}: shelflife {command}", f"{timing.seconds:.2f} s", cost
    for view in _VIEWS:
        yield f"  {view}", f"{query_seconds(f'select * from {schema}.{view}'):.2f} s", ""


def _in_a_browser(page: Path) -> Rows:
    with chromium() as tab:
        opening = median_seconds(partial(tab.open, page), runs=3)
        searching = median_seconds(partial(tab.choose, "q", "figures 19"), runs=3)
    yield (
        "  the report opens in Chromium",
        f"{opening:.2f} s",
        f"{page.stat().st_size / 1e6:.1f} MB",
    )
    yield "  a search in it", f"{searching:.2f} s", ""
