from pathlib import Path

import optuna
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState
from support import match_log, mlflow_runs

from tiltyard import sweeps
from tiltyard.sweeps.search.optimiser import Optimiser
from tiltyard.sweeps.search.space import Space

# The agent's period matters little. The scenario's values matter a lot, which gives the search something to find.
SPEC = {
    "agent": "attack-move",
    "opponents": ["attack-nearest", "focus-fire"],
    "scenarios": ["7v7"],
    "space": {"period": {"low": 1, "high": 400, "log": True}, "scenario.ranged.range": [1, 2, 4, 6]},
    "objective": "margin",
    "trials": 24,
    "in_flight": 4,
    "holdout_pairs": 60,
}


def journal(folder):
    study = optuna.load_study(study_name=None, storage=JournalStorage(JournalFileBackend(str(folder / "journal.log"))))
    return [(trial.state, trial.params, trial.intermediate_values) for trial in study.trials]


def outcome(result):
    return result.best, result.holdout, journal(result.folder), match_log(result.folder)


def test_a_sweep_is_the_same_on_any_workers_and_when_extended(home):
    whole = sweeps.sweep(SPEC, workers=2, name="whole")
    assert outcome(sweeps.sweep(SPEC, workers=1)) == outcome(whole)
    sweeps.sweep(SPEC, trials=13, name="grown")
    grown = sweeps.sweep(SPEC, name="grown")
    assert outcome(grown)[:3] == outcome(whole)[:3]
    assert mlflow_runs(home, "grown") == mlflow_runs(home, "whole")
    with pytest.raises(sweeps.InputError, match="another order"):
        sweeps.sweep(SPEC | {"space": dict(reversed(SPEC["space"].items()))}, name="grown")

    trials, rows = journal(whole.folder), match_log(whole.folder)
    assert trials[0][1] == {"period": 50, "scenario.ranged.range": 4}
    assert len(trials) == whole.trials == len(mlflow_runs(home, "whole")) - 1 == 24
    assert 0 < whole.pruned == sum(state == TrialState.PRUNED for state, *_ in trials)
    seeds = {
        purpose: {row["seed"] for row in rows if row["purpose"] == purpose} for purpose in ("search", "pick", "holdout")
    }
    assert [len(group) for group in seeds.values()] == [16, 15, 60]
    assert len(set.union(*seeds.values())) == 91
    margins = [
        row["margin"] * (1 if row["agent0"].startswith("default") else -1)
        for row in rows
        if "default" in row["agent0"] + row["agent1"]
    ]
    assert whole.holdout.default == pytest.approx(sum(margins) / 240)


def test_a_real_gain_is_confirmed_and_the_best_plays_in_a_tournament(home):
    spec = {
        "agent": "attack-move(period=1000)",
        "opponents": ["attack-nearest"],
        "scenarios": ["random"],
        "space": {"period": [1000, 20]},
    }
    result = sweeps.sweep(spec | {"sampler": "grid", "pairs": 200, "holdout_pairs": 3000, "objective": "margin"})
    assert result.trials == 2
    assert result.best.agent == "attack-move(period=20)"
    assert 0 < result.holdout.gain_low < result.holdout.gain < result.holdout.gain_high
    agents = [str(result.folder / "best.yaml"), result.best.agent]
    assert {row.score for row in sweeps.tournament(agents=agents, pairs=5).leaderboard} == {0.5}


def test_a_parameter_without_effect_shows_no_gain(home, tiltyard):
    Path("idle.yaml").write_text(
        "agent: attack-move\nopponents: focus-fire\nscenarios: 1v1\ntrials: 6\nspace:\n  period: {low: 1, high: 9}\n"
    )
    assert "no gain" in tiltyard("sweep", "idle.yaml", "--name", "idle").out
    holdout = tiltyard("resume", "idle", "--json").json["holdout"]
    assert holdout["gain_low"] < holdout["gain"] == 0 < holdout["gain_high"]


def test_a_search_for_fairness_finds_the_mirrored_fight(home):
    spec = {
        "agent": "attack-nearest",
        "objective": "fairness",
        "scenarios": ["7v7(side0.melee.hp=45)"],
        "sampler": "grid",
    }
    result = sweeps.sweep(
        spec | {"space": {"scenario.side0.melee.hp": {"low": 40, "high": 80, "step": 5}}, "pairs": 200}
    )
    assert result.best.scenarios == ["7v7(side0.melee.hp=60)"]
    assert result.holdout.best > 0.85 > 0.3 > result.holdout.default


def test_a_holdout_of_one_repeated_match_says_so_and_keeps_its_scenarios_apart(home, tiltyard):
    scenarios = "[{name: map (a), scenario: 3v2}, {name: map (b), scenario: 1v1}]"
    spec = f"agent: stand-ground\nopponents: stand-ground\nscenarios: {scenarios}\nobjective: margin\ntrials: 2\n"
    Path("still.yaml").write_text(spec + "space:\n  scenario.time_limit: [5, 9]\n")
    assert "Every seed gave the same" in tiltyard("sweep", "still.yaml", "--name", "still").out
    played = {row["scenario"] for row in match_log(home / "runs" / "still") if row["agent0"].startswith("trial 0")}
    assert played == {"map (a)(time_limit=5)", "map (b)(time_limit=5)"}


def optimise(sampler, path, trials, in_flight=3):
    floats = {
        name: optuna.distributions.FloatDistribution(-5, 5, step=1 if sampler == "grid" else None) for name in "xy"
    }
    space = Space(floats | {"z": optuna.distributions.CategoricalDistribution(["a", "b"])}, {"x": 4, "y": 4, "z": "a"})
    optimiser = Optimiser(space, sampler, 3, path, in_flight)
    asked = []
    for number in range(trials):
        while len(asked) < number + in_flight and optimiser.can_ask:
            asked.append(optimiser.ask())
        optimiser.tell(number, TrialState.COMPLETE, -((asked[number]["x"] - 1) ** 2) - asked[number]["y"] ** 2)
    return asked[:trials], optimiser.journal.best_value


@pytest.mark.parametrize("sampler", ["tpe", "cma-es", "random", "grid"])
def test_every_sampler_resumes_to_the_same_trials_even_from_a_torn_journal(tmp_path, sampler):
    whole, best = optimise(sampler, tmp_path / "whole.log", 50)
    for trials in (2, 7, 23):
        optimise(sampler, tmp_path / "broken.log", trials)
        with (tmp_path / "broken.log").open("a") as file:
            file.write('{"op_code":4,"wor')
    assert optimise(sampler, tmp_path / "broken.log", 50) == (whole, best)
    assert len({tuple(params.values()) for params in whole}) == 50
    assert best > (-0.5 if sampler in ("tpe", "cma-es") else -3)


@pytest.mark.parametrize("sampler", ["tpe", "cma-es"])
def test_a_long_search_keeps_a_short_history_and_still_resumes(tmp_path, monkeypatch, sampler):
    for name, value in {"_MOST_KEPT": 40, "_BEST_KEPT": 5, "_LATEST_KEPT": 20}.items():
        monkeypatch.setattr(f"tiltyard.sweeps.search.optimiser.{name}", value)
    whole, best = optimise(sampler, tmp_path / "whole.log", 100)
    optimise(sampler, tmp_path / "broken.log", 63)
    assert optimise(sampler, tmp_path / "broken.log", 100) == (whole, best)
    assert best > -0.1
    storage = JournalStorage(JournalFileBackend(str(tmp_path / "broken.log")))
    stored = [trial.params["x"] for trial in optuna.load_study(study_name=None, storage=storage).trials]
    assert stored == pytest.approx([params["x"] for params in whole[:100]])


def test_cma_es_starts_from_the_defaults_and_learns_from_every_trial_in_flight(tmp_path):
    asked, best = optimise("cma-es", tmp_path / "journal.log", 321, in_flight=64)
    assert sum(params["y"] for params in asked[1:65]) / 64 > 2.5
    assert best > -0.01
    storage = JournalStorage(JournalFileBackend(str(tmp_path / "journal.log")))
    trials = optuna.load_study(study_name=None, storage=storage).trials[1:]
    assert [trial.system_attrs["cma:generation"] for trial in trials] == [number // 64 for number in range(320)]


def test_stepped_values_are_the_decimals_that_were_written(tmp_path):
    space = Space({"x": optuna.distributions.FloatDistribution(0, 0.5, step=0.1)}, {"x": 0.0})
    optimiser = Optimiser(space, "random", 0, tmp_path / "journal.log")
    assert {optimiser.ask()["x"] for _ in range(50)} == {0, 0.1, 0.2, 0.3, 0.4, 0.5}
