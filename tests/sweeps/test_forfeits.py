"""A failure never looks like a result, in any statistic."""

from pathlib import Path

import numpy as np
import pytest
from support import ROOT, match_log

from tiltyard import sweeps
from tiltyard.agents.agent import GAMES, load_game, player
from tiltyard.sim.errors import AgentError

BOTS = ROOT / "tests" / "sweeps" / "bots"
SOMETIMES = f"{BOTS}/unruly.py:raises_sometimes"


@pytest.mark.parametrize("name", GAMES)
def test_no_honest_loss_is_heavier_than_a_forfeit(name):
    game = load_game(name)
    idle = {"skirmish": "random", "empire": "random", "economy": "paper-annealer"}.get(name, game.default_agents[0])
    for scenario in game.default_scenarios:
        runner, worst = game.runner(scenario), [game.worst_margin(game.runner(scenario).world, side) for side in (0, 1)]
        agents = player(name, idle).bind(), player(name, game.default_agents[1]).bind()
        for side in range(game.players):
            margins = runner.play(agents[side], agents[1 - side], np.arange(4))["margin"]
            assert worst[side] <= (margins * (1 - 2 * side)).min()
            assert worst[side] < 0 or game.players == 1


def test_a_sweep_finds_that_defaults_which_crash_are_worse(home):
    spec = {"agent": f"{BOTS}/faulty.py:fragile", "opponents": ["focus-fire"], "scenarios": ["7v7"]}
    result = sweeps.sweep(spec | {"objective": "margin", "sampler": "grid", "pairs": 2, "holdout_pairs": 8})
    assert result.best.params == {"crash": False}
    assert result.holdout.default == -7 < result.holdout.best < 0 < result.holdout.gain_low
    assert "did better" not in (result.folder / "report.html").read_text()


def test_a_sweep_goes_on_past_values_under_which_the_agent_always_dies(home):
    spec = {"agent": f"{BOTS}/unruly.py:dies_sometimes(one_in=1)", "opponents": ["random"], "scenarios": ["1v1"]}
    result = sweeps.sweep(spec | {"space": {"one_in": [1, 10**9]}, "sampler": "grid", "pairs": 2, "holdout_pairs": 4})
    assert result.best.params == {"one_in": 10**9}
    assert (result.holdout.default, result.holdout.gain) == (None, None)


def test_crashes_on_both_sides_are_not_a_fair_fight(home):
    lopsided, agent = "3v2(side0.melee.hp=200)", f"{SOMETIMES}(one_in=3)"
    (row,) = sweeps.compare([lopsided], agents=[agent], pairs=40).balance
    assert row.score.value == 1
    with pytest.raises(AgentError, match="every match was forfeited"):
        sweeps.compare([lopsided], agents=[f"{SOMETIMES}(one_in=1)"], pairs=4)
    spec = {"agent": agent, "objective": "fairness", "scenarios": [lopsided], "space": {"one_in": [3, 10**9]}}
    assert sweeps.sweep(spec | {"sampler": "grid", "pairs": 8, "holdout_pairs": 40}).holdout.default == 0


def test_a_race_is_not_weak_because_its_planner_crashes(home):
    with pytest.raises(AgentError, match="forfeited every run"):
        sweeps.balance(agent=f"{BOTS}/unruly.py:cannot_plan", races=["terran"], seconds=[200], runs=2)


def test_a_tournament_and_its_log_agree_on_forfeits(home):
    played = sweeps.tournament(agents=[SOMETIMES, "focus-fire", "random"], scenarios=["7v7"], pairs=20)
    assert {abs(row["margin"]) for row in match_log(played.folder) if row["reason"]} == {7}
    for row, again in zip(played.leaderboard, sweeps.rate(played.folder).leaderboard, strict=True):
        assert row.model_dump() == pytest.approx(again.model_dump(), abs=2e-6)


def test_a_forfeit_in_a_table_is_no_better_than_an_honest_loss(home):
    rows = ["a,b,0,-3,time", "b,a,1,5,elimination", "a,b,0,0,forfeit", "b,a,1,0,forfeit"]
    Path("results.csv").write_text("\n".join(["agent0,agent1,score,margin,ended", *rows]))
    assert sweeps.rate("results.csv").leaderboard[1].margin == -(3 + 5 + 5 + 5) / 4


@pytest.mark.parametrize(
    ("bounds", "verdict", "sentence"),
    [
        ((-10, 0), "non-inferior", "is at most 10 Elo weaker than"),
        ((0, 10), "not-stronger", "by less than 10 Elo, if at all"),
    ],
)
def test_a_duel_says_what_was_shown(home, bounds, verdict, sentence):
    result = sweeps.duel("focus-fire", "focus-fire", elo0=bounds[0], elo1=bounds[1], scenarios=["3v2"])
    assert result.verdict == verdict
    assert sentence in result.summary[0].text
