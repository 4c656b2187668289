"""Fights worked out by hand."""

from itertools import pairwise

import numpy as np
import pytest
from games.skirmish.boards import bound_agents, recording, results, runner, slot_at

from tiltyard.agents.agent import player
from tiltyard.sim.grid.skirmish import GAME
from tiltyard.sim.grid.state import attack, move
from tiltyard.sim.kernel import kernel
from tiltyard.sim.match import ELIMINATION, FORFEIT, TIME, BoundAgent

# Damage 1 with no piercing always takes one hit point.
ONE_POINT = {"damage": 1, "piercing": 0}


def path(frames, side=0, unit=0):
    return list(dict.fromkeys(zip(frames.x[:, side, unit].tolist(), frames.y[:, side, unit].tolist(), strict=True)))


def test_steps_take_16_cycles_and_blows_26_and_land_at_once():
    # Steps at 0, 16 and 32; blows at 48, 74 and 100. The defender strikes from cycle 33: at 33, 59 and 85.
    kinds = {"units": {"melee": ONE_POINT}, "side1": {"melee": {"hp": 3}}}
    (result,) = results("M...m", "attack-nearest", "stand-ground", **kinds)
    assert result.tolist() == (1, 57 / 60, 100, ELIMINATION, 1, 0, 57, 0)


def test_an_archer_shoots_every_66_cycles_over_rocks():
    kinds = {"units": {"ranged": ONE_POINT}, "side1": {"melee": {"hp": 3}}}
    assert results("R###m", "stand-ground", "attack-nearest", **kinds)[0].tolist()[:4] == (1, 1, 132, ELIMINATION)


def test_a_knight_steps_in_12_cycles():
    assert results("K...m", "attack-nearest", "stand-ground", side1={"melee": {"hp": 1}})[0]["ticks"] == 36


def test_blows_of_one_cycle_land_together():
    (result,) = results("Mm", "attack-nearest", "attack-nearest", units={"melee": ONE_POINT | {"hp": 2}})
    assert result.tolist() == (0.5, 0, 26, ELIMINATION, 0, 0, 0, 0)


def test_the_time_limit_draws_and_keeps_the_margin():
    # Blows at 0, 26, 52 and 78: two units with 116 of 120 points, against one with 56 of 60.
    (result,) = results("Mm.......M", "stand-ground", "stand-ground", units={"melee": ONE_POINT}, time_limit=100)
    assert result.tolist() == (0.5, pytest.approx(2 * 116 / 120 - 56 / 60), 100, TIME, 2, 1, 116, 56)


@pytest.mark.parametrize(
    ("text", "least", "most"),
    [("Mr", 5, 9), ("Mm", 4, 7), ("Mk", 3, 5), ("Rr", 5, 9), ("Rm", 4, 7), ("Rk", 4, 7), ("Kr", 6, 12), ("Kk", 4, 8)],
)
def test_damage_is_that_of_wargus(text, least, most):
    fight, players = runner(text, time_limit=1), bound_agents("attack-nearest", "attack-nearest")
    dealt = {int(-np.diff(fight.states(*players, seed).hp[:, 1, 0])[0]) for seed in range(80)}
    assert dealt == set(range(least, most + 1))


@pytest.mark.parametrize(("dx", "dy", "hit"), [(4, 2, True), (3, 3, True), (4, 3, False), (5, 0, False)])
def test_range_is_euclidean_and_rounded_down(dx, dy, hit):
    tiles = [["."] * 6 for _ in range(4)]
    tiles[0][0], tiles[dy][dx] = "R", "m"
    assert (
        results("/".join(map("".join, tiles)), "stand-ground", "stand-ground", time_limit=5)[0]["margin"] > 0
    ) == hit


def test_a_route_leads_round_rocks():
    assert path(recording("M#m/.#./...", "attack-nearest", "stand-ground")) == [(0, 0), (0, 1), (1, 2), (2, 1)]


def test_a_route_leads_round_a_friend_who_blocks_the_corridor():
    frames = recording(".MMm./.###./.....", "attack-nearest", "stand-ground", units={"melee": ONE_POINT})
    assert path(frames, unit=slot_at(frames[0], 0, 1, 0)) == [(1, 0), (0, 1), (1, 2), (2, 2), (3, 2), (4, 1)]


def test_an_archer_cut_off_by_rocks_walks_to_where_it_can_shoot():
    assert results("R....#.m", "attack-nearest", "stand-ground")[0]["score"] == 1


def test_the_dice_give_a_contested_tile_to_either_side():
    fight, players = runner("M.m", time_limit=1), bound_agents("attack-nearest", "attack-nearest")
    places = [tuple(fight.states(*players, seed).x[-1, :, 0]) for seed in range(200)]
    assert set(places) == {(1, 2), (0, 1)}
    assert 70 < places.count((1, 2)) < 130


def test_stand_ground_never_moves_and_prefers_melee_within_three_tiles():
    frames = recording("r.R..m", "stand-ground", "stand-ground", time_limit=10)
    assert path(frames) == [(2, 0)]
    assert frames[-1].hp[1, slot_at(frames[0], 1, 0, 0)] == 40
    assert frames[-1].hp[1, slot_at(frames[0], 1, 5, 0)] < 60


def test_attack_nearest_takes_the_nearest_and_draws_lots_among_equals():
    ends = {
        path(recording("m..M..m...m", "attack-nearest", "stand-ground", seed, time_limit=20))[-1] for seed in range(20)
    }
    assert ends == {(1, 0), (5, 0)}


def test_attack_move_walks_to_the_enemys_centre_until_one_is_within_reaction_range():
    wide = "m...................m/" + "." * 21 + "/"
    frames = recording(wide + "." * 21 + "/..........M..........", "attack-move", "stand-ground", time_limit=200)
    assert path(frames) == [(10, 3), (10, 2), (10, 1), (10, 0)]
    assert results("m...........m/......M......", "attack-move", "stand-ground")[0]["ended"] == ELIMINATION


def test_focus_fire_takes_the_weakest_and_wastes_no_blow_on_the_doomed():
    frames = recording(
        "RRR.mkr",
        "focus-fire",
        "stand-ground",
        time_limit=1,
        side1={"melee": {"hp": 4}, "ranged": {"hp": 95}},
        side0={"ranged": {"range": 9}},
    )
    melee, knight, ranged = (frames[-1].hp[1, slot_at(frames[0], 1, x, 0)] for x in (4, 5, 6))
    assert (melee, ranged) == (0, 95)
    assert 90 - 14 <= knight <= 90 - 8


def test_random_stands_for_one_cycle_or_steps_any_way():
    frames = recording(
        ".......#m/.......##/........./...M...../........./........./.........", "random", "stand-ground"
    )
    places = list(zip(frames.x[:, 0, 0].tolist(), frames.y[:, 0, 0].tolist(), strict=True))
    assert len({(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(places)}) == 9
    assert set(np.diff(np.unique(frames.ready_at[:, 0, 0]))) == {1, 16}


@kernel
def outlaw(state, world, orders, side, key, params, data, memory):
    if params[0] == 0:
        attack(orders, 0, int(params[1]))
    else:
        move(orders, 0, int(params[1]), 0)


@pytest.mark.parametrize("order", [(0, 1), (0, -1), (0, 64), (1, -1), (1, 3)])
def test_an_illegal_order_forfeits(order):
    honest, fight = player("skirmish", "attack-nearest").bind(), runner("M.m")
    cheat = BoundAgent(outlaw, np.array(order, float), honest.data, honest.memory)
    for players, score in (((cheat, honest), 0), ((honest, cheat), 1), ((cheat, cheat), 0)):
        assert fight.play(*players, np.arange(1))[["score", "ended"]].tolist() == [(score, FORFEIT)]


@pytest.mark.parametrize("agent", ["attack-nearest", "attack-move"])
def test_side_0_wins_the_papers_unfair_scenarios(agent):
    outnumbered, captured = (
        GAME.runner(name).play(*bound_agents(agent, agent), np.arange(2000)) for name in ("3v2", "captured")
    )
    assert outnumbered["score"].mean() > 0.99
    assert 0.9 < outnumbered["margin"].mean() < 2.1
    assert captured["score"].mean() > 0.95
