"""The event model against published timings, hand-worked cases and the frame-by-frame reference."""

import random

import pytest
from games.economy.reference import Reference
from hypothesis import given, settings
from hypothesis import strategies as st

from tiltyard.sim.economy import GAME
from tiltyard.sim.economy.timing import time_order

LETTERS = dict(
    zip("pYGACZD", ("probe", "pylon", "gateway", "assimilator", "cybernetics-core", "zealot", "dragoon"), strict=True)
)
# Start frames from BOSS, David Churchill's build-order search, at commit 6a669a9.
ZEALOTS = (
    "p0 p300 p600 p900 Y1051 p1209 G1613 G1983 p2106 p2406 Z2513 Y2692 Z2895 Z3113 p3198 Z3495 Z3713 p3713 Y3872 "
    "Z4095 G4310 p4395 Y4566 p4695 Z4814 p4995 Z5048 Z5210 Z5414 Z5648 Y5648 p5688 Z5827 Z6098 Z6248"
)
# BOSS starts three buildings later than its own model allows; they stand here without a frame.
DRAGOONS = (
    "p0 p300 p600 p900 Y1051 p1209 p1509 G p1855 A2077 p2185 p2485 C p2794 Y3016 p3124 G3427 D3659 G3936 D4327 "
    "D4409 p4492 G Y4942 p5028 D5242 D5446 D5645"
)
RICH = "minerals=100000, gas=100000, seconds=3000"


def timed(scenario, order):
    return time_order(GAME.load_scenario(scenario), order.split())


def starts(timing, name):
    return [step.start_frame for step in timing.steps if step.action == name]


@pytest.mark.parametrize("line", [ZEALOTS, DRAGOONS])
def test_published_start_frames(line):
    timing = timed("protoss-450(income=linear)", " ".join(LETTERS[entry[0]] for entry in line.split()))
    for entry, step in zip(line.split(), timing.steps, strict=True):
        assert entry[1:] in ("", str(step.start_frame))


def test_a_terran_builder_stops_mining():
    assert [step.end_frame for step in timed("terran", "barracks marine").steps] == [556 + 1200, 2116]
    opening = "scv " * 5 + "supply-depot refinery " + "scv " * 5 + "barracks scv supply-depot scv scv factory scv"
    timing = timed("terran(income=linear)", opening + " factory machine-shop siege-tank")
    assert starts(timing, "barracks") == [2882]
    assert starts(timing, "factory") == [4082, 4203]
    assert timing.steps[-1].end_frame == 6632


@pytest.mark.parametrize(("workers", "full_rates"), [(15, 15), (20, 17.5), (24, 19.5), (40, 19.5)])
def test_minerals_saturate(workers, full_rates):
    scenario = f"protoss(minerals=0, start.probe={workers}, pylon.minerals=1755"
    assert starts(timed(scenario + ")", "pylon"), "pylon") == [-(-39_000 // full_rates)]
    assert starts(timed(scenario + ", income=linear)", "pylon"), "pylon") == [-(-39_000 // workers)]


def test_infeasible_actions_are_skipped_and_cost_nothing():
    timing = timed("terran", "marine factory barracks refinery refinery" + " marine" * 7)
    assert timing.skipped == ("marine", "factory", "refinery", "marine")
    assert timing.steps == timed("terran", "barracks refinery" + " marine" * 6).steps


def test_a_second_geyser_needs_an_expansion():
    order = "nexus assimilator assimilator"
    assert timed(f"protoss({RICH})", order).skipped == ("assimilator",)
    assert starts(timed(f"protoss({RICH}, bases=2)", order), "assimilator") == [0, 1800]


def test_a_tank_needs_a_shop_on_its_own_factory_and_a_vulture_leaves_that_one_free():
    timing = timed(f"terran({RICH})", "barracks factory factory machine-shop siege-tank siege-tank")
    assert starts(timing, "siege-tank") == [3000, 3750]
    timing = timed(f"terran({RICH})", "barracks factory factory machine-shop siege-mode vulture siege-tank")
    assert starts(timing, "vulture") == starts(timing, "siege-tank") == [3000]


def test_larvae_come_every_342_frames_and_stop_at_three():
    assert starts(timed(f"zerg({RICH})", "overlord " * 5), "overlord") == [0, 0, 0, 342, 684]
    timing = timed(f"zerg({RICH})", "spawning-pool" + " zergling" * 4)
    assert starts(timing, "zergling") == [1200, 1200, 1200, 1542]
    assert (timing.army, timing.strength, timing.steps[-1].supply_used) == ({"zergling": 8}, 40, 3 + 4)


def test_morphs_and_merges_use_up_their_sources():
    lurker = timed(f"zerg({RICH})", "spawning-pool hydralisk-den lair hydralisk hydralisk lurker-aspect lurker")
    assert (lurker.army, lurker.steps[-1].supply_used) == ({"lurker": 1, "hydralisk": 1}, 2 + 1 + 2)
    tech = "pylon gateway cybernetics-core citadel-of-adun templar-archives "
    archon = timed(f"protoss({RICH})", tech + "high-templar archon high-templar archon")
    assert (archon.skipped, archon.army, archon.steps[-1].supply_used) == (("archon",), {"archon": 1}, 4 + 4)


def test_a_walk_delays_the_building_and_the_mining():
    first, second = timed("protoss(minerals=100, walk=200)", "pylon pylon").steps
    assert first.end_frame == 650
    assert second.start_frame == 200 + 406  # 27 minerals from three probes, then 73 from four


def test_the_papers_army_is_worth_1348():
    army = "start.marine=3, start.firebat=15, start.vulture=8, start.siege-tank=31"
    assert timed(f"terran({army})", "").strength == 1348
    assert timed(f"terran({army}, start.siege-mode=1)", "").strength == 1348
    assert timed(f"terran({army}, start.siege-mode=1, specials=true)", "").strength == 1348 + 31 * 40
    assert timed(f"terran({army}, start.infantry-weapons-1=1)", "").strength == 1348 + 3 + 15 * 2


def test_only_what_ends_by_the_deadline_counts():
    scenario = "terran(frames_per_second=1, seconds={})"
    assert [timed(scenario.format(frames), "barracks marine").strength for frames in (2115, 2116)] == [0, 6]


def test_damage_a_second_and_the_mix():
    assert timed("terran(start.vulture=1, objective=dps)", "").strength == 10
    assert timed("terran(start.vulture=1, objective=mix, hp_weight=0.1, range_weight=2)", "").strength == 10 + 8 + 10


def test_the_time_to_an_army_ignores_spare_units_and_ends_the_order():
    scenario = f'protoss({RICH}, frames_per_second=1, zealot.frames=100, army="1 zealot 1 pylon 5 probe")'
    timing = timed(scenario, "pylon gateway pylon probe zealot zealot")
    assert (timing.strength, timing.skipped) == (-(450 + 900 + 100), ("zealot",))
    assert timed(scenario, "pylon").strength == pytest.approx(-3000 * (1 + 2 / 7))


def test_an_action_waits_while_the_queue_is_full():
    assert starts(timed(f"protoss({RICH})", "pylon " * 130), "pylon") == [0] * 126 + [450] * 4


def random_order(scenario, dice, length):
    """Mostly actions whose prerequisites came earlier, so that the deep end of the tree is reached."""
    order, seen = [scenario.worker] * dice.randrange(5), set(scenario.start)
    houses = [name for name, action in scenario.actions.items() if action.provides == 8]
    while len(order) < length:
        within_reach = [
            name
            for name in scenario.actions
            if seen.issuperset(scenario.prerequisites(name)) and seen.intersection(scenario.producers(name))
        ]
        fresh = [name for name in within_reach if name not in seen] or within_reach
        pools = [list(scenario.actions), within_reach, fresh, [scenario.worker], houses, order[-3:] or houses]
        name = dice.choice(dice.choices(pools, [1, 4, 6, 4, 1, 3])[0])
        order.append(name)
        seen |= {name}.intersection(within_reach)
    return order


@pytest.mark.parametrize("race", ["terran", "protoss", "zerg"])
@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    seed=st.integers(),
    income=st.sampled_from(["saturating", "linear"]),
    stock=st.sampled_from([0, 50, 3000, 50_000]),
    workers=st.sampled_from([1, 4, 9]),
    bases=st.integers(1, 3),
    walk=st.sampled_from([0, 90]),
    specials=st.booleans(),
)
def test_random_orders_agree_with_the_reference(race, seed, income, stock, workers, bases, walk, specials):
    worker = {"terran": "scv", "protoss": "probe", "zerg": "drone"}[race]
    scenario = GAME.load_scenario(
        f"{race}-1500(income={income}, minerals={stock}, gas={stock // 60 * 60}, start.{worker}={workers}, "
        f"bases={bases}, walk={walk}, specials={specials}, mineral_workers=5, crowded_workers=3, mineral_rate=0.2)"
    )
    order, reference = random_order(scenario, random.Random(seed), 110), Reference(scenario)
    expected = [(name, reference.start(name)) for name in order]
    timing = time_order(scenario, order)
    assert [(step.action, step.start_frame) for step in timing.steps] == [e for e in expected if e[1] is not None]
    assert timing.strength == reference.attack()
