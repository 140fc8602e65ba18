"""Beside other tools, warm and cold."""

import shutil
from functools import partial

from . import projects, tools
from .measures import BUILD_VIEWS, Rows, check_time, project_of, secs, source_freshness_time, times
from .timing import Timing, median, run


def peers() -> Rows:
    for count in (1000, 10):
        ours = check_time(count)
        yield f"shelflife check, {count} checks", secs(ours.seconds), f"{ours.megabytes:.0f} MB"
        others = {"dbt source freshness": source_freshness_time(count)}
        others |= {t.name: t.timed(count) for t in (tools.soda(count), tools.freshcal(count))}
        for name, theirs in others.items():
            yield (
                f"  {name}",
                secs(theirs.seconds),
                times(theirs.seconds, ours.seconds, "shelflife check"),
            )


def cold() -> Rows:
    def from_nothing(tool: tools.Tool, *, is_first: bool = False) -> Timing:
        shutil.rmtree(tool.folder / "target", ignore_errors=True)
        if is_first:
            forget = "delete from shelflife__bench__runner_files"
            projects.load(tool.folder / "warehouse.duckdb", forget)
        return tool.once()

    for count in (1000, 10):
        theirs = median(partial(from_nothing, tools.source_freshness(count)), 3).seconds
        yield f"dbt source freshness, {count} tables, no target/", secs(theirs), ""
        adopted = projects.install_package(projects.with_source_freshness(count, "adopted"))
        for kind, folder in {"as tests": project_of(count), "adopted": adopted}.items():
            tool = tools.shelflife(folder)
            ours = median(partial(from_nothing, tool)).seconds
            yield f"  shelflife check, {kind}", secs(ours), times(theirs, ours, "as fast")
            first = from_nothing(tool, is_first=True).seconds
            yield "    if no runner has compiled it", secs(first), times(theirs, first, "as fast")


def postgres(count: int = 1000) -> Rows:
    from .postgres import point_at, query_seconds, server

    with server(count) as login:
        dbts = tools.source_freshness(count, "postgres-freshness")
        folder = projects.with_shelflife(count, "postgres")
        point_at(login, dbts.folder)
        run(BUILD_VIEWS, point_at(login, folder), codes=(0,))
        ours, theirs = tools.shelflife(folder).timed(count, runs=7), dbts.timed(count, runs=3)
        yield (
            f"PostgreSQL: shelflife check, {count} checks",
            secs(ours.seconds),
            f"{ours.megabytes:.0f} MB",
        )
        yield (
            f"  {dbts.name}",
            secs(theirs.seconds),
            times(theirs.seconds, ours.seconds, "shelflife check"),
        )
        for view in ("freshness_status", "freshness_latest"):
            yield f"  {view}", secs(query_seconds(login, f"select * from analytics.{view}")), ""
