"""What users have stored opens whole: after an upgrade, a move, a change of an agent, or damage."""

import json
import shutil
import subprocess
import sys
import tarfile
from dataclasses import replace
from pathlib import Path

import pytest
from support import ROOT, match_log, mlflow_runs

from tiltyard import sweeps
from tiltyard.agents import skirmish
from tiltyard.sweeps.jobs import job as job_module
from tiltyard.sweeps.store import parts as parts_module
from tiltyard.sweeps.store.run import read_run

COLUMNS = [*parts_module.COLUMNS]  # format 1 has no statistics
JOBS = ["tournament", "duel", "compare", "sweep", "rate", "plan", "balance", "learn", "train"]
SMALL = {"agents": ["random", "attack-nearest", "focus-fire"], "scenarios": ["3v2"], "pairs": 30}
SWEEP = {"agent": "attack-move", "opponents": ["random"], "scenarios": ["3v2"], "trials": 6, "holdout_pairs": 4}


@pytest.fixture
def old_home(tmp_path, monkeypatch, ray_session):
    monkeypatch.chdir(tmp_path)
    with tarfile.open(ROOT / "tests/stored/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "tiltyard-runs"


def stored_result(folder):
    return json.loads((folder / "result.json").read_text())


def assert_holds(new, old):
    """Every stored value is there again. Paths and times may differ, and there may be more keys."""
    if isinstance(old, dict):
        for key in old.keys() - {"play_seconds", "search_seconds", "busy", "model", "model_uri"}:
            assert_holds(new[key], old[key])
    elif isinstance(old, list):
        for items in zip(new, old, strict=True):
            assert_holds(*items)
    else:
        assert new == (pytest.approx(old, abs=2e-6) if isinstance(old, float) else old)


def test_each_job_of_format_1_opens_and_plays_nothing_again(old_home):
    assert {row["status"] for row in sweeps.list("runs")} == {"finished"}
    for name in JOBS:
        folder = old_home / "runs" / name
        stored, parts, logged = stored_result(folder), set(folder.glob("matches/*")), mlflow_runs(old_home, name)
        result = sweeps.resume(name)
        assert "stored results" not in str(result.summary), name
        if read_run(folder).record.job == "rate":  # its intervals now allow for draws
            for key in ("leaderboard", "by_scenario", "pairings"):
                for new, old in zip(getattr(result, key), stored[key], strict=True):
                    assert old.pop("score_low") - 2e-6 <= new.score_low < new.score_high <= old.pop("score_high") + 2e-6
                    if "elo" in old:
                        assert old.pop("elo_low") - 2e-6 <= new.elo_low < new.elo_high <= old.pop("elo_high") + 2e-6
        assert_holds(result.model_dump(mode="json"), stored)
        assert set(folder.glob("matches/*")) == parts
        assert mlflow_runs(old_home, name).keys() == logged.keys()
        assert json.loads((folder / "run.json").read_text())["format"] == 2


def test_a_run_of_format_1_is_replayed_rated_and_extended(old_home):
    folder = old_home / "runs" / "tournament"
    assert "bot.py:hunter" in sweeps.replay("tournament", agent0="bot.py:hunter", scenario="bridge.yaml").match
    assert_holds(sweeps.rate(folder).model_dump(mode="json")["leaderboard"], stored_result(folder)["leaderboard"])
    extended = sweeps.tournament(folder / "spec.yaml", name="tournament", pairs=5)
    assert match_log(folder, COLUMNS) == match_log(sweeps.tournament(folder / "spec.yaml").folder, COLUMNS)
    assert extended.matches == 60


def test_a_study_of_format_1_opens(old_home):
    stored = stored_result(old_home / "runs" / "study")
    assert sweeps.resume("study").figures["tables"].keys() == stored["figures"]["tables"].keys()


def test_the_unplayed_forfeits_of_format_1_are_no_evidence(old_home):
    folder = old_home / "runs" / "forfeits"
    unplayed = [row for row in match_log(folder) if (row["reason"] or "").startswith("Not played")]
    assert sweeps.rate(folder).matches == 24 - len(unplayed) < 24
    forfeits = sweeps.resume("forfeits").leaderboard[1].forfeits
    assert match_log(folder, COLUMNS) == match_log(sweeps.tournament(folder / "spec.yaml").folder, COLUMNS)
    assert 0 < forfeits < 15
    assert [*folder.glob("matches/.set-aside-*")]


@pytest.mark.parametrize("keeps_database", [True, False])
def test_the_models_of_format_1_play_from_a_moved_home(old_home, keeps_database):
    if not keeps_database:
        (old_home / "mlflow.db").unlink()
    agents = ["tree(rater=net, model=models:/skirmish-relational/1)", "random"]
    (pinned,) = sweeps.tournament(agents=agents, scenarios=["1v1"], pairs=1).folder.glob("files/*/*")
    assert pinned.read_bytes() == (old_home / "runs/train/model/model.npz").read_bytes()
    agents = [f"counter(model={old_home}/runs/learn)", "attack-north"]
    assert sweeps.tournament(game="minirts", agents=agents, scenarios=["open"], pairs=1).matches == 2


def improve(monkeypatch, agent=None, **changes):
    agents = [replace(one, version=one.version + (one.name == agent)) for one in skirmish.GAME.agents.values()]
    monkeypatch.setattr(skirmish, "GAME", replace(skirmish.GAME, **changes).with_agents(agents))


def test_a_change_to_one_agent_touches_only_what_uses_it(old_home, monkeypatch):
    sweeps.tournament(SMALL, name="new")
    improve(monkeypatch, "attack-move")
    assert sweeps.tournament(SMALL, name="new", pairs=31).matches == 186
    assert sweeps.tournament(SMALL, name="new", pairs=31, agents=[*SMALL["agents"], "attack-move"]).matches == 372
    assert sweeps.replay("tournament", agent0="focus-fire", agent1="bot.py:hunter").page.exists()
    for refused in (
        lambda: sweeps.replay("tournament", agent0="attack-move(period=9)"),
        lambda: sweeps.tournament(old_home / "runs/tournament/spec.yaml", name="tournament", pairs=5),
    ):
        with pytest.raises(sweeps.InputError, match="the agent attack-move has changed"):
            refused()
    improve(monkeypatch, "random")
    with pytest.raises(sweeps.InputError, match="the agent random has changed"):
        sweeps.tournament(SMALL, name="new", pairs=32, agents=[*SMALL["agents"], "attack-move"])


@pytest.mark.parametrize("name", ["tournament", "sweep", "duel"])
def test_a_run_of_other_rules_still_gives_its_results_and_fills_mlflow(old_home, monkeypatch, name):
    folder, logged = old_home / "runs" / name, mlflow_runs(old_home, name)
    files = {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}
    (old_home / "mlflow.db").unlink()
    improve(monkeypatch, rules_version=2)
    result = sweeps.resume(name)
    assert_holds(result.model_dump(mode="json"), stored_result(folder))
    assert "version 1 of the rules" in result.summary[-1].text
    again = mlflow_runs(old_home, name)
    assert {key: run[2] for key, run in again.items() if key} == {key: run[2] for key, run in logged.items() if key}
    assert files == {path: path.read_bytes() for path in files}
    with pytest.raises(sweeps.InputError, match="version 1 of the rules"):
        sweeps.replay(name)


def test_an_agent_may_gain_a_parameter(home):
    record = sweeps.tournament(SMALL, agents=["attack-move", "random"], name="run").folder / "run.json"
    stored = json.loads(record.read_text())
    del stored["spec"]["agents"][0]["params"]
    record.write_text(json.dumps(stored))
    with pytest.raises(sweeps.InputError, match="period: 50 has become 9"):
        sweeps.tournament(
            SMALL, agents=[{"name": "attack-move", "agent": "attack-move(period=9)"}, "random"], name="run"
        )
    assert sweeps.tournament(SMALL, agents=["attack-move", "random"], name="run", pairs=31).matches == 62


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def garble(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 8 : len(content) // 8 + 200] = bytes(200)
    path.write_bytes(content)


def duplicate(path):
    shutil.copy(path, path.with_stem(f"{path.stem} (conflicted copy)"))


@pytest.mark.parametrize("damage", [truncate, garble, duplicate])
def test_a_damaged_or_copied_part_changes_no_result(home, damage, capsys):
    whole = sweeps.tournament(SMALL, name="run")
    rows, part = (
        match_log(whole.folder),
        max((whole.folder / "matches").iterdir(), key=lambda path: path.stat().st_size),
    )
    damage(part)
    if damage is duplicate:
        assert sweeps.rate(whole.folder).matches == whole.matches
    elif damage is truncate:
        with pytest.raises(sweeps.InputError, match=part.name):
            sweeps.rate(whole.folder)
    assert sweeps.resume("run").leaderboard == whole.leaderboard
    assert match_log(whole.folder) == rows
    assert part.stem in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("sweep", "journal.log"),
        ("sweep", "spec.yaml"),
        ("plan", "steps/*/0.json"),
        ("train", "positions/*"),
        ("train", "checkpoint.pt"),
        ("train", "model/model.npz"),
    ],
)
def test_other_damaged_files_are_made_again(old_home, name, pattern):
    folder = old_home / "runs" / name
    stored, (path,) = stored_result(folder), folder.glob(pattern)
    (garble if name == "sweep" else truncate)(path)
    result = sweeps.resume(name)
    assert "stored results" not in str(result.summary)
    assert_holds(
        result.model_dump(mode="json", exclude={"rmse"}), {key: stored[key] for key in stored.keys() - {"rmse"}}
    )


def test_what_cannot_be_made_again_is_named_and_the_results_are_kept(old_home):
    folder = old_home / "runs" / "tournament"
    stored, (scenario,) = stored_result(folder), folder.glob("files/*/bridge.yaml")
    scenario.unlink()
    result = sweeps.resume("tournament")
    assert "bridge.yaml" in result.summary[-1].text
    assert_holds(result.model_dump(mode="json"), stored)


def test_an_extension_that_fails_keeps_the_earlier_result(home, monkeypatch):
    folder = sweeps.tournament(SMALL, name="run").folder
    stored = stored_result(folder)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(job_module, "paper_files", lambda *_: 1 / 0)
        sweeps.tournament(SMALL, name="run", pairs=31)
    assert sweeps.status("run").status == "unfinished"
    assert json.loads((folder / "earlier-result.json").read_text()) == stored
    assert sweeps.resume("run").matches == 186
    assert not (folder / "earlier-result.json").exists()


def test_learn_resumes_without_playing_again(home):
    first = sweeps.learn(matches=50, name="run")
    model, (piece,) = first.model.read_bytes(), first.folder.glob("steps/learning/*")
    written = piece.stat().st_mtime_ns
    assert sweeps.resume("run").model.read_bytes() == model
    assert sweeps.learn(matches=52, name="run").matches == 52
    assert piece.stat().st_mtime_ns == written


def test_status_writes_nothing(old_home):
    def listing():
        return {path: path.stat().st_mtime_ns for path in old_home.rglob("*")}

    before = listing()
    assert sweeps.status("duel").status == "finished"
    assert listing() == before


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("damage", [truncate, garble])
def test_a_damaged_compile_cache_is_made_again(tmp_path, monkeypatch, pattern, damage):
    monkeypatch.setenv("TILTYARD_CACHE", str(tmp_path))
    command = [sys.executable, "-c", "from tiltyard.sim.dice import agent_key; print(agent_key(1, 0))"]
    expected = subprocess.check_output(command)
    paths = [*Path(tmp_path).rglob(pattern)]
    assert paths
    for path in paths:
        damage(path)
    assert subprocess.check_output(command) == expected
