import csv
import json
import socket
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from filelock import FileLock
from support import ROOT, match_log, mlflow_runs

from tiltyard import sweeps
from tiltyard.agents.agent import player
from tiltyard.agents.own import python_agent
from tiltyard.sim.grid.skirmish import GAME
from tiltyard.sweeps.tracking.client import open_client

THREE = ["attack-nearest", "focus-fire", "attack-move"]
SMALL = {"agents": THREE, "scenarios": ["7v7", "random"], "pairs": 30}
LABELS = ["kite[r=3]", "a/b", "Zoë", "<b>", "=1+1", "007", "7", "[red]x_$y$|"]


def play(**changes):
    return sweeps.tournament(**SMALL | changes)


def test_the_default_tournament(home, tiltyard):
    result = tiltyard("tournament", "--pairs", 20, "--json").json
    board, rows = result["leaderboard"], match_log(result["folder"])
    assert result["matches"] == len(rows) == 10 * 3 * 20 * 2
    assert {row["scenario"] for row in rows} == {"7v7", "archer-ambush", "random"}
    assert [row["agent"] for row in board[2:]] == ["attack-nearest", "stand-ground", "random"]
    assert sum(row["elo"] for row in board) == pytest.approx(0, abs=1e-4)
    for row in board:
        own = [(m["score"], m["margin"]) for m in rows if m["agent0"] == row["agent"]]
        own += [(1 - m["score"], -m["margin"]) for m in rows if m["agent1"] == row["agent"]]
        counts = Counter(score for score, _ in own)
        assert (row["wins"], row["draws"], row["losses"]) == (counts[1], counts[0.5], counts[0])
        assert (row["score"], row["margin"]) == pytest.approx(np.mean(own, axis=0), abs=1e-6)
        assert all(row[f"{key}_low"] < row[key] < row[f"{key}_high"] for key in ("elo", "score", "margin"))

    logged = mlflow_runs(home, result["run"])
    assert {name: run[2]["elo"] for name, run in logged.items() if name} == {row["agent"]: row["elo"] for row in board}
    assert {run[0] for run in logged.values()} == {"FINISHED"}
    artifacts = {artifact.path for artifact in open_client(home).list_artifacts(result["mlflow_run_id"])}
    assert artifacts >= {"pairings.csv", "matches", "report.html", "scenarios.csv", "scenarios.md", "scenarios.tex"}


def test_stored_matches_are_those_that_their_seeds_give(home):
    runners = {name: GAME.runner(name) for name in SMALL["scenarios"]}
    for row in match_log(play(pairs=5).folder):
        bound_agents = [player("skirmish", row[side]).bind() for side in ("agent0", "agent1")]
        (result,) = runners[row["scenario"]].play(*bound_agents, np.array([row["seed"]]))
        assert result.tolist()[:3] == (row["score"], row["margin"], row["ticks"])


def test_workers_change_nothing_and_another_seed_changes_everything(home):
    one, two, other = play(workers=1, seed=1), play(workers=2, seed=1), play(seed=2)
    assert match_log(one.folder) == match_log(two.folder)
    assert one.leaderboard == two.leaderboard
    assert not {row["seed"] for row in match_log(one.folder)} & {row["seed"] for row in match_log(other.folder)}


def test_more_pairs_and_agents_play_only_what_is_new(home):
    first = play(name="grown", agents=THREE[:2], pairs=10)
    parts = {path: path.stat().st_mtime_ns for path in (first.folder / "matches").iterdir()}
    grown, whole = play(name="grown", agents=THREE[::-1]), play(name="whole")
    assert parts == {path: path.stat().st_mtime_ns for path in parts}
    assert match_log(grown.folder) == match_log(whole.folder)
    assert grown.leaderboard == whole.leaderboard
    assert grown.mlflow_run_id == first.mlflow_run_id
    assert mlflow_runs(home, "grown") == mlflow_runs(home, "whole")


def test_any_other_change_is_refused(home):
    folder = play(name="kept").folder
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    retuned = [*THREE[:2], {"name": "attack-move", "agent": "attack-move(period=9)"}]
    changes = [
        {"seed": 5},
        {"pairs": 29},
        {"agents": THREE[:2]},
        {"agents": retuned},
        {"scenarios": ["7v7"]},
        {"challengers": THREE[:1]},
    ]
    for change in changes:
        with pytest.raises(sweeps.InputError, match=f"cannot go on .* {next(iter(change))}:"):
            play(name="kept", **change)
    assert before == {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_run_of_a_later_format_is_refused(home):
    record = play(name="later", pairs=1).folder / "run.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format": 99}))
    with pytest.raises(sweeps.InputError, match="Upgrade"):
        sweeps.resume("later")


def test_a_gauntlet_plays_only_the_challengers_against_the_rest(home):
    result = play(agents=[*THREE, "stand-ground"], challengers=THREE[:2], pairs=2)
    assert {frozenset((row.agent0, row.agent1)) for row in result.pairings} == {
        frozenset((challenger, other)) for challenger in THREE[:2] for other in ("attack-move", "stand-ground")
    }


def test_a_scenario_file_is_pinned_and_the_runs_spec_stands_alone(home):
    arena = Path("arena.yaml")
    arena.write_text("map: |\n  M.R...r.m\n")
    first = play(name="pinned", scenarios=["arena.yaml(melee.hp=20)"])
    arena.write_text("map: |\n  M.R..r..m\n")
    with pytest.raises(sweeps.InputError, match="differs from the run's copy"):
        play(name="pinned", scenarios=["arena.yaml(melee.hp=20)"])
    arena.unlink()
    assert match_log(sweeps.tournament(first.folder / "spec.yaml").folder) == match_log(first.folder)


def test_two_processes_cannot_write_one_run(home, tiltyard):
    with FileLock(play(name="busy", pairs=1).folder / ".lock"):
        outcome = tiltyard("resume", "busy")
    assert outcome.status == 2
    assert "another process" in outcome.err


def test_seeds_that_all_give_one_match_are_pointed_out(home):
    result = play(agents=["stand-ground", {"name": "twin", "agent": "stand-ground"}], scenarios=["7v7"], pairs=500)
    assert "Every seed gave the same matches" in result.notes[0]
    assert result.leaderboard[0].elo_high > 100


def test_awkward_labels_stay_distinct_text(home, tiltyard):
    agents = "".join(
        f"  - agent: attack-move(period={number + 1})\n    name: {label if label[0] != '[' else repr(label)}\n"
        for number, label in enumerate(LABELS)
    )
    Path("odd.yaml").write_text(f"scenarios: [3v2]\npairs: 2\nagents:\n{agents}")
    shown = tiltyard("tournament", "odd.yaml", "--name", "odd").out
    folder = home / "runs" / "odd"
    assert all(f" {label} " in shown for label in LABELS)
    assert {row["agent0"] for row in match_log(folder)} == set(LABELS)
    assert set(mlflow_runs(home, "odd")) == {"", *LABELS}
    assert "<b>" not in (folder / "report.html").read_text()
    with (folder / "leaderboard.csv").open(encoding="utf-8-sig") as file:
        assert {row["agent"] for row in csv.DictReader(file)} == {*LABELS[:4], "'=1+1", "'007", "'7", LABELS[7]}
    assert r"{[}red{]}x\_\$y\$\textbar{}" in (folder / "scenarios.tex").read_text()
    assert r"\[red\]x\_\$y\$\|" in (folder / "scenarios.md").read_text()
    assert {row.agent for row in sweeps.resume("odd").leaderboard} == set(LABELS)
    assert {row.agent for row in sweeps.rate(folder / "pairings.csv").leaderboard} == set(LABELS)


def test_a_tracking_server_that_is_down_loses_nothing(home, monkeypatch, capsys):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://user:secret@127.0.0.1:{closed.getsockname()[1]}")
        result = play(name="late")
    warning = capsys.readouterr().err
    assert result.mlflow_run_id is None
    assert "tiltyard resume" in warning
    assert "secret" not in warning
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    assert sweeps.resume("late").leaderboard == result.leaderboard
    assert set(mlflow_runs(home, "late")) == {"", *THREE}


def test_the_example_league(home):
    assert sweeps.tournament(ROOT / "examples/league.yaml", pairs=2).matches == 6 * 3 * 2 * 2


def test_a_further_scenario_plays_only_its_own_matches(home):
    parts = {*(play(name="grown", scenarios=["random"]).folder / "matches").iterdir()}
    grown, whole = play(name="grown"), play()
    assert parts < {*(grown.folder / "matches").iterdir()}
    assert match_log(grown.folder) == match_log(whole.folder)
    assert grown.leaderboard == whole.leaderboard


def test_the_head_to_head_is_split_by_scenario(home):
    result = play(agents=["stand-ground", "attack-nearest"], scenarios=None, pairs=300)
    (pooled,) = result.pairings
    with (result.folder / "pairings-by-scenario.csv").open() as file:
        rows = {row["scenario"]: row for row in csv.DictReader(file)}
    assert {row["agent0"] for row in rows.values()} == {pooled.agent0} == {"attack-nearest"}
    assert sum(int(row["wins"]) for row in rows.values()) == pooled.wins
    assert [name for name, row in rows.items() if float(row["score"]) < 0.5] == ["7v7", "archer-ambush"]
    assert (
        "attack-nearest beats stand-ground over all scenarios, but loses" in (result.folder / "report.html").read_text()
    )

    duel = sweeps.duel("attack-nearest", "stand-ground")
    assert sum(row.wins for row in duel.by_scenario) == duel.overall.wins
    assert duel.overall.score == pytest.approx(np.dot(duel.pentanomial, range(5)) / 4 / duel.pairs, abs=1e-6)
    assert "But it loses on archer-ambush" in duel.summary[0].text


def test_every_table_is_a_file_for_a_paper_with_plain_numbers(home):
    result = play()
    with (result.folder / "tables/leaderboard.csv").open() as file:
        rows = list(csv.DictReader(file))
    for row, standing in zip(rows, result.leaderboard, strict=True):
        assert row["agent"] == standing.agent
        written = [float(row[key]) for key in ("Elo", "Elo low", "score high")]
        assert written == pytest.approx([standing.elo, standing.elo_low, standing.score_high], rel=1e-5)
        assert (int(row["rank"]), int(row["draws"])) == (result.leaderboard.index(standing) + 1, standing.draws)
    assert THREE[0] in ElementTree.parse(result.folder / "figures/leaderboard.svg").getroot().itertext()
    tables = (result.folder / "report.html").read_text().count("<table")
    assert [len([*result.folder.glob(f"tables/*.{kind}")]) for kind in ("csv", "tex")] == [tables, tables]


def test_a_decorated_agent_is_passed_as_it_is(home, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    from bot import hunter

    verb = 0

    @python_agent("skirmish")
    def idler(turn):
        turn.orders.verb[:] = verb

    result = play(agents=[hunter, idler, {"name": "mild", "agent": hunter, "params": {"wounds": 0.1}}], pairs=2)
    assert {row.agent for row in result.leaderboard} == {"hunter", "mild", "idler"}
    assert (result.leaderboard[-1].agent, result.forfeits) == ("idler", {})
    assert sweeps.resume(result.run).leaderboard == result.leaderboard
