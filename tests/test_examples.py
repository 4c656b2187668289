"""The files in examples/ do what they say."""

import shutil

import pytest
from support import ROOT, match_log

from tiltyard import sweeps


@pytest.mark.parametrize(
    ("arguments", "best"),
    [
        ("spiel-league.yaml --pairs 8", "mcts(simulations=100)"),
        ("--game magent.py:play --pairs 2", "charge"),
        ("--game referee.yaml --agent bots/greedy.py --agent bots/perfect.py --pairs 3", "bots/perfect.py"),
    ],
)
def test_the_example_games_rank_their_agents(arguments, best, home, tiltyard):
    shutil.copytree(ROOT / "examples/games", ".", dirs_exist_ok=True)
    assert tiltyard("tournament", *arguments.split(), "--json").json["leaderboard"][0]["agent"] == best


def test_the_example_sweep_of_an_exploration_constant(home):
    result = sweeps.sweep(ROOT / "examples/games/spiel-sweep.yaml", matches=32, holdout_pairs=8)
    assert 0.1 <= result.best.params["exploration"] <= 20
    assert {row["purpose"] for row in match_log(result.folder)} == {"search", "holdout"}


def test_the_example_agent_is_short_and_beats_attack_nearest(home, tiltyard):
    assert len((ROOT / "examples/bot.py").read_text().splitlines()) < 30
    assert tiltyard("duel", f"{ROOT}/examples/bot.py:hunter", "attack-nearest", "--json").json["verdict"] == "stronger"


def test_the_example_results_hold_a_cycle(home, tiltyard):
    assert tiltyard("rate", ROOT / "examples/results.csv", "--json").json["cycles"] == [["rusher", "boomer", "turtle"]]
