from fractions import Fraction

import numpy as np
import pytest
from games.empire.positions import crowded, new_orders, position
from games.empire.reference import Game, Search
from hypothesis import given, settings
from hypothesis import strategies as st

from tiltyard.agents.agent import player
from tiltyard.agents.empire.analysis import analyse, midgame_positions
from tiltyard.agents.empire.heuristic import SCALE, evaluate
from tiltyard.agents.empire.parameters import MAX_DEPTH, SearchParameters
from tiltyard.sim.dice import match_seeds, seed_stream
from tiltyard.sim.empire import GAME
from tiltyard.sim.empire.state import DOWN, NONE, RIGHT

WEIGHTS = ("near_target", "cities", "strength", "pieces", "near_city", "near_enemy", "enemy_strength")


def parameters(depths):
    return st.builds(
        SearchParameters,
        depth=st.sampled_from(depths),
        remember=st.sampled_from(["line", "move"]),
        radius=st.integers(0, 6),
        travel=st.sampled_from([0, 0.5, 4]),
        commanders=st.integers(1, 4),
        reach=st.integers(0, 3),
        **dict.fromkeys(WEIGHTS, st.sampled_from([1, 0, 0.123, 8, 50])),
    )


def examples(count):
    return settings(derandomize=True, deadline=None, max_examples=count)


def reference_search(board, chosen, plan):
    return Search(Game.of(board.state, board.world), chosen, plan.outlooks["precedence"].tolist())


def targets(board, **values):
    pieces = int(board.state.alive[0]).bit_count()
    return analyse(board, SearchParameters(depth=1, **values)).outlooks["target"][0, :pieces].tolist()


def test_the_heuristic_is_the_papers():
    board = position("A3 .. ** .. .. b2", "a4")
    outlook = analyse(board, SearchParameters(depth=1)).outlooks.view(np.recarray)[0]
    assert outlook.target[:2].tolist() == [2, 2]
    by_hand = 20 * (8 + 7) + 10 * (1 - 0) + 8 * (7 - 2) + 5 * (2 - 1) + (10 + 9) + (5 + 4) - 2 / 2
    assert evaluate(board.state, board.world, outlook) == by_hand * SCALE


def test_the_general_prefers_the_balance_of_pieces_to_nearness():
    board = position("** .. .. a3 .. ** .. .. b3")
    assert targets(board) == [0]
    assert targets(board, radius=2) == targets(board, travel=2) == [5]


def test_the_general_turns_on_the_enemy_once_it_has_every_city():
    assert targets(position("a3 A* .. .. .. .. b3 .. b3")) == [6]


def test_commanders_send_distant_groups_to_targets_of_their_own():
    board = position("** a3 a3 .. .. .. .. .. a3 **", *[""] * 8, "b3")
    assert targets(board) == targets(board, commanders=3, reach=3) == [0, 0, 0]
    assert targets(board, commanders=3) == [0, 0, 9]


def test_enemy_influence_cuts_a_group_in_two():
    lines = "** a3 .. .. .. a3 **", "", *[""] * 7
    assert targets(position(*lines, "b9"), commanders=2, reach=2) == [0, 0]
    assert targets(position(lines[0], ".. .. .. b9"), commanders=2, reach=2) == [0, 6]


def test_the_search_sees_the_turn_limit():
    # This heuristic likes the blow, which kills a piece. But the blow leaves a draw, and the city wins.
    weights = dict.fromkeys(WEIGHTS, 0) | {"pieces": 1}
    lines = ".. a2 b1", ".. **", "b1"
    assert analyse(position(*lines), SearchParameters(depth=1, **weights)).lines[0, 0] == RIGHT
    assert analyse(position(*lines, turn_limit=1), SearchParameters(depth=1, **weights)).lines[0, 0] == DOWN


@examples(60)
@given(crowded(), parameters([3, 2, 1]), st.integers(0, 99))
def test_the_search_matches_plain_minimax_in_python(board, chosen, key):
    plan = analyse(board, chosen, key=key)
    search = reference_search(board, chosen, plan)
    for (_, piece), (value, line) in search.hierarchical().items():
        kept = [NONE if move is None else move for move in (line if chosen.remember == "line" else line[:1])]
        assert plan.lines[piece].tolist() == kept + [NONE] * (MAX_DEPTH - len(kept))
        assert Fraction(int(plan["values"][piece]), SCALE) == value
    assert analyse(board, chosen, key=key, prune=False).states == search.states


@examples(150)
@given(crowded(most=8), parameters([1]), st.integers(0, 99))
def test_targets_and_greedy_match_the_reference(board, chosen, key):
    plan = analyse(board, chosen, key=key)
    search, side, orders = reference_search(board, chosen, plan), board.state.turn % 2, new_orders()[0]
    assert search.targets == {piece: divmod(plan.outlooks["target"][piece], 10) for piece in search.game.strengths}
    bound = player("empire", "greedy", chosen.model_dump(exclude={"depth", "remember"})).bind()
    bound.decide(board.state, board.world, orders, side, key, bound.params, bound.data, bound.memory)
    assert search.greedy() == {piece: orders.move[piece[1]] for piece in search.game.army(side)}


@examples(150)
@given(crowded(most=6), parameters([6, 5, 4, 7]), st.integers(0, 99))
def test_alpha_beta_chooses_what_plain_minimax_chooses(board, chosen, key):
    pruned, plain = (analyse(board, chosen, key=key, prune=prune) for prune in (True, False))
    assert pruned.lines.tolist() == plain.lines.tolist()
    assert pruned["values"].tolist() == plain["values"].tolist()
    assert (
        pruned.states
        <= plain.states
        <= int(board.state.alive[board.state.turn % 2]).bit_count() * 5 ** (chosen.depth + 1)
    )


@examples(25)
@given(crowded(most=1), parameters([4, 3]))
def test_with_one_piece_a_side_it_is_the_full_search(board, chosen):
    plan = analyse(board, chosen)
    search = reference_search(board, chosen, plan)
    assert Fraction(int(plan["values"][0]), SCALE) == search.joint_minimax(search.game, chosen.depth)


def test_with_two_pieces_a_side_it_comes_closer_to_the_full_search_than_greedy_does():
    chosen, regrets = SearchParameters(depth=2), []
    for board in midgame_positions("4v4(pieces=2)", 30):
        plan = analyse(board, chosen)
        search = reference_search(board, chosen, plan)
        searched = {piece: plan.lines[piece[1], 0] for piece in search.game.army(search.side)}
        best = search.joint_minimax(search.game, 2)
        regrets.append([best - search.joint_minimax(search.game.played(m), 1) for m in (searched, search.greedy())])
    ours, greedys = np.array(regrets).T
    assert ours.min() == 0
    assert ours.sum() < greedys.sum()


def test_the_deepest_search_fits_its_memory():
    plan = analyse(position("a9 .. ** .. b9"), SearchParameters(depth=MAX_DEPTH))
    assert NONE not in plan.lines[0]


def test_midgame_positions_have_whole_armies_and_their_own_cities():
    positions = midgame_positions("4v4", 10)
    assert all(board.state.alive.tolist() == [15, 15] and board.state.turn >= 10 for board in positions)
    assert len({board.world.city_square.tobytes() for board in positions}) == 10


@pytest.mark.parametrize(
    ("agent", "opponent", "least"),
    [("greedy", "random", 0.95), ("hierarchical", "greedy", 0.75), ("champion", "hierarchical", 0.65)],
)
def test_strength(agent, opponent, least):
    runner, seeds = GAME.runner("4v4"), match_seeds(seed_stream(0, "test", "4v4"), range(100))
    first, second = player("empire", agent).bind(), player("empire", opponent).bind()
    scores = runner.play(first, second, seeds)["score"], 1 - runner.play(second, first, seeds)["score"]
    assert np.mean(scores) >= least


@pytest.mark.parametrize("scenario", ["guard", "raid"])
def test_lookahead_takes_and_keeps_the_city_where_greedy_does_not(scenario):
    runner, opponent = GAME.runner(scenario), player("empire", "hierarchical").bind()
    for agent, holds in (("hierarchical", True), ("greedy", False)):
        recordings = [runner.states(player("empire", agent).bind(), opponent, seed) for seed in range(100, 120)]
        held = np.mean([recording.cities[3:9, 0].all() for recording in recordings])
        assert held > 0.75 if holds else held < 0.25
