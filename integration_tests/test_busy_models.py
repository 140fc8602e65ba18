"""Which models of a rebuild wait for one that another dbt run is building."""

import pytest

from shelflife.pipeline.rebuilding.busy import waiting_for_other_runs
from shelflife.pipeline.rebuilding.facts import Facts, Node
from shelflife.pipeline.rebuilding.outdated import Outdated
from shelflife.pipeline.rebuilding.selection import select

PARENTS = {
    "orders": (),
    "visits": (),
    "stores": (),
    "both": ("orders", "visits"),  # a view
    "report": ("orders",),
}


@pytest.mark.parametrize(
    ("busy", "drops_views", "waiting"),
    [
        ("report", False, ["report"]),
        ("orders", False, ["report"]),
        ("both", False, []),
        ("both", True, ["both", "visits"]),
        ("orders", True, ["both", "report", "visits"]),
    ],
)
def test_what_reads_it_waits_and_so_does_what_would_drop_a_waiting_view(busy, drops_views, waiting):
    nodes = {
        name: Node(name, name, "view", parents, name, is_dropped_with_parent=True)
        if name == "both"
        else Node(name, name, "table", parents, name, drops_views=drops_views)
        for name, parents in PARENTS.items()
    }
    facts = Facts(0, nodes, [], busy={busy: "another dbt run is building it"})
    selection = select(facts, Outdated(facts), {}, behind=frozenset({"visits", "stores", "report"}))
    assert waiting_for_other_runs(facts, selection) == dict.fromkeys(waiting, nodes[busy])
