import numpy as np
import pytest
from games.empire.conformance import check_invariants
from games.empire.positions import crowded, full_map, new_orders, play, position, start
from games.empire.reference import Game
from hypothesis import given, settings
from hypothesis import strategies as st

from tiltyard.sim.documents import parse_document
from tiltyard.sim.empire import GAME, rules
from tiltyard.sim.empire.diagram import diagram
from tiltyard.sim.empire.scenario import EmpireScenario
from tiltyard.sim.empire.state import DOWN, LEFT, RIGHT, STAY, UP, move_towards
from tiltyard.sim.errors import InputError
from tiltyard.sim.match import ELIMINATION, TIME, new_record, result_type

TURNS = {
    "a step": ("a3 .. b3", [RIGHT], ".. a3 b3"),
    "off the board is staying": ("a3 a3 b3", [LEFT, UP], "a3 a3 b3"),
    "a friend blocks": ("a3 a4 .. b3", [RIGHT, RIGHT], "a3 .. a4 b3"),
    "an earlier piece makes way": (".. a3 a4 b3", [LEFT, LEFT], "a3 a4 .. b3"),
    "attacking an equal": ("a3 b3", [RIGHT], "a2 b2"),
    "attacking a stronger piece": ("a3 b5", [RIGHT], "a2 b4"),
    "attacking a weaker piece": ("a5 b3", [RIGHT], "a4 b1"),
    "the victor stays where it is": ("a5 b1", [RIGHT], "a4 .."),
    "both die": ("a1 b1", [RIGHT], ".. .."),
    "the second attacker meets a weakened piece": ("a4 b4 a4", [RIGHT, LEFT], "a3 b1 a3"),
    "the second attacker walks in": ("a4 b2 a4", [RIGHT, LEFT], "a3 a4 .."),
    "a free city strengthens all": ("a3 ** a1 b3", [RIGHT], ".. A4 a2 b3"),
    "a lost city weakens all, and can kill": ("a3 B* b1 b3", [RIGHT], ".. A4 .. b2"),
    "a city stays owned when left": ("A3 .. b3", [RIGHT], "A* a3 b3"),
    "an own city gives nothing more": ("a3 A* b3", [RIGHT], ".. A3 b3"),
    "killing the guard takes no city": ("a3 B1 b3", [RIGHT], "a2 B* b3"),
    "a capture counts in the same turn's fights": ("** a1 a3 b3", [LEFT, RIGHT], "A2 .. a3 b1"),
}


@pytest.mark.parametrize(("before", "moves", "after"), TURNS.values(), ids=TURNS)
def test_a_turn(before, moves, after):
    board = position(before)
    play(board, *moves)
    assert diagram(board.state, board.world) == full_map(after)


def test_the_sides_take_turns():
    board = position("a3 b3")
    for side in (0, 1):
        assert [rules.to_move(board.state, other) for other in (side, 1 - side)] == [True, False]
        play(board, DOWN)
    assert diagram(board.state, board.world) == full_map("", "a3 b3")


@pytest.mark.parametrize(
    ("line", "move", "outcome"),
    [
        ("a5 b1", RIGHT, (1, 4, 1, ELIMINATION)),
        ("a1 b5", RIGHT, (0, -4, 1, ELIMINATION)),
        ("a1 b1", RIGHT, (0.5, 0, 1, ELIMINATION)),
        ("a5 b2 b2", STAY, (1, 1, 2, TIME)),
        ("a4 b2 b2", STAY, (0.5, 0, 2, TIME)),
    ],
)
def test_the_stronger_side_wins_at_the_end(line, move, outcome):
    board, result = position(line, turn_limit=2), new_record(result_type(rules))
    play(board, move)
    if not rules.over(board.state, board.world):
        play(board)
    assert rules.over(board.state, board.world)
    rules.judge(board.state, board.world, result)
    assert result.item()[:4] == outcome


@pytest.mark.parametrize(("piece", "move", "allowed"), [(0, 4, True), (0, 5, False), (0, -1, False), (1, 5, True)])
def test_a_living_piece_needs_one_of_the_five_moves(piece, move, allowed):
    board, orders = position("a3 b3"), new_orders()[0]
    orders.move[piece] = move
    assert rules.legal(board.state, board.world, orders, 0) == allowed


@pytest.mark.parametrize(("goal", "move"), [(0, STAY), (5, RIGHT), (55, RIGHT), (50, STAY)])
def test_move_towards_goes_round_friends_but_never_away(goal, move):
    board, orders = position("a3 b3", "a3"), new_orders()[0]
    move_towards(board.state, orders, 0, 0, goal)
    assert orders.move[0] == move


@settings(derandomize=True, deadline=None, max_examples=100)
@given(crowded(most=8), st.integers(0, 2**32))
def test_the_rules_match_the_reference(board, seed):
    game = Game.of(board.state, board.world)
    for moves in np.random.default_rng(seed).integers(5, size=(12, 8)):
        if game.over():
            break
        play(board, *moves)
        game = game.played({piece: moves[piece[1]] for piece in game.strengths})
        assert Game.of(board.state, board.world) == game
        assert rules.over(board.state, board.world) == game.over()
        check_invariants(board.state, board.world)


@pytest.mark.parametrize(("pieces", "cities"), [(1, 0), (4, 6), (8, 16)])
def test_drawn_starts_are_mirrored_and_differ_by_seed(pieces, cities):
    scenario, seen = GAME.load_scenario(f"4v4(pieces={pieces}, cities={cities})"), set()
    for seed in range(30):
        board = start(scenario, seed)
        words = diagram(board.state, board.world).split()
        assert words[::-1] == [word.translate(str.maketrans("ab", "ba")) for word in words]
        assert sum(word in ("a3", "a4", "a5", "a6") for word in words[:20]) == pieces
        assert words[20:80].count("**") == cities
        seen.add(tuple(words))
    assert len(seen) > 20


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ("4v4(cities=5)", "cities: .* even number, not 5"),
        ("4v4(cities=18)", "cities: .* 16"),
        ("4v4(pieces=9)", "pieces: .* 8"),
        ("4v4(min_strength=7)", "min_strength: 7 is above max_strength, 6"),
        ("4v4(turn_limit=0)", "turn_limit: .* 1"),
        ("4v4(map=a3)", "pieces: only a scenario without a `map`"),
    ],
)
def test_a_bad_recipe_is_refused(scenario, message):
    with pytest.raises(InputError, match=message):
        GAME.load_scenario(scenario)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a3 b3", "line 1: map: expected 10 lines"),
        (full_map("a3 b3", ".. " * 11), "line 3: map: expected 10 squares .* not 11"),
        (full_map("a3 b3", "", "a0"), "line 4: map: unknown square 'a0'. Allowed"),
        (full_map("a100 b3"), "unknown square 'a100'"),
        (full_map("a3 B*"), "each side needs a piece"),
        (full_map("a3 " * 9, "b3"), "line 2: map: side 0 has over 8 pieces"),
        (full_map("a3 b3", "** " * 10, "A* " * 7), "line 4: map: over 16 cities"),
    ],
)
def test_a_bad_map_is_refused_with_its_line(text, message):
    content = "map: |\n" + "".join(f"  {line}\n" for line in text.splitlines())
    with pytest.raises(InputError, match=message):
        EmpireScenario.read(parse_document(content.encode(), "mine.yaml"), {})
