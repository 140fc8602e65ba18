"""A report as HTML. All text is escaped; the page may load nothing, and run only its script."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

import jinja2

from ...pipeline.causes import causes_in_words
from ...pipeline.output.events import timestamp
from ...pipeline.planning.clock import utc_now
from ...pipeline.verdicts import SEVERITY
from ...shared.durations import in_words
from .causes import Cause
from .contents import Report
from .dashboards import Dashboard
from .entries import Attainment, Entry
from .past import Slot

_ASSETS = Path(__file__).parent / "assets"
_STYLES = ("base.css", "lists.css", "causes.css", "history.css")
_SCRIPTS = ("age.js", "plots.js", "filters.js")
_STATUSES = {rank: status for status, rank in SEVERITY.items()}


def compile_templates() -> jinja2.Environment:
    """This takes a tenth of a second, so do it while the warehouse is at work."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        anchor=_anchor,
        causes_in_words=causes_in_words,
        csp_hash=_csp_hash,
        in_words=in_words,
        moment=_moment,
        percent=_percent,
        series=_series,
        strokes=_strokes,
        timestamp=timestamp,
    )
    environment.tests["web_address"] = _is_web_address
    for name in environment.list_templates(extensions=["html"]):
        environment.get_template(name)
    return environment


def render(report: Report, environment: jinja2.Environment) -> str:
    page = environment.get_template("page.html").render(
        report=report, written_at=utc_now(), style=_joined(_STYLES), script=_joined(_SCRIPTS)
    )
    return page + "\n"


def _joined(names: Iterable[str]) -> str:
    return "\n".join((_ASSETS / name).read_text(encoding="utf-8") for name in names)


def _anchor(item: Entry | Dashboard | Cause) -> str:
    """The same whenever the page is written, so that a link to it lasts."""
    match item:
        case Entry():
            name = f"check-{item.check.check_id}"
        case Dashboard():
            name = f"dashboard-{item.exposure.exposure_id.partition('.')[2]}"
        case Cause():
            name = f"cause-{item.name}"
    return quote(name, safe=":")


def _csp_hash(source: str) -> str:
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"


def _is_web_address(text: str | None) -> bool:
    return (text or "").lower().startswith(("http://", "https://"))


def _moment(at: datetime) -> str:
    return f"{at.day} {at:%b %Y, %H:%M} UTC"


def _percent(attainment: Attainment) -> str:
    if attainment.per_mille is None:
        return "n/a"
    return "100%" if attainment.per_mille == 1000 else f"{attainment.per_mille / 10:.1f}%"


def _strokes(slots: Sequence[Slot]) -> dict[str, str]:
    """For each status, an SVG path with one stroke for each unbroken run of it."""
    paths: defaultdict[str, str] = defaultdict(str)
    runs = groupby(enumerate(slots), lambda item: (item[1].severity, item[1].position - item[0]))
    for (severity, _), run in runs:
        positions = [slot.position for _, slot in run]
        paths[_STATUSES[severity]] += f"M{positions[0]} 0h{len(positions)}"
    return paths


def _series(slots: Sequence[Slot], field: str) -> str:
    """A value for each slot, between commas: `-` where there is none, and nothing for a repeat."""
    values = {slot.position: getattr(slot, field) for slot in slots}
    words = [values.get(position) for position in range(max(values, default=-1) + 1)]
    return ",".join(
        "" if position and word == words[position - 1] else "-" if word is None else str(word)
        for position, word in enumerate(words)
    )
