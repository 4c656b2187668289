"""`counter`: it scouts, identifies the enemy's strategy, and follows the one that the scenario names against it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import Field

from ...sim.bits import count, has, members
from ...sim.grid.minirts.scenario import STANDARD_STRATEGIES, MiniScenario
from ...sim.grid.minirts.state import CYCLES_PER_SECOND, MAX_LANES, NOBODY, facing, move
from ...sim.grid.state import MAX_SIZE, NEVER, unit_type
from ...sim.kernel import Record, inline, int64, kernel
from ...sim.match import Bytes, Params
from ...sim.scene import Piece
from .answers import ATTACKING, DEFENDING, UNIDENTIFIED
from .experience import pinned_experience
from .identifiers import IDENTIFIER_MEMORY, Identifier, identify
from .motion_filter import look_cycles
from .strategies import PLAN, follow, nearest_enemy

# The answers to the general strategies. The first is also the opening.
_AGAINST_ANY_ATTACK, _AGAINST_ANY_DEFENCE = map(STANDARD_STRATEGIES.index, ("defend-middle", "attack-north"))
_FINISH = STANDARD_STRATEGIES.index("attack-middle")
_LOST_CYCLES = 15 * CYCLES_PER_SECOND  # without a sighting, after which the scouts go on to the enemy's base
_SIGN_RADIUS = 1.5


class CounterParameters(Identifier):
    model: str = Field(default="default", min_length=1)
    """The shipped one, or what `tiltyard learn` has made."""
    scouts: int = Field(default=3, ge=0, le=MAX_LANES)
    """Under fog, this many lanes get a unit that watches the enemy's post."""
    standoff: int = Field(default=9, ge=0, le=16)
    """How many tiles short of that post a scout stands."""
    wariness: int = Field(default=2, ge=0, le=10)
    """A scout runs home from an enemy this close."""
    defend_after: int = Field(default=1, ge=1, le=20)
    """Looks in a row, a second apart, that must call for a defence before it is taken up."""
    attack_after: int = Field(default=2, ge=1, le=20)
    """The same for an attack."""
    odds: float = Field(default=1.2, ge=1, le=4)
    """Once its main body outnumbers all that is left of the enemy by this factor, it attacks whatever it identifies."""

    def data(self) -> bytes:
        return self.fit(pinned_experience(self.model))

    def check(self, scenario: MiniScenario) -> None:
        # The naive identifier takes its zones from the scenario, and nothing from the model.
        if self.identifier != "naive":
            pinned_experience(self.model).check(scenario, moves=self.identifier == "filter")


_PARAMS = CounterParameters.dtype()
COUNTER_MEMORY = np.dtype(
    [
        ("plan", PLAN, (1,)),
        ("identifier", IDENTIFIER_MEMORY, (1,)),
        ("answer", "i8"),
        ("last_sighting", "i8"),
        ("wanted", "i8"),
        ("streak", "i8"),
        ("main_body", "i8"),
        ("scouts", "i8", MAX_LANES),
    ],
    align=True,
)


@kernel
def counter(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    mind: Record = memory.view(COUNTER_MEMORY)[0]
    settings: Record = params.view(_PARAMS)[0]
    strategy = mind.plan[0].strategy
    if not state.tick:
        strategy = _AGAINST_ANY_ATTACK
        _choose_scouts(state, world, side, mind, int64(settings.scouts) if world.fog else 0)
    main_body = mind.main_body & state.army[side]
    if state.tick % look_cycles(world) == 0:
        mind.answer = identify(state, world, side, data, mind.identifier[0])
        # An army that turns its back in a fight loses it.
        if not _is_fighting(state, side, main_body):
            if count(main_body) >= settings.odds * state.army_size[1 - side]:
                strategy = strategy if world.strategies[strategy].attacks else _FINISH
            elif mind.answer != UNIDENTIFIED:
                strategy = _reconsider(world, mind, settings, strategy)
    follow(state, world, orders, side, mind.plan[0], strategy, main_body)
    _scout(state, world, orders, side, mind, settings)


def guesses(state: Record, world: Record, side: int, params: Params, memory: Bytes) -> Iterator[Any]:
    """For a replay: what it takes the enemy to be doing, written at the enemy's post of each lane concerned."""
    answer = memory[: COUNTER_MEMORY.itemsize].view(COUNTER_MEMORY)[0]["answer"]
    if answer < world.strategy_count:
        strategy = world.strategies[answer]
        for lane in members(strategy["lanes"]):
            x, y = world.lanes["post"][lane].tolist()
            text = "attack?" if strategy["attacks"] else "defend?"
            yield Piece(side, facing(world, 1 - side, x) + 0.5, y + 0.5, _SIGN_RADIUS, text=text, is_tile=True)


@inline
def _scout(state: Record, world: Record, orders: Record, side: int, mind: Record, settings: Record) -> None:
    if state.army[1 - side]:
        mind.last_sighting = state.tick
    for lane in range(world.lane_count):
        unit, post, base = mind.scouts[lane], world.lanes[lane].post, world.bases[1 - side]
        if unit == NOBODY or not has(state.army[side], unit):
            continue
        if nearest_enemy(state, side, state.x[side, unit], state.y[side, unit], int64(settings.wariness)) != NOBODY:
            move(orders, unit, facing(world, side, post.x), post.y)
        elif state.tick - mind.last_sighting > _LOST_CYCLES:
            move(orders, unit, base.x, base.y)
        else:
            move(orders, unit, facing(world, 1 - side, min(post.x + int64(settings.standoff), world.width - 1)), post.y)


@inline
def _reconsider(world: Record, mind: Record, settings: Record, strategy: int) -> int:
    wanted = _response(world, mind.answer)
    mind.wanted, mind.streak = wanted, mind.streak + 1 if wanted == mind.wanted else 1
    if mind.streak >= (settings.attack_after if world.strategies[wanted].attacks else settings.defend_after):
        return wanted
    return strategy if world.strategies[strategy].attacks else _precaution(world, mind.answer, strategy)


@inline
def _response(world: Record, answer: int) -> int:
    if answer == ATTACKING:
        return _AGAINST_ANY_ATTACK
    return _AGAINST_ANY_DEFENCE if answer == DEFENDING else int64(world.strategies[answer].counter)


@inline
def _is_fighting(state: Record, side: int, group: int) -> bool:
    fighting = False
    for unit in members(group):
        fighting |= state.target[side, unit] != NOBODY
    return fighting


@inline
def _precaution(world: Record, answer: int, strategy: int) -> int:
    """An army on its way to a post looks like one that attacks along that lane. In doubt, expect the attack."""
    for rival in range(world.strategy_count if answer < ATTACKING else 0):
        if world.strategies[rival].attacks and world.strategies[rival].lanes == world.strategies[answer].lanes:
            return int64(world.strategies[rival].counter)
    return strategy


@inline
def _choose_scouts(state: Record, world: Record, side: int, mind: Record, wanted: int) -> None:
    """For each lane, the nearest of the units that see furthest. At least half of the army stays together."""
    mind.main_body = state.army[side]
    mind.scouts.fill(NOBODY)
    for lane in range(min(wanted, world.lane_count, count(state.army[side]) // 2)):
        post, best = world.lanes[lane].post, int64(-NEVER)
        for unit in members(mind.main_body):
            way = (facing(world, 1 - side, post.x) - state.x[side, unit]) ** 2 + (post.y - state.y[side, unit]) ** 2
            merit = unit_type(state, world, side, unit).sight * 2 * MAX_SIZE**2 - way
            if merit > best:
                mind.scouts[lane], best = unit, merit
        mind.main_body &= ~(1 << mind.scouts[lane])
