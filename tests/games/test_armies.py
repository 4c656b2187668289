"""Army counts as scenario values, and the statistics of the built-in games."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tiltyard.agents.agent import load_game, player
from tiltyard.sim.bits import count
from tiltyard.sim.errors import InputError
from tiltyard.sim.stepper import Stepper

SEEDS = np.arange(20)


def play(game, scenario):
    runner = load_game(game).runner(scenario)
    agents = (player(game, load_game(game).default_agents[0]).bind() for _ in range(2))
    return runner, runner.play(*agents, SEEDS)


@settings(max_examples=25)
@given(st.integers(0, 12), st.integers(1, 12), st.integers(0, 8))
def test_equal_counts_give_mirrored_armies_of_that_size(melee, ranged, knights):
    scenario = f"7v7(melee.count={melee}, ranged.count={ranged}, knight.count={knights})"
    world = load_game("skirmish").load_scenario(scenario).world()
    first, second = (world.starts[side][: world.army_size[side]].tolist() for side in range(2))
    assert [sum(kind == number for *_, kind in first) for number in range(3)] == [melee, ranged, knights]
    assert {(world.width - 1 - x, y, kind) for x, y, kind in first} == set(second)


@pytest.mark.parametrize(
    ("game", "plain", "counted"),
    [("skirmish", "7v7", "7v7(side0.melee.count=4)"), ("battle", "50v50", "50v50(side1.count=50, side0.hp=80)")],
)
def test_the_counts_that_a_scenario_has_anyway_change_nothing(game, plain, counted):
    assert play(game, plain)[1].tolist() == play(game, counted)[1].tolist()
    key = counted.partition("(")[2].partition("=")[0]
    assert load_game(game).load_scenario(plain).value_of(key) in (4, 50)


@pytest.mark.parametrize("side", [0, 1])
def test_a_larger_army_in_battle_starts_at_its_own_edge_and_wins(side):
    scenario = f"50v50(side{1 - side}.count=30, side{side}.hp=90)"
    match = Stepper(load_game("battle"), scenario, 1)
    assert [count(match.state.alive[one]) for one in (side, 1 - side)] == [50, 30]
    assert match.state.hp.sum(axis=1)[[side, 1 - side]].tolist() == [4500, 2400]
    assert (abs(match.state.x[side, :50] - side * match.world.width) <= match.world.width / 4).all()
    assert (play("battle", scenario)[1]["score"] == 1 - side).all()


@pytest.mark.parametrize(
    "scenario", ["random(melee.count=2)", "7v7(melee.count=30)", "7v7(melee.count=0, ranged.count=0)"]
)
def test_impossible_counts_are_refused(scenario):
    with pytest.raises(InputError):
        load_game("skirmish").load_scenario(scenario)


@pytest.mark.parametrize("game", ["skirmish", "minirts", "battle", "empire"])
def test_survivors_and_hit_points_are_those_of_the_last_state(game):
    runner, results = play(game, load_game(game).default_scenarios[0])
    hp = runner.state.strength if game == "empire" else runner.state.hp
    for side in range(2):
        assert results[f"alive{side}"][-1] == (hp[side] > 0).sum()
        assert results[f"hp{side}"][-1] == hp[side].clip(0).sum()
