import json
import shutil
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pyarrow.parquet as pq
import pytest
from support import ROOT, match_log

from tiltyard import sweeps
from tiltyard.cluster import Pool
from tiltyard.sim.grid.skirmish import GAME
from tiltyard.sweeps.games.skirmish.training import examples, fitting
from tiltyard.sweeps.games.skirmish.training.labelling import Labelling, Recipe
from tiltyard.sweeps.games.skirmish.training.position_log import TEST, TRAINING, VALIDATION, part_paths, read_part
from tiltyard.sweeps.games.skirmish.training.rollouts import Rollouts, arena
from tiltyard.sweeps.play.compiled import CompiledEngine
from tiltyard.sweeps.play.entrants import entrant
from tiltyard.sweeps.play.fixture import named_scenario
from tiltyard.sweeps.tracking.client import open_client

SMALL = {"scenarios": ["7v7", "random"], "matches": 150, "moments": 5, "epochs": 12, "pairs": 2, "opponents": ["tree"]}
TINY = SMALL | {"scenarios": ["3v2"], "matches": 30, "epochs": 4}
SELF_PLAY = {"matches": 120, "moments": 12, "epochs": 10, "test_pairs": 150, "exploiter_matches": 20}
FORMAT_1 = ROOT / "tests/stored/relational-format-1.npz"


def labelling(scenario, agent, script, matches=30):
    players, script = [entrant("skirmish", agent)], entrant("skirmish", script)
    recipe = Recipe("train", 0, matches, 8, 3, (players, players), Rollouts([(script, script)], 2))
    return Labelling(recipe, named_scenario(GAME, scenario), range(matches), CompiledEngine(10))


def test_a_net_is_trained_registered_and_played(tiltyard, home):
    Path("small.yaml").write_text(json.dumps(SMALL | {"scripts": "focus-fire", "rollouts": 8, "learning_rate": 0.02}))
    result = tiltyard("train", "small.yaml", "--name", "small", "--json").json
    rmse, folder = result["rmse"], Path(result["folder"])
    assert rmse["noise"] < rmse["net"] < rmse["sum"] / 2
    assert rmse["margin"] < rmse["sum"]
    assert pq.read_table(folder / "positions").num_rows == result["positions"] > 4000
    assert {row["agent"] for row in result["leaderboard"]} == {"new model", "tree"}

    part = read_part(*part_paths(folder / "positions", 0))
    splits = [set(part.of(split).match) for split in (TRAINING, VALIDATION, TEST)]
    assert [*map(len, splits)] == [120, 15, 15]
    assert len(set.union(*splits)) == 150

    client = open_client(home)
    assert len(client.get_metric_history(result["mlflow_run_id"], "validation_rmse")) == result["epochs"]
    assert "calibration.png" in [artifact.path for artifact in client.list_artifacts(result["mlflow_run_id"])]
    assert result["model_uri"] == "models:/skirmish-relational/1" == sweeps.resume("small").model_uri

    # By path and by URI it is one model, which the run keeps.
    client.set_registered_model_alias("skirmish-relational", "best", "1")
    shutil.copy(result["model"], "mine.npz")
    sources = ["mine.npz", "models:/skirmish-relational@best", f"runs:/{result['mlflow_run_id']}/model"]
    agents = [f"tree(rater=net, model={source})" for source in sources]
    league = sweeps.tournament(agents=agents, scenarios=["3v2"], pairs=1, name="league")
    (pinned,) = league.folder.glob("files/*/*")
    assert pinned.read_bytes() == Path("mine.npz").read_bytes()
    shutil.copy(ROOT / "agents/skirmish/models/paper.npz", "mine.npz")
    with pytest.raises(sweeps.InputError, match="differs from the run's copy"):
        sweeps.tournament(agents=agents, scenarios=["3v2"], pairs=1, name="league")
    assert sweeps.replay("league").page.exists()
    with pytest.raises(sweeps.InputError, match="MLflow cannot supply models:/skirmish-relational/2"):
        sweeps.duel("tree(rater=net, model=models:/skirmish-relational/2)", "tree")

    task = labelling("3v2", "tree(rater=net)", "focus-fire", 1)
    with Pool() as pool:
        assert [*filter(None, pool.map([lambda: task() and "torch" in sys.modules]))] == [(0, False)]


def test_an_interrupted_run_ends_with_the_same_model(home, monkeypatch):
    whole = sweeps.train(TINY | {"rollouts": 70}, workers=2)
    epoch = fitting._epoch

    def stop_at_the_third(*arguments):
        if arguments[-1] == 2:
            raise KeyboardInterrupt
        return epoch(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(fitting, "_epoch", stop_at_the_third)
        sweeps.train(TINY | {"rollouts": 70}, workers=1, name="broken")
    sorted(home.glob("runs/broken/positions/*"))[1].unlink()
    resumed = sweeps.resume("broken")
    assert Path(resumed.model).read_bytes() == Path(whole.model).read_bytes()
    assert (resumed.rmse, match_log(resumed.folder)) == (whole.rmse, match_log(whole.folder))
    assert resumed.model_uri == "models:/skirmish-relational/2"


def test_labels_do_not_depend_on_the_maps_that_a_worker_saw_before():
    arena.cache_clear()
    fresh = labelling("random(rocks=0.4)", "random", "attack-move")()
    labelling("random(rocks=0.05)", "random", "attack-move")()
    assert labelling("random(rocks=0.4)", "random", "attack-move")() == fresh


def test_the_match_loop_labels_as_the_loop_of_the_scripts_does(monkeypatch):
    task = labelling("menagerie", "attack-move", "tactics")
    scripted = task()
    monkeypatch.setattr(Rollouts, "are_scripted", False)
    assert task() == scripted


def test_positions_that_do_not_fit_in_memory_give_the_same_model(home, monkeypatch):
    spec = TINY | {"rollouts": 70, "epochs": 2}
    monkeypatch.setattr(examples, "CHUNK_BYTES", 1)
    kept = sweeps.train(spec)
    monkeypatch.setattr(examples, "KEPT_BYTES", 0)
    assert Path(sweeps.train(spec).model).read_bytes() == Path(kept.model).read_bytes()


def test_generations_are_tested_registered_and_resumed(home, monkeypatch):
    spec = TINY | {"scenarios": ["7v7"], "generations": 3, "self_play": SELF_PLAY, "pairs": 20}
    spec |= {"start_from": str(FORMAT_1)}  # it has never played without rules, and so has much to learn
    whole = sweeps.train(spec, name="whole")
    kept = [one for one in whole.generations if one.kept]
    assert [one.verdict for one in kept[1:]] == ["stronger"] * (len(kept) - 1) != []
    assert kept[-1].elo_high > 30
    assert {"generation 1", "exploiter 1"} < {row.agent for row in whole.leaderboard}
    assert [one.model_uri for one in whole.generations] == [f"models:/skirmish-relational/{n}" for n in (1, 2, 3)]
    assert (whole.model, whole.model_uri) == (kept[-1].model, kept[-1].model_uri)
    client = open_client(home)
    history = client.get_metric_history(whole.mlflow_run_id, "elo")
    assert [(one.step, one.value) for one in history] == [(one.number, one.elo) for one in whole.generations]
    agents = ["tree(rater=net, model=models:/skirmish-relational@best)", "random"]
    (pinned,) = sweeps.tournament(agents=agents, scenarios=["1v1"], pairs=1).folder.glob("files/*/*")
    assert pinned.read_bytes() == Path(whole.model).read_bytes() == (whole.folder / "model/model.npz").read_bytes()

    sweeps.train(spec | {"generations": 2}, name="grown")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(fitting, "_rmse", Mock(side_effect=KeyboardInterrupt))
        sweeps.train(spec, name="grown")
    resumed = sweeps.resume("grown")
    assert [Path(one.model).read_bytes() for one in resumed.generations] == [
        Path(one.model).read_bytes() for one in whole.generations
    ]
    assert resumed.leaderboard == whole.leaderboard
    assert [one.model_uri for one in resumed.generations] == [f"models:/skirmish-relational/{n}" for n in (4, 5, 6)]


def test_a_net_of_ones_own_learns_from_ones_own_agent(home):
    shutil.copy(ROOT / "examples/unit_inputs.py", "more.py")
    own = {"unit_layers": [40], "army_layers": [8, 8], "inputs": "more.py:surroundings"}
    result = sweeps.train(TINY | own | {"scripts": [f"{ROOT}/examples/bot.py:hunter"], "matches": 10}, name="own")
    weights = np.load(result.model)["unit0"]
    assert weights.shape == (38, 40)
    assert weights[-2:].all()
    for agent in ("tree(rater=net, ", "champion(budget=200, "):
        with pytest.raises(sweeps.InputError, match=r"trained with 2 inputs of your own\. Give FILE.py:surroundings"):
            sweeps.duel(f"{agent}model={result.model})", "random")
        agents = [{"name": "mine", "agent": f"{agent}model={result.model}, inputs=more.py:surroundings)"}, "random"]
        league = sweeps.tournament(agents=agents, scenarios=["3v2"], pairs=2)
    Path("other.py").write_text("def other(state, world, side, unit):\n    return 1, 2\n")
    with pytest.raises(sweeps.InputError, match="function surroundings, and not of other"):
        sweeps.train(TINY, start_from=result.model, inputs="other.py:other")
    with pytest.raises(sweeps.InputError, match="began without generations"):
        sweeps.train(result.folder / "spec.yaml", name="own", generations=2)
    Path("more.py").unlink()
    assert sweeps.replay(league.run).page.exists()
    assert sweeps.resume("own").rmse == result.rmse


@pytest.mark.parametrize("start", ["relational", FORMAT_1])
def test_training_goes_on_from_a_model(home, start):
    spec = TINY | {"scenarios": ["7v7"], "epochs": 1, "learning_rate": 1e-5}
    shutil.copy(ROOT / "examples/unit_inputs.py", "more.py")
    continued = sweeps.train(spec, start_from=str(start), inputs="more.py:surroundings")
    assert continued.rmse["net"] < sweeps.train(spec).rmse["net"] / 2


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return 1", "must return a tuple of 1 to 28 numbers"),
        ("return (state.mana,)", "has no field 'mana'"),
        ("return (state.hp[side, unit + 32],)", r"more raises IndexError.* at cycle 0"),
        ("return (1 / (state.tick - 1),)", "your function has raised"),  # only a search's positions have that cycle
        ("return (1e300 * 1e300,)", "not finite"),
    ],
)
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_wrong_inputs_are_named(home, body, message):
    Path("more.py").write_text(f"def more(state, world, side, unit):\n    {body}\n")
    with pytest.raises(sweeps.InputError, match=message):
        sweeps.train(TINY, inputs="more.py:more")


def test_a_scenario_without_positions_is_named(home):
    with pytest.raises(sweeps.InputError, match=r"3v2\(time_limit=1\) are over too soon"):
        sweeps.train(TINY | {"scenarios": ["3v2", "3v2(time_limit=1)"], "matches": 10})


@pytest.mark.parametrize(("agent", "cause"), [("raises", "ValueError: at tick"), ("illegal", "an illegal order")])
def test_an_agent_that_fails_is_named_with_the_cause(tiltyard, home, agent, cause):
    agents = [{"name": "mine", "agent": f"{ROOT}/tests/sweeps/bots/faulty.py:{agent}"}, "attack-nearest"]
    Path("spec.yaml").write_text(json.dumps(TINY | {"agents": agents}))
    outcome = tiltyard("train", "spec.yaml", "--workers", 1)
    assert outcome.status == 2, outcome.err
    assert "error: mine failed on 3v2 as side " in outcome.err
    assert cause in outcome.err
    assert "generation.py" not in outcome.err


@pytest.mark.parametrize(("agent", "cause"), [("raises", "ValueError: at tick"), ("illegal", "an illegal order")])
def test_an_agent_that_fails_in_a_rollout_is_named(home, agent, cause):
    scripts = [{"name": "mine", "agent": f"{ROOT}/tests/sweeps/bots/faulty.py:{agent}"}]
    with pytest.raises(sweeps.InputError, match=f"(?s)mine failed in a rollout on 3v2.*{cause}"):
        sweeps.train(TINY | {"scripts": scripts})


def test_rprop_fits_the_papers_net_until_it_stops_gaining(home):
    result = sweeps.train(TINY | {"kind": "paper", "optimiser": "rprop", "epochs": 500, "patience": 3})
    client = open_client(home)
    training, validation = (
        [metric.value for metric in client.get_metric_history(result.mlflow_run_id, f"{split}_rmse")]
        for split in ("training", "validation")
    )
    assert min(training) < training[0] * 0.7
    assert np.argmin(validation) == result.epochs - 4 < 400


def test_knn_stores_examples_and_a_sweep_keeps_its_model(home):
    result = sweeps.train(TINY | {"kind": "knn", "examples": 50})
    assert np.load(result.model)["matrices"].shape == (50, 400)
    spec = {"agent": f"tree(rater=knn, model={result.model})", "opponents": "attack-move", "scenarios": "3v2"}
    sizes = {"trials": 2, "pairs": 1, "holdout_pairs": 2}
    best = sweeps.sweep(spec | sizes | {"space": {"k": [1, 2]}}).best
    assert sweeps.check(best.agent, scenarios=["1v1"]).ok
    with pytest.raises(sweeps.InputError, match="Compare others in a tournament"):
        sweeps.sweep(spec | sizes | {"space": {"model": ["knn", "other.npz"]}})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"game": "battle"}, "game: Input should be 'skirmish'"),
        ({"scripts": ["focus"]}, "Did you mean 'focus-fire'"),
        ({"unit_layers": [300]}, "unit_layers"),
        ({"kind": "paper", "unit_layers": [8]}, "only a relational net"),
        ({"start_from": "paper"}, "start_from: this is a 'paper' model"),
        ({"start_from": "relational", "army_layers": 8}, r"keeps its shape.*\[32\]"),
        ({"inputs": "surroundings"}, "FILE.py:NAME"),
        ({"self_play": {"matches": 10}}, "give `generations` too"),
        ({"generations": 2, "self_play": {"rules": "fle"}}, "Did you mean 'flee'"),
        ({"registered_as": "it's"}, "registered_as"),
        ({"epoch": 3}, "Did you mean 'epochs'"),
    ],
)
def test_a_bad_spec_is_refused_before_anything_is_written(tmp_path, change, message):
    with pytest.raises(sweeps.InputError, match=message):
        sweeps.train(change, home=tmp_path / "home")
    assert not (tmp_path / "home").exists()


def test_the_study_rebuilds_all_tables_and_judges_the_findings(home):
    figures = sweeps.study("game-trees(pairs=4)").figures
    tables, verdicts = figures["tables"], {finding["claim"]: finding["verdict"] for finding in figures["findings"]}
    assert [len(rows) for rows in tables.values()] == [20] * 6 + [2, 18, 18, 3, 6]
    assert tables["7.3"]["attack-move"]["attack-nearest"]["value"] > 1
    assert (
        tables["7.4"]["attack-nearest"]["attack-move"]["value"]
        == -tables["7.3"]["attack-move"]["attack-nearest"]["value"]
    )
    against_both = [tables[number][variant]["fair"]["value"] for number in ("7.8", "7.9") for variant in tables["7.8"]]
    assert np.mean([row["fair"]["value"] for row in tables["7.10"].values()]) == pytest.approx(np.mean(against_both))
    assert verdicts["6. attack-move beats attack-nearest on fair scenarios"] == "holds"
