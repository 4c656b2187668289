"""Look-ahead plays the games' own matches, knows no more than its agent, and carries the two search baselines."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT

from tiltyard.agents.agent import load_game, player
from tiltyard.agents.lookahead import lookahead
from tiltyard.agents.naming import bind_opponent
from tiltyard.agents.skirmish import playouts, rating_net
from tiltyard.agents.skirmish.inputs import ratings
from tiltyard.sim.bits import members
from tiltyard.sim.grid.minirts.foresight import suppose
from tiltyard.sim.match import new_record
from tiltyard.sim.stepper import Stepper

CASES = {
    "skirmish": ("random", playouts.SCRIPTS, (3, 1)),
    "minirts": ("fog", ["switcher(period=40)", "attack-middle"], (0, 1)),
    "battle": ("50v50(marines=9, width=512, height=256)", ["attack-nearest"], (0, 0)),
}
LOOKS = {game: playouts.look if game == "skirmish" else lookahead(game, case[1]) for game, case in CASES.items()}


@pytest.mark.parametrize("game", CASES)
@settings(max_examples=10)
@given(seed=st.integers(0, 2**63 - 1), ticks=st.integers(0, 200))
def test_a_copy_in_mid_match_goes_on_to_the_real_matchs_end(game, seed, ticks):
    (scenario, scripts, numbers), look = CASES[game], LOOKS[game]
    sim, twin = look.new(scenario, seed), look.new(scenario, seed // 2 + 1)
    for one in (sim, twin):
        look.roll_out(one, 0, *numbers, ticks)
    look.copy(sim, twin)
    before, runner = sim.tobytes(), load_game(game).runner(scenario)
    look.roll_out(twin, 1, *numbers[::-1], look.FOREVER)
    (real,) = runner.play(*(player(game, scripts[number]).bind() for number in numbers), np.array([seed]))
    assert (look.score(twin, 0), -look.margin(twin, 1), look.ticks(twin)) == real.tolist()[:3]
    assert twin.state.hp.tolist() == runner.state.hp.tolist()
    assert sim.tobytes() == before


def test_every_legal_action_can_be_carried_out_and_no_other_can_be_given():
    look, dice = LOOKS["skirmish"], np.random.default_rng(0)
    sim = look.new("archer-ambush(time_limit=300)")
    while not look.over(sim):
        for side in range(2):
            assert look.deciding(sim, side) == sim.state.ready[side]
            for unit in members(look.deciding(sim, side)):
                look.give(sim, side, unit, int(dice.choice([*members(look.legal_actions(sim, side, unit))])))
        look.advance(sim)
    sim = look.new("1v1")
    assert [*members(look.legal_actions(sim, 0, 0))] == [*range(11)]
    for call in (
        lambda: look.give(sim, 0, 0, 11),
        lambda: look.give(sim, 0, 99, 0),
        lambda: look.follow(sim, 2, 0),
        lambda: look.follow(sim, 0, len(playouts.SCRIPTS)),
        lambda: look.rate(sim, 0, rating_net()[:100]),
    ):
        with pytest.raises(ValueError, match=r"action|side|script"):
            call()
    sim.orders[0].verb[0] = 9
    with pytest.raises(ValueError, match="illegal order"):
        look.advance(sim)


@pytest.mark.parametrize("model", ["relational", "paper"])
def test_a_rating_is_the_nets(model):
    look, net = LOOKS["skirmish"], rating_net(model)
    sim = look.new("3v2")
    (expected,), found = ratings(np.array([sim.state]), sim.world, net.tobytes()), []
    for sim.dice in range(4):  # they choose among the equally central places of a threat matrix
        found.append(look.rate(sim, 0, net))
    assert expected in found
    assert model == "paper" or expected == -look.rate(sim, 1, net) > 0


def test_under_fog_it_knows_only_what_its_side_sees():
    look, endings = LOOKS["minirts"], []
    for enemy in ("defend-north", "defend-south"):
        match, bound = Stepper(load_game("minirts"), "fog", 1), player("minirts", enemy).bind()
        for side in match.decisions(30):
            if side:
                bound.decide(match.shown(1), match.world, match.orders[1], 1, 0, bound.params, bound.data, bound.memory)
        look.start(sim := new_record(look.SIMULATION), match.shown(0), match.world, 0, 7)
        assert not look.over(sim)
        assert [*members(sim.state.alive[1])] == [sim.state.headquarters[1]]
        assert suppose(sim, 1, 2, 20, 19) >= 0 > suppose(sim, 1, 2, 20, 19)
        look.roll_out(sim, 0, 1, 1, look.FOREVER)
        endings.append((sim.state.tobytes(), match.state.y[1].tolist()))
        assert (look.score(sim, 0), sim.state.alive[1]) == (1, 0)
    assert endings[0][0] == endings[1][0]
    assert endings[0][1] != endings[1][1]


def mean_margin(agent, opponent, matches):
    game = load_game("skirmish")
    bound = (bind_opponent(game, game.load_scenario("7v7"), name) for name in (agent, opponent))
    return game.runner("7v7").play(*bound, np.arange(matches))["margin"].mean()


@pytest.mark.parametrize("agent", ["portfolio", "naive-mcts"])
def test_a_baseline_starts_as_its_script_and_searching_makes_it_stronger(agent):
    script = mean_margin("tactics", "tactics", 12)
    assert mean_margin(f"{agent}(budget=0)", "tactics", 12) == script
    assert mean_margin(f"{agent}(budget=2000)", "tactics", 12) > script + 0.2


def test_the_example_searcher_is_short_and_beats_its_script():
    assert len((ROOT / "examples/searcher.py").read_text().splitlines()) < 40
    assert mean_margin(f"{ROOT}/examples/searcher.py:searcher", "focus-fire", 10) > 0.2


def test_a_rollout_refuses_to_overwrite_a_given_order_and_a_score_an_unknown_side():
    look = LOOKS["skirmish"]
    sim = look.new("7v7", 1)
    look.give(sim, 0, next(members(look.deciding(sim, 0))), 10)
    with pytest.raises(ValueError, match="Call `advance` first"):
        look.roll_out(sim, 0, 0, 0, 5)
    look.advance(sim)
    look.roll_out(sim, 0, 0, 0, 5)
    assert look.ticks(sim) > 5
    with pytest.raises(ValueError, match="a side is 0 or 1"):
        look.score(sim, 2)
