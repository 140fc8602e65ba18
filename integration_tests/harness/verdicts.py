"""Asks `dbt test`, `freshness_status` and the runner for verdicts, and holds them to agree."""

from dataclasses import dataclass
from datetime import datetime

from integration_tests.harness import engine

MINUTE, HOUR, DAY = 60, 3600, 86400
WORST_FIRST = ["error", "fail", "warn", "pass"]
IN_DBT = {"error": {"error", "fail"}, "fail": {"fail"}, "warn": {"warn"}, "pass": {"pass"}}


@dataclass(frozen=True)
class Containing:
    """Equal to any text that holds this text, in any letter case."""

    text: str

    def __eq__(self, other):
        return isinstance(other, str) and self.text.lower() in other.lower()

    __hash__ = None


def verdict(status, reason, age, columns):
    return {"status": status, "reason": reason, "staleness_seconds": age, **columns}


def passes(age, **columns):
    return verdict("pass", None, age, columns)


def warns(reason, age, **columns):
    return verdict("warn", reason, age, columns)


def fails(reason, age=None, **columns):
    return verdict("fail", reason, age, columns)


def errors(reason, message):
    return verdict("error", reason, None, {"message": Containing(message)})


def plain(row):
    """A row with its times as `2026-03-11 12:00:00`, whether SQL or JSON gave them."""

    def text(time):
        return str(datetime.fromisoformat(str(time)).replace(microsecond=0, tzinfo=None))

    return {k: text(v) if v and k.endswith(("_at", "_timestamp")) else v for k, v in row.items()}


def by_check(rows):
    """Rows of `freshness_status` as {check_id: {group_key: row}}."""
    checks = {}
    for row in rows:
        groups = checks.setdefault(row["check_id"], {})
        assert row["group_key"] not in groups, f"judged twice: {row}"
        groups[row["group_key"]] = plain(row)
    return checks


def statuses_of_tests(project):
    """dbt v2 skips the tests downstream of one that fails, so those are run again."""
    statuses = project.dbt("test", check=False).statuses
    while skipped := [name for name, status in statuses.items() if status == "skipped"]:
        again = project.dbt("test", "--select", *skipped, check=False).statuses
        assert set(again.values()) != {"skipped"}
        statuses |= again
    return statuses


@dataclass(frozen=True)
class Verdicts:
    dbt: dict
    view: dict
    runner: dict

    @classmethod
    def of(cls, project, *, build=True):
        """Builds the project, unless told not to, and asks all three."""
        if build:
            project.dbt("run")
        return cls(
            dbt=statuses_of_tests(project),
            view=by_check(project.sql("select * from freshness_status")),
            runner=by_check(project.shelflife("status", "--format", "json").json()),
        )

    def assert_check(self, check_id, expected, *, has_test=True):
        """`expected` is some columns of the check's one row, as `passes` and its kin give them."""
        self.assert_groups(check_id, {None: expected}, has_test=has_test)

    def assert_checks(self, expected):
        """The same for many checks, by id, so that a failure shows all that differ."""
        found = {id_: {c: self.view[id_][None][c] for c in e} for id_, e in expected.items()}
        assert found == expected
        for check_id, columns in expected.items():
            self.assert_check(check_id, columns)

    def assert_groups(self, check_id, expected, *, has_test=True):
        """`expected` is {group_key: columns}. An adopted check has no test of its own."""
        rows = self.view[check_id]
        if engine.is_v2 and has_test:  # the build that is tested drops a test's description
            expected = {k: e | {"description": None} for k, e in expected.items()}
        assert {key: {c: rows[key][c] for c in expected.get(key, ())} for key in rows} == expected
        assert self.runner[check_id] == rows
        if has_test:
            worst = min((row["status"] for row in rows.values()), key=WORST_FIRST.index)
            assert self.dbt[check_id] in IN_DBT[worst]
