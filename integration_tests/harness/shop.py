"""A small project for rebuilds, on a clock that the test moves.

raw.orders (1h) > stg_orders (view) > int_orders > fct_orders (4h) > report (4h)
raw.countries (400d) > dim_countries > fct_orders
raw.visits (1h) > traffic (6h)
"""

from datetime import datetime, timedelta

from integration_tests.harness.checks import fresh
from integration_tests.harness.lineage import MOVING_CLOCK, on_ts, relation
from integration_tests.harness.project import NOW

ORDERS_PATH = ["int_orders", "fct_orders", "report"]


def select_from(parent, *others, breaks=""):
    """With `breaks`, the model fails while that word is in the variable BROKEN."""
    edges = "".join(f"-- {relation(other)}\n" for other in others)
    fault = f"{{{{ ' where no_such_column' if execute and '{breaks}' in env_var('BROKEN', '') }}}}"
    return f"{edges}select ts from {relation(parent)}" + (fault if breaks else "")


class Days:
    """Any project, on a clock that the test moves."""

    def __init__(self, project):
        self.project, self.now = project, datetime.fromisoformat(NOW)
        project.set_vars(shelflife_now=MOVING_CLOCK)

    def wait(self, *, loading=("orders", "visits"), **time):
        """Each table of `loading` then gets a row of the new time."""
        self.now += timedelta(**time)
        self.project.env["NOW"] = str(self.now)
        self.project.write("now.txt", str(self.now))
        for table in loading:
            self.project.insert(f"raw.{table}", [self.now])

    def built(self):
        """The models that dbt has built at the present time, by its own record."""
        rows = self.project.sql(
            f"select asset_id from shelflife__shop__builds where built_at = '{self.now}'"
        )
        return sorted(row["asset_id"].rpartition(".")[2] for row in rows)


class Shop(Days):
    def __init__(self, project):
        super().__init__(project)
        for table in ("orders", "countries", "visits"):
            project.table(f"raw.{table}", "ts timestamp", [NOW])
        project.source(
            "raw",
            orders=on_ts("orders", "1h"),
            countries=on_ts("countries", "400d"),
            visits=on_ts("visits", "1h"),
        )
        project.model("stg_orders", select_from("raw.orders"), config={"materialized": "view"})
        project.model("int_orders", select_from("stg_orders", breaks="int_orders"))
        project.model("dim_countries", select_from("raw.countries"))
        project.model(
            "fct_orders", select_from("int_orders", "dim_countries"), fresh("fct_orders", "4h")
        )
        project.model("report", select_from("fct_orders"), fresh("report", "4h"))
        project.model("traffic", select_from("raw.visits"), fresh("traffic", "6h"))

    def start_afresh(self):
        """A day on, with every source just loaded and every model just built."""
        self.project.env.pop("BROKEN", None)
        self.wait(days=1, loading=("orders", "visits", "countries"))
        self.project.dbt("run")
