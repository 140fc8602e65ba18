"""Run a plan's probes in batches, and hand their readings to its verdict."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from ...shared.background import in_parallel
from ...shared.grouping import grouped
from ..planning.plan import UNION, Plan, Probe
from ..verdicts import Verdict
from .blame import with_blame
from .connection import Connection, QueryError, QueryTimeoutError, Row
from .probing import Prober

_PROBES_PER_BATCH = 1000


class ProbeResults(Struct, frozen=True):
    verdicts: list[Verdict] = []
    failing: frozenset[str] = frozenset()  # the checks whose probes raised
    interruption: str | None = None  # why some checks have no verdict at all
    lost_history: bool = False  # the recorded builds could not be read

    def outdates(self, known_failing: frozenset[str]) -> bool:
        """Whether the warehouse has changed in a way that a new plan may account for."""
        has_moved_on = any(
            reading.get("type_holds") is False or reading.get("held_problem") == "unrecorded"
            for reading in (verdict.reading for verdict in self.verdicts)
        )
        is_sound = self.interruption is None
        return self.lost_history or (
            is_sound and (has_moved_on or not self.failing <= known_failing)
        )


def has_tripped(connection: Connection, plan: Plan) -> bool:
    """Whether a table or column that the plan found missing has appeared."""
    return bool(plan.tripwires) and _finds_a_row(connection, plan.tripwires)


def _finds_a_row(connection: Connection, tripwires: list[str]) -> bool:
    try:
        return bool(connection.query(UNION.join(tripwires)))
    except QueryTimeoutError:
        raise
    except QueryError:  # a tripwire may raise while its table is missing, so ask each alone
        return len(tripwires) > 1 and any(_finds_a_row(connection, [one]) for one in tripwires)


def measure(connection: Connection, plan: Plan, known_failing: frozenset[str]) -> ProbeResults:
    """The verdicts on the selected checks. Those on the lineage clock are judged last."""
    verdicts, failing = list[Verdict](), frozenset[str]()
    interruption, lost_history = None, False
    try:
        for batch in _batches(plan, verdicts):
            prober = Prober(connection, plan, known_failing)
            readings = prober.read(batch)
            verdicts += _judge(connection, plan, readings)
            failing |= prober.failing
    except QueryError as error:
        interruption = str(error)

    implied = {check.check_id for check in plan.implied_checks}
    verdicts = [verdict for verdict in verdicts if verdict.check.check_id not in implied]
    verdicts.sort(key=lambda verdict: (verdict.check.check_id, verdict.group_key or ""))
    try:
        verdicts = verdicts if interruption else with_blame(connection, plan, verdicts)
    except QueryError as error:
        interruption, lost_history = str(error), not isinstance(error, QueryTimeoutError)
    connection.free_memory()
    selected = [verdict for verdict in verdicts if verdict.check.is_selected]
    return ProbeResults(selected, failing, interruption, lost_history)


def _batches(plan: Plan, so_far: list[Verdict]) -> Iterator[list[Probe]]:
    """Probes that are judged together. The last batch needs the verdicts of those before it."""
    direct = sorted((p for p in plan.probes if p.inputs is None), key=lambda probe: probe.shape)
    for start in range(0, len(direct), _PROBES_PER_BATCH):
        yield direct[start : start + _PROBES_PER_BATCH]
    if followers := [probe for probe in plan.probes if probe.inputs is not None]:
        inputs = as_inputs(so_far)
        yield [_with_inputs(plan, probe, inputs) for probe in followers]


def as_inputs(verdicts: Iterable[Verdict]) -> dict[str, Row]:
    """By check, a row for `shelflife.sent_inputs`: its oldest group, with the newest time of any.

    A group with no time counts as the oldest.
    """
    rows = {}
    for id_, groups in grouped(verdicts, lambda verdict: verdict.check.check_id).items():
        oldest = min(groups, key=lambda verdict: verdict.known_as_of or datetime.min)  # noqa: DTZ901
        rows[id_] = {
            "check_id": id_,
            "reason": oldest.reason,
            "newest_at": max((v.newest_at for v in groups if v.newest_at), default=None),
            "known_as_of": oldest.known_as_of,
            "limit_runs_from": oldest.limit_runs_from,
        }
    return rows


def _with_inputs(plan: Plan, probe: Probe, inputs: Mapping[str, Row]) -> Probe:
    """The probe with its inputs' verdicts in its slot."""
    rows = [inputs[id_] for id_ in probe.inputs or () if id_ in inputs]
    return replace(probe, sql=plan.statement(probe.sql, rows))


def _judge(connection: Connection, plan: Plan, readings: list[Row]) -> list[Verdict]:
    by_subject = {(row["check_id"], row.get("group_key")): row for row in readings}
    by_judge: defaultdict[str, list[Row]] = defaultdict(list)
    for reading in by_subject.values():
        check = plan.by_id[reading["check_id"]]
        by_judge[check.judged_by or ""].append(check.rules | reading)
    statements = (
        statement
        for judge, subjects in by_judge.items()
        for statement in plan.judging(plan.judges[judge], subjects)
    )

    verdicts = []
    for rows in in_parallel(connection.query, statements, connection.target.threads):
        for row in rows:
            check = plan.by_id[row.pop("check_id")]
            verdicts.append(Verdict(check, by_subject[check.check_id, row["group_key"]], **row))
    return verdicts
