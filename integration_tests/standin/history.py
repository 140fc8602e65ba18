"""The query history of the sessions that log in to one database."""

import json
from contextlib import contextmanager
from datetime import UTC, datetime

COLUMNS = {
    "QUERY_TEXT": "text",
    "USER_NAME": "text",
    "SESSION_ID": "bigint",
    "EXECUTION_STATUS": "text",
    "START_TIME": "timestamptz",
    "END_TIME": "timestamptz",
}
LONGEST_TEXT = 100_000
NOT_ENDED = datetime.fromtimestamp(0, UTC)


class QueryHistory(list):
    @contextmanager
    def running(self, session, sql):
        values = (
            sql[:LONGEST_TEXT],
            session.user,
            session.id,
            "RUNNING",
            datetime.now(UTC),
            NOT_ENDED,
        )
        query, status = dict(zip(COLUMNS, values, strict=True)), "FAILED_WITH_ERROR"
        self.append(query)
        try:
            yield
            status = "SUCCESS"
        finally:
            query.update(EXECUTION_STATUS=status, END_TIME=datetime.now(UTC))

    def load(self, cursor, user):
        """Fills the session's table with one user's queries, or with everybody's."""
        rows = [query for query in self.copy() if user in {None, query["USER_NAME"]}]
        cursor.execute(
            "create or replace temp table query_history as"
            f" select unnest(from_json(?, '{json.dumps([COLUMNS])}'), recursive := true)",
            [json.dumps(rows, default=str)],
        )
