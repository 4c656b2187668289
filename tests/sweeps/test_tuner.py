"""The sampler `auto`, its model, and the effects that every sweep reports."""

from pathlib import Path
from textwrap import dedent

import numpy as np
import optuna
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.storages.journal import JournalFileBackend, JournalStorage
from scipy.special import expit
from support import match_log, mlflow_runs

from tiltyard import sweeps
from tiltyard.sweeps.search.covariance import Covariance, settings_type
from tiltyard.sweeps.search.cube import Cube
from tiltyard.sweeps.search.regression import Regression, Results
from tiltyard.sweeps.search.space import Space

SPACE = Space(
    {
        "share": FloatDistribution(0, 1),
        "style": CategoricalDistribution(["a", None, 3]),
        "depth": IntDistribution(1, 50, log=True),
        "tenths": FloatDistribution(-0.3, 1, step=0.1),
        "rate": FloatDistribution(1.2345678e-6, 10, log=True),
        "fixed": IntDistribution(4, 4),
    },
    {"share": 0.123456789, "style": None, "depth": 3, "tenths": 0.2, "rate": 0.001, "fixed": 4},
)
GAME = """
import math, random

def play(match):
    side = [agent.name for agent in match.agents].index("bot")
    p, dice = match.agents[side].params, random.Random(repr((match.seed, side)))
    if match.scenario.name == "cliff" and p["x"] > 0.6:
        return {"forfeit": side, "reason": "too greedy"}
    lead = 1 - 12 * (p["x"] - 0.7) ** 2 + (p.get("style") == "bold") + math.log(1 / dice.random() - 1)
    if match.scenario.name == "hopeless":
        lead = 1 - 400 * ((p["x"] - 0.9) ** 2 + (p["idle"] - 0.1) ** 2) ** 0.5 + 12 + dice.gauss(0, 1)
    return {"score": float((lead > 0) != side), "margin": -lead if side else lead}
"""
SPEC = {
    "game": "game.py:play",
    "agent": "bot(x=0.2, idle=0.5, style=shy)",
    "opponents": ["other"],
    "space": {"x": {"low": 0, "high": 1}, "idle": {"low": 0, "high": 1}, "style": ["shy", "bold"]},
    "matches": 600,
    "holdout_pairs": 200,
}


@pytest.fixture
def game(home):
    Path("game.py").write_text(GAME)


@settings(derandomize=True, max_examples=30)
@given(st.integers(0, 1000))
def test_every_point_has_values_of_the_space_that_lead_back_to_it(seed):
    cube = Cube(SPACE)
    assert cube.params(cube.start) == SPACE.start
    (point,) = cube.uniform(np.random.default_rng(seed), 1)
    params = cube.params(point)
    optuna.trial.create_trial(params=params, distributions=SPACE.distributions, value=0)  # refuses what lies outside
    assert cube.point(params) == pytest.approx(point, abs=1e-3)
    assert params["tenths"] == round(params["tenths"], 1)


def test_the_covariances_slopes_are_its_derivatives():
    cube, random = Cube(SPACE), np.random.default_rng(0)
    points, kind, weights = cube.uniform(random, 9), settings_type(cube), random.normal(size=(9, 9))
    flat, slopes = random.normal(0, 0.5, kind.itemsize // 8), np.zeros(1, kind)

    def total(flat):
        return np.vdot(weights + weights.T, Covariance(cube, flat.view(kind)[0]).between(points, points))

    Covariance(cube, flat.view(kind)[0]).with_slopes(points)[1](weights + weights.T, slopes[0])
    numeric = [(total(flat + step) - total(flat - step)) / 2e-6 for step in 1e-6 * np.eye(len(flat))]
    assert slopes.view(float) == pytest.approx(numeric, abs=1e-5)


@pytest.mark.parametrize("is_share", [True, False])
def test_the_regression_finds_a_curve_in_noise_and_knows_its_error(is_share):
    cube, random = Cube(SPACE), np.random.default_rng(1)
    points, unseen = cube.uniform(random, 300), cube.uniform(random, 100)

    def truth(points):
        return expit(1 - 3 * points[:, 0] ** 2 + (points[:, 1] == 2))

    regression, means = Regression(cube, is_share), random.binomial(8, truth(points)) / 8
    regression.fit(Results(points, means, np.full(300, np.nan), np.full(300, 8), np.arange(300)), 30)
    mean, covariance = regression.joint(unseen)
    low, high = (regression.in_users_units(mean + sign * 2 * covariance.diagonal() ** 0.5) for sign in (-1, 1))
    assert np.abs(regression.in_users_units(mean) - truth(unseen)).mean() < 0.04
    assert ((low < truth(unseen)) & (truth(unseen) < high)).mean() > 0.85
    assert (high - low).mean() < 0.25


def test_it_finds_the_peak_and_tells_what_matters_on_any_workers_and_when_extended(game, home):
    whole = sweeps.sweep(SPEC, name="whole", workers=2)
    assert whole.best.params["x"] == pytest.approx(0.7, abs=0.1)
    assert whole.best.params["style"] == "bold"
    assert whole.holdout.gain_low > 0.5
    x, idle, style = (whole.effects[name] for name in SPEC["space"])
    assert x.low > 0.1 and x.alike[0] < 0.7 < x.alike[1] < x.alike[0] + 0.5
    assert idle.low < 0 < idle.high and idle.alike == [0, 1]
    assert style.low < expit(2) - expit(1) < style.high
    assert ["x", "0.2"] in [row[:2] for row in whole.summary[1].rows]
    rows = match_log(whole.folder)
    assert 580 < whole.matches == sum(row["purpose"] == "search" for row in rows) <= 600
    journal = JournalStorage(JournalFileBackend(str(whole.folder / "journal.log")))
    trials = optuna.load_study(study_name=None, storage=journal).trials
    assert len(trials) == whole.trials == len(mlflow_runs(home, "whole").keys() - {"", "chosen"})
    assert trials[0].params == {"x": 0.2, "idle": 0.5, "style": "shy"}

    sweeps.sweep(SPEC, name="grown", workers=1, matches=110)
    grown = sweeps.sweep(SPEC, name="grown", workers=1)
    assert (grown.best, grown.holdout, grown.effects) == (whole.best, whole.holdout, whole.effects)
    searched = [[row for row in match_log(one.folder) if row["purpose"] == "search"] for one in (grown, whole)]
    assert searched[0] == searched[1]


def test_it_stops_short_of_values_under_which_the_agent_forfeits(game):
    result = sweeps.sweep(SPEC, scenarios=["cliff"], matches=400)
    assert 0.45 < result.best.params["x"] <= 0.6
    assert result.holdout.best > 0.7


def test_it_follows_the_margin_while_every_match_is_lost(game):
    result = sweeps.sweep(SPEC, scenarios=["hopeless"], matches=400)
    assert result.holdout.default == 0
    assert result.holdout.best > 0.9


def test_refused_values_cost_no_matches(home):
    Path("bot.py").write_text(
        dedent("""
        from typing import Literal
        from pydantic import Field, model_validator
        from tiltyard.agents.own import Parameters, python_agent

        type Style = Literal["shy", "bold"]

        class Gap(Parameters):
            style: Style = "shy"
            near: int = Field(1, ge=0, le=20)
            far: int = Field(19, ge=0, le=20)

            @model_validator(mode="after")
            def _check(self):
                if self.near + 10 > self.far:
                    raise ValueError("too close")
                return self

        @python_agent("skirmish", Gap)
        def bot(turn):
            pass
        """)
    )
    result = sweeps.sweep(agent="bot.py:bot", opponents=["random"], scenarios=["1v1"], matches=80, holdout_pairs=2)
    assert result.matches == 80
    assert [*result.best.params] == ["style", "near", "far"]
    assert result.best.params["near"] + 10 <= result.best.params["far"]


def test_fairness_finds_a_narrow_point_or_says_who_still_wins(home):
    spec = {"agent": "attack-nearest", "objective": "fairness", "scenarios": ["7v7(side0.melee.hp=5)"], "matches": 200}
    fair = sweeps.sweep(spec, space={"scenario.side0.melee.hp": {"low": 5, "high": 900}})
    assert fair.best.params["scenario.side0.melee.hp"] == pytest.approx(60, abs=8)
    unfair = sweeps.sweep(spec, space={"scenario.side0.melee.hp": {"low": 1, "high": 15}}, matches=60)
    assert "No fair point was found for 7v7(side0.melee.hp=5): side 1 still scores" in str(unfair.summary)


def test_a_budget_binds_the_other_samplers_too(game):
    result = sweeps.sweep(SPEC, sampler="tpe", pairs=8, prune=False)
    assert 560 < result.matches <= 600
    assert result.effects["idle"].low < 0 < result.effects["x"].low


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sampler": "auto", "trials": 5}, "Give `matches`"),
        ({"matches": 1}, "takes 2"),
        ({"sampler": "tpe", "matches": 30}, "take 42"),
        ({"objective": "gold"}, "no match has given it"),
    ],
)
def test_what_cannot_work_is_refused(game, options, message):
    with pytest.raises(sweeps.InputError, match=message):
        sweeps.sweep(SPEC | options)


def test_a_game_without_noise_gets_an_exact_answer_and_one_trial_gets_no_effects(home):
    Path("exact.py").write_text("def play(match):\n    return -((match.agents[0].params['x'] - 77) ** 2)\n")
    spec = {"game": "exact.py:play", "agent": "a(x=20)", "space": {"x": {"low": 0, "high": 200}}, "holdout_pairs": 2}
    assert sweeps.sweep(spec, matches=96).best.params == {"x": 77}
    assert sweeps.sweep(spec, matches=1).effects == {}


def test_forty_parameters_are_searched_though_their_values_are_too_long_for_a_label(game):
    space = SPEC["space"] | {f"weight_number_{index}": {"low": 0, "high": 1} for index in range(37)}
    result = sweeps.sweep(SPEC, space=space, matches=200)
    assert next(iter(result.effects)) == "x"
    assert result.holdout.gain_low > 0


def test_defaults_that_are_the_best_already_are_kept(game):
    result = sweeps.sweep(SPEC, agent="bot(x=0.7000001, idle=0.5, style=bold)", matches=200)
    assert result.best.params == {"x": 0.7000001, "idle": 0.5, "style": "bold"}
    assert "found no gain" in str(result.summary)
