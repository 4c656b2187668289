from pathlib import Path

import pytest

from tiltyard.agents.empire.parameters import CHAMPION
from tiltyard.sim.documents import read_document
from tiltyard.sim.errors import InputError
from tiltyard.sweeps import study, sweep


def test_a_small_study_reports_all_its_parts(home):
    result = study("empire(depth=2, positions=2, pairs=10)", workers=1)
    figures = result.figures
    assert len(figures["states"]) == 4 * 2
    for row in figures["states"]:
        assert row["pieces"] <= row["alpha_beta"] <= row["minimax"] <= row["bound"]
        assert row["agreed"] == 2
    four = next(row for row in figures["states"] if (row["pieces"], row["depth"]) == (4, 2))
    assert (four["bound"], four["full"]) == (500, 390_625)

    elo = {row["depth"]: row for row in figures["depths"] if row["agent"] == "the paper's weights"}
    assert list(elo) == [1, 2, 4]
    assert elo[1]["elo_low"] < elo[1]["elo"] < elo[4]["elo"] == 0

    scores = {(row["agent"], row["opponent"]): row["score"]["value"] for row in figures["contests"]}
    assert scores["champion", "hierarchical"] > 0.65
    assert [row["held"]["value"] > 0.5 for row in figures["positions"]] == [True, False, True, False]
    assert (result.folder / "report.html").read_text().count("<img") == 4


def test_a_depth_too_great_for_plain_minimax_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"depth: .* 10"):
        study("empire(depth=11)", home=tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_example_sweep_runs_and_its_space_holds_the_champion(home):
    spec = read_document(Path(__file__).parents[3] / "examples" / "empire-sweep.yaml").values
    for name, value in CHAMPION.items():
        assert float(spec["space"][name]["low"]) <= value <= float(spec["space"][name]["high"])
    result = sweep(spec | {"holdout_pairs": 2}, trials=2, pairs=1, workers=1)
    assert result.best.params.keys() == CHAMPION.keys()
