from tiltyard.sim.bits import members
from tiltyard.sim.empire.state import MAX_PIECES, MOVES, NONE

MIRRORED = []  # side 0 moves first


def give_random_orders(state, world, orders, side, dice):
    orders.move[:] = dice.integers(MOVES, size=MAX_PIECES)


def check_invariants(state, world):
    living = [(side, piece) for side in range(2) for piece in members(state.alive[side])]
    board = {square: divmod(int(number), MAX_PIECES) for square, number in enumerate(state.occupant) if number != NONE}
    assert board == {state.square[piece]: piece for piece in living}
    assert len(board) == len(living)
    assert list(zip(*state.strength.nonzero(), strict=True)) == living
    assert state.strength.min() >= 0
    assert not state.cities[0] & state.cities[1]
    assert state.cities.max() < 1 << world.city_count
    for square, (side, _) in board.items():
        assert world.city_at[square] in (NONE, *members(state.cities[side]))
    assert 0 <= state.turn <= world.turn_limit
