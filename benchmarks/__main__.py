"""`python -m benchmarks [SECTION...]` prints a Markdown table. By default it runs them all.

`lineage=500` runs that section on so many models.
"""

import compileall
import os
import sys

from integration_tests.harness.telemetry import NO_TELEMETRY

from . import commands, package, peers, standin, ticks, weight, year
from .projects import ROOT
from .simulated import fortnight, looks, real_day

SECTIONS = {
    section.__name__: section
    for section in (
        *(peers.peers, peers.cold, peers.postgres),
        *(ticks.tick, ticks.scale, ticks.holidays, ticks.dlt, ticks.mixed, year.year),
        *(weight.weight, package.dbt, package.views, package.lineage),
        *(commands.commands, standin.snowflake),
        *(fortnight.rebuilding, real_day.real_day, looks.looks),
    )
}

os.environ.update(NO_TELEMETRY)
compileall.compile_dir(ROOT / "runner", quiet=1)

chosen = [word.split("=") for word in sys.argv[1:] or SECTIONS]
if not all(name in SECTIONS and (not size or name == "lineage") for name, *size in chosen):
    sys.exit(f"Choose sections from: {' '.join(SECTIONS)}")
print("| What | Figure | Compared |\n|---|---|---|")
for name, *size in chosen:
    for row in SECTIONS[name](*map(int, size)):
        print(f"| {' | '.join(row)} |", flush=True)
