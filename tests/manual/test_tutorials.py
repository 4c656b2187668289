"""The tutorials, followed at their full size, give the results that they describe."""

import json
from pathlib import Path

import pytest
from manual_pages import code
from support import ROOT


@pytest.fixture
def tutorial(follow):
    def run(name):
        page = f"docs/tutorials/{name}.md"
        printed = follow(page, full_size=True)
        assert set("".join(code(page, "text")).splitlines()) <= set("".join(printed).splitlines())
        return printed

    return run


def result(run):
    return json.loads(Path("tiltyard-runs/runs", run, "result.json").read_text())


def test_a_first_tournament(tutorial):
    tutorial("tournament")
    assert result("league")["matches"] == 6000
    assert Path("match.html").exists()


def test_from_an_empty_file_to_a_tuned_agent(tutorial):
    tutorial("agent")
    assert Path("first.html").exists()
    assert result("tuning")["best"]["params"]["greed"] < 0.05
    assert result("second")["verdict"] == "stronger"


def test_a_sweep_gains_on_its_holdout(tutorial):
    tutorial("sweep")
    assert result("formation")["holdout"]["gain"] > 0.5


def test_from_a_game_of_ones_own_to_a_balanced_one(tutorial):
    before, ranked, compared, swept, after = tutorial("game")
    assert Path("lanes.py").read_text() == (ROOT / "examples/games/lanes.py").read_text()
    assert len(Path("lanes.py").read_text().splitlines()) <= 40
    assert "FAVOURS side 0: side 0 scores 94." in before
    assert ranked.startswith("dodge has the highest rating, but loses to the runner-up, spread")
    assert "default(base_hp=40, head_start=12)" in compared
    assert "head_start=7" in swept.splitlines()[0]
    assert float(after.split("side 0 scores ")[1].split("%")[0]) == pytest.approx(50, abs=7)


def test_analysing_a_run(home):
    names = {}
    exec("\n".join(code("docs/tutorials/analysis.md", "python")), names)
    margin = next(row.margin for row in names["result"].leaderboard if row.agent == "focus-fire")
    assert names["by_seed"].mean() == pytest.approx(margin, abs=1e-5)
    assert names["shown"].page.exists()
    assert not names["shown"].outcome.startswith("focus-fire")
