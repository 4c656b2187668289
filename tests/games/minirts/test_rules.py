import numpy as np
import pytest
from games.minirts.boards import Board
from hypothesis import given, settings
from hypothesis import strategies as st

from tiltyard.agents.agent import player
from tiltyard.sim.bits import members
from tiltyard.sim.documents import parse_document
from tiltyard.sim.errors import InputError
from tiltyard.sim.grid.local_routes import LOOK, _repair
from tiltyard.sim.grid.minirts import GAME
from tiltyard.sim.grid.minirts.scenario import MiniScenario
from tiltyard.sim.grid.minirts.state import ATTACK, ATTACK_MOVE, DEFEND, MOVE, STATE, done, group_move
from tiltyard.sim.match import ELIMINATION, new_record, result_type

# A trooper has a harmless enemy four tiles off its way: in sight, but out of range.
PASSING = """
    H.T.................
    ....................
    ....................
    ....................
    ..........t........h
"""
HARMLESS = {"side1": {"trooper": {"range": 1}}}


def order(board, side, unit, verb, x=0, y=0, target=0):
    orders = board.orders[side]
    orders.verb[unit], orders.x[unit], orders.y[unit], orders.target[unit] = verb, x, y, target


def result_of(board):
    result = new_record(result_type(GAME.rules))
    GAME.rules.judge(board.state, board.world, result)
    return result


def test_each_side_starts_with_23_units_and_a_headquarters():
    for scenario in GAME.scenario_files:
        assert GAME.runner(scenario).world.army_size.tolist() == [24, 24]


def test_move_passes_an_enemy_by_and_ends_in_defend():
    board = Board(PASSING, **HARMLESS)
    unit, enemy = board.at(0, 2, 0), board.at(1, 10, 4)
    order(board, 0, unit, MOVE, 12, 0)
    board.run(16)
    assert (board.place(0, unit), board.state.order[0, unit]) == ((10, 0), MOVE)
    board.run(8)
    assert (board.place(0, unit), board.state.order[0, unit], board.state.hp[1, enemy]) == ((12, 0), DEFEND, 40)


@pytest.mark.parametrize("verb", [ATTACK, ATTACK_MOVE])
def test_attack_and_attack_move_close_in_and_destroying_the_last_unit_wins(verb):
    board = Board(PASSING, **HARMLESS)
    order(board, 0, board.at(0, 2, 0), verb, 12, 0, board.at(1, 10, 4))
    board.run(100)
    assert (result_of(board).score, result_of(board).ended) == (1, ELIMINATION)
    assert board.state.hp[1, board.state.headquarters[1]] == 600


def test_a_defender_stands_and_fires_at_its_cooldown_through_armour():
    board = Board("HT..k.........h", side1={"tank": {"range": 1, "hp": 1000, "armour": 8}})
    unit, enemy, losses = board.at(0, 1, 0), board.at(1, 4, 0), {}
    while board.state.tick < 120:
        tick, before = int(board.state.tick), int(board.state.hp[1, enemy])
        board.run(1)
        if loss := before - board.state.hp[1, enemy]:
            losses[tick] = loss
    assert ([*losses], set(losses.values()), board.place(0, unit)) == ([*range(0, 120, 3)], {1, 2}, (1, 0))


def test_destroying_the_headquarters_wins():
    board = Board("H.........K..h............t")
    board.run(720)
    assert (result_of(board).score, result_of(board).ended, board.state.army_size[1]) == (1, ELIMINATION, 1)


def test_an_attack_needs_a_target_in_view_and_ends_when_it_is_lost():
    board = Board("HK....t..................h", fog=True)
    unit, enemy = board.at(0, 1, 0), board.at(1, 6, 0)
    for target, allowed in ((board.state.headquarters[1], False), (31, False), (-1, False), (enemy, True)):
        order(board, 0, unit, ATTACK, target=target)
        assert GAME.rules.legal(board.state, board.world, board.orders[0], 0) == allowed
    order(board, 1, enemy, MOVE, 24, 0)
    board.run(40)
    assert board.state.order[0, unit] == DEFEND
    assert 1 < board.place(0, unit)[0] < 10


def test_a_group_is_done_once_all_of_it_has_gathered():
    board = Board("\n".join(["H" + "." * 38 + "h", *["TTKK" + "." * 36] * 5, *["." * 40] * 4]))
    army = board.state.army[0]
    group_move(board.orders[0], army, 20, 5)
    board.run(40)
    assert not done(board.state, 0, army)
    board.run(60)
    assert done(board.state, 0, army)
    assert max(np.hypot(*np.subtract(board.place(0, unit), (20, 5))) for unit in members(army)) < 5


def slow_repair(free, goal):
    """The first steps of the shortest ways to the reachable tiles nearest the goal, from (0, 0)."""

    def ways(start):
        steps, queue = {start: 0}, [start]
        for x, y in queue:
            for tile in {(x + dx, y + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)} & (free | {(0, 0)}) - steps.keys():
                steps[tile] = steps[x, y] + 1
                queue.append(tile)
        return steps

    gaps = {tile: (tile[0] - goal[0]) ** 2 + (tile[1] - goal[1]) ** 2 for tile in ways((0, 0))}
    best = [tile for tile, gap in gaps.items() if gap == min(gaps.values())]
    left = {tile: min(ways(tile)[end] for end in best) for tile in gaps if max(map(abs, tile)) <= 1}
    return {tile for tile, steps in left.items() if steps < left[0, 0]}


places = st.tuples(*[st.sampled_from([0, 1, 2, 3, 28, 30, 31, 60, 61, 62, 63])] * 2)


@settings(max_examples=150)
@given(places, places, st.integers(0, 2**49 - 1))
def test_local_repair_agrees_with_a_plain_search(start, goal, bits):
    state, free = new_record(STATE), set()
    for index in members(bits):
        dx, dy = index % 7 - LOOK, index // 7 - LOOK
        if (dx, dy) != (0, 0) and 0 <= start[0] + dx < 64 and 0 <= start[1] + dy < 64:
            free.add((dx, dy))
            state.free[start[1] + dy + 1] |= np.uint64(1 << start[0] + dx)
    offset = goal[0] - start[0], goal[1] - start[1]
    steps = {(step % 3 - 1, step // 3 - 1) for step in members(_repair(state, *start, *offset))}
    assert steps == slow_repair(free, offset)


def test_each_strategy_loses_to_its_counter_and_counter_beats_them_under_fog():
    runner, seeds, scores = GAME.runner("fog"), np.arange(60), []
    for name, strategy in GAME.load_scenario("fog").strategies.items():
        bound = player("minirts", name).bind()
        assert runner.play(player("minirts", strategy.counter).bind(), bound, seeds)["score"].mean() > 0.75, name
        scores.append(1 - runner.play(bound, player("minirts", "counter").bind(), seeds)["score"].mean())
    assert np.mean(scores) > 0.8


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lanes: {far: {post: [44, 0], route: [[1, 1]]}}", r"lanes.far.post: \[44, 0\] is off the map"),
        ("strategies: {x: {attack: nort, counter: x}}", "strategies.x: unknown lane 'nort'. Did you mean 'north'"),
        ("strategies: {x: {attack: north, counter: y}}", "strategies.x.counter: unknown strategy 'y'"),
        ("strategies: {x: {counter: x}}", "either `attack` or `defend`"),
        ("strategies: {attack-north: {attack: south}}", "only its `counter` can change"),
        ("units: {tank: {range: 6}}", "beyond the unit's sight"),
        ("units: {tank: {sight: 3}}", "sight: Input should be greater than or equal to 4"),
        ("map: HT.t", "side 1 needs one headquarters, and has 0"),
        ("map: HT#th", "without rocks"),
    ],
)
def test_a_faulty_scenario_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        MiniScenario.read(parse_document(text.encode(), "mine.yaml"), {})


def test_lanes_may_be_listed_without_brackets():
    content = b"strategies:\n  pincer:\n    attack: north, south\n    counter: attack-middle\n"
    scenario = GAME.scenario.read(parse_document(content, "f"), {})
    assert scenario.strategies["pincer"].lanes == ["north", "south"]
