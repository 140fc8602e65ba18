"""Why a check or an exposure has its status, for people."""

import click

from ...pipeline.sensor import Sensor
from ...pipeline.verdicts import Verdict
from ...shared.console import say
from ...shared.errors import ExitCode
from . import facts, path, surroundings
from .case import INCIDENT_DAYS, Case, investigate
from .document import as_json
from .layout import labelled, section


def explain(sensor: Sensor, name: str, format_: str = "text") -> tuple[str, ExitCode]:
    """Text has colour, which click.echo takes out unless it writes to a terminal."""
    cases = investigate(sensor, name)
    if remark := cases[0].plan.clock.remark:
        say(remark)
    code = ExitCode.VIOLATION if any(case.is_violation for case in cases) else ExitCode.FRESH
    if format_ == "json":
        return as_json(cases), code
    return f"\n\n{click.style('─' * 72, dim=True)}\n\n".join(map(_as_text, cases)), code


def _as_text(case: Case) -> str:
    blocks = [
        facts.headline(case),
        section("How the data got here", path.drawn(path.paths(case))),
        section("Failed builds", surroundings.failed_builds(case)),
        section("Sources behind it, with no check", surroundings.unchecked(case)),
        labelled("Exposure", facts.exposure(case)),
    ]
    upstream = section("Upstream, furthest first", surroundings.upstream(case))
    if (verdict := case.verdict) is None:
        blocks += [upstream]
    else:
        incidents = surroundings.incidents(case.incidents, verdict.checked_at)
        blocks += [
            labelled("Check", facts.declaration(verdict.check, case.plan)),
            section("Groups", surroundings.groups(case.groups)),
            labelled(_about("Measured", verdict), facts.measured(verdict)),
            labelled(_about("Against the limits", verdict), facts.against_the_limits(verdict)),
            upstream,
            section("Exposures downstream", surroundings.exposures(case)),
            section(f"Incidents in the last {INCIDENT_DAYS} days", incidents),
            facts.probe(verdict.check, case.plan),
        ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _about(heading: str, verdict: Verdict) -> str:
    return heading if verdict.group_key is None else f"{heading}, for [{verdict.group_key}]"
