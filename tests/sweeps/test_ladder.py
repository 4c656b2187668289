import json
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from support import ROOT, match_log, mlflow_runs

from tiltyard import sweeps
from tiltyard.sweeps.ratings.ladder import Climb
from tiltyard.sweeps.stats.intervals import Z
from tiltyard.sweeps.stats.nash import nash_weights
from tiltyard.sweeps.stats.placement import Goal, ladder_ratings, place
from tiltyard.sweeps.stats.ratings import ELO_PER_LOGIT
from tiltyard.sweeps.tracking.client import open_client

sys.path.append(str(ROOT / "scripts"))
from benchmark_ladder import SimulatedGame

# An agent's rating is its name, or the content of its file. 0 is the bane of 900.
GAME = """
import random
from pathlib import Path

def play(match):
    names = [agent.name for agent in match.agents]
    first, second = (float(Path(name).read_text() if name.endswith(".txt") else name) for name in names)
    lead = {(0, 900): 200, (900, 0): -200}.get((first, second), first - second)
    return int(random.Random(f"{match.seed} {first} {second}").random() < 1 / (1 + 10 ** (-lead / 400)))
"""
START = {"game": "game.py:play", "agents": ["0", "200", "400", "600"], "within": 50}


@pytest.fixture(autouse=True)
def _game(tmp_path):
    (tmp_path / "game.py").write_text(GAME)


def test_a_newcomer_plays_only_its_own_matches_and_mostly_its_neighbours(home, tiltyard):
    first = sweeps.ladder(name="L", **START)
    before = len(match_log(first.folder))
    Path("game.py").unlink()
    added = tiltyard("ladder", "--name", "L", "--agent", "650", "--json").json
    own = [{row["agent0"], row["agent1"]} - {"650"} for row in match_log(first.folder)]
    opponents = [other for (other, *more) in own if not more]
    assert (first.played, added["played"]) == (before, len(opponents)) == (before, len(own) - before)
    assert opponents.count("600") > 5 * opponents.count("0") > 0
    for row in added["leaderboard"]:
        assert row["elo_high"] - row["elo"] <= 50
        assert "margin" not in row
        assert row["elo"] == pytest.approx(int(row["agent"]) - 370, abs=80)
    again = sweeps.ladder(name="L", agents=["650"])
    assert (again.played, again.newcomers) == (0, ["650"])
    history = open_client(home).search_runs(["1"], "attributes.run_name = '600'")[0].info.run_id
    ratings = {metric.step: metric.value for metric in open_client(home).get_metric_history(history, "elo")}
    assert ratings == {
        step: next(row.elo for row in one.leaderboard if row.agent == "600") for step, one in ((1, first), (2, again))
    }


def test_an_edited_file_joins_as_a_new_version_and_meets_the_last(home):
    verdicts = []
    for rating in (100, 300, 150, 151):
        Path("bot.txt").write_text(str(rating))
        result = sweeps.ladder(name="L", **START | {"agents": ["200", "bot.txt"]})
        verdicts += [(one.agent, one.previous, one.verdict) for one in result.versions]
    assert verdicts == [
        ("bot.txt@2", "bot.txt", "stronger"),
        ("bot.txt@3", "bot.txt@2", "weaker"),
        ("bot.txt@4", "bot.txt@3", "undecided"),
    ]
    assert len(result.leaderboard) == 5
    assert "is not clearly better or worse than its previous version" in result.summary[0].text
    Path("bot.txt").write_text("300")
    assert sweeps.ladder(name="L", agents=["bot.txt"]).played == 0


def test_an_old_agent_that_beats_the_newcomer_is_found(home):
    sweeps.ladder(name="L", **START)
    result = sweeps.ladder(name="L", agents=["900"])
    assert result.beaten_by == {"900": ["0"]}
    assert "900 is ranked above 0, but loses head to head" in (result.folder / "report.html").read_text()


def test_retiring_narrowing_and_a_new_scenario(home):
    first = sweeps.ladder(name="L", **START)
    retired = sweeps.ladder(name="L", retire=["0"])
    assert ([row.agent for row in retired.leaderboard], retired.played) == (["600", "400", "200"], 0)
    assert sum(row.elo for row in retired.leaderboard) == pytest.approx(0, abs=1e-4)
    assert mlflow_runs(home, "L").keys() == {"", *START["agents"]}
    before = sum("0" in (row["agent0"], row["agent1"]) for row in match_log(first.folder))
    wider = sweeps.ladder(name="L", scenarios=["other"], within=25)
    assert {row.scenario for row in wider.by_scenario} == {"default", "other"}
    assert max(row.elo_high - row.elo for row in wider.leaderboard) <= 25
    assert sum("0" in (row["agent0"], row["agent1"]) for row in match_log(first.folder)) == before
    assert sweeps.resume("L").leaderboard == wider.leaderboard
    assert sweeps.ladder(name="L", agents=["0"]).newcomers == ["0@2"]
    for wrong, message in (
        ({"retire": ["40"]}, "unknown agent"),
        ({"seed": 3}, "seed: 0 has become 3"),
        ({"retire": ["200", "400", "600"]}, "at least two"),
    ):
        with pytest.raises(sweeps.InputError, match=message):
            sweeps.ladder(name="L", **wrong)


def test_workers_and_interruptions_change_nothing(home, monkeypatch):
    sweeps.ladder(name="whole", workers=2, **START)
    whole = sweeps.ladder(name="whole", agents=["500"], workers=2)
    sweeps.ladder(name="broken", workers=1, **START)
    play_round, rounds = Climb._play_round, []

    def interrupt_the_third(climb, pairs):
        rounds.append(play_round(climb, pairs))
        if len(rounds) == 3:
            raise KeyboardInterrupt
        return rounds[-1]

    monkeypatch.setattr(Climb, "_play_round", interrupt_the_third)
    with pytest.raises(KeyboardInterrupt):
        sweeps.ladder(name="broken", agents=["500"], workers=1)
    assert mlflow_runs(home, "broken")[""][0] == "KILLED"
    resumed = sweeps.resume("broken")
    assert resumed.leaderboard == whole.leaderboard
    assert match_log(resumed.folder) == match_log(whole.folder)
    assert mlflow_runs(home, "broken") == mlflow_runs(home, "whole")
    assert len(json.loads((resumed.folder / "ladder.json").read_text())["steps"]) == 2


def test_an_agent_that_never_scores_does_not_blur_the_others(home):
    result = sweeps.ladder(name="L", **START | {"agents": ["-5000", "100", "200"]})
    assert [row.elo_high - row.elo <= 50 for row in result.leaderboard] == [True, True, False]
    assert result.played < 2000
    assert any("wider than ±50" in note for note in result.notes)


def test_matches_that_repeat_each_other_are_not_played_on(home):
    result = sweeps.ladder(agents=["stand-ground", {"name": "twin", "agent": "stand-ground"}], scenarios=["7v7"])
    assert result.played == 16
    assert any("repeat each other" in note for note in result.notes)


@settings(max_examples=15)
@given(st.lists(st.integers(0, 3000), min_size=2, max_size=7), st.integers(0, 99))
def test_any_field_is_placed_in_the_end_and_near_the_truth(ratings, seed):
    elo, everyone = np.array(ratings, float), np.ones(len(ratings), bool)
    game = SimulatedGame(expit((elo[:, None] - elo) / ELO_PER_LOGIT), np.random.default_rng(seed))
    pairs = place(Goal(everyone, everyone, 1, 40, seed), np.zeros((len(elo), len(elo)), np.int64), game.play)
    found, tier = ladder_ratings(game.play(pairs)[0], everyone)
    shares = (same := tier[:, None] == tier) / same.sum(axis=1, keepdims=True)
    within_tier = found.relative_to(shares)
    assert (Z * within_tier.error <= 40).all()
    assert within_tier.elo == pytest.approx(elo - shares @ elo, abs=80)


@pytest.mark.parametrize(
    ("payoffs", "weights"),
    [  # as OpenSpiel 2.0.2 computes them
        ([[0, 1, -1, -1], [-1, 0, 1, 1], [1, -1, 0, 0], [1, -1, 0, 0]], [1 / 3, 1 / 3, 1 / 6, 1 / 6]),
        ([[0, 1.25, -0.5], [-1.25, 0, 1.25], [0.5, -1.25, 0]], [5 / 12, 1 / 6, 5 / 12]),
        ([[0, 1.75, 0.5], [-1.75, 0, 1.75], [-0.5, -1.75, 0]], [1, 0, 0]),
        ([[0, -0.5, 1], [0.5, 0, -0.1], [-1, 0.1, 0]], [1 / 16, 10 / 16, 5 / 16]),
    ],
)
def test_nash_weights_match_the_reference(payoffs, weights):
    assert nash_weights(np.array(payoffs, float)) == pytest.approx(weights, abs=1e-6)


@given(st.integers(2, 12), st.integers(0, 999))
def test_no_agent_gains_against_the_nash_weights_and_twins_share_theirs(size, seed):
    drawn = np.random.default_rng(seed).integers(-2, 3, (size, size)).astype(float)
    entered = [*range(size), 0]
    payoffs = (drawn - drawn.T)[np.ix_(entered, entered)]
    weights = nash_weights(payoffs)
    assert weights.sum() == pytest.approx(1)
    assert (payoffs @ weights < 1e-5).all()
    assert weights[0] == pytest.approx(weights[-1], abs=1e-5)


def test_a_leaderboard_has_nash_weights_only_if_every_pairing_has_met(home):
    rows = "agent0,agent1,wins,draws,losses\nrock,scissors,90,0,10\nscissors,paper,90,0,10\n"
    Path("chain.csv").write_text(rows)
    Path("circle.csv").write_text(rows + "paper,rock,90,0,10\n")
    assert {row.nash for row in sweeps.rate("chain.csv").leaderboard} == {None}
    circle = sweeps.rate("circle.csv")
    assert [row.nash for row in circle.leaderboard] == pytest.approx([1 / 3] * 3, abs=1e-6)
    assert "Nash" in circle.summary[1].header
