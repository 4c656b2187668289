from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from support import match_log

from tiltyard import sweeps
from tiltyard.agents.agent import GAMES, load_game, player
from tiltyard.sim.errors import ReplayError
from tiltyard.sweeps.jobs.replay import matchup_of
from tiltyard.sweeps.play.compiled import CompiledEngine
from tiltyard.sweeps.play.fixture import Matchup, named_scenario
from tiltyard.sweeps.report.replays.pictures import DISC, LINE, animate
from tiltyard.sweeps.report.replays.stored import StoredMatch, find_match, matches_of
from tiltyard.sweeps.store.layout import Series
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
        assert f"side {int(row['score'] < 0.5)}) won at tick {row['ticks']:,}" in result.outcome
    match = find_match(MatchLog(run.folder / "matches"), 0)
    with pytest.raises(ReplayError, match="ended otherwise"):
        replace(match, ticks=match.ticks + 1).play_again(*matchup_of(match, read_run(run.folder)))
    for wrong, message in (({"agent0": "focus"}, "Did you mean 'focus-fire'"), ({"pair": 3}, "count from 0")):
        with pytest.raises(sweeps.InputError, match=message):
            sweeps.replay(run.run, **wrong)


def test_the_animation_moves(run, tiltyard):
    assert tiltyard("replay", run.run, "--scenario", "random", "--gif", "match.gif").status == 0
    with Image.open("match.gif") as animation:
        assert animation.n_frames > 20


@pytest.mark.parametrize(
    ("game", "agents", "scenario", "names", "why"),
    [
        ("skirmish", ("focus-fire", "random"), "7v7", {"melee", "ranged"}, "destroyed all of the enemy's units"),
        ("skirmish", ("stand-ground", "stand-ground"), "7v7", {"melee"}, "time ran out with units left"),
        ("minirts", ("counter", "switcher"), "fog", {"tank", "trooper", "headquarters"}, "destroyed the enemy's"),
        ("battle", ("line", "swarm"), "50v50", {"marine", "sheep, only in the way"}, "marines"),
        ("empire", ("champion", "random"), "4v4", {"city", "piece, with its strength"}, "pieces"),
    ],
)
def test_a_replay_names_its_pieces_and_says_why_it_ended(game, agents, scenario, names, why):
    animation = animate(*recorded(game, *agents, scenario))
    assert names <= {entry.name for entry in animation.key}
    assert why in animation.ending


def test_a_fallen_headquarters_is_named_whatever_the_armies():
    recording, _ = recorded("minirts", "counter", "switcher", "fog")
    scene, last = load_game("minirts").scene(recording), recording.states[-1]
    last.alive[1] = 0b1111 | 1 << last.headquarters[1]
    assert "whole army" in scene.ending(0)
    last.alive[1] ^= 1 << last.headquarters[1]
    assert "headquarters" in scene.ending(0)


def test_sample_replays_are_the_winners_and_go_by_the_result_first(home, monkeypatch):
    agents = [{"name": "a loser", "agent": "attack-move"}, "focus-fire"]
    result = sweeps.tournament(agents=agents, scenarios=["7v7"], pairs=20)
    assert result.leaderboard[0].agent == "focus-fire"
    assert result.leaderboard[0].losses
    pages = {name: (result.folder / f"replays/{name}.html").read_text() for name in ("best", "worst")}
    assert 'class="answer">focus-fire (' in pages["best"]
    assert 'class="answer">a loser (' in pages["worst"]

    # In minirts, the loser may have the better margin.
    stored = [
        *matches_of(
            MatchLog(result.folder / "matches"), Series("tournament", "7v7", "a loser", "focus-fire", 2), range(20)
        )
    ]
    lost = next(match for match in stored if match.result_for("focus-fire")[0] == 0)
    monkeypatch.setattr(StoredMatch, "result_for", lambda match, _: (0, 99) if match == lost else (1, -match.pair))
    assert lost.title in (sweeps.resume(result.run).folder / "replays/worst.html").read_text()
