"""What channels hear as causes come and go: the deciding alone, on verdicts made by hand.

raw.orders and raw.stores feed mart, which feeds summary. Only finance's checks are tagged.
"""

import random
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from shelflife.pipeline.alerts.digest import build_digest, mark_delivered
from shelflife.pipeline.alerts.notices import TRANSITIONS, Event, Notice, State, advance
from shelflife.pipeline.alerts.silences import Muted, Silence
from shelflife.pipeline.alerts.tracking import NoticeTracker
from shelflife.pipeline.alerts.wording import AlertWriter
from shelflife.pipeline.config.settings import Channel
from shelflife.pipeline.history.incidents import Standing
from shelflife.pipeline.history.recording import Recorded
from shelflife.pipeline.verdicts import Verdict

START = datetime(2026, 3, 11, 12)
ORDERS, STORES = "raw.orders", "raw.stores"
TABLES = [ORDERS, STORES, "raw.carts", "raw.items", "raw.refunds", "raw.users"]
UPSTREAM = {"mart": [ORDERS, STORES], "summary": [ORDERS, STORES, "mart"]}
BROKEN = "Mend the build of mart: Binder Error: no column ts."


def check(asset, name=None):
    return SimpleNamespace(
        **dict.fromkeys(["owner", "runbook", "description", "max_staleness_seconds"]),
        check_id=name or asset,
        check_name=name or asset,
        asset_name=asset,
        selector=asset,
        asset_id=f"{'model' if asset in UPSTREAM else 'source'}.shop.{asset}",
        tags="finance" if asset in UPSTREAM else "",
    )


CHECKS = {asset: check(asset) for asset in [*TABLES, *UPSTREAM]}
PLAN = SimpleNamespace(
    project="shop",
    by_id=CHECKS,
    upstream=lambda check: [CHECKS[asset] for asset in UPSTREAM.get(check.asset_name, [])],
    downstream=lambda _check: [],
    parents=lambda id_: [CHECKS[name].asset_id for name in UPSTREAM.get(id_.split(".")[-1], [])],
    ancestors=set,  # UPSTREAM lists them all
)


def verdict(asset, *causes, status="fail", step="mend_source", advice=None):
    advices = {"mend_source": f"Chase {(*causes, asset)[0]}.", "rebuild": "Rebuild it."}
    return Verdict(
        **dict.fromkeys(["group_key", "reason", "last_updated_at", "newest_at", "stale_at"]),
        check=CHECKS[asset],
        reading={},
        status=status,
        message="Gone." if status == "error" else "Too old.",
        checked_at=START,
        staleness_seconds=None,
        next_step=step,
        root_cause=next(iter(causes), None),
        root_causes=",".join(causes) or None,
        advice=advice or advices.get(step),
    )


def unbuilt(asset, *causes):
    return verdict(asset, *causes, step="rebuild")


def broken(asset, *causes):
    return verdict(asset, *causes, step="mend_build", advice=BROKEN)


class Listener:
    """One channel. `tick` takes the verdicts that do not pass, and gives the title, if any."""

    def __init__(self, *tags, min_status="fail"):
        self.channel = Channel("team", None, tags, (), min_status, timedelta(hours=4))
        self.now, self.notices, self.silenced, self.open_pages = START, [], [], set()

    def tick(self, *troubles, minutes=1, only=CHECKS):
        self.now += timedelta(minutes=minutes)
        passing = [verdict(asset, status="pass", step=None) for asset in only]
        standing = Standing([*passing, *troubles], None)
        silences = [Silence(name, name, name, None, START, self.now) for name in self.silenced]
        muted = Muted(silences, PLAN, standing.verdicts.values())
        tick = Recorded(self.now, standing, {}, [])
        tracker = NoticeTracker(self.channel, self.notices, tick, muted, salt=str(self.now))
        notices = list(tracker.updated_notices())
        notices, digest = build_digest(
            notices, standing.verdicts, self.now, self.channel.repeat_every
        )
        self.notices, self.events = list(mark_delivered(notices, digest)), []
        if digest.is_empty:
            return None
        alert = AlertWriter(PLAN, digest).alert()
        self.body, self.tone = alert.message.bodies[0], alert.message.tone
        for page, message in alert.pages:
            is_resolve = message.tone == "success"
            self.events.append("resolve" if is_resolve else "trigger")
            (self.open_pages.remove if is_resolve else self.open_pages.add)(page)
        return alert.message.title.removeprefix("[shop] ")

    def ends_clean(self):
        self.tick()
        self.tick(minutes=15)
        return (self.notices, self.open_pages) == ([], set())


@pytest.fixture
def team():
    return Listener()


@pytest.fixture
def finance():
    return Listener("finance")


STALL = verdict(ORDERS), verdict("mart", ORDERS), verdict("summary", ORDERS)
BACK = unbuilt("mart"), unbuilt("summary", "mart")


# The next step


def test_a_marts_channel_hears_of_a_stale_source_and_whom_to_chase(team, finance):
    assert finance.tick(*STALL[:2]) == "mart is stale because of raw.orders"
    assert finance.body == "mart: Too old.\nRoot cause: raw.orders: Too old.\nChase raw.orders."
    assert team.tick(*STALL[:2], unbuilt("summary", ORDERS)) == (
        "raw.orders is stale, with 1 check behind it; 1 more asset in trouble"
    )
    assert team.body == (
        "raw.orders: Too old.\nChase raw.orders.\nBehind it, 1 check:\n- mart: Too old.\n\n"
        "summary: Too old.\nRebuild it."
    )


def test_a_source_that_is_back_asks_once_for_a_rebuild_and_pages_nobody(team, finance):
    team.tick(*STALL)
    assert team.tick(*BACK) == "raw.orders recovered after 1m; 2 assets need only a rebuild"
    assert (team.tone, team.events, len(team.open_pages)) == ("warning", [], 1)
    assert team.body.startswith(
        "mart: Too old.\nsummary: Too old.\n"
        "Root cause: raw.orders, which has since recovered.\n"
        "Rebuild them, with dbt build --select +summary.\n"
    )
    assert [team.tick(*BACK), team.tick(unbuilt("summary"))] == [None, None]
    assert team.tick() == "2 checks behind raw.orders recovered after 4m"

    finance.tick(*STALL)
    assert [finance.tick(*BACK), finance.tick(*BACK)] == ["2 assets need only a rebuild", None]
    assert finance.tick(*STALL) == "mart is stale, with 1 more check, because of raw.orders"
    assert [finance.tick(*state) for state in (BACK, STALL, BACK)] == [None] * 3
    assert team.ends_clean()
    assert finance.ends_clean()


def test_a_mart_that_goes_stale_behind_one_that_waits_for_a_rebuild_is_no_news(team):
    team.tick(*STALL[:2])
    team.tick(BACK[0])
    assert team.tick(*BACK) is None


@pytest.mark.parametrize("silenced", [[], [ORDERS]])
def test_a_build_that_breaks_behind_a_stale_source_is_news(team, finance, silenced):
    title = "mart failed to build, with 1 check behind it"
    for listener in (team, finance):
        listener.silenced = silenced
        assert (listener.tick(*STALL) is None) == bool(silenced)
        both = STALL[0], broken("mart", ORDERS, "mart"), broken("summary", ORDERS, "mart")
        assert listener.tick(*both) == title
        assert (
            listener.body == f"mart: Too old.\n{BROKEN}\nBehind it, 1 check:\n- summary: Too old."
        )
        assert (listener.events, len(listener.open_pages)) == (["trigger"], 2 - len(silenced))
        assert [listener.tick(*both), listener.tick(*STALL)] == [None, None]
        assert listener.tick(*STALL, minutes=15) is None
        assert listener.tick(*both) == title  # it has broken anew
        assert listener.ends_clean()


def test_a_reminder_gives_a_step_that_is_not_its_causes(team):
    team.tick(*STALL[:2], broken("summary", ORDERS, "stg"))
    team.tick(*STALL[:2], broken("summary", ORDERS, "stg"), minutes=240)
    assert f"Behind it, 2 checks:\n- mart: Too old.\n- summary: Too old.\n{BROKEN}\n" in team.body
    assert team.events == []


def test_a_stale_mart_whose_build_then_breaks_is_news(team):
    assert team.tick(unbuilt("mart")) == "mart is stale"
    assert [team.tick(broken("mart", "mart")) for _ in "12"] == ["mart failed to build", None]


def test_a_model_with_no_check_is_a_cause(team):
    assert team.tick(broken("mart", "stg")) == "mart is stale because of stg"
    assert team.body == f"mart: Too old.\nRoot cause: stg.\n{BROKEN}"
    assert team.tick(unbuilt("mart")) == "mart needs only a rebuild"


# Several causes

BOTH = verdict(ORDERS), verdict(STORES), verdict("mart", ORDERS, STORES)
ONE = verdict(STORES), verdict("mart", STORES)


def test_two_sources_both_list_their_mart_and_neither_says_that_it_is_well(team):
    team.tick(*BOTH)
    assert team.body == "\n\n".join(
        f"{source}: Too old.\nChase {source}.\nBehind it, 1 check:\n- mart: Too old."
        for source in (ORDERS, STORES)
    )
    assert team.tick(*ONE) == "raw.orders recovered after 1m; mart is still in trouble"
    assert team.body.endswith("\n\nStill in trouble:\n- mart: Too old.\nChase raw.stores.")
    assert (team.tone, team.events, len(team.open_pages)) == ("info", ["resolve"], 1)
    assert team.tick(unbuilt("mart")) == (
        "raw.stores recovered after 2m; mart needs only a rebuild"
    )
    assert team.tick() == "mart recovered after 3m"
    assert team.ends_clean()


def test_a_marts_channel_hears_of_each_source_and_of_one_recovery(finance):
    assert finance.tick(*STALL[:2]) == "mart is stale because of raw.orders"
    assert finance.tick(*BOTH) == "mart is stale because of raw.stores"
    assert finance.tick(*ONE) is None
    assert finance.tick() == "mart recovered after 3m"
    assert finance.ends_clean()


@pytest.mark.parametrize(
    ("silenced", "title"),
    [([ORDERS], "mart is stale because of raw.stores"), ([ORDERS, STORES], None), (["mart"], None)],
)
def test_a_mart_is_muted_only_with_all_of_its_causes(finance, silenced, title):
    finance.silenced = silenced
    assert finance.tick(*BOTH) == title


DEAD = [verdict(asset, "dlt:shop") for asset in [*TABLES, "mart"]]


def test_a_dead_pipeline_is_one_cause_and_one_page(team):
    assert team.tick(*DEAD[:2]) == "dlt:shop is stale"
    assert team.tick(*DEAD) is None
    assert team.tick(*DEAD, minutes=240) == "Reminder: dlt:shop is stale, with 1 check behind it"
    assert [team.body.count(f"{table}: Too old.") for table in TABLES] == [1] * 6
    assert (team.body.count("Chase dlt:shop."), len(team.open_pages)) == (1, 1)
    assert team.ends_clean()


@pytest.mark.parametrize(
    ("silenced", "title"),
    [([ORDERS], "mart is stale because of dlt:shop"), ([ORDERS, STORES], None)],
)
def test_silencing_the_tables_that_a_mart_reads_silences_their_pipeline(finance, silenced, title):
    finance.silenced = silenced
    assert finance.tick(*DEAD) == title


# Silences


@pytest.mark.parametrize(
    ("then", "title"),
    [
        ([unbuilt("mart")], "mart is stale after an incident in raw.orders"),
        ([verdict("mart")], "mart is stale after an incident in raw.orders"),
        ([STALL[0], unbuilt("mart", ORDERS)], "mart is stale after an incident in raw.orders"),
        ([verdict("mart", status="error", step="mend_check")], "mart cannot be measured"),
        (
            [STALL[0], verdict("mart", ORDERS, status="error", step="mend_check")],
            "mart cannot be measured because of raw.orders",
        ),
    ],
)
def test_a_silence_covers_a_mart_only_while_it_names_the_cause(team, then, title):
    team.silenced = [ORDERS]
    assert [team.tick(*STALL[:2]), team.tick(*then), team.tick(*then)] == [None, title, None]


def test_a_tick_that_leaves_the_source_out_lifts_no_silence(team):
    team.silenced = [ORDERS]
    assert [team.tick(*STALL[:2]), team.tick(verdict("mart"), only=["mart"])] == [None, None]


def test_a_silence_on_one_check_does_not_answer_for_another_of_its_asset(finance):
    finance.silenced = [ORDERS]
    other = replace(verdict(ORDERS), check=check(ORDERS, "orders_are_shipped"))
    assert finance.tick(other, STALL[1]) == "mart is stale because of raw.orders"


# Flapping


@pytest.mark.parametrize("minutes", [1, 10, 60])
def test_a_check_that_flaps_says_so_once(team, minutes):
    team.channel = replace(team.channel, repeat_every=timedelta(days=1))
    heard = [team.tick(*state, minutes=minutes) for state in (STALL[:1], ()) * 10]
    assert (heard[0], heard[2:]) == (
        "raw.orders is stale",
        ["raw.orders is flapping"] + [None] * 17,
    )
    assert len(team.open_pages) == 1
    assert team.tick(minutes=15).startswith("raw.orders recovered after")
    assert (team.notices, team.open_pages) == ([], set())
    assert team.tick(STALL[0]) == "raw.orders is stale"


def test_a_source_that_flaps_takes_its_marts_along(team):
    heard = [team.tick(*state) for state in (STALL, BACK) * 10]
    assert heard[2:] == ["raw.orders is flapping, with 2 checks behind it"] + [None] * 17
    assert team.tick(*STALL, minutes=1) is team.tick(*STALL, minutes=15) is None
    assert (
        team.tick(*STALL, minutes=240) == "Reminder: raw.orders is stale, with 2 checks behind it"
    )
    assert team.ends_clean()


def test_a_source_that_flapped_long_ago_is_plainly_stale(team):
    for state in (STALL[:2], [verdict("mart")]) * 2:  # the mart holds back the recovery
        team.tick(*state)
    team.tick(verdict("mart"), minutes=15)
    assert team.tick(*STALL[:2]) == "raw.orders is stale, with 1 check behind it"


def test_flapping_between_a_warning_and_a_failure_is_one_alert():
    team, warning = Listener(min_status="warn"), verdict(ORDERS, status="warn", step=None)
    heard = [team.tick(state) for state in (STALL[0], warning) * 10]
    assert heard == ["raw.orders is stale"] + [None] * 19
    assert [team.tick(warning, minutes=15), team.tick(STALL[0])] == [None, "raw.orders is stale"]


# States

COLUMNS = {
    State.OPEN: {},
    State.FLAPPING: {"is_flapping": True, "changed_at": START},
    State.MOVED: {"outcome": "moved", "ended_at": START, "changed_at": START},
    State.JUST_ENDED: {"outcome": "recovered", "ended_at": START, "changed_at": START},
    State.ENDED: {"outcome": "removed", "ended_at": START},
    State.END_TOLD: {"outcome": "recovered", "changed_at": START, "is_end_told": True},
}


@pytest.mark.parametrize("state", COLUMNS)
def test_each_event_leaves_a_stored_notice_in_the_state_that_the_table_gives(state):
    notice = replace(released_notice("mart", ORDERS), **COLUMNS[state])
    listed = {event: to for event, states, to in TRANSITIONS if state in states}
    after = {event: advance(notice, event, START, "recovered") for event in Event}
    found = {event: new.state if new else State.DELETED for event, new in after.items()}
    assert (notice.state, found) == (state, dict.fromkeys(Event, state) | listed)


# Any history


def random_troubles(chance):
    is_dead = chance.random() < 0.2
    stale = [source for source in (ORDERS, STORES) if is_dead or chance.random() < 0.4]
    troubles = [verdict(source, *["dlt:shop"] * is_dead) for source in stale]
    causes = ["dlt:shop"] if is_dead else stale
    for model in UPSTREAM:
        has_failed = chance.random() < 0.15
        causes = causes + [model] * has_failed
        steps = ["mend_build"] if has_failed else ["mend_source", "rebuild", "mend_check", None]
        step = chance.choice(steps)
        status = {"mend_check": "error", None: "warn"}.get(step, "fail")
        if chance.random() < 0.7:
            troubles.append(verdict(model, *causes, status=status, step=step))
            causes = causes or [model] * (status != "warn")
    return troubles


@pytest.mark.parametrize("tags", [(), ("finance",)])
@pytest.mark.parametrize("min_status", ["warn", "fail", "error"])
def test_whatever_happens_trouble_is_told_and_paged_once_and_every_page_resolved(tags, min_status):
    for seed in range(60):
        chance, listener = random.Random(seed), Listener(*tags, min_status=min_status)
        for _ in range(8):
            troubles = random_troubles(chance)
            listener.silenced = chance.sample([*UPSTREAM, ORDERS, STORES], chance.choice([0, 0, 1]))
            assert listener.tick(*troubles, minutes=chance.choice([1, 20, 300])) != "", seed
            assert listener.tick(*troubles, minutes=0) is None, seed
            for notice in listener.notices:
                if not (notice.outcome or notice.is_muted):
                    assert (bool(notice.told_status), notice.page in listener.open_pages) == (
                        True,
                        True,
                    ), seed
        assert listener.ends_clean(), seed


# Format 1


def released_notice(asset, cause):
    return Notice(asset, "team", asset, None, asset, asset, cause, START, page=f"page-{cause}")


@pytest.mark.parametrize(
    ("causes", "now"),
    [
        ({table: table for table in TABLES} | {"mart": ORDERS}, DEAD),
        ({ORDERS: ORDERS, STORES: STORES, "mart": ORDERS}, BOTH),
        ({"mart": ORDERS, "summary": ORDERS}, BACK),
        ({"mart": "mart"}, BACK[:1]),
    ],
)
def test_notices_with_one_cause_open_whole_and_alert_nobody_again(team, finance, causes, now):
    for listener in (team, finance):
        listener.notices = [
            replace(released_notice(asset, cause), told_status="fail", told_at=START)
            for asset, cause in causes.items()
            if listener.channel.follows(CHECKS[asset])
        ]
        listener.open_pages = {notice.page for notice in listener.notices}
        assert [listener.tick(*now), listener.tick(*now)] == [None, None]
        assert listener.tick(*now, minutes=238).startswith("Reminder: ")
        assert listener.ends_clean()


@pytest.mark.parametrize(
    ("asset", "title"),
    [
        ("mart", "mart takes no new rows"),
        ("summary", "summary reads mart, which takes no new rows"),
    ],
)
def test_a_warning_of_no_new_rows_names_the_model_that_takes_none(asset, title):
    warning = verdict(asset, status="warn", step=None)
    warning = replace(warning, reason="no_new_rows", reading={"stuck_input": "mart"})
    assert (Listener(min_status="warn").tick(warning), Listener().tick(warning)) == (title, None)
