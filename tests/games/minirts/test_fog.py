import math
from functools import partial

import numpy as np
import pytest
from games.minirts.boards import Board
from games.minirts.conformance import give_random_orders
from games.skirmish.conformance import tiles_of

from tiltyard.agents.agent import player
from tiltyard.agents.own import Parameters, compiled_agent, python_agent
from tiltyard.agents.own.binding import _private_record, bind_compiled, bind_plain, compiled_kernel
from tiltyard.sim.bits import members
from tiltyard.sim.grid.minirts import GAME
from tiltyard.sim.grid.minirts.state import ATTACK_MOVE
from tiltyard.sim.grid.state import MOVE
from tiltyard.sim.kernel import source_digest
from tiltyard.sim.stepper import Stepper

PRIVATE = ("ready", "holding", "detouring", "ready_at", "order", "goal_x", "goal_y", "target")
KEPT = []


@pytest.mark.parametrize("scenario", ["fog", "open"])
def test_a_view_holds_exactly_what_the_units_see(scenario):
    match, dice, partly_seen = Stepper(GAME, scenario, 3), np.random.default_rng(0), False
    state, world, ground = match.state, match.world, tiles_of(match.world.ground)
    for side in match.decisions(100):
        view, other = match.shown(side), 1 - side
        eyes = [
            (int(state.x[side, unit]), int(state.y[side, unit]), world.types["sight"][side, state.kind[side, unit]])
            for unit in members(state.alive[side])
        ]
        near = [(x + dx, y + dy, sight - math.isqrt(dx * dx + dy * dy)) for x, y, sight in eyes
                for dx in range(-sight, sight + 1) for dy in range(-sight, sight + 1)]  # fmt: skip
        lit = {(x, y) for x, y, spare in near if spare >= 0} & ground if world.fog else ground
        seen = [unit for unit in members(state.alive[other]) if (state.x[other, unit], state.y[other, unit]) in lit]
        assert (tiles_of(view.visible), tiles_of(view.free)) == (lit, lit & tiles_of(state.free))
        assert [*members(view.alive[other])] == seen
        for name in ("x", "y", "hp", "kind"):
            assert view[name][side].tolist() == state[name][side].tolist()
            assert view[name][other].tolist() == [
                value * (unit in seen) for unit, value in enumerate(state[name][other])
            ]
        assert not any(np.any(view[name][other]) for name in PRIVATE)
        partly_seen |= 1 < len(seen) < state.army_size[other]
        give_random_orders(state, world, match.orders[side], side, dice)
    assert partly_seen == world.fog


def test_nothing_that_happens_out_of_sight_changes_a_byte_of_the_view():
    """Side 0 jostles in its corner, with units that stand, walk and are blocked, while side 1 is idle or busy."""
    text = "\n".join(["HTTK" + "." * 32 + "kkth", *["TTKK" + "." * 32 + "kktt"] * 3, "." * 40, "." * 40])
    histories = []
    for busy in (False, True):
        board, dice, own_dice = Board(text, fog=True), np.random.default_rng(1), np.random.default_rng(2)
        histories.append([])
        for side in board.decisions(10_000):
            orders, view = board.orders[side], board.shown(side)
            if side == 0:
                histories[-1].append(view.tobytes() + orders.verb.tobytes() + board.world.tobytes())
                if view.tick % 100 == 0:
                    orders.verb[:], orders.x[:] = (
                        own_dice.choice([0, MOVE, ATTACK_MOVE], 32),
                        own_dice.integers(0, 6, 32),
                    )
                    orders.y[:] = own_dice.integers(0, 6, 32)
            elif busy:
                orders.verb[:], orders.x[:], orders.y[:] = MOVE, dice.integers(25, 40, 32), dice.integers(0, 6, 32)
        assert (board.state.x[1, board.state.hp[1] > 0].min() < 36) == busy
    assert len(histories[0]) == 180
    assert histories[0] == histories[1]


def keep_all(turn):
    for name in ("ready_at", "x", "hp", "order"):
        turn.memory.setdefault(name, []).append(getattr(turn.state, name).tolist())
    turn.memory.setdefault("rest", []).append((turn.key, turn.state.tick, turn.state.free.tolist()))
    KEPT[:] = [turn.memory]


def test_users_agents_get_only_the_view():
    runner, places = GAME.runner("fog(time_limit=60)"), []
    python, compiled = python_agent("minirts")(keep_all), compiled_agent("minirts")(lambda turn: None)
    decide = compiled_kernel(compiled, GAME.rules, f"{source_digest()}_spy")
    for bind in (
        partial(bind_plain, python, GAME.rules, Parameters()),
        partial(bind_compiled, compiled, GAME.rules, decide, Parameters()),
    ):
        records, diaries = [], []
        for enemy in ("defend-north", "defend-south"):
            bound = bind()
            runner.play(bound, player("minirts", enemy).bind(), np.array([5]))
            places.append(runner.state.y[1].tolist())
            records.append(
                bound.memory.view(_private_record(GAME.rules, None))[0]
            )  # the copies that make up its `turn`
            diaries.append(repr(KEPT))
        assert records[0]["calls"] == 15
        assert records[0]["state"]["alive"].tolist() == [[2**24 - 1, 0]]
        assert (records[0].tobytes(), diaries[0]) == (records[1].tobytes(), diaries[1])
    assert places[0] != places[1]
    assert len(KEPT[0]["rest"]) == 15


def test_a_replay_shades_what_each_side_does_not_see():
    runner = GAME.runner("fog(time_limit=8)")
    scene = GAME.scene(runner.record(player("minirts", "attack-north").bind(), player("minirts", "switcher").bind(), 3))
    for side in range(2):
        shaded = {(x, patch.top) for patch in scene.fog(0, side) for x in range(patch.left, patch.right)}
        assert shaded == tiles_of(runner.world.ground) - tiles_of(Stepper(GAME, "fog", 3).shown(side).visible)
