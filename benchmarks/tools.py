"""Each freshness checker on the same tables: how to set it up, run it, and read what it found."""

import json
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import projects
from .timing import Timing, median, run

ENVIRONMENTS = {
    "dbt-1.11": ["dbt-core~=1.11.0", "dbt-duckdb==1.12.0"],
    "soda": ["soda-core-duckdb==3.5.6", "setuptools"],
    "freshcal": ["freshcal[duckdb]==0.1.3"],
}


@dataclass(frozen=True)
class Tool:
    name: str
    folder: Path
    command: list[str | Path]
    find_stale: Callable[[str], set[str]]
    codes: tuple[int, ...] = (1,)

    def once(self) -> Timing:
        return run(self.command, self.folder, self.codes)

    def timed(self, count: int, runs: int = 5) -> Timing:
        """Its time, provided that it names the stale tables and no others."""
        timing = median(self.once, runs)
        if self.find_stale(timing.output) != projects.stale_tables(count):
            raise SystemExit(f"{self.name} reported other tables:\n{timing.output[-3000:]}")
        return timing


def shelflife(folder: Path) -> Tool:
    pattern = r'^freshness_violation asset=\S*"(t\d+)"\] .* reason=too_old'
    return Tool("shelflife check", folder, ["shelflife", "check"], _finder(pattern))


def source_freshness(count: int, name: str = "freshness") -> Tool:
    folder = projects.with_source_freshness(count, name)
    command: list[str | Path] = ["dbt", "source", "freshness"]
    return Tool("dbt source freshness", folder, command, _finder(r"ERROR STALE .*raw\.(t\d+)"))


def dbt_test(name: str, folder: Path) -> Tool:
    return Tool(name, folder, ["dbt", "test"], _finder(r"FAIL 1 \w+_raw_(t\d+)"))


def soda(count: int) -> Tool:
    programs, folder = _peer("soda", count)
    source = {"type": "duckdb", "path": "warehouse.duckdb", "read_only": True}
    checks = {
        f"checks for raw.{table}": [{"freshness(loaded_at) < 24h": {"name": table}}]
        for table in projects.table_names(count)
    }
    projects.write(folder / ".soda/config.yml", {"send_anonymous_usage_stats": False})
    projects.write(folder / "configuration.yml", {"data_source bench": source})
    projects.write(folder / "checks.yml", checks)
    command = [programs / "soda", "scan", "-d", "bench", "-c", "configuration.yml", "checks.yml"]
    return Tool("Soda Core", folder, command, _finder(r"(t\d+) \[FAILED\]"), codes=(2,))


def freshcal(count: int) -> Tool:
    programs, folder = _peer("freshcal", count)
    rule = {"loaded_at_field": "loaded_at", "grace": "24h", "observed_timezone": "UTC"}
    sources = [
        {"name": table, "relation": f"raw.{table}", **rule}
        | {"schedule": {"kind": "cron", "cron": "0 0 * * *", "timezone": "UTC"}}
        for table in projects.table_names(count)
    ]
    connection = {"type": "duckdb", "path": "warehouse.duckdb"}
    settings = {"version": 1, "connection": connection, "sources": sources}
    projects.write(folder / "freshcal.yml", json.dumps(settings))
    return Tool("FreshCal", folder, [programs / "freshcal", "check"], _finder(r"^(t\d+) +OVERDUE"))


def _finder(pattern: str) -> Callable[[str], set[str]]:
    return lambda output: set(re.findall(pattern, output, re.MULTILINE))


def programs_of(name: str) -> Path:
    """The programs of a tool's own environment, which pip compiles."""
    environment = projects.WORK / f"env-{name}"
    if not (environment / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        install = [environment / "bin/pip", "install", "--quiet", *ENVIRONMENTS[name]]
        subprocess.run(install, check=True)
        (environment / "installed").touch()
    return environment / "bin"


def _peer(name: str, count: int) -> tuple[Path, Path]:
    """The peer's programs, and its tables."""
    programs, folder = programs_of(name), projects.new_folder(f"{name}-{count}")
    tables = projects.tables_sql(count)
    projects.load(folder / "warehouse.duckdb", tables, python=programs / "python")
    return programs, folder
