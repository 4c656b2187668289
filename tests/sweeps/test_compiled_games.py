"""A user's compiled rules."""

from pathlib import Path

import pytest
from support import ROOT, match_log

from tiltyard import sweeps
from tiltyard.sim.errors import GameError, InputError

pytestmark = pytest.mark.usefixtures("home")


def tug(old="", new=""):
    source = (ROOT / "examples/games/tug.py").read_text()
    assert old in source
    Path("tug.py").write_text(source.replace(old, new))
    return "tug.py:GAME"


def test_it_is_played_on_workers_with_an_own_agent_and_replayed():
    result = sweeps.tournament(
        game=tug(), agents=["steady(pull=3)", "tug.py:saver"], scenarios=["default(length=9)"], pairs=50
    )
    assert {abs(row["margin"]) for row in match_log(result.folder) if row["ended"] == "elimination"} == {9}
    assert result.statistics["tug.py:saver"]["strength"] > result.statistics["steady(pull=3)"]["strength"]
    Path("tug.py").unlink()
    assert sweeps.replay(result.run, pair=3).page.exists()
    assert (result.folder / "replays/best.html").exists()


def test_the_example_passes_its_check():
    result = sweeps.check(game=tug())
    assert (result.ok, result.errors, result.sides[0].favours) == (True, [], None)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("state.tick = state.rope = 0", "state.tick = 0", "depends on the one before"),
        ("-world.length,\n)", "-1,\n)", "worst_margin"),
        (
            "    return 0 <= orders.pull <= min(state.strength[side], HARDEST)",
            "    return state.strength[orders.pull // 16] > -9",
            "IndexError",
        ),
    ],
)
def test_check_finds_a_broken_promise(old, new, words):
    result = sweeps.check(game=tug(old, new))
    assert not result.ok
    assert words in "".join(result.errors)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("state.strength[side] += 1", "state.strength[side + state.tick] += 1", "IndexError"),
        ("abs(state.rope) == world.length or state.tick == world.time_limit", "False", "not over after"),
    ],
)
def test_a_failure_of_the_rules_is_nobodys_loss(old, new, words):
    with pytest.raises(GameError, match=words):
        sweeps.match("steady", "wild", game=tug(old, new))


def test_rules_that_do_not_compile_are_refused():
    with pytest.raises(InputError, match="does not compile"):
        sweeps.tournament(game=tug("state.tick += 1", "state.tock += 1"))


def test_a_scene_that_fails_costs_no_results_and_is_found_by_check():
    game = tug("self.size()[0] / 2", "self.width / 2")
    assert sweeps.tournament(game=game, pairs=2).leaderboard
    assert "no attribute 'width'" in "".join(sweeps.check(game=game).errors)
