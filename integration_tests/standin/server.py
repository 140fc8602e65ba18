"""The part of Snowflake's HTTP protocol that its Python connector needs."""

import gzip
import json
import threading
import traceback
import uuid
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from integration_tests.standin.errors import SnowflakeError
from integration_tests.standin.session import SESSION_ZONE, Account, Session

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SELECT, DML = 0x1000, 0x3000  # the connector counts affected rows only for the second
PARAMETERS = [{"name": "TIMEZONE", "value": SESSION_ZONE}, {"name": "AUTOCOMMIT", "value": True}]
WIRE_TYPES = {
    "BOOLEAN": "boolean",
    "DATE": "date",
    "DOUBLE": "real",
    "FLOAT": "real",
    "JSON": "variant",
    "TIMESTAMP": "timestamp_ntz",
    "TIMESTAMP_NS": "timestamp_ntz",
    "TIMESTAMP WITH TIME ZONE": "timestamp_ltz",
}


@dataclass(frozen=True)
class Statement:
    """One statement as received, with the database that its session logged in to."""

    database: str
    sql: str

    @property
    def size(self):
        return len(self.sql.encode())


class StandIn(ThreadingHTTPServer):
    """Serves on a free loopback port while it is open as a context manager.

    `statements` holds everything received, oldest first.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Connection)
        self.account = Account()
        self.sessions = {}
        self.statements = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def conditions(self, database):
        """The switches of conditions.py, for the sessions that log in to a database."""
        return self.account.conditions[database.upper()]

    @property
    def login(self):
        """Settings that suit both `snowflake.connector.connect` and a dbt target."""
        return {
            "account": "standin",
            "user": "standin",
            "password": "standin-password",
            "host": "127.0.0.1",
            "port": self.server_port,
            "protocol": "http",
            "platform_detection_timeout_seconds": 0,
        }


class Connection(BaseHTTPRequestHandler):
    """One client socket. When it closes, a transaction that it left open is rolled back."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    session = None

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True
        finally:
            if self.session:
                self.session.end_transaction("rollback")

    def log_message(self, *_):
        """`StandIn.statements` is the log."""

    def do_POST(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        if url.path == "/session/v1/login-request":
            user = json.loads(body)["data"].get("LOGIN_NAME", "")  # with a key pair, Go sends none
            answer = self.log_in(user, dict(parse_qsl(url.query)))
        elif url.path == "/queries/v1/query-request":
            answer = self.query(json.loads(body)["sqlText"])
        else:
            answer = {"success": True, "data": {}}
        payload = json.dumps(answer).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def log_in(self, user, options):
        database, schema = options.get("databaseName", ""), options.get("schemaName", "")
        token = uuid.uuid4().hex
        self.server.sessions[token] = Session(self.server.account, user, database, schema)
        data = {"token": token, "masterToken": token, "sessionId": 1, "parameters": PARAMETERS}
        return {"success": True, "data": data}

    def query(self, sql):
        self.session = self.server.sessions[self.headers["Authorization"].split('"')[1]]
        self.server.statements.append(Statement(self.session.database, sql))
        try:
            with self.session.turn, self.session.history.running(self.session, sql):
                result = self.session.execute(sql)
        except SnowflakeError as error:
            return failure(error)
        except Exception:  # noqa: BLE001 - the connector would retry an HTTP 500 for minutes
            return failure(SnowflakeError(f"The stand-in broke:\n{traceback.format_exc()}"))
        data = {
            "queryId": str(uuid.uuid4()),
            "queryResultFormat": "json",
            "statementTypeId": DML if result.is_dml else SELECT,
            "parameters": PARAMETERS,
            "rowtype": [wire_column(*column) for column in result.columns],
            "rowset": [[wire_value(value) for value in row] for row in result.rows],
            "total": len(result.rows),
        }
        return {"success": True, "data": data}


def failure(error):
    data = {"errorCode": error.code, "sqlState": error.state}
    return {"success": False, "code": error.code, "message": str(error), "data": data}


def wire_column(name, duckdb_type):
    kind, scale = WIRE_TYPES.get(duckdb_type, "text"), 6
    if duckdb_type.endswith(("INT", "INTEGER")):
        kind, scale = "fixed", 0
    elif duckdb_type.startswith("DECIMAL"):
        kind, scale = "fixed", int(duckdb_type.rstrip(")").split(",")[1])
    sizes = {"length": None, "byteLength": None, "precision": 38, "scale": scale}
    return {"name": name, "type": kind, "nullable": True, **sizes}


def wire_value(value):
    match value:
        case None:
            return None
        case bool():
            return str(int(value))
        case datetime():
            since_epoch = value.replace(tzinfo=value.tzinfo or UTC) - EPOCH
            return f"{Decimal(since_epoch // timedelta(microseconds=1)).scaleb(-6):f}"
        case date():
            return str((value - EPOCH.date()).days)
        case list() | dict():
            return json.dumps(value, default=str)
        case _:
            return str(value)
