"""What the package adds to dbt's own commands, and what its views cost."""

import shutil
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import yaml

from . import projects, tools
from .measures import (
    BUILD_VIEWS,
    Rows,
    duckdb_seconds,
    hooks_seconds,
    project_of,
    secs,
    source_freshness_time,
    tick_seconds,
    times,
)
from .timing import median, run


def dbt() -> Rows:
    folder, plain = project_of(1000), projects.with_one_line_test(1000)
    theirs = tools.dbt_test("the one-line test", plain).timed(1000, runs=3).seconds
    ours = tools.dbt_test("shelflife.fresh", folder).timed(1000, runs=3).seconds
    yield (
        "dbt test, 1000 checks",
        secs(ours),
        times(ours, theirs, f"a one-line test's {secs(theirs)}"),
    )

    for command in ("compile", "docs generate"):
        (log := folder / "logs/dbt.log").unlink()
        seconds = run(["dbt", *command.split(), "--log-file-max-bytes", "0"], folder).seconds
        queries = log.read_text().count('/* {"app": "dbt"')
        yield f"dbt {command}, 1000 checks", secs(seconds), f"{queries} queries"

    parse = ["dbt", "parse", "--no-partial-parse"]
    ours, theirs = (median(partial(run, parse, at), 3).seconds for at in (folder, plain))
    yield (
        "dbt parse, 1000 checks, in full",
        secs(ours),
        times(ours, theirs, f"a one-line test's {secs(theirs)}"),
    )

    unhooked = projects.new_folder("unhooked")
    shutil.copytree(folder, unhooked, dirs_exist_ok=True)
    settings = unhooked / "dbt_packages/shelflife/dbt_project.yml"
    kept = {
        k: v for k, v in yaml.safe_load(settings.read_text()).items() if not k.startswith("on-run")
    }
    projects.write(settings, kept)
    one = ["dbt", "run", "--select", "one_model"]
    ours, theirs = (median(partial(run, one, at, (0,))).seconds for at in (folder, unhooked))
    yield (
        "dbt run of one model, 1000 checks",
        secs(ours),
        times(ours, theirs, "the same with no hooks"),
    )


def views() -> Rows:
    run(BUILD_VIEWS, project_of(1000), codes=(0,))
    ours, theirs = (
        duckdb_seconds(project_of(1000), "from freshness_status"),
        source_freshness_time(1000),
    )
    yield (
        "freshness_status, 1000 checks",
        secs(ours),
        f"{theirs.seconds / ours:.0f} times as fast as dbt's",
    )
    run(BUILD_VIEWS, project_of(5000), codes=(0,))
    yield (
        "freshness_status, 5000 checks",
        secs(duckdb_seconds(project_of(5000), "from freshness_status", runs=3)),
        "",
    )


def lineage(count: int = 5000) -> Rows:
    """The lineage clock, beside the same project with a column in each model's check."""
    folder, middle = projects.deep(count), f"m{count // 2}"
    run(["dbt", "parse"], folder, codes=(0,))
    yield f"the first dbt run of {count} models, {count // 10} deep", *_hooks(folder)
    yield "  a later one", *_hooks(folder)
    yield "  of one model", *_hooks(folder, "--select", middle, runs=3)

    by_column = projects.new_folder(f"columns-{count}")
    shutil.copytree(folder, by_column, dirs_exist_ok=True)
    projects.check_layers(by_column, column_name="loaded_at")
    run(BUILD_VIEWS, by_column, codes=(0,))
    yield "  of one model, with no lineage check", *_hooks(by_column, "--select", middle, runs=3)

    for state, days in {"every check passes": 0, "every check fails": 2}.items():
        now = datetime.now(UTC).replace(tzinfo=None) + timedelta(days=days)
        ours, theirs = (
            tick_seconds(at, now, runs=3, clock=time.process_time) for at in (folder, by_column)
        )
        yield f"a tick's CPU time, {state}", secs(ours), times(ours, theirs, "column checks")
    ours, theirs = (
        duckdb_seconds(at, "from freshness_status", runs=1, clock=time.process_time)
        for at in (folder, by_column)
    )
    yield "freshness_status's CPU time", secs(ours), times(ours, theirs, "column checks")

    last_tenth = projects.table_names(count // 5)[-count // 50]
    for title, edit in {
        "a new ref": partial(projects.add_ref, folder / f"models/layers/{middle}.sql", "m0"),
        "a new limit for every model": partial(projects.check_layers, folder, max_staleness="25h"),
        "a new limit for a source behind a tenth": partial(_tighten, folder, last_tenth),
    }.items():
        edit()
        run(["dbt", "parse"], folder, codes=(0,))
        yield f"the first dbt run of one model after {title}", *_hooks(folder, "--select", middle)


def _tighten(folder: Path, source: str) -> None:
    declared = yaml.safe_load((folder / "models/sources.yml").read_text())
    for table in declared["sources"][0]["tables"]:
        if table["name"] == source:
            table.update(projects.declared(max_staleness="12h"))
    projects.write(folder / "models/sources.yml", declared)


def _hooks(folder: Path, *selection: str, runs: int = 1) -> tuple[str, str]:
    """The time that dbt reports for the hooks, and what that adds to the rest of the process."""
    hooks, rest = hooks_seconds(folder, *selection, runs=runs)
    return f"{secs(hooks)} in hooks", f"adds {hooks / rest:.1%} to {secs(rest)}"
