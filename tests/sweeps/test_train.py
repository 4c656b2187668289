import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from support import ROOT, match_log

from tiltyard import sweeps
from tiltyard.cluster import Pool
from tiltyard.sim.grid.skirmish import GAME
from tiltyard.sweeps.games.skirmish.specs import TrainSpec
from tiltyard.sweeps.games.skirmish.training import fitting
from tiltyard.sweeps.games.skirmish.training.generation import Labelling, _arena
from tiltyard.sweeps.games.skirmish.training.position_log import TEST, TRAINING, VALIDATION, read_parts
from tiltyard.sweeps.play.compiled import CompiledEngine
from tiltyard.sweeps.play.entrants import entrant
from tiltyard.sweeps.play.fixture import named_scenario
from tiltyard.sweeps.store.run import read_run
from tiltyard.sweeps.tracking.client import open_client

SMALL = {"scenarios": ["7v7", "random"], "matches": 150, "moments": 5, "epochs": 12, "pairs": 2, "opponents": ["tree"]}
TINY = SMALL | {"scenarios": ["3v2"], "matches": 30, "epochs": 4}


def test_a_net_is_trained_registered_and_played(tiltyard, home):
    Path("small.yaml").write_text(json.dumps(SMALL | {"scripts": "focus-fire", "rollouts": 8, "learning_rate": 0.02}))
    result = tiltyard("train", "small.yaml", "--name", "small", "--json").json
    rmse, folder = result["rmse"], Path(result["folder"])
    assert rmse["noise"] < rmse["net"] < rmse["sum"] / 2
    assert rmse["margin"] < rmse["sum"]
    assert pq.read_table(folder / "positions").num_rows == result["positions"] > 4000
    assert {row["agent"] for row in result["leaderboard"]} == {"new model", "tree"}

    part = next(read_parts(read_run(folder), 0))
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

    labelling = Labelling(
        TrainSpec(),
        named_scenario(GAME, "3v2"),
        [entrant("skirmish", "tree(rater=net)")],
        range(1),
        CompiledEngine(10),
        False,
    )
    with Pool() as pool:
        assert [*filter(None, pool.map([lambda: labelling() and "torch" in sys.modules]))] == [(0, False)]


def test_an_interrupted_run_ends_with_the_same_model(home, monkeypatch):
    whole = sweeps.train(TINY | {"rollouts": 30}, workers=2)
    epoch = fitting._epoch

    def stop_at_the_third(*arguments):
        if arguments[-1] == 2:
            raise KeyboardInterrupt
        return epoch(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(fitting, "_epoch", stop_at_the_third)
        sweeps.train(TINY | {"rollouts": 30}, workers=1, name="broken")
    sorted(home.glob("runs/broken/positions/*"))[1].unlink()
    resumed = sweeps.resume("broken")
    assert Path(resumed.model).read_bytes() == Path(whole.model).read_bytes()
    assert (resumed.rmse, match_log(resumed.folder)) == (whole.rmse, match_log(whole.folder))
    assert resumed.model_uri == "models:/skirmish-relational/2"


def test_labels_do_not_depend_on_the_maps_that_a_worker_saw_before():
    def labels(scenario):
        spec = TrainSpec(scripts=["attack-move"])
        return Labelling(
            spec, named_scenario(GAME, scenario), [entrant("skirmish", "random")], range(30), CompiledEngine(10), False
        )()

    _arena.cache_clear()
    fresh = labels("random(rocks=0.4)")
    labels("random(rocks=0.05)")
    assert labels("random(rocks=0.4)") == fresh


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
        ({"matches": 10**7}, "over the limit of 40,000,000"),
        ({"scripts": ["champion"]}, "scripts: Input should be 'attack-nearest'"),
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
