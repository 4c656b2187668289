"""Many matches that a learner steps together, each starting anew as it ends. One compiled call steps them all."""

import math
from functools import cache
from typing import Any, NamedTuple, cast

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from .bits import members
from .dice import agent_key, nth_seed
from .encoding import ROSTER, Encoding, Floats, Mask, Sizes, kernels_of
from .kernel import Record, compile_lock, inline, kernel, specialised
from .match import (
    FORFEIT,
    NOBODY,
    BoundAgent,
    Bytes,
    Decide,
    Params,
    Rules,
    agent_signature,
    compile_agent,
    result_type,
)

BY_TURNS, BOTH = 2, 3  # what the learner plays, if not side 0 or 1
# What a call does to a match: begin it, or step it with the learner's actions, or with orders that are in place.
_BEGIN, _ACTIONS, _ORDERS = range(3)
_NEXT_SEED = -1  # in place of a match's seed: take the next of its stream

# How an episode ended, from the view of a row's side.
ENDING = np.dtype([("score", "f8"), ("margin", "f8"), *((name, "i8") for name in ("ticks", "ended", "seed", "side"))])

type Indices = NDArray[np.int64]


class Batch(NamedTuple):
    """The arrays that last from call to call. A row is one side of a match: two rows a match where both learn."""

    matches: Record
    finals: Record  # each match as its last episode ended
    scratches: Record
    masks: Mask
    deciding: NDArray[np.int64]  # by row, the set of units that have an action to choose
    final_observations: Floats
    final_masks: Mask


class Step(NamedTuple):
    observations: Floats
    rewards: Floats  # by row, as are all of these
    is_over: NDArray[np.bool_]
    endings: Record  # of the type ENDING, where the episode is over


@cache
def match_dtype(rules: Rules) -> np.dtype[np.void]:
    fields: list[Any] = [
        ("state", rules.STATE),
        ("world", rules.WORLD),
        ("orders", rules.ORDERS, (2,)),
        ("result", result_type(rules)),
        *((name, "i8") for name in ("seed", "stream", "episodes", "side", "offender")),
        ("advantage", "f8"),
    ]
    return np.dtype(fields, align=True)


class Episodes:
    """`plays` is 0, 1, BY_TURNS or BOTH. With BOTH the opponent is never asked."""

    def __init__(
        self,
        rules: Rules,
        encoding: Encoding,
        world: Record,
        sizes: Sizes,
        count: int,
        opponent: BoundAgent,
        plays: int,
        is_shaped: bool,
    ) -> None:
        self.rules, self.sizes, self.seats = rules, sizes, 2 if plays == BOTH else 1
        rows, matches = count * self.seats, np.zeros(count, match_dtype(rules))
        matches["world"] = world
        self.state_size = sizes.state or 1 + _numbers(matches["state"][:1]).size
        self._shape = rows, sizes.units, sizes.features
        masks = np.zeros((rows, sizes.units, sizes.actions), np.int8)
        scratches = np.zeros(1 if encoding.shares_scratch else count, rules.SCRATCH)
        deciding, final_observations = np.zeros(rows, np.int64), np.zeros(self._shape, np.float32)
        self.batch = Batch(matches, matches.copy(), scratches, masks, deciding, final_observations, masks.copy())
        self._game, self._roster, self._all = kernels_of(rules, encoding), sizes.roster(), np.arange(count)
        self._rows, self._no_actions = np.arange(rows), np.zeros((rows, sizes.units), np.int64)
        memories = np.zeros((count, len(opponent.memory)), np.uint8)
        self._fixed = (
            *self.batch,
            self._roster,
            compile_agent(rules, opponent.decide),
            (opponent.params, opponent.data, memories),
            (plays, float(is_shaped)),
        )
        self._entry = _compile(rules, encoding)

    def begin(self, streams: Indices | None = None, seeds: Indices | None = None) -> Floats:
        """Start every match anew: on the next seed of its stream, or for this one episode on the seed that is given."""
        matches = self.batch.matches
        if streams is not None:
            matches["stream"], matches["episodes"] = streams, 0
        matches["seed"] = _NEXT_SEED if seeds is None else seeds
        return self._call(_BEGIN, self._no_actions, None, None).observations

    def step(self, actions: Indices, which: Indices | None = None, observations: Floats | None = None) -> Step:
        """Deciding units' actions must be legal. With `which`, only those matches step, and only their rows change."""
        return self._call(_ACTIONS, actions, which, observations)

    def step_orders(self, orders: Record) -> Step:
        """`orders` has a record of the rules' ORDERS for each row."""
        self.batch.matches["orders"][self._rows // self.seats, self.sides(self.batch.matches)] = orders
        return self._call(_ORDERS, self._no_actions, None, None)

    def first_illegal(self, actions: Indices, start: int = 0) -> int:
        """From a place in `actions.flat` on, the first of an action that a deciding unit may not take; or NOBODY."""
        return _first_illegal(actions, self.batch.masks, self.batch.deciding, start)

    def sides(self, matches: Record) -> Indices:
        """By row, the side that the learner plays. `matches` are the batch's, or its finals."""
        return self._rows % 2 if self.seats == 2 else np.array(matches["side"])

    def survey(self, matches: Record, rows: Indices | None = None) -> Floats:
        """Each row's global state, or zeros if it is not among `rows`. By default, the side and the STATE's numbers."""
        rows = self._rows if rows is None else rows
        values = np.zeros((len(self._rows), self.state_size), np.float32)
        if self.sizes.state:
            _compile_survey(self._game)(matches, rows, self._roster, values)
        else:
            values[rows] = np.column_stack([self.sides(matches)[rows], _numbers(matches["state"][rows // self.seats])])
        return values

    def _call(self, mode: int, actions: Indices, which: Indices | None, observations: Floats | None) -> Step:
        which = self._all if which is None else which
        observations = np.empty(self._shape, np.float32) if observations is None else observations
        rows = len(self._rows)
        step = Step(observations, np.zeros(rows, np.float32), np.zeros(rows, bool), np.zeros(rows, ENDING))
        self._entry(*self._fixed, mode, which, actions, *step)
        return step


def _numbers(records: Record) -> Floats:
    if not records.dtype.names:
        return np.asarray(records, np.float32).reshape(len(records), math.prod(records.shape[1:]))
    return np.hstack([_numbers(records[name]) for name in records.dtype.names])


@kernel
def _first_illegal(actions: Indices, masks: Mask, deciding: Indices, start: int) -> int:
    units, choices = masks.shape[1:]
    for row in range(start // units, len(actions)):
        for unit in members(deciding[row]):
            if unit < units and row * units + unit >= start:
                action = actions[row, unit]
                if not (0 <= action < choices and masks[row, unit, action]):
                    return int(row * units + unit)
    return NOBODY


@inline
def _note_ending(match: Record, side: int, ending: Record) -> None:
    result = match.result
    ending.score, ending.margin = (1 - result.score, 0 - result.margin) if side else (result.score, result.margin)
    ending.ticks, ending.ended, ending.seed, ending.side = result.ticks, result.ended, match.seed, side


@cache
def _compile_survey(game: Any) -> Any:
    @specialised(game)
    def survey_all(matches: Record, rows: Indices, roster: Record, values: Floats) -> None:
        for row in rows:
            index, seat = divmod(row, len(values) // len(matches))
            state, world, side = matches[index].state, matches[index].world, matches[index].side + seat
            game.prepare(state, world, side, roster)
            game.survey(state, world, side, roster, values[row])

    matches, indices = numba.from_dtype(match_dtype(game.rules))[::1], types.int64[::1]
    with compile_lock():
        return cast(Any, survey_all).compile((matches, indices, numba.from_dtype(ROSTER), types.float32[:, ::1]))


def _add_helpers(game: Any) -> None:
    @specialised(game)
    def play_on(
        match: Record, scratch: Record, decide: Decide, arrays: tuple[Params, Bytes, Bytes], both: bool, answered: bool
    ) -> None:
        """Until the learner has a decision to make, or the match is over. `answered`: it has just made one."""
        state, world, other = match.state, match.world, 1 - match.side
        while match.offender == NOBODY and not game.rules.over(state, world):
            is_others_turn = game.rules.to_move(state, other)
            if not answered and (game.rules.to_move(state, match.side) or (both and is_others_turn)):
                return
            if is_others_turn and not both:
                view, key = game.rules.shown(state, world, scratch, other), agent_key(match.seed, other)
                decide(view, world, match.orders[other], other, key, arrays[0], arrays[1], arrays[2])
            for side in (1, 0):  # as in a match, side 0 forfeits if both are at fault
                if game.rules.to_move(state, side) and not game.rules.legal(state, world, match.orders[side], side):
                    match.offender = side
            if match.offender == NOBODY:
                game.rules.advance(state, world, match.orders, scratch, match.seed)
            answered = False

    @specialised(game)
    def take_stock(match: Record) -> float:
        """Judge the match as it stands, and return what side 0's advantage has gained."""
        game.rules.judge(match.state, match.world, match.result)
        if match.offender != NOBODY:
            match.result.score, match.result.ended = match.offender, FORFEIT
        before, match.advantage = match.advantage, game.advantage(match.state, match.world, match.result)
        return float(match.advantage - before)

    @specialised(game)
    def observe_seat(
        match: Record, scratch: Record, side: int, roster: Record, observations: Floats, masks: Mask
    ) -> int:
        state, world = match.state, match.world
        is_to_move = game.rules.to_move(state, side) and match.offender == NOBODY and not game.rules.over(state, world)
        view = game.rules.shown(state, world, scratch, side)
        return int(game.observe_side(view, world, side, is_to_move, roster, observations, masks))

    game.play_on, game.take_stock, game.observe_seat = play_on, take_stock, observe_seat


def _step_kernel(game: Any) -> Any:
    _add_helpers(game)

    @specialised(game)
    def step_all(
        matches: Record,
        finals: Record,
        scratches: Record,
        masks: Mask,
        deciding: Indices,
        final_observations: Floats,
        final_masks: Mask,
        roster: Record,
        decide: Decide,
        opponent: tuple[Params, Bytes, Bytes],
        settings: tuple[int, float],
        mode: int,
        which: Indices,
        actions: Indices,
        observations: Floats,
        rewards: Floats,
        are_over: NDArray[np.bool_],
        endings: Record,
    ) -> None:
        plays, shaping = settings
        both = plays == BOTH
        for index in which:
            match, scratch = matches[index], scratches[min(index, len(scratches) - 1)]
            state, world, arrays = match.state, match.world, (opponent[0], opponent[1], opponent[2][index])
            first, seats, is_over = index << both, 1 + both, True
            if mode != _BEGIN:
                for seat in range(seats if mode == _ACTIONS else 0):
                    row, side = first + seat, match.side + seat
                    view = game.rules.shown(state, world, scratch, side)
                    game.give_actions(view, world, match.orders[side], side, deciding[row], actions[row])
                game.play_on(match, scratch, decide, arrays, both, True)
                is_over = match.offender != NOBODY or game.rules.over(state, world)
                gain = game.take_stock(match) if shaping or is_over else 0.0
                reward = shaping * gain + is_over * (2 * match.result.score - 1)
                for seat in range(seats):
                    row, side = first + seat, match.side + seat
                    rewards[row], are_over[row] = 0 - reward if side else reward, is_over
                    if is_over:
                        _note_ending(match, side, endings[row])
                        game.observe_seat(match, scratch, side, roster, final_observations[row], final_masks[row])
                if is_over:
                    finals[index] = match
                    match.seed = _NEXT_SEED
            if is_over:
                match.seed = nth_seed(match.stream, match.episodes) if match.seed == _NEXT_SEED else match.seed
                match.side = 0 if both else (index + match.episodes) % 2 if plays == BY_TURNS else plays
                match.episodes, match.offender = match.episodes + 1, NOBODY
                arrays[2].fill(0)
                game.rules.begin(state, world, match.orders, scratch, match.seed)
                game.play_on(match, scratch, decide, arrays, both, False)
                game.take_stock(match)
            for seat in range(seats):
                row, side = first + seat, match.side + seat
                deciding[row] = game.observe_seat(match, scratch, side, roster, observations[row], masks[row])

    return step_all


@cache
def _compile(rules: Rules, encoding: Encoding) -> Any:
    """The entry point, which takes the opponent as a function pointer: no other opponent compiles it again."""
    matches, scratches = (numba.from_dtype(dtype)[::1] for dtype in (match_dtype(rules), rules.SCRATCH))
    masks, observations, indices = types.int8[:, :, ::1], types.float32[:, :, ::1], types.int64[::1]
    batch = (matches, matches, scratches, masks, indices, observations, masks)
    params, data, _ = agent_signature(rules).args[-3:]
    opponent = types.FunctionType(agent_signature(rules)), types.Tuple([params, data, types.uint8[:, ::1]])
    fixed = (*batch, numba.from_dtype(ROSTER), *opponent, types.Tuple([types.int64, types.float64]))
    endings = types.boolean[::1], numba.from_dtype(ENDING)[::1]
    call = (types.int64, indices, types.int64[:, ::1], observations, types.float32[::1], *endings)
    with compile_lock():
        return _step_kernel(kernels_of(rules, encoding)).compile((*fixed, *call))
