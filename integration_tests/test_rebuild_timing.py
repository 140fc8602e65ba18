"""The pure part of rebuilding, on generated projects and simulated days."""

import dataclasses
import random

import pytest
from msgspec.structs import replace

from benchmarks.simulated import schedulers
from benchmarks.simulated.estate import DAY, HOUR, MINUTE, Estate, Model, Source
from benchmarks.simulated.world import World
from shelflife.pipeline.rebuilding.deciding import schedule, select_due
from shelflife.pipeline.rebuilding.invocations import Rebuild
from shelflife.pipeline.rebuilding.postponing import tries_of

START = 20_000 * DAY
FEED = Source("feed", MINUTE, 0, HOUR)


def world_of(*models, sources=(FEED,), seed=None):
    return World(Estate({s.name: s for s in sources}, {m.name: m for m in models}), START, seed)


def needed_now(facts):
    return set(select_due(facts).selectors)


def random_world(seed, loadings=(None,)):
    chance = random.Random(seed)
    periods = [chance.choice([15 * MINUTE, HOUR, DAY]) for _ in range(3)]
    sources = [
        Source(f"s{n}", every, chance.randrange(every), every + HOUR)
        for n, every in enumerate(periods)
    ]
    names, models = [source.name for source in sources], []
    for n in range(10):
        limit = chance.choice([None, None, 2 * HOUR, 5 * HOUR, DAY]) if n < 9 else 3 * HOUR
        parents = tuple(chance.sample(names, chance.randint(1, 3)))
        loading = loadings[(seed + n) % len(loadings)]
        models.append(Model(f"m{n}", parents, chance.uniform(5, 200), limit, loading=loading))
        names.append(f"m{n}")
    return world_of(*models, sources=sources, seed=seed)


@pytest.mark.parametrize("seed", [*range(12), 57, 258])
def test_no_check_ever_fails_while_sources_are_on_time(seed):
    world = random_world(seed)
    schedulers.when_due(world, START + DAY + HOUR, tick_seconds=(60, 300)[seed % 2])
    assert world.runs > 0
    assert world.late_seconds == 0


@pytest.mark.parametrize("seed", range(12))
def test_no_row_is_lost_by_the_models_that_keep_theirs(seed):
    world = random_world(seed, (None, "snapshot", None, "window", "batches", None, "increments"))
    schedulers.when_due(world, START + DAY + HOUR)
    assert (world.losses, world.late_seconds) == (0, 0)


@pytest.mark.parametrize("seed", range(30))
def test_one_rebuild_mends_every_check_and_each_model_of_it_is_needed(seed):
    def late_world():
        world = random_world(seed)
        world.wait_until(START + 7 * HOUR)
        return world

    def failing_after(names):
        world = late_world()
        world.build(names)
        return [p.name for p in world.facts(0).goals if p.deadline <= START + 7 * HOUR]

    facts = late_world().facts(0)
    chosen = needed_now(facts)
    assert failing_after(chosen) == []
    instant = replace(
        facts, startup=0, nodes={i: replace(n, slowest=0) for i, n in facts.nodes.items()}
    )
    least = needed_now(instant)
    assert [name for name in least if not failing_after(least - {name})] == []


def test_a_run_starts_half_again_its_time_and_a_margin_before_the_limit():
    world = world_of(Model("mart", ("feed",), 0, 4 * HOUR))
    world.wait_until(START + HOUR)
    facts = world.facts(tick_seconds=60)
    facts = replace(
        facts, startup=20, nodes=facts.nodes | {"mart": replace(facts.nodes["mart"], slowest=980)}
    )
    due = FEED.newest(START) + 4 * HOUR
    assert schedule(facts, {}).run.starts_at == due - 1500 - 300 - 60


@pytest.mark.parametrize(("later", "together"), [(10, ["a", "b"]), (60, ["a"])])
def test_checks_that_fall_due_close_together_share_a_run(later, together):
    world = world_of(
        Model("a", ("feed",), 0, 4 * HOUR), Model("b", ("feed",), 0, 4 * HOUR + later * MINUTE)
    )
    world.wait_until(START + HOUR)
    assert schedule(world.facts(60), {}).run.selection.selectors == together


def test_a_run_that_changed_nothing_is_not_repeated_for_a_quarter_of_the_limit():
    world = world_of(Model("mart", ("feed",), 0, 4 * HOUR))
    world.wait_until(START + 5 * HOUR)
    tried = tries_of(schedule(world.facts(60), {}).run, world.now)
    ahead = schedule(world.facts(60), tried)
    assert (ahead.run, ahead.changes_at) == (None, START + 6 * HOUR)


def test_a_failing_model_holds_back_only_the_checks_behind_it():
    world = world_of(
        Model("broken", ("feed",), 0),
        Model("behind", ("broken",), 0, HOUR),
        Model("beside", ("feed",), 0, HOUR),
    )
    world.wait_until(START + 2 * HOUR)
    facts = world.facts(60)
    broken = replace(facts.nodes["broken"], failures=3, failed_at=facts.now)
    ahead = schedule(replace(facts, nodes=facts.nodes | {"broken": broken}), {})
    assert ahead.run.selection.selectors == ["beside"]
    assert [(it.goal.name, it.until - facts.now) for it in ahead.postponed] == [("behind", 240)]


def test_five_thousand_models_are_selected_in_order_in_parts_that_a_process_can_take():
    names = [f"a_model_with_a_name_as_long_as_real_ones_{n:04}" for n in range(5000)]
    models = [
        Model(
            name, (names[n - 500],) if n >= 500 else ("feed",), 1, 4 * HOUR if n >= 4500 else None
        )
        for n, name in enumerate(names)
    ]
    world = world_of(*models)
    world.wait_until(START + 5 * HOUR)
    facts = world.facts(60)
    selection = schedule(facts, {}).run.selection
    invocations = Rebuild(facts, selection).invocations()
    parts = [" ".join(node.selector for node in it.nodes) for it in invocations]
    assert " ".join(parts).split() == names
    assert [len(part) < 128 * 1024 for part in parts] == [True] * 3


def run_for(hours, *models, tick_seconds=60):
    world = world_of(*models, sources=[dataclasses.replace(FEED, limit=10 * MINUTE)], seed=1)
    schedulers.when_due(world, START + hours * HOUR, tick_seconds)
    return world


@pytest.mark.parametrize(("tick", "later"), [(15, 140), (30, 148), (60, 170)])
def test_a_check_that_would_fail_before_the_next_tick_joins_the_run(tick, later):
    models = Model("a", ("feed",), 30, 130 * MINUTE), Model("b", ("feed",), 30, later * MINUTE)
    assert run_for(24, *models, tick_seconds=tick * MINUTE).late_seconds == 0


def test_a_limit_that_too_many_tables_side_by_side_cannot_keep_starts_no_loop():
    staged = [Model(f"s{n}", ("feed",), 120) for n in range(80)]
    mart = Model("mart", tuple(model.name for model in staged), 30, 30 * MINUTE)
    assert run_for(8, *staged, mart).runs == 6


def test_an_unkeepable_check_is_still_built_when_another_keeps_its_parent_fresh():
    world = run_for(
        24,
        Model("stg", ("feed",), 30),
        Model("quick", ("stg",), 30, 45 * MINUTE),
        Model("slow", ("stg",), 1200, 30 * MINUTE),
    )
    assert world.now - world.facts(60).nodes["slow"].built_at < 2 * HOUR
