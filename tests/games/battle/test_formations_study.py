from types import SimpleNamespace

import numpy as np
import pytest

from tiltyard.agents.battle.models import Models
from tiltyard.sim.documents import read_document
from tiltyard.sweeps.games.battle.study.comparison import tuned_learner
from tiltyard.sweeps.games.battle.study.learning import Performance
from tiltyard.sweeps.games.battle.study.recognition import share_over_fits
from tiltyard.sweeps.games.battle.study.settings import Settings
from tiltyard.sweeps.games.battle.study.training import Arena, SamplerRun, WeightRun


def test_performance_compares_the_first_quarter_with_the_last():
    performance = Performance([{"fitness": [-10] * 20 + [30] * 20}, {"fitness": [-20] * 35 + [10] * 5}])
    assert [value.value for value in (*performance.wins, *performance.relative)] == [0, 7.5, -15, 12.5]
    assert (performance.turning_points, performance.turn_text()) == ([35, None], ">38")


def test_intervals_stay_within_the_possible_range():
    performance = Performance([{"fitness": [fitness] * 40} for fitness in (50, 45, -50)])
    assert {(value.low, value.high) for value in performance.wins} == {(0, 10)}
    assert {(value.low, value.high) for value in performance.relative} == {(-50, 50)}


def test_runs_that_win_every_game_still_have_an_interval():
    wins = Performance([{"fitness": [5] * 40}] * 5).wins[0]
    assert wins.low < wins.value == wins.high == 10


def test_a_share_is_only_as_sure_as_the_number_of_fits():
    assert share_over_fits(np.ones(20)).low == pytest.approx(0.839, abs=1e-3)
    split = share_over_fits(np.array([1.0, 1.0, 1.0, 0.0]))
    assert split.low < 0.5 < split.value == 0.75


def test_the_learners_floor_and_rate_do_not_hold_it_back():
    """Against `line` most formations lose, so a high floor levels the weights and leaves nothing learned."""
    arenas = [Arena("line", seed, "test") for seed in range(6)]

    def final_fitness(runs):
        return np.mean([run()["fitness"][-50:] for run in runs])

    assert final_fitness(tuned_learner(arena, 200) for arena in arenas) > 0
    low, high = (final_fitness(WeightRun(a, 200, floor=floor) for a in arenas) for floor in (Settings().floor, 0.1))
    assert low > high + 15


@pytest.mark.parametrize("budget", [4, 200, 2000])
@pytest.mark.parametrize("method", [tuned_learner, lambda arena, budget: SamplerRun(arena, budget, "random")])
def test_each_method_spends_its_budget_and_no_more(method, budget):
    played = []

    def fitness(formation, games):
        played.extend(games)
        return formation.speed - 2

    method(SimpleNamespace(fitness=fitness, own_seed=int, opening=None), budget)()
    assert 0.99 * budget <= len(played) <= budget


def test_a_small_study_reports_every_part_and_resumes_to_the_same_figures(tiltyard, home):
    command = ("study", "formations(runs=2, games=8, budgets=[4, 8], fits=2, responses=4, pairs=8)", "--name", "small")
    figures = tiltyard(*command, "--workers", 1, "--json").json["figures"]
    assert figures["classification"]["accuracy"]["value"] > 0.8
    assert [len(by_fit) for by_fit in figures["classification"]["likeliest"].values()] == [2, 2, 2]
    assert all(share["high"] - share["low"] > 0.6 for share in figures["classification"]["taken_for"]["swarm"].values())
    assert figures["learning"]["200"]["kite-line"]["fitness_last"]["value"] < 0
    assert [*figures["transfer"]] == ["grid-advance", "swarm", "kite-line"]
    assert {method: [*row] for method, row in figures["comparison"].items()} == {
        method: ["4", "8"] for method in ("weights", "random", "tpe")
    }
    models = read_document(home / "runs/small/models.yaml").validate(Models)
    assert [*models.opponents] == ["potential-field", "squads", "line"]
    assert (
        {model.formation.kmeans_rounds for model in models.opponents.values()}
        == {models.opening.kmeans_rounds}
        == {100}
    )
    (home / "runs/small/steps/comparing/3.json").unlink()
    assert tiltyard(*command, "--workers", 1, "--json").json["figures"] == figures
