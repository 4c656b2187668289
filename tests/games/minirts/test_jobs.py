from pathlib import Path

import numpy as np
from support import ROOT

from tiltyard.agents.minirts.experience import load_experience
from tiltyard.agents.minirts.learning import Course
from tiltyard.sweeps.games.minirts.study.complexity import compare_sizes
from tiltyard.sweeps.games.minirts.study.marking import FILTER, NAIVES, WEATHERS, Marks, grid
from tiltyard.sweeps.games.minirts.study.settings import Settings
from tiltyard.sweeps.games.minirts.study.verdicts import judge_findings

PINCER = ROOT / "examples/pincer.yaml"


def test_a_users_strategies_are_learned_trained_further_and_countered(tiltyard, home):
    contest = ("tournament", "--game", "minirts", "--pairs", 10, "--workers", 1, "--agent", "strategy(name=pincer)")
    assert "unknown strategy 'pincer'" in tiltyard(*contest, "--agent", "switcher").err
    refusal = tiltyard(*contest, "--scenario", PINCER, "--agent", "counter")
    assert (refusal.status, "learned with other lanes and strategies" in refusal.err) == (2, True)
    assert "between looks" in tiltyard("learn", "--scenario", "open(decision_cycles=12)", "--model", "default").err

    learn = ("learn", "--scenario", PINCER, "--workers", 1, "--json")
    first = tiltyard(*learn, "--matches", 60).json
    further = tiltyard(*learn, "--matches", 20, "--model", first["model"], "--name", "further").json
    assert (further["matches"], further["sightings"]["pincer"] > first["sightings"]["pincer"] > 0) == (80, True)
    learned = load_experience(further["model"])
    assert np.array_equal(learned.moves, Course(learned.scenario, 0, range(80))().moves)
    Path(first["model"]).write_bytes(Path(first["model"]).read_bytes()[:-99])
    assert "damaged" in tiltyard(*learn, "--model", first["model"]).err
    assert tiltyard("resume", "further", "--workers", 1, "--json").json["sightings"] == further["sightings"]

    board = tiltyard(*contest, "--scenario", PINCER, "--agent", f"counter(model={further['model']})", "--json").json
    assert board["leaderboard"][0]["agent"].startswith("counter")
    assert "Seen by" in (Path(board["folder"]) / "replays/best.html").read_text()


def test_a_small_study_reports_every_part(tiltyard, home):
    study = "grid-models(matches=40, trials=4, grids=[2, 11], states=[9], pairs=2)"
    figures = tiltyard("study", study, "--workers", 1, "--json").json["figures"]
    for weather in ("open", "fog"):
        assert figures["best"][weather]["paper"]["filter_share"]["value"] < 0.7
        assert figures["findings"][weather]["finer grids help"]["gain"]["value"] > 0
        assert {"2x2x9 percent", "11x11x9 count, drilled"} <= figures["penalties"][weather].keys()
    assert [*figures["timelines"]][1:] == ["3x3x3 percent", "9x9x9 percent", "11x11x9 percent", "filter"]
    assert figures["counter"]["filter"]["defend-north"]["value"] == 1


def test_two_test_matches_give_no_interval_beyond_the_possible_penalties() -> None:
    settings, models = Settings(grids=[3], states=[3]), [grid(3, 3), grid(3, 3, "count")]
    values = {one: dict.fromkeys(WEATHERS, np.array([1.0, 9.0])) for one in (*NAIVES, FILTER)}
    values |= {one: dict.fromkeys(WEATHERS, np.array([7.0, 1.0])) for one in models}
    marks = Marks(settings, [], {"penalty": values}, [], {}, {"penalty": 20})
    assert str(compare_sizes(marks).blocks[0].rows[0][1]) == "4.00 (0.00 to 20.00)"
    gain = judge_findings(marks).figures["findings"]["fog"]["a model beats the naive identifier"]["gain"]
    assert gain == {"value": 1, "low": -20, "high": 20}
