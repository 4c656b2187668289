from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from support import browser_page, match_log

from tiltyard import sweeps
from tiltyard.agents.agent import GAMES, load_game, player
from tiltyard.sim.errors import ReplayError
from tiltyard.sweeps.jobs.replay import _matchup
from tiltyard.sweeps.play.compiled import CompiledEngine
from tiltyard.sweeps.play.fixture import Matchup, named_scenario
from tiltyard.sweeps.report.replays.pictures import DISC, LINE, animate
from tiltyard.sweeps.report.replays.stored import find_match
from tiltyard.sweeps.store.match_log import MatchLog
from tiltyard.sweeps.store.run import read_run


@pytest.fixture
def run(home):
    return sweeps.tournament(
        agents=["focus-fire", "attack-move(period=9)"], scenarios=["random", "3v2(melee.hp=9)"], pairs=3
    )


def recorded(game, first, second, scenario):
    matchup = Matchup(named_scenario(load_game(game), scenario), (player(game, first), player(game, second)))
    return CompiledEngine(10).record(matchup, 1), matchup


@pytest.mark.parametrize("name", [name for name in GAMES if load_game(name).players == 2])
def test_every_two_player_game_can_be_drawn(name):
    game = load_game(name)
    recording, matchup = recorded(name, *game.default_agents[:2], game.default_scenarios[0])
    animation = animate(recording, matchup)
    for picture, state in (
        (animation.pictures[0], recording.states[0]),
        (animation.pictures[-1], recording.states[-1]),
    ):
        drawn = [sum(shape[:2] == [DISC, side] for shape in picture.shapes) for side in range(2)]
        assert drawn == [int(mask).bit_count() for mask in state.alive[:2]]
    assert animation.pictures[-1].margin == pytest.approx(recording.results[-1]["margin"], abs=0.001)
    assert any(shape[0] == LINE for picture in animation.pictures for shape in picture.shapes)


def test_a_marching_formation_stands_on_its_marked_slots():
    animation = animate(*recorded("battle", "formation", "line", "50v50(sheep=0)"))

    def centres(shapes):
        return np.array([complex(shape[2] + shape[4], shape[3] + shape[5]) / 2 for shape in shapes])

    def typical_gap(picture):
        marines = centres(shape for shape in picture.shapes if shape[:2] == [DISC, 0])
        return np.median(abs(marines[:, None] - centres(picture.overlay)).min(axis=1))

    assert len(animation.pictures[0].overlay) == 50
    assert min(map(typical_gap, animation.pictures[:100])) < 10 < typical_gap(animation.pictures[0])


def test_a_skirmish_shows_a_shot_exactly_where_hit_points_fall():
    recording, _ = recorded("skirmish", "attack-nearest", "focus-fire", "archer-ambush")
    scene, states = load_game("skirmish").scene(recording), recording.states
    for frame in range(len(states) - 1):
        hurt = {
            (states.x[frame][unit] + 0.5, states.y[frame][unit] + 0.5)
            for unit in map(tuple, np.argwhere(states.hp[frame + 1] < states.hp[frame]))
        }
        assert {(shot.to_x, shot.to_y) for shot in scene.shots(frame)} == hurt


def test_any_stored_match_plays_again_and_a_different_end_is_an_error(run):
    for row in match_log(run.folder)[::5]:
        result = sweeps.replay(run.run, **{key: row[key] for key in ("scenario", "agent0", "pair")})
        assert f"at tick {row['ticks']:,}; side 0's margin is {row['margin']:+.2f}" in result.outcome
    match = find_match(MatchLog(run.folder / "matches"), 0)
    with pytest.raises(ReplayError, match="ended otherwise"):
        replace(match, ticks=match.ticks + 1).play_again(*_matchup(match, read_run(run.folder)))
    for wrong, message in (({"agent0": "focus"}, "Did you mean 'focus-fire'"), ({"pair": 3}, "count from 0")):
        with pytest.raises(sweeps.InputError, match=message):
            sweeps.replay(run.run, **wrong)


def test_the_animation_moves(run, tiltyard):
    assert tiltyard("replay", run.run, "--scenario", "random", "--gif", "match.gif").status == 0
    with Image.open("match.gif") as animation:
        assert animation.n_frames > 20


def test_the_report_links_to_a_page_that_plays_pauses_and_scrubs(run):
    with browser_page() as page:
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", errors.append)
        page.goto((run.folder / "report.html").as_uri())
        page.get_by_role("link").first.click()
        page.get_by_text("tick 0,").wait_for()
        start = page.locator("#field").screenshot()
        page.get_by_label("Speed").select_option("0.25")
        page.get_by_role("button", name="Play").click()
        page.wait_for_function("document.getElementById('scrub').value > 2")
        page.get_by_role("button", name="Pause").click()
        assert page.locator("#field").screenshot() != start
        page.get_by_role("slider").press("End")
        final_tick = page.locator("#status").inner_text().split(",")[0]
        assert final_tick in page.locator("p").inner_text().replace(",", "")
        page.get_by_role("slider").press("Home")
        assert page.locator("#field").screenshot() == start
    assert errors == []
    assert all(url.startswith("file:") for url in requests)
