"""Whole jobs with `--device cuda`, on Ray's GPU actors, under Numba's CUDA simulator."""

import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from support import ROOT, launched, match_log

TOURNAMENT = f"""
agents: [attack-nearest, attack-move(period=7), focus-fire, "{ROOT}/examples/bot.py:hunter"]
scenarios: [archer-ambush, random]
pairs: 9
"""
SWEEP = """
agent: attack-move
opponents: [focus-fire, stand-ground]
scenarios: [3v2]
space: {period: {low: 1, high: 60}, scenario.melee.hp: [50, 60]}
trials: 6
in_flight: 3
pairs: 8
holdout_pairs: 10
"""
TRAIN = """
scenarios: [3v2, random]
agents: [attack-move, focus-fire]
matches: 12
moments: 2
variants: 2
epochs: 1
opponents: [focus-fire]
pairs: 1
"""


def finished(*arguments, **environment):
    with launched(*arguments, "--workers", 1, "--json", **environment) as process:
        out, err = process.communicate()
    assert process.returncode == 0, err
    return json.loads(out), err


@pytest.fixture
def both(tmp_path, monkeypatch):
    """Runs a job on the CPU and on the simulator, checks that their matches are the same, and gives the outcomes."""
    monkeypatch.chdir(tmp_path)

    def run(job, spec):
        Path("spec.yaml").write_text(spec)
        on_cpu, _ = finished(job, "spec.yaml")
        on_gpu, err = finished(job, "spec.yaml", "--device", "cuda", NUMBA_ENABLE_CUDASIM="1")
        assert match_log(on_gpu["folder"]) == match_log(on_cpu["folder"])
        return on_cpu, on_gpu, err

    return run


def test_a_tournament_is_shared_between_gpu_and_cpu(both):
    on_cpu, on_gpu, err = both("tournament", TOURNAMENT)
    assert on_gpu["leaderboard"] == on_cpu["leaderboard"]
    assert err.count("does not run on a GPU") == 1
    assert "bot.py:hunter does not run on a GPU" in err
    assert "GPUs played 108 of the 216 matches" in err


def test_a_sweep_finds_the_same(both):
    on_cpu, on_gpu, err = both("sweep", SWEEP)
    assert (on_gpu["best"], on_gpu["holdout"]) == (on_cpu["best"], on_cpu["holdout"])
    matches = len(match_log(on_gpu["folder"]))
    assert f"GPUs played {matches} of the {matches} matches" in err


def test_training_labels_the_same(both):
    on_cpu, on_gpu, err = both("train", TRAIN)
    assert pq.read_table(f"{on_gpu['folder']}/positions") == pq.read_table(f"{on_cpu['folder']}/positions")
    assert "Labelling on GPUs: 2/2 tasks" in err
    assert "leaked" not in err


def test_with_the_extra_but_no_gpu(tmp_path):
    with launched("tournament", "--device", "cuda", "--home", tmp_path / "home", CUDA_VISIBLE_DEVICES="") as process:
        out, err = process.communicate()
    assert (process.returncode, out, len(err.splitlines())) == (2, "", 1)
    assert "this machine has none that works" in err
    assert not (tmp_path / "home").exists()
