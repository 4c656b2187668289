from types import SimpleNamespace

import pytest

from tiltyard.agents.battle.models import Models
from tiltyard.sim.documents import read_document
from tiltyard.sweeps.games.battle.study.learning import Performance
from tiltyard.sweeps.games.battle.study.training import SamplerRun, WeightRun


def test_performance_compares_the_first_quarter_with_the_last():
    performance = Performance([{"fitness": [-10] * 20 + [30] * 20}, {"fitness": [-20] * 35 + [10] * 5}])
    assert [value.value for value in (*performance.wins, *performance.relative)] == [0, 7.5, -15, 12.5]
    assert (performance.turning_points, performance.turn_text()) == ([35, None], ">38")


@pytest.mark.parametrize("budget", [4, 200, 2000])
@pytest.mark.parametrize("method", [WeightRun, lambda arena, budget: SamplerRun(arena, budget, "random")])
def test_each_method_spends_its_budget_and_no_more(method, budget):
    played = []

    def fitness(formation, games):
        played.extend(games)
        return formation.speed - 2

    method(SimpleNamespace(fitness=fitness, own_seed=int, opening=None), budget)()
    assert 0.99 * budget <= len(played) <= budget


def test_a_small_study_reports_every_part_and_resumes_to_the_same_figures(tiltyard, home):
    command = ("study", "formations(runs=2, games=4, budgets=[4, 8], responses=4, pairs=8)", "--name", "small")
    figures = tiltyard(*command, "--workers", 1, "--json").json["figures"]
    assert figures["classification"]["accuracy"]["value"] > 0.8
    assert figures["learning"]["200"]["kite-line"]["fitness_last"]["value"] < 0
    assert [*figures["transfer"]] == ["grid-advance", "swarm", "kite-line"]
    assert {method: [*row] for method, row in figures["comparison"].items()} == {
        method: ["4", "8"] for method in ("weights", "random", "tpe")
    }
    models = read_document(home / "runs/small/models.yaml").validate(Models)
    assert [*models.opponents] == ["potential-field", "squads", "line"]
    (home / "runs/small/steps/comparing/3.json").unlink()
    assert tiltyard(*command, "--workers", 1, "--json").json["figures"] == figures
