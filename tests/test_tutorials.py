"""The tutorials' code and commands, run as written, and the examples."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import ROOT, match_log

from tiltyard import sweeps


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_from_an_empty_file_to_a_tuned_agent(home, tiltyard):
    Path("bot.py").write_text(blocks("tutorials/agent.md", "python")[0])
    outcomes = [tiltyard(*shlex.split(line)[1:]) for line in "".join(blocks("tutorials/agent.md", "sh")).splitlines()]
    assert [outcome.status for outcome in outcomes] == [0] * 5
    assert "is weaker than attack-nearest" in outcomes[1].out
    assert Path("first.html").exists()
    assert "is stronger" in outcomes[-1].out


def test_from_a_game_of_ones_own_to_a_balanced_one(home, tiltyard):
    Path("lanes.py").write_text(source := blocks("tutorials/game.md", "python")[0])
    assert source == (ROOT / "examples/games/lanes.py").read_text()
    assert len(source.splitlines()) <= 40
    Path("fair.yaml").write_text(blocks("tutorials/game.md", "yaml")[0])
    lines = "".join(blocks("tutorials/game.md", "sh")).splitlines()
    before, _, compared, swept, after = (tiltyard(*shlex.split(line)[1:], "--json").json for line in lines)
    assert before["sides"][0]["favours"] == 0
    assert len(compared["balance"]) == 35
    assert swept["best"]["params"] == {"scenario.head_start": 7}
    assert after["sides"][0]["score"]["value"] == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize(
    ("arguments", "best"),
    [
        ("spiel-league.yaml --pairs 8", "mcts(simulations=100)"),
        ("--game magent.py:play --pairs 2", "charge"),
        ("--game referee.yaml --agent bots/greedy.py --agent bots/perfect.py --pairs 3", "bots/perfect.py"),
    ],
)
def test_the_example_games_rank_their_agents(arguments, best, home, tiltyard):
    shutil.copytree(ROOT / "examples/games", ".", dirs_exist_ok=True)
    assert tiltyard("tournament", *arguments.split(), "--json").json["leaderboard"][0]["agent"] == best


def test_the_example_sweep_of_an_exploration_constant(home):
    result = sweeps.sweep(ROOT / "examples/games/spiel-sweep.yaml", matches=32, holdout_pairs=8)
    assert 0.1 <= result.best.params["exploration"] <= 20
    assert {row["purpose"] for row in match_log(result.folder)} == {"search", "holdout"}


def test_analysing_a_run(home):
    names = {}
    exec("\n".join(blocks("tutorials/analysis.md", "python")), names)
    margin = next(row.margin for row in names["result"].leaderboard if row.agent == "focus-fire")
    assert names["by_seed"].mean() == pytest.approx(margin, abs=1e-5)
    assert names["shown"].page.exists()
    assert not names["shown"].outcome.startswith("focus-fire")


def test_the_example_agent_is_short_and_beats_attack_nearest(home, tiltyard):
    assert len((ROOT / "examples/bot.py").read_text().splitlines()) < 30
    assert tiltyard("duel", f"{ROOT}/examples/bot.py:hunter", "attack-nearest", "--json").json["verdict"] == "stronger"


def test_the_example_results_hold_a_cycle(home, tiltyard):
    assert tiltyard("rate", ROOT / "examples/results.csv", "--json").json["cycles"] == [["rusher", "boomer", "turtle"]]


def test_every_link_in_the_docs_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for target in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
