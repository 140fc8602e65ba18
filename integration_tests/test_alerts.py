"""Alerts, silences, the heartbeat and metrics, against an HTTP and an SMTP server on loopback."""

import email
import email.policy
import io
import json
import logging
import socket
import sys
import threading
import time
from contextlib import redirect_stderr, redirect_stdout
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain
from urllib.parse import urlsplit

import pytest
import requests
from aiosmtpd.controller import Controller
from msgspec.structs import replace
from prometheus_client.parser import text_string_to_metric_families

from integration_tests.harness import Run, fresh
from integration_tests.harness.ticks import Ticks
from shelflife.pipeline.alerts import apprise_client, delivery, outbox, silences
from shelflife.pipeline.alerts.claims import Claim
from shelflife.pipeline.alerts.digest import build_digest
from shelflife.pipeline.alerts.notices import Notice
from shelflife.pipeline.alerts.tracking import NoticeTracker
from shelflife.pipeline.alerts.wording import AlertWriter
from shelflife.pipeline.config.reading import read_settings
from shelflife.pipeline.history.incidents import Standing
from shelflife.pipeline.history.recording import Recorded
from shelflife.pipeline.history.store import History
from shelflife.pipeline.output.events import EventLog
from shelflife.pipeline.tick import Ticker
from shelflife.shared.errors import ShelflifeError

SECRET = "s3cr3t-t0ken"
HOSTILE = (
    '<!channel> @here <at>all</at> <b>é</b> [pay](http://localhost/) *100%* it\'s "q" \\\nnext'
)
SERVICES = {
    "slack": "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ",
    "teams": "workflow://localhost/workflow/signature",
    "discord": "discord://1234567890/abcdefghijklmnop",
    "mattermost": "mmost://localhost/token",
}
PAGERDUTY = "pagerduty://routingkey@apikey"


class Hooks(ThreadingHTTPServer):
    """Keeps what it is sent, by the first part of the path. Those in `down` answer 503,
    and the others whatever status `on_request` gives, or 200.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Hook)
        self.address = f"127.0.0.1:{self.server_port}"
        self.received, self.down, self.on_request = [], set(), lambda _name: None

    def take(self, name):
        taken = [body for to, body in self.received if to == name]
        self.received = [entry for entry in self.received if entry[0] != name]
        return taken


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        name = urlsplit(self.path).path.split("/")[1]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status = self.server.on_request(name) or (503 if name in self.server.down else 200)
        if status == 200:
            self.server.received.append((name, json.loads(body or "null")))
        self.send_response(status)
        self.send_header("Location", "/login")
        self.end_headers()
        self.wfile.write(b"ok")

    do_GET = do_POST  # noqa: N815

    def log_message(self, *_):
        pass


class Mailbox(list):
    refused = ()

    async def handle_RCPT(self, _server, _session, envelope, address, _options):  # noqa: N802
        if address in self.refused:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):  # noqa: N802
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@pytest.fixture
def hooks(monkeypatch, pytestconfig):
    """Whatever host this process asks for, the request goes to this server, under `service`."""
    server = Hooks()
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    request = requests.Session.request

    def to_loopback(session, method, url, **options):
        is_ours = urlsplit(url).netloc == server.address
        session.trust_env = False
        return request(
            session, method, url if is_ours else f"http://{server.address}/service", **options
        )

    def look_up(host, *arguments, real=socket.getaddrinfo, **options):
        assert host in {"127.0.0.1", "localhost"}
        return real(host, *arguments, **options)

    monkeypatch.setattr(requests.Session, "request", to_loopback)
    if not pytestconfig.getoption("--snowflake-account"):
        monkeypatch.setattr(socket, "getaddrinfo", look_up)
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def root_log(caplog):
    """All that a host's own log handler would see."""
    caplog.set_level(logging.DEBUG)
    handler = logging.StreamHandler(io.StringIO())
    logging.getLogger().addHandler(handler)
    yield handler.stream
    logging.getLogger().removeHandler(handler)


def declare_orders(project, limit="1h"):
    meta = {"owner": "ingest", "runbook": "https://localhost/runbooks/orders"}
    orders = fresh(
        "orders_arrive",
        limit,
        column_name="ts",
        warn_after="30m",
        description="The till exports every 15 minutes.",
        config={"meta": meta},
    )
    stores = fresh("stores", "1h", column_name="ts", group_by="store", description=HOSTILE)
    project.source("raw", orders=[orders], stores=[stores])


@pytest.fixture(scope="module")
def project(new_project, warehouse):
    """raw.orders feeds the marts, of which the even are due in 2 hours and the odd in 3."""
    project = new_project(warehouse)
    project.marts = 4 if warehouse == "snowflake" else 40  # the stand-in is slow to read SQL
    for table in ("raw.orders", "raw.stores", "raw.early", "raw.late"):
        project.table(table, "ts timestamp, store varchar")
    declare_orders(project)
    for n in range(project.marts):
        finance = {"tags": ["finance"], "meta": {"owner": "Finance"}} if n < 2 else {}
        check = fresh(f"mart_{n:02}", f"{2 + n % 2}h", column_name="ts", config=finance)
        project.model(f"mart_{n:02}", "select * from {{ source('raw', 'orders') }}", check)
    build_marts(project)
    exposure = {"type": "dashboard", "owner": {"name": "Ann"}, "depends_on": ["ref('mart_00')"]}
    project.write("models/exposures.yml", {"exposures": [{"name": "revenue", **exposure}]})
    project.ticks = Ticks(project)
    return project


def build_marts(project):
    views = [
        f"create or replace view mart_{n:02} as select * from raw.{('early', 'late')[n % 2]}"
        for n in range(project.marts)
    ]
    for statement in views if project.warehouse.name == "snowflake" else [";".join(views)]:
        project.sql(statement)


class Bench:
    """All is fresh at first. `tick` moves the clock on, and keeps fresh what has not `stalled`."""

    def __init__(self, project, hooks):
        self.project, self.hooks, self.sensor = project, hooks, project.ticks.sensor
        self.stalled = set()
        self.now = project.ticks.now = project.ticks.now.replace(hour=0, minute=0) + timedelta(9)
        self.ticker = Ticker(self.sensor, EventLog("json"))
        # A runner's first tick with a channel is special: it resolves a page, in case one is open.
        self.channels(warm_up={})
        self.tick("warm_up")
        with self.history() as history, history.transaction():
            for table in ("notices", "channel_claims", "silences", "groups", "alarms", "cursors"):
                history.write(f"delete from {history.plan.state.tables[table].relation}")
        self.channels(team={})

    def channels(self, more=None, /, **channels):
        alerts = {
            name: {"url": f"json://{self.hooks.address}/{name}/{SECRET}"} | settings
            for name, settings in channels.items()
        }
        self.project.write("shelflife.yml", {"alerts": alerts} | (more or {}))

    def history(self):
        return self.sensor.history(self.sensor.compiled())

    def tick(self, channel="team", **time):
        """The titles that the channel got. `bodies` and `run` hold the rest."""
        self.now += timedelta(**time)
        self.sensor.set_clock = self.now
        with self.sensor.connect(self.sensor.compiled()) as connection:
            for table in {"orders", "stores", "early", "late"} - self.stalled:
                row = f"select '{self.now}'::timestamp as ts, 'north' as store"
                connection.session().query(
                    f"truncate raw.{table}; insert into raw.{table} {row}"  # views stand on it
                    if self.project.warehouse.name == "postgres"
                    else f"create or replace table raw.{table} as {row}"
                )
        return self.run_tick(channel)

    def run_tick(self, channel="team"):
        stdout, stderr = io.StringIO(), io.StringIO()
        with redirect_stdout(stdout), redirect_stderr(stderr):
            code = self.ticker.tick()
        self.run = Run(code, stdout.getvalue(), stderr.getvalue())
        assert SECRET not in self.run.output
        return self.titles(channel)

    def titles(self, channel):
        messages = self.hooks.take(channel)
        self.bodies = [message["message"] for message in messages]
        return [message["title"].removeprefix("[shop] ") for message in messages]

    def pages(self):
        return [(e["event_action"], e["dedup_key"]) for e in self.hooks.take("service")]

    def errors(self):
        lines = self.run.events("freshness_error")
        return [(line.get("stage"), line.get("channel"), line["message"]) for line in lines]

    def silence(self, name, **length):
        with self.history() as history:
            checks = history.plan.named(name, "")
            silences.impose(history, checks, timedelta(**length), None)

    def stored(self, table):
        with self.history() as history:
            return history.select(history.plan.state.selects[table])


@pytest.fixture
def bench(project, hooks):
    return Bench(project, hooks)


duckdb_only = pytest.mark.parametrize("warehouse", ["duckdb"], indirect=True)
EVERYTHING = {"orders", "early", "late"}
STALE = ["raw.orders is stale"]


# An incident


def test_twelve_stale_ticks_are_twelve_lines_one_alert_and_one_recovery(bench):
    bench.stalled = {"orders"}
    assert bench.tick(minutes=61) == STALE
    assert bench.bodies == [
        (
            "raw.orders (orders_arrive): Last updated 1h 1m ago, over the limit of 1h.\n"
            "About: The till exports every 15 minutes.\n"
            "Owner: ingest\n"
            "Runbook: https://localhost/runbooks/orders\n"
            "Chase the data of raw.orders.\n"
            "Affects: revenue"
        )
    ]
    for _ in range(11):
        assert bench.tick(minutes=1) == []
        assert (bench.run.code, len(bench.run.events("freshness_violation"))) == (1, 1)
    bench.stalled = set()
    assert bench.tick(minutes=1) == ["raw.orders recovered after 12m"]
    assert bench.tick(minutes=15) == bench.stored("notices") == []


@duckdb_only
def test_a_channel_hears_from_its_min_status_and_at_once_when_it_gets_worse(bench):
    bench.channels(team={"min_status": "warn"}, plain={}, platform={"min_status": "error"})
    bench.stalled = {"orders"}
    assert (bench.tick(minutes=40), bench.titles("plain")) == (["raw.orders has a warning"], [])
    assert (bench.tick(minutes=30), bench.titles("plain")) == (STALE, STALE)

    bench.project.sql(f"update raw.orders set ts = '{bench.now - timedelta(minutes=40)}'")
    assert bench.tick(minutes=1) == []
    assert bench.titles("plain") == ["raw.orders recovered after 1m"]
    assert (bench.tick(minutes=15), bench.titles("plain")) == ([], [])
    assert (bench.tick(minutes=15), bench.titles("plain")) == (STALE, STALE)  # a new incident
    assert bench.titles("platform") == []


@duckdb_only
def test_an_error_that_turns_into_a_failure_is_no_recovery(bench, monkeypatch):
    bench.channels(team={"min_status": "error"}, plain={})
    bench.stalled = {"orders"}
    bench.tick(hours=2)
    assert bench.titles("plain") == STALE
    with monkeypatch.context() as patch:
        alter_verdicts(patch, "orders_arrive", status="error")
        assert bench.tick(minutes=1) == bench.titles("plain") == ["raw.orders cannot be measured"]
    assert bench.tick(minutes=1) == ["raw.orders can be measured again, and is stale, after 1m"]
    assert bench.titles("plain") == []


def alter_verdicts(patch, check_id, **changes):
    """Breaking a table for real would cost two compiles."""
    from shelflife.pipeline import sensor

    measure = sensor.measure

    def altered(*arguments):
        found = measure(*arguments)
        verdicts = [
            replace(v, **changes) if v.check.check_id == check_id else v for v in found.verdicts
        ]
        return replace(found, verdicts=verdicts)

    patch.setattr(sensor, "measure", altered)


@duckdb_only
def test_one_reminder_covers_every_cause(bench):
    bench.stalled = {"orders"}
    assert bench.tick(hours=2) == STALE
    bench.stalled = {"orders", "stores"}
    assert bench.tick(hours=2) == ["raw.stores is stale"]
    assert bench.tick(minutes=119) == []
    assert bench.tick(minutes=1) == ["Reminder: raw.orders is stale; 1 more asset in trouble"]
    assert "Open for 4h, since" in bench.bodies[0]
    assert bench.tick(hours=3) == []


@duckdb_only
def test_editing_a_limit_alerts_nobody_and_removing_a_check_is_no_recovery(bench, request):
    request.addfinalizer(lambda: declare_orders(bench.project))
    bench.stalled = {"orders", "stores"}
    assert bench.tick(hours=2) == ["raw.orders is stale; 1 more asset in trouble"]
    bench.project.source("raw", orders=[fresh("orders_arrive", "90m", column_name="ts")])
    assert bench.tick(minutes=5) == ["raw.stores [north] is no longer checked, after 5m"]
    assert bench.run.events("freshness_violation")[0]["max_staleness_seconds"] == 5400


@duckdb_only
def test_a_group_that_stays_stale_holds_back_no_other_groups_recovery(bench):
    bench.stalled = {"stores"}
    bench.project.insert("raw.stores", [(bench.now, "south")])
    assert bench.tick(hours=2) == ["raw.stores is stale"]
    bench.project.insert("raw.stores", [(bench.now, "south")])
    assert bench.tick(minutes=5) == ["raw.stores [south] recovered after 5m"]


# Root cause


def test_a_stalled_source_is_one_message_then_asks_for_a_rebuild_and_is_over(bench):
    marts = bench.project.marts
    bench.channels(team={}, finance={"tags": "FINANCE", "owners": ["finance", "audit"]})
    bench.stalled = EVERYTHING
    assert (bench.tick(minutes=90), bench.titles("finance")) == (STALE, [])

    assert bench.tick(hours=1) == []
    assert bench.titles("finance") == ["mart_00 is stale because of raw.orders"]
    assert bench.bodies == [
        (
            "mart_00: Last updated 2h 30m ago, over the limit of 2h.\n"
            "Owner: Finance\n"
            "Root cause: raw.orders (orders_arrive): Last updated 2h 30m ago, over the limit"
            " of 1h. Its owner is ingest.\n"
            "Chase the data of raw.orders.\n"
            "Affects: revenue"
        )
    ]
    assert (bench.tick(hours=1), bench.titles("finance")) == ([], [])
    assert len(bench.run.events("freshness_violation")) == marts + 1
    assert bench.tick(hours=2) == [f"Reminder: raw.orders is stale, with {marts} checks behind it"]
    assert "\n- mart_02: Last updated 5h 30m ago, over the limit of 2h.\n" in bench.bodies[0]

    bench.stalled = {"early", "late"}
    assert bench.tick(minutes=10) == [
        f"raw.orders recovered after 4h 10m; {marts} assets need only a rebuild"
    ]
    assert bench.titles("finance") == ["2 assets need only a rebuild"]
    bench.stalled = {"late"}
    assert (bench.tick(minutes=10), bench.titles("finance")) == ([], [])
    bench.stalled = set()
    assert bench.tick(minutes=10) == [f"{marts} checks behind raw.orders recovered after 3h 30m"]
    assert bench.titles("finance") == ["2 checks behind raw.orders recovered after 3h 30m"]


@duckdb_only
def test_what_is_behind_a_cause_alerts_if_it_is_worse_or_has_no_root_cause(bench, monkeypatch):
    bench.channels(team={"repeat_every": "1 day"})
    bench.stalled = {"orders", "late"}
    assert bench.tick(hours=4) == ["raw.orders is stale, with 20 checks behind it"]
    with monkeypatch.context() as patch:
        alter_verdicts(patch, "mart_39", status="error", message="Cannot be measured: gone.")
        assert bench.tick(minutes=1) == ["raw.orders is stale, with 20 checks behind it"]
        assert "Behind it, 20 checks:\n- mart_39: Cannot be measured: gone." in bench.bodies[0]

    bench.stalled = {"late", "early"}
    assert bench.tick(hours=3) == ["mart_00 is stale; 19 more assets in trouble"]
    assert "\nRebuild it, with dbt build --select +mart_00.\n" in bench.bodies[0]
    bench.stalled = {"late"}
    bench.tick(hours=24)
    assert "Root cause: raw.orders, which has since recovered." in bench.bodies[0]


# Delivery


def test_a_channel_that_was_down_catches_up_and_the_others_hear_once(bench):
    bench.channels({"heartbeat_url": f"http://{bench.hooks.address}/beat/{SECRET}"}, team={}, b={})
    bench.hooks.down = {"team"}
    bench.stalled = {"orders"}
    assert (bench.tick(hours=2), bench.titles("b")) == ([], STALE)
    assert (bench.run.code, bench.errors()) == (3, [("alert", "team", "Not delivered: HTTP 503.")])
    assert bench.hooks.take("beat") == []

    bench.hooks.down = set()
    assert (bench.tick(minutes=1), bench.titles("b"), bench.run.code) == (STALE, [], 1)
    assert bench.hooks.take("beat") == [None]
    assert SECRET not in str([bench.stored(table) for table in ("notices", "channel_claims")])

    bench.hooks.down = {"beat"}
    bench.tick(minutes=1)
    assert (bench.run.code, bench.errors()) == (
        3,
        [("heartbeat", None, "Not delivered: HTTP 503.")],
    )


@duckdb_only
def test_a_channel_that_answers_after_six_seconds_hears_once(bench):
    bench.hooks.on_request = lambda _: time.sleep(6)
    bench.stalled = {"orders"}
    assert (bench.tick(hours=2), bench.errors(), bench.tick(minutes=1)) == (STALE, [], [])


@duckdb_only
def test_a_redirect_to_a_login_page_is_a_failed_delivery(bench):
    bench.hooks.on_request = lambda name: name == "team" and 302
    bench.stalled = {"orders"}
    bench.tick(hours=2)
    why = "Not delivered: HTTP 302, a redirect. Give the URL that takes the message, with no login."
    assert (bench.run.code, bench.errors()) == (3, [("alert", "team", why)])
    assert bench.hooks.received == []
    bench.hooks.on_request = lambda _: None
    assert bench.tick(minutes=1) == STALE


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@duckdb_only
@pytest.mark.parametrize("others", ["to=ann@a.test,bob@a.test", "to=bob@a.test&cc=ann@a.test"])
def test_a_refused_recipient_catches_up_and_the_other_hears_once(bench, others, request):
    mailbox = Mailbox()
    server = Controller(mailbox, hostname="127.0.0.1", port=free_port())
    server.start()
    request.addfinalizer(server.stop)
    bench.channels(mail={"url": f"mailto://127.0.0.1:{server.port}?from=us@a.test&{others}"})

    def heard(**time):
        mailbox.clear()
        bench.tick(**time)
        return [(mail["To"][:3], mail["Subject"].split()[2]) for mail in mailbox]

    mailbox.refused, bench.stalled = ["ann@a.test"], {"orders"}
    assert [heard(hours=2), heard(minutes=1)] == [[("bob", "is")], []]
    why = "Not delivered to every recipient: unreachable, or it refused."
    assert (bench.run.code, bench.errors()) == (3, [("alert", "mail", why)])
    assert "a.test" not in str(bench.stored("channel_claims"))
    bench.stalled = set()
    assert heard(minutes=1) == [("bob", "recovered")]
    mailbox.refused = []
    assert heard(minutes=1) == [("ann", "is"), ("ann", "recovered")]
    assert (heard(minutes=1), bench.run.code) == ([], 0)


@duckdb_only
def test_mail_reports_an_incident_that_came_and_went_while_its_server_was_down(bench, root_log):
    port = free_port()
    url = f"mailto://127.0.0.1:{port}?from=shelflife@example.test&to=data@example.test&x={SECRET}"
    bench.channels(mail={"url": url}, team={})
    bench.stalled = {"orders"}
    bench.tick(hours=2)
    bench.stalled = set()
    bench.tick(minutes=20)
    assert bench.errors() == [("alert", "mail", "Not delivered: unreachable, or it refused.")]

    mailbox = Mailbox()
    server = Controller(mailbox, hostname="127.0.0.1", port=port)
    server.start()
    try:
        bench.tick(minutes=1)
        bench.stalled = {"stores"}
        bench.tick(hours=2)
    finally:
        server.stop()
    assert [mail["Subject"] for mail in mailbox] == [
        "[shop] raw.orders recovered after 20m",
        "[shop] raw.stores is stale",
    ]
    assert mailbox[1].get_content_type() == "text/plain"
    assert " ".join(HOSTILE.split()) in mailbox[1].get_content().replace("\u200b", "")
    assert "250 OK" in root_log.getvalue()
    assert SECRET not in root_log.getvalue()


def test_overlapping_runners_send_once_and_a_killed_one_loses_nothing(bench, monkeypatch):
    def die(_alerts):
        raise KeyboardInterrupt

    bench.stalled = {"orders"}
    with monkeypatch.context() as patch:
        patch.setattr(outbox, "deliver_with_backlog", die)
        with pytest.raises(KeyboardInterrupt):
            bench.tick(hours=2)
    assert bench.tick(minutes=4) == []

    codes = []
    other = Ticker(bench.sensor, EventLog("json"))
    bench.hooks.on_request = lambda _: codes or codes.append(None) or codes.append(other.tick())
    assert bench.tick(minutes=1) == STALE
    assert codes == [None, 1]
    assert bench.tick(minutes=10) == []


def test_a_runner_that_cannot_see_anothers_commit_yet_sends_nothing(bench, monkeypatch):
    bench.channels(**{"it's $$ {team}": {"url": f"json://{bench.hooks.address}/team"}})
    read = History.read
    for bench.stalled, title in (
        ({"orders"}, STALE),
        ({"orders", "stores"}, ["raw.stores is stale"]),
    ):
        with bench.history() as history:
            kinds = {"notices": Notice, "channel_claims": Claim}
            old = {table: history.read(table, kind) for table, kind in kinds.items()}
        assert bench.tick(hours=2) == title
        notices = bench.stored("notices")

        def lagging(history, table, *arguments, old=old, **options):
            return old[table] if table in old else read(history, table, *arguments, **options)

        with monkeypatch.context() as patch:
            patch.setattr(History, "read", lagging)
            assert (bench.run_tick(), bench.errors()) == ([], [])
        assert bench.stored("notices") == notices


@duckdb_only
def test_a_channel_that_is_left_out_for_a_tick_is_not_told_again(bench):
    bench.stalled = {"orders"}
    assert bench.tick(hours=2) == STALE
    bench.channels(other={})
    bench.tick(minutes=1)
    bench.channels(team={})
    assert bench.tick(minutes=1) == []


@duckdb_only
def test_a_channel_that_hangs_holds_up_neither_another_nor_the_triggers(bench, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(delivery, "TIME_LIMIT", 2)
    bench.hooks.on_request = lambda name: name == "hung" and released.wait(60) and 503
    reload = {"when": "stale", "watch": "orders", "webhook": f"http://{bench.hooks.address}/job"}
    bench.channels({"triggers": {"reload": reload}}, hung={}, team={})
    bench.stalled = {"orders"}
    bench.tick("none", hours=2)
    assert [name for name, _ in bench.hooks.received] == ["team", "job"]
    assert bench.errors() == [("alert", "hung", "Not delivered: no answer in 2s.")]
    released.set()


@duckdb_only
def test_a_dry_run_says_what_it_would_send(bench):
    bench.channels({"heartbeat_url": f"http://{bench.hooks.address}/beat"}, team={})
    bench.stalled = {"orders"}
    bench.ticker = Ticker(bench.sensor, EventLog("json"), dry_run=True)
    bench.tick("none", hours=2)
    assert "Would send to team: [shop] raw.orders is stale\n" in bench.run.stderr
    assert bench.hooks.received == bench.stored("notices") == []


@duckdb_only
def test_a_bad_url_is_told_to_the_other_channels_and_a_slip_in_a_tag_is_remarked_on(bench):
    bench.channels(team={}, typo={"url": f"slak://{SECRET}"})
    bench.stalled = {"orders"}
    told = [*STALE, "shelflife.yml (alerts.typo) has a mistake"]
    assert (bench.tick(hours=2), bench.run.code) == (told, 3)
    assert "alerts.typo.url: Apprise cannot use this URL." in bench.run.stderr
    bench.channels(team={"tags": ["finanse"]})
    assert bench.tick()[-1] == "shelflife.yml (alerts.typo) is mended"
    assert "No check has the tags and owners of the channel team." in bench.run.stderr


# Silences


def test_a_silence_mutes_an_asset_and_its_effects_until_it_lapses(bench):
    bench.silence("orders", hours=3)
    bench.stalled = {"orders", "early", "stores"}
    assert bench.tick(minutes=150) == ["raw.stores is stale"]
    behind = bench.project.marts // 2
    assert len(bench.run.events("freshness_violation")) == behind + 2
    assert bench.tick(minutes=30) == [f"raw.orders is stale, with {behind} checks behind it"]


@duckdb_only
def test_known_work_that_ends_inside_its_silence_is_never_heard_of(bench):
    bench.silence("orders_arrive", hours=9)
    bench.stalled = EVERYTHING
    assert bench.tick(hours=4) == []
    bench.stalled = set()
    assert (bench.tick(hours=2), bench.stored("notices")) == ([], [])


@duckdb_only
def test_marts_that_stay_stale_once_their_silenced_source_is_back_alert(bench):
    bench.silence("orders", days=1)
    bench.stalled = EVERYTHING
    assert bench.tick(hours=4) == []
    bench.stalled = {"early"}
    assert [bench.tick(minutes=1), bench.tick(minutes=1)] == [
        ["mart_00 is stale, with 19 more checks, after an incident in raw.orders"],
        [],
    ]


@duckdb_only
def test_a_silence_after_the_alert_mutes_reminders_but_not_the_recovery(bench):
    bench.stalled = {"orders"}
    assert bench.tick(hours=2) == STALE
    bench.silence("orders", minutes=30)
    assert [bench.tick(minutes=15), bench.tick(minutes=15)] == [[], [f"Reminder: {STALE[0]}"]]
    bench.silence("orders", days=1)
    bench.stalled = {"orders", "early"}
    assert bench.tick(hours=5) == []
    bench.stalled = set()
    assert bench.tick(hours=1) == ["raw.orders recovered after 6h 30m"]


# Services


@duckdb_only
def test_pagerduty_gets_a_page_for_each_cause_and_each_is_resolved(bench):
    bench.channels(pager={"url": PAGERDUTY})
    bench.stalled = EVERYTHING
    bench.tick(minutes=90)
    (event,) = bench.hooks.take("service")
    orders = event["dedup_key"]
    assert event["payload"]["summary"] == "[shop] raw.orders is stale"
    assert event["payload"]["severity"] == "critical"
    assert "Runbook: https://" in event["payload"]["custom_details"]["details"]

    bench.stalled = EVERYTHING | {"stores"}
    bench.tick(hours=2)
    ((action, stores),) = bench.pages()
    assert (action, stores != orders) == ("trigger", True)
    bench.tick(hours=2)
    assert bench.pages() == []  # a reminder would reopen a page that was resolved by hand
    for bench.stalled, resolved in (
        ({"stores", "late"}, []),
        ({"stores"}, [orders]),
        (set(), [stores]),
    ):
        bench.tick(minutes=1)
        assert bench.pages() == [("resolve", key) for key in resolved]


@duckdb_only
def test_many_causes_share_a_page_until_the_last_is_over(bench):
    bench.channels(pager={"url": PAGERDUTY})
    bench.stalled = {"early", "late"}
    bench.tick(hours=4)
    ((_, key),) = bench.pages()
    for bench.stalled, pages in (({"late"}, []), (set(), [("resolve", key)])):
        bench.tick(minutes=1)
        assert bench.pages() == pages


@duckdb_only
def test_pagerduty_keeps_a_record_of_what_it_missed(bench):
    bench.channels(pager={"url": PAGERDUTY})
    bench.hooks.down, bench.stalled = {"service"}, {"orders"}
    bench.tick(hours=2)
    bench.hooks.down, bench.stalled = set(), set()
    bench.tick(minutes=5)
    opened, resolved = bench.hooks.take("service")
    assert (opened["payload"]["severity"], resolved["event_action"]) == ("info", "resolve")
    assert opened["dedup_key"] == resolved["dedup_key"]


@duckdb_only
@pytest.mark.parametrize("rate_limit", [120, 50])
def test_seventy_pages_that_recover_together_are_each_resolved_once(bench, rate_limit):
    bench.channels(pager={"url": PAGERDUTY})
    keys = [f"page-{n:02}" for n in range(70)]
    with bench.history() as history:  # as format 1 left them, of checks that have since gone
        rows = [Notice(key, "pager", key, None, key, key, key, bench.now, page=key) for key in keys]
        history.insert("notices", [replace(row, told_status="fail") for row in rows])
    bench.hooks.on_request = lambda _: len(bench.hooks.received) >= rate_limit and 429
    ticks = []
    for _ in range(3):
        bench.tick(minutes=1)
        ticks.append(bench.pages())
    assert list(map(len, ticks)) == {120: [70, 0, 0], 50: [50, 20, 0]}[rate_limit]
    assert sorted(chain(*ticks)) == [("resolve", key) for key in keys]
    assert (bench.run.code, bench.stored("notices")) == (0, [])


@duckdb_only
def test_an_event_that_pagerduty_calls_invalid_waits_for_another_url(bench):
    bench.channels(pager={"url": PAGERDUTY})
    asked = []
    bench.hooks.on_request = lambda name: asked.append(name) or 400
    bench.stalled = {"orders", "stores"}
    bench.tick(hours=2)
    why = "Not delivered: HTTP 400, so it is not sent to this URL again. Check its keys."
    assert (bench.run.code, bench.errors(), len(asked)) == (3, [("alert", "pager", why)], 2)
    bench.tick(minutes=1)
    bench.tick(hours=5)
    assert (bench.run.code, len(asked)) == (1, 2)
    assert "routingkey" not in str(bench.stored("channel_claims"))

    bench.stalled = {"orders"}
    bench.tick(minutes=1)
    bench.hooks.on_request = lambda _: None
    bench.channels(pager={"url": "pagerduty://mended@apikey"})
    bench.tick(minutes=1)
    (event,) = bench.hooks.take("service")
    assert event["payload"]["summary"] == "[shop] raw.orders is stale"


@duckdb_only
def test_teams_gets_a_blank_line_between_lines(bench):
    bench.channels(teams={"url": SERVICES["teams"]})
    bench.stalled = {"orders"}
    bench.tick(hours=2)
    (payload,) = bench.hooks.take("service")
    text = text_sent("teams", payload)
    assert "minutes\\.\n\nOwner: ingest\n\nRunbook: " in text
    assert "\n" not in text.replace("\n\n", "")


def text_sent(service, payload):
    if service == "teams":
        return payload["attachments"][0]["content"]["body"][-1]["text"]
    if service == "discord":
        return payload["content"]
    return payload["attachments"][0]["text"] if service == "slack" else payload["text"]


@duckdb_only
def test_users_text_can_neither_mention_nor_mark_up(bench):
    bench.stalled = {"stores"}
    bench.project.insert("raw.stores", [(bench.now, "@everyone <@U123>")])
    for service, url in SERVICES.items():
        bench.channels(**{service: {"url": url}})
        bench.tick(hours=2)
        assert bench.errors() == [], service
        (payload,) = bench.hooks.take("service")
        text = text_sent(service, payload)
        live = ["<!channel>", "<@U", "@here", "@everyone", "<at>", "<b>", "](", "\nnext"]
        assert [markup for markup in live if markup in text] == [], service
        assert "é" in text
        assert payload["mrkdwn"] is False if service == "slack" else r"\*100%\*" in text


@duckdb_only
@pytest.mark.parametrize("root_cause", [None, "raw.orders"])
def test_five_hundred_violations_fit_every_service(bench, root_cause):
    bench.channels(**{name: {"url": url} for name, url in SERVICES.items()})
    with bench.sensor.measure() as measurement:
        model = replace(measurement.verdicts[0], status="fail", root_cause=root_cause)
    names = [f"fct_a_long_name_{n:03}" for n in range(500)]
    checks = [replace(model.check, check_id=n, check_name=n, asset_name=n) for n in names]
    standing = Standing([replace(model, check=check) for check in checks], None)
    tick = Recorded(bench.now, standing, {}, [])

    for channel in read_settings(bench.project.path).channels:
        muted = silences.Muted([], measurement.plan, [])
        notices = list(NoticeTracker(channel, [], tick, muted, salt="").updated_notices())
        _, digest = build_digest(notices, standing.verdicts, bench.now, channel.repeat_every)
        alert = AlertWriter(measurement.plan, digest).alert()
        assert (delivery.deliver({channel: alert}), len(alert.pages)) == ({}, 1)
        (payload,) = bench.hooks.take("service")
        text = text_sent(channel.name, payload)
        assert len(text) <= apprise_client.service_of(channel).body_maxlen
        assert text.endswith("Affects: revenue" if root_cause else "shelflife status")


# Who watches the watcher


def test_a_tick_that_cannot_run_alerts_once_reminds_and_says_when_it_is_back(bench, monkeypatch):
    def refuse(*_, **__):
        raise ShelflifeError("Cannot connect to the warehouse: refused.")

    beat = {"heartbeat_url": f"http://{bench.hooks.address}/beat"}
    bench.channels(beat, team={"tags": "finance"}, pager={"url": PAGERDUTY})
    heard = []
    with monkeypatch.context() as patch:
        patch.setattr(bench.sensor, "connect", refuse)
        for minutes in (1, 239, 1):
            bench.sensor.set_clock = bench.now = bench.now + timedelta(minutes=minutes)
            heard.append((bench.run_tick(), bench.run.code))
    down = ["Shelflife cannot watch shop (test)"]
    assert heard == [(down, 2), ([], 2), (down, 2)]
    assert bench.bodies[0].startswith("Cannot connect to the warehouse: refused.\n")
    assert bench.hooks.take("beat") == []

    assert bench.tick(minutes=5) == ["Shelflife is watching shop (test) again"]
    assert bench.bodies == ["It could not for 4h 5m."]
    assert (bench.tick(minutes=1), len(bench.hooks.take("beat"))) == ([], 2)
    actions, keys = zip(*bench.pages(), strict=True)
    assert (actions, len(set(keys))) == (("trigger", "trigger", "resolve"), 1)

    # A new container knows of no outage, and resolves the page in case there was one.
    (state,) = bench.project.path.glob("target/**/shelflife-outage-*.json")
    state.unlink()
    assert (bench.tick(minutes=1), bench.pages()) == ([], [("resolve", keys[0])])
    assert (bench.tick(minutes=1), bench.pages()) == ([], [])


@duckdb_only
def test_a_tick_that_cannot_record_alerts(bench):
    bench.channels({"heartbeat_url": f"http://{bench.hooks.address}/beat"}, team={})
    with bench.history() as history:
        incidents = history.plan.state.tables["incidents"].relation
        history.select(f"alter table {incidents} rename column ended_at to lost")
    try:
        assert bench.tick(minutes=1) == ["Shelflife cannot watch shop (test)"]
        assert (bench.run.code, bench.hooks.received) == (3, [])
    finally:
        with bench.history() as history:
            history.select(f"alter table {incidents} rename column lost to ended_at")
    assert bench.tick(minutes=1) == ["Shelflife is watching shop (test) again"]


@duckdb_only
def test_with_no_channel_no_alert_table_is_read(bench, monkeypatch):
    tables, read = [], History.read
    monkeypatch.setattr(History, "read", lambda *a, **k: tables.append(a[1]) or read(*a, **k))
    bench.channels()
    bench.tick(minutes=1)
    assert tables == ["open_incidents"]


# The commands


@pytest.fixture
def shop(new_project, hooks):
    project = new_project()
    project.table("raw.orders", "ts timestamp", ["2026-03-11 09:00"])
    project.source("raw", orders=[fresh("orders", "1h", column_name="ts")])
    project.env |= {"TEAM_URL": f"json://{hooks.address}/team/{SECRET}", "no_proxy": "127.0.0.1"}
    project.write("shelflife.yml", {"alerts": {"team": {"url": "{{ env_var('TEAM_URL') }}"}}})
    return project


def gauges(path):
    families = text_string_to_metric_families(path.read_text())
    return {sample.name: sample.value for family in families for sample in family.samples}


def test_silence_is_set_listed_and_lifted(shop, hooks):
    silenced = "raw.orders (orders) is silenced for 2h, until 2026-03-11 14:00 UTC: It's $$ {x}\n"
    run = shop.shelflife("silence", "ORDERS", "--for", "2h", "--reason", "It's $$ {x}")
    assert (run.code, run.stderr) == (0, silenced)
    assert shop.shelflife("silence").stdout == silenced
    assert (shop.shelflife("check").code, hooks.received) == (1, [])

    assert shop.shelflife("silence", "orders", "--lift").stderr == "orders is no longer silenced.\n"
    assert shop.shelflife("silence").stdout == "Nothing is silenced.\n"
    assert (shop.shelflife("check").code, len(hooks.take("team"))) == (1, 1)

    assert "Did you mean `orders`?" in shop.shelflife("silence", "ordrs", "--for", "1h").stderr
    assert "either --for or --lift" in shop.shelflife("silence", "orders").stderr


def test_test_alert_tries_a_channel(shop, hooks):
    run = shop.shelflife("test-alert")
    assert (run.code, run.output) == (0, "team: Delivered.\n")
    assert [message["title"] for message in hooks.take("team")] == ["Shelflife test alert"]
    hooks.down = {"team"}
    run = shop.shelflife("test-alert", "Team")
    assert (run.code, run.output) == (3, "team: Not delivered: HTTP 503.\n")
    run = shop.shelflife("test-alert", "tema")
    assert (run.code, "Did you mean `team`?" in run.stderr) == (2, True)


def test_metrics_and_nothing_of_alerts_without_a_channel(shop):
    shop.write("shelflife.yml", "")
    run = shop.run(
        sys.executable, "-X", "importtime", "-m", "shelflife", "check", "--metrics-file", "m.prom"
    )
    assert (run.code, "shelflife.pipeline.tick" in run.stderr) == (1, True)
    assert [name for name in ("apprise", "shelflife.pipeline.alerts") if name in run.stderr] == []
    found = gauges(shop.path / "m.prom")
    assert found.pop("shelflife_tick_timestamp_seconds") > 0
    assert found == {
        "shelflife_tick_exit_code": 1,
        "shelflife_status": 2,
        "shelflife_staleness_seconds": 10800,
        "shelflife_max_staleness_seconds": 3600,
    }
    run = shop.shelflife("check", "--metrics-file", "nowhere/m.prom")
    assert (run.code, run.events("freshness_error")[0]["stage"]) == (3, "metrics")


def test_a_project_that_does_not_parse_alerts_and_leaves_no_old_metrics(shop, hooks):
    broken = shop.write("models/broken.sql", "select {{ ref('absent') }}")
    shop.shelflife("check")
    run = shop.shelflife("check", "--metrics-file", "m.prom")
    (message,) = hooks.take("team")
    assert (run.code, message["title"]) == (2, "Shelflife cannot watch shop (test)")
    assert "absent" in message["message"]
    assert "shelflife_status" not in gauges(shop.path / "m.prom")

    broken.unlink()
    assert shop.shelflife("check", "--select", "nothing").code == 2
    shop.shelflife("check")
    assert "Shelflife is watching shop (test) again" in [m["title"] for m in hooks.take("team")]
