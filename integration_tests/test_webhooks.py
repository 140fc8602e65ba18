"""Webhooks with headers and a body. No request, and no look-up of a name, leaves loopback."""

import json
import re
import socket
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

import pytest
import yaml
from requests.adapters import HTTPAdapter

from integration_tests.harness import ROOT, fresh
from integration_tests.harness.ticks import Ticks
from shelflife.pipeline.config.reading import read_settings
from shelflife.pipeline.config.validation import validate_for_environment
from shelflife.pipeline.triggers.claims import Result
from shelflife.pipeline.triggers.webhook import post

PAGE = (ROOT / "docs/webhooks.md").read_text("utf-8")
DBT_CLOUD, AIRFLOW, GITHUB, WORKFLOW = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
TOKEN = "t0ken-of-the-api"
FIELDS = {"trigger": "t", "when": "stale", "watch": ("a", "b.c"), "run_key": "k3y"}


class Apis(BaseHTTPRequestHandler):
    """The three APIs, as far as their documentation goes, and a host that takes anything."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.headers, body))
        status = self.status_for(self.headers["Host"] + self.path, body)
        if status < 300:
            self.server.started.append(body)
        if self.server.answers_to_lose:
            self.server.answers_to_lose -= 1
            return
        self.send_response(status)
        self.end_headers()
        self.wfile.write(str(self.headers).encode())  # as an error page may

    def status_for(self, url, body):
        if url == "hooks.example.com/":
            return self.server.status
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return 401
        if re.fullmatch(r"\w+\.us1\.dbt\.com/api/v2/accounts/\d+/jobs/\d+/run/", url):
            return 200 if 0 < len(body.get("cause", "")) <= 255 else 400
        if re.fullmatch(r"airflow\.example\.com/api/v2/dags/\w+/dagRuns", url):
            is_taken = body["dag_run_id"] in [run["dag_run_id"] for run in self.server.started]
            return 422 if "logical_date" not in body else 409 if is_taken else 200
        if re.fullmatch(r"api\.github\.com/repos/\w+/\w+/actions/workflows/[\w.]+/dispatches", url):
            declared = yaml.load(WORKFLOW, yaml.BaseLoader)["on"]["workflow_dispatch"]["inputs"]  # noqa: S506
            fits = all(k in declared and isinstance(v, str) for k, v in body["inputs"].items())
            return 204 if body.get("ref") and fits else 422
        return 404

    def log_message(self, *_):
        pass


@pytest.fixture
def apis(monkeypatch):
    def look_up(host, *arguments, real=socket.getaddrinfo, **options):
        assert host == "127.0.0.1"
        return real(host, *arguments, **options)

    def connect(self, address, real=socket.socket.connect):
        assert self.family == socket.AF_UNIX or address == server.server_address
        return real(self, address)

    def to_loopback(adapter, request, real=HTTPAdapter.send, **options):
        request.headers["Host"] = urlsplit(request.url).hostname
        request.url = f"http://127.0.0.1:{server.server_port}{request.path_url}"
        return real(adapter, request, **options | {"proxies": {}})

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(socket.socket, "connect", connect)
    monkeypatch.setattr(HTTPAdapter, "send", to_loopback)
    for name in ("DBT_CLOUD_TOKEN", "AIRFLOW_TOKEN", "WORKFLOW_TOKEN", "PLAINLY_NAMED"):
        monkeypatch.setenv(name, TOKEN)
    with HTTPServer(("127.0.0.1", 0), Apis) as server:
        server.requests, server.started, server.answers_to_lose, server.status = [], [], 0, 200
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project()
    project.table("webshop.orders", "ts timestamp")
    project.source("webshop", orders=[fresh("orders", "1h", column_name="ts")])
    return project


@pytest.fixture(scope="module")
def ticks(project):
    return Ticks(project)


def lines(run):
    return [(line["outcome"], line["detail"]) for line in run.events("freshness_trigger")]


@pytest.mark.parametrize(
    ("example", "hours_old", "detail", "runs", "body"),
    [
        pytest.param(
            *(DBT_CLOUD, 0, "HTTP 200", 2),
            {"cause": "Shelflife run KEY"},
            id="dbt_cloud",
        ),
        pytest.param(
            *(AIRFLOW, 0, "HTTP 409, already started", 1),
            {
                "dag_run_id": "shelflife_KEY",
                "logical_date": None,
                "conf": {"assets": ["webshop.orders"]},
            },
            id="airflow",
        ),
        pytest.param(
            *(GITHUB, 2, "HTTP 204", 2),
            {"ref": "main", "inputs": {"run_key": "KEY", "assets": "webshop.orders"}},
            id="github",
        ),
    ],
)
def test_the_manuals_example_starts_its_job_though_an_answer_is_lost(
    project, ticks, apis, example, hours_old, detail, runs, body
):
    project.sql("delete from webshop.orders")
    project.insert("webshop.orders", [ticks.now - timedelta(hours=hours_old)])
    project.write("shelflife.yml", example)
    apis.answers_to_lose = 1
    first, second, third = (ticks.after(minutes=2) for _ in range(3))
    assert list(map(lines, (first, second, third))) == [
        [("failed", "ConnectionError")],
        [("succeeded", detail)],
        [],
    ]
    key = first.events("freshness_trigger")[0]["run_key"]
    assert apis.started == [json.loads(json.dumps(body).replace("KEY", key))] * runs


def test_a_secret_reaches_the_receiver_and_nothing_else(project, ticks, apis):
    secret = "{{ env_var('PLAINLY_NAMED') }}"
    trigger = {"when": "stale", "watch": "orders", "webhook": "https://hooks.example.com/"}
    trigger |= {"headers": {"X-Key": secret, "X-Typed": TOKEN[::-1]}, "body": {"key": secret}}
    project.write("shelflife.yml", {"triggers": {"secretive": trigger}})
    apis.status = 403
    run = ticks.after(days=1)
    assert lines(run) == [("failed", "HTTP 403")]
    ((headers, body),) = apis.requests
    assert (headers["X-Key"], body) == (TOKEN, {"key": TOKEN})
    files = [p for p in project.path.rglob("*") if p.is_file() and p.name != "shelflife.yml"]
    stored = project.sql("select * from shelflife__shop__trigger_runs, shelflife__shop__cursors")
    seen = b"".join([repr((run, stored)).encode(), *(path.read_bytes() for path in files)])
    assert (TOKEN.encode() in seen, TOKEN[::-1].encode() in seen) == (False, False)


def read(folder, more, action="webhook: https://hooks.example.com/"):
    keys = "".join(f"    {line}\n" for line in ["when: stale", "watch: a", action, *more])
    (folder / "shelflife.yml").write_text(f"triggers:\n  t:\n{keys}", encoding="utf-8")
    return validate_for_environment(read_settings(folder), print)


def send(folder, *more, **fields):
    (trigger,) = read(folder, more).triggers
    return post(trigger, FIELDS | fields)


@pytest.mark.parametrize(
    ("body", "sent"),
    [
        ("", FIELDS | {"watch": ["a", "b.c"]}),
        ("{}", {}),
        ('{"a": [1, -2.5, true, null], "b": {}}', {"a": [1, -2.5, True, None], "b": {}}),
        ("{a: , b: ~, c: False, 4: ''}", {"a": None, "b": None, "c": False, "4": ""}),
        ("['1', 'true', no, 010, 1.10, 12e3]", ["1", "true", "no", "010", "1.10", "12e3"]),
        ("{a: '{{watch}}', b: '{{ Run_Key }}/{{ when }}'}", {"a": "a b.c", "b": "k3y/stale"}),
        (
            "[x, '{{ watch }}', '-s {{ watch }}', '{{ trigger }}']",
            ["x", "a", "b.c", "-s a b.c", "t"],
        ),
        ("""['{"a": {"b": 1}}']""", ['{"a": {"b": 1}}']),
    ],
)
def test_the_body_is_sent_as_written(tmp_path, apis, body, sent):
    assert send(tmp_path, f"body: {body}") == Result("succeeded", "HTTP 200")
    assert json.dumps(apis.started) == json.dumps([sent])


def test_what_fills_a_blank_stays_text(tmp_path, apis, monkeypatch):
    name, value = 'é", "x": \\1 {{ env_var(\'PLAINLY_NAMED\') }}\n', '"} {{ run_key }}'
    monkeypatch.setenv("ODD", value)
    send(tmp_path, """body: {a: "{{ trigger }}", b: "{{ env_var('ODD') }}"}""", trigger=name)
    assert apis.started == [{"a": name, "b": value}]


def test_headers_replace_ours_and_a_netrc_does_not_replace_them(tmp_path, apis, monkeypatch):
    (tmp_path / "netrc").write_text("default login someone password else")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("FROM_A_FILE", "abc\n")
    own = {
        "authorization": "Bearer {{ env_var('FROM_A_FILE') }}",
        "idempotency-key": "x-{{ run_key }}",
        "content-type": "application/vnd.api+json",
        "X-Version": 2,
    }
    send(tmp_path, f"headers: {json.dumps(own)}")
    ((headers, _),) = apis.requests
    assert list(map(headers.get_all, own)) == [
        ["Bearer abc"],
        ["x-k3y"],
        ["application/vnd.api+json"],
        ["2"],
    ]


def test_a_conflict_is_a_failure_unless_the_trigger_says_otherwise(tmp_path, apis):
    apis.status = 409
    assert send(tmp_path) == Result("failed", "HTTP 409")
    assert send(tmp_path, "already_started: 422") == Result("failed", "HTTP 409")


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (f"headers: ['Authorization: {TOKEN}']", "t.headers: it must be a mapping"),
        (f"headers: {{Authorization {TOKEN}}}", "t.headers: write each like `X-Api-Key: value`"),
        ("headers: {Accept: [a]}", "t.headers.Accept: it must be text"),
        (f'headers: {{A: "{TOKEN}\\nB: c"}}', "t.headers.A: a header cannot hold a line break"),
        ("headers: {A: \"{{ env_var('UNSET_') }}\"}", "t.headers.A: the environment variable"),
        ("body: {a: [\"{{ env_var('UNSET_') }}\"]}", "t.body: the environment variable UNSET_"),
        ("body: {a: '{{ runkey }}'}", "unknown field `runkey`. Did you mean `run_key`?"),
        ("body: {a: '{{ select }}'}", "only a trigger with `when: due` has `select`"),
        ("body: {a: '{{ watch | tojson }}'}", "one of run_key, trigger, when, watch, with no"),
        ("body: {'{{ trigger }}': a}", "only a value can hold"),
        ("body: {a: {{ run_key }}}", 'Put quotes around "{{ ... }}"'),
        (f"""body: '{{"a": "{TOKEN}"}}'""", "t.body: write it as a mapping"),
        ("already_started: 500", "an HTTP status from 400 to 499"),
    ],
)
def test_a_mistake_is_refused_with_its_remedy_and_no_secret(tmp_path, line, complaint):
    (mistake,) = read(tmp_path, [line]).mistakes.values()
    assert (complaint in mistake, TOKEN in mistake) == (True, False), mistake


def test_only_a_webhook_takes_a_body(tmp_path):
    assert read(tmp_path, ["body: {}"], "dbt: run").mistakes == {
        "triggers.t": "shelflife.yml: triggers.t: `body` goes with `webhook` only."
    }
