"""The tutorials' code and commands, run as written, and the examples."""

import re
import shlex
from pathlib import Path

import pytest
from support import ROOT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_from_an_empty_file_to_a_tuned_agent(home, tiltyard):
    Path("bot.py").write_text(blocks("tutorial-agent.md", "python")[0])
    outcomes = [tiltyard(*shlex.split(line)[1:]) for line in "".join(blocks("tutorial-agent.md", "sh")).splitlines()]
    assert [outcome.status for outcome in outcomes] == [0] * 5
    assert "by less than 10 Elo" in outcomes[1].out
    assert Path("first.html").exists()
    assert "is stronger" in outcomes[-1].out


def test_analysing_a_run(home):
    names = {}
    exec("\n".join(blocks("tutorial-analysis.md", "python")), names)
    margin = next(row.margin for row in names["result"].leaderboard if row.agent == "focus-fire")
    assert names["by_seed"].mean() == pytest.approx(margin, abs=1e-5)
    assert names["shown"].page.exists()
    assert "focus-fire won" not in names["shown"].outcome


def test_the_example_agent_is_short_and_beats_attack_nearest(home, tiltyard):
    assert len((ROOT / "examples/bot.py").read_text().splitlines()) < 30
    assert tiltyard("duel", f"{ROOT}/examples/bot.py:hunter", "attack-nearest", "--json").json["verdict"] == "stronger"


def test_the_example_results_hold_a_cycle(home, tiltyard):
    assert tiltyard("rate", ROOT / "examples/results.csv", "--json").json["cycles"] == [["rusher", "boomer", "turtle"]]


def test_every_link_in_the_docs_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
