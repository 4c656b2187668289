"""The kernel against the slow rules, move for move."""

import numpy as np
import pytest
from games.skirmish.conformance import give_random_orders, tiles_of
from games.skirmish.reference import Fight, Unit, first_steps
from hypothesis import given, settings
from hypothesis import strategies as st

from tiltyard.agents.agent import player
from tiltyard.sim.bits import members
from tiltyard.sim.grid import tiles
from tiltyard.sim.grid.skirmish import GAME
from tiltyard.sim.grid.state import MAX_SIZE, TYPE_VALUES
from tiltyard.sim.stepper import Stepper

SEEDS = st.integers(0, 2**63 - 1)


def units_of(state, world):
    return [
        Unit(
            side,
            slot,
            dict(zip(TYPE_VALUES, world.types[side, state.kind[side, slot]].tolist()[:-1], strict=True)),
            (int(state.x[side, slot]), int(state.y[side, slot])),
            int(state.hp[side, slot]),
            int(state.ready_at[side, slot]),
            slot in members(state.holding[side]),
            slot in members(state.detouring[side]),
        )
        for side in range(2)
        for slot in members(state.alive[side])
    ]


def follow(scenario, seed, decide, decisions):
    match = Stepper(GAME, scenario, seed)
    state, world, rules = match.state, match.world, GAME.rules
    fight = Fight(tiles_of(world.ground), units_of(state, world), world.time_limit, seed)
    for _ in range(decisions):
        assert rules.over(state, world) == fight.over
        if fight.over:
            break
        orders = {}
        for side in range(2):
            given = match.orders[side]
            assert list(members(state.ready[side])) == [unit.slot for unit in fight.ready(side)]
            decide(state, world, given, side)
            for slot in members(state.ready[side]):
                orders[side, slot] = (given.verb[slot], given.target[slot], (int(given.x[slot]), int(given.y[slot])))
        rules.advance(state, world, match.orders, match.scratch, seed)
        fight.advance(orders)
        assert (state.tick, units_of(state, world)) == (fight.tick, fight.units)
    return fight


def random_orders(seed):
    dice = np.random.default_rng(seed)
    return lambda *view: give_random_orders(*view, dice)


@pytest.mark.parametrize("scenario", GAME.scenario_files)
def test_whole_matches_between_scripts(scenario):
    bound_agents = player("skirmish", "attack-move").bind(), player("skirmish", "focus-fire").bind()

    def decide(state, world, orders, side):
        bound = bound_agents[side]
        bound.decide(state, world, orders, side, 5, bound.params, bound.data, bound.memory)

    assert follow(scenario, 11, decide, 5000).over


@st.composite
def maps(draw):
    """Crowded and rocky, often cut in two, and sometimes as wide as a row of bits."""
    width, height = draw(st.sampled_from([2, 5, 9, 64])), draw(st.integers(1, 6))
    symbols = draw(st.lists(st.sampled_from("....##"), min_size=width * height, max_size=width * height))
    places = draw(st.lists(st.integers(0, len(symbols) - 1), min_size=2, max_size=12, unique=True))
    for number, place in enumerate(places):
        symbols[place] = draw(st.sampled_from("mrk" if number % 2 else "MRK"))
    return "\n".join("".join(symbols[line * width : (line + 1) * width]) for line in range(height))


@settings(max_examples=40)
@given(maps(), SEEDS)
def test_random_orders_on_any_map(text, seed):
    follow(GAME.scenario(map=text, time_limit=600), seed, random_orders(seed), 80)


@settings(max_examples=15)
@given(
    st.sampled_from([(8, 8, 8), (20, 14, 10), (64, 5, 32), (9, 64, 20), (64, 1, 4)]),
    st.sampled_from([0, 0.2, 0.4]),
    SEEDS,
)
def test_drawn_maps_are_mirrored_and_connected_and_follow_the_rules(size, rocks, seed):
    width, height, units = size
    scenario = f"random(width={width}, height={height}, rocks={rocks}, max_units={units})"
    start = follow(scenario, seed, None, 0)

    def turned(tile):
        return width - 1 - tile[0], height - 1 - tile[1]

    assert start.ground == set(map(turned, start.ground))
    armies = [{unit.tile: unit.kind for unit in start.units if unit.side == side} for side in range(2)]
    assert armies[1] == {turned(tile): kind for tile, kind in armies[0].items()}
    assert 4 <= len(armies[0]) <= units
    assert all(first_steps(unit.tile, {start.units[0].tile}, start.ground) for unit in start.units[1:])
    follow(scenario, seed, random_orders(seed), 15)


@settings(max_examples=25)
@given(st.sampled_from([(64, 64), (24, 64), (64, 12)]), st.booleans(), st.sampled_from([0, 0.03]), SEEDS)
def test_floods_follow_a_winding_corridor(size, upright, rubble, seed):
    dice = np.random.default_rng(seed)
    ground = dice.random(size if upright else size[::-1]) >= rubble
    ground[3::8, 3:] = ground[7::8, :-3] = False
    open_tiles = [(int(x), int(y)) for x, y in np.argwhere(ground if upright else ground.T)]
    passable, reached = np.zeros((2, MAX_SIZE + 2), np.uint64)
    for tile in open_tiles:
        tiles.add(passable, *tile)
    (x, y), goal = (open_tiles[index] for index in dice.choice(len(open_tiles), 2, replace=False))
    tiles.add(reached, *goal)
    steps = tiles.flood_to(x, y, reached, passable, goal[1], goal[1], size[1])
    found = {(x + tiles.STEP_X[step], y + tiles.STEP_Y[step]) for step in members(steps)}
    assert found == first_steps((x, y), {goal}, set(open_tiles))
