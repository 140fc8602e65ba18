"""`shelflife silence --select`, and silences as JSON. test_alerts.py has what a silence mutes."""

import pytest

from integration_tests.harness import fresh
from integration_tests.harness.listener import listening

pytestmark = pytest.mark.wider


@pytest.fixture(scope="module")
def project(new_project):
    """All is stale. `raw` has a test, a folder check and dbt's own freshness."""
    project = new_project()
    for name in ("raw.orders", "raw.users", "raw.refunds", "crm.leads"):
        project.table(name, "ts timestamp", ["2026-03-11 09:00"])
    meta = {"config": {"meta": {"shelflife": {"max_staleness": "1h", "column_name": "ts"}}}}
    hour = {"error_after": {"count": 1, "period": "hour"}}
    project.source(
        "raw",
        orders=[fresh("orders", "1h", column_name="ts")],
        users={"config": {"loaded_at_field": "ts", "freshness": hour}},
        refunds=meta,
    )
    project.source("crm", leads=meta)
    project.model("revenue", "select * from {{ source('raw', 'orders') }}", fresh("revenue", "2h"))
    project.dbt("run", "--select", "revenue")
    return project


def test_a_whole_source_is_silenced_listed_and_lifted(project):
    def silence(*words):
        return project.shelflife("silence", "--format", "json", *words).json()

    assert silence() == []
    imposed = silence("--select", "source:raw", "--for", "4h", "--reason", "Upgrade")
    assert [each["asset_name"] for each in imposed] == ["raw.orders", "raw.refunds", "raw.users"]
    assert imposed[0] == {
        "check_id": "orders",
        "check_name": "orders",
        "asset_name": "raw.orders",
        "reason": "Upgrade",
        "started_at": "2026-03-11T12:00:00Z",
        "ends_at": "2026-03-11T16:00:00Z",
    }
    assert silence() == imposed
    assert silence("--select", "source:crm") == []

    with listening() as listener:
        project.write("shelflife.yml", {"alerts": {"a": {"url": f"json://{listener.address}/a"}}})
        assert project.shelflife("check", env={"no_proxy": "127.0.0.1"}).code == 1
    (alert,) = listener.received["/a"]
    assert alert["title"] == "[shop] crm.leads is stale"

    lift = ("silence", "--select", "source:raw", "--exclude", "source:raw.users", "--lift")
    assert project.shelflife(*lift).stderr == (
        "orders is no longer silenced.\nraw.refunds.ts is no longer silenced.\n"
    )
    assert project.shelflife(*lift).stderr == "The selection was not silenced.\n"
    assert silence() == imposed[2:]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--for", "1h"], "Give ASSET or --select with either"),
        (["", "--for", "1h"], "Give ASSET or --select with either"),
        (["--exclude", "orders", "--for", "1h"], "Give ASSET or --select with either"),
        (["orders", "--select", "source:raw", "--for", "1h"], "but not both"),
        (["--select", "", "--for", "1h"], "A selector is blank."),
        (["--select", "source:crm", "source:rwa", "--for", "1h"], "`source:rwa` matches nothing"),
    ],
)
def test_what_could_mute_too_much_or_too_little_is_refused(project, words, complaint):
    run = project.shelflife("silence", *words)
    assert (run.code, complaint in run.stderr) == (2, True), run.stderr
