"""What every game must do. A game's folder here supplies the particulars, in conformance.py."""

import json
from importlib import import_module

import numpy as np
import pytest
from signatures import signature, signature_file

from tiltyard.agents.agent import GAMES, load_game, player
from tiltyard.sim.conformance import CHECKS, check_odd_orders
from tiltyard.sim.dice import match_seeds, seed_stream
from tiltyard.sim.match import new_record, result_type
from tiltyard.sim.stepper import Stepper

pytestmark = pytest.mark.parametrize("name", GAMES)


def particulars(name):
    return import_module(f"games.{name}.conformance")


def seeds(count, scenario=""):
    return match_seeds(seed_stream(0, "conformance", scenario), range(count))


def test_results_match_the_stored_signature(name):
    assert signature(name) == json.loads(signature_file(name).read_text()), "see `make signatures`"


@pytest.mark.parametrize("check", CHECKS)
def test_the_checks_that_users_games_get_pass(name, check):
    game = load_game(name)
    for agent in [*game.agents.values()][: 1 if check is check_odd_orders else None]:
        check(game, game.default_scenarios[0], agent)


def test_invariants_hold_under_random_orders(name):
    game, dice = load_game(name), np.random.default_rng(1)
    for scenario in game.scenario_files:
        match = Stepper(game, scenario, seeds(1, scenario)[0])
        for side in match.decisions(300):
            particulars(name).check_invariants(match.state, match.world)
            particulars(name).give_random_orders(match.state, match.world, match.orders[side], side, dice)
        particulars(name).check_invariants(match.state, match.world)
        result = new_record(result_type(game.rules))
        game.rules.judge(match.state, match.world, result)
        assert result.score in (0, 0.5, 1)
        assert np.isfinite(result.margin)


def test_no_side_has_an_edge_in_mirrored_self_play(name):
    game = load_game(name)
    if not particulars(name).MIRRORED:
        pytest.skip("the sides do not act at once")
    for scenario, agent, matches in particulars(name).MIRRORED:
        bound_agents = player(name, agent).bind(), player(name, agent).bind()
        results = game.runner(scenario).play(*bound_agents, seeds(matches, scenario))
        for edge in (results["score"] - 0.5, results["margin"]):
            assert abs(edge.mean()) <= 3.5 * edge.std() / np.sqrt(matches), (scenario, agent)
        assert results["margin"].std() > 0
