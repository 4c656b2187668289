"""`portfolio`: Portfolio Greedy Search (Churchill and Buro, 2013), which gives each unit one of a few scripts."""

import numpy as np
from pydantic import Field

from ...sim.bits import count, extreme, members, nth
from ...sim.grid.state import MAX_UNITS
from ...sim.kernel import Record, inline, kernel, spliced
from ...sim.match import Bytes, Params
from .playouts import FOCUS_FIRE, SCRIPTS, PlayoutParameters, enemy_script, look, outlook, playout_dice
from .stalling import PROGRESS, is_stalled

_SCRIPT_COUNT = len(SCRIPTS)
_PLANNED = -1  # in place of a script for a whole side: each unit plays its own
_WHOLE_SIDE = (1 << MAX_UNITS) - 1


class PortfolioParameters(PlayoutParameters):
    """The defaults are tuned: see tuning/portfolio.yaml."""

    horizon: int = Field(35, ge=10, le=400)
    """Cycles after which a playout is judged."""
    commitment: int = Field(13, ge=1, le=400)
    """Cycles of a playout for which units keep to their own scripts. After that, all play their side's."""
    gain: float = Field(0.0484, ge=0, le=0.3)
    """The margin that a script must gain to replace another."""
    seeding: float = Field(0, ge=0, le=0.8)
    """The share of the budget for finding each side's best single script."""
    responses: int = Field(0, ge=0, le=2)
    """How often the enemy's scripts are improved in answer, and then its own again."""
    trust: float = Field(1, ge=0, le=1)
    """The share of playouts against the enemy's best scripts. The others are against any that advances."""


_PARAMETERS = PortfolioParameters.dtype()
MEMORY = np.dtype(
    [
        ("settings", _PARAMETERS),
        ("side", "i8"),
        ("key", "i8"),
        ("rounds", "i8"),  # of playouts in this decision; each has its own dice
        ("seeds", "i8", 2),  # each side's best single script
        ("scripts", "i8", (2, MAX_UNITS)),
        ("totals", "f8", _SCRIPT_COUNT),
        ("progress", PROGRESS),
        ("sim", look.SIMULATION),
    ],
    align=True,
)


@kernel
def decide(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    mind: Record = memory.view(MEMORY)[0]
    mind.settings, mind.side, mind.key, mind.rounds = params.view(_PARAMETERS)[0], side, key, 0
    mind.seeds.fill(0)
    mind.scripts.fill(0)
    mind.sim.decisions = 0
    if is_stalled(state, mind.progress):
        mind.scripts.fill(FOCUS_FIRE)
    else:
        _search(mind, state, world, data)
    look.start(mind.sim, state, world, side, key)
    _follow(mind, side, _PLANNED)
    look.commit(mind.sim, side, orders)


@spliced
def _search(mind: Record, state: Record, world: Record, net: Bytes) -> None:
    """Seed the enemy and then its own side with one script, and then improve the ready units one at a time."""
    settings, side = mind.settings, mind.side
    for turn in range(2):
        owner = side ^ turn ^ 1
        until = settings.budget * settings.seeding * (turn + 1) / 2
        _choose(mind, state, world, owner, _WHOLE_SIDE, until, net)
    turns = 1 + 2 * int(settings.responses) if state.ready[1 - side] else 1
    left = (turns + 1) // 2 * count(state.ready[side]) + turns // 2 * count(state.ready[1 - side])
    for turn in range(turns):
        owner = side ^ turn & 1
        for unit in members(state.ready[owner]):
            until = mind.sim.decisions + (settings.budget - mind.sim.decisions) / left
            _choose(mind, state, world, owner, 1 << unit, until, net)
            left -= 1


@kernel
def _choose(mind: Record, state: Record, world: Record, owner: int, units: int, until: float, net: Bytes) -> None:
    """Give the units the best script that playouts find before the count of decisions reaches `until`."""
    sim, present = mind.sim, mind.scripts[owner, nth(units, 0)]
    rivals, began, rounds = (1 << _SCRIPT_COUNT) - 1 & ~(1 << present), sim.decisions, 0
    mind.totals.fill(0)
    while sim.decisions < until:
        dice = playout_dice(mind.key, state.tick, mind.rounds + rounds)
        enemy = enemy_script(dice, _PLANNED, mind.settings.trust) if owner == mind.side else _PLANNED
        for script in members(rivals | 1 << present):
            _assign(mind, owner, units, script)
            look.start(sim, state, world, mind.side, dice)
            _play_out(mind, owner, enemy)
            mind.totals[script] += outlook(sim, owner, net)
        rounds += 1
        # The worse scripts are dropped as the budget runs out.
        while count(rivals) > max((_SCRIPT_COUNT - 1) * (until - sim.decisions) / (until - began), 0) + 1:
            rivals &= ~(1 << extreme(mind.totals, rivals, -1))
    best = extreme(mind.totals, rivals, 1)
    best = best if mind.totals[best] > mind.totals[present] + mind.settings.gain * rounds else present
    mind.rounds += rounds
    _assign(mind, owner, units, best)


@inline
def _assign(mind: Record, owner: int, units: int, script: int) -> None:
    for unit in members(units):
        mind.scripts[owner, unit] = script
    if units == _WHOLE_SIDE:
        mind.seeds[owner] = script


@spliced
def _play_out(mind: Record, owner: int, enemy: int) -> None:
    sim, began = mind.sim, mind.sim.state.tick
    while sim.state.tick < began + min(mind.settings.commitment, mind.settings.horizon) and not look.over(sim):
        _follow(mind, owner, _PLANNED)
        _follow(mind, 1 - owner, enemy)
        look.advance(sim)
    enemy = mind.seeds[1 - owner] if enemy == _PLANNED else enemy
    look.roll_out(sim, owner, mind.seeds[owner], enemy, began + int(mind.settings.horizon) - sim.state.tick)


@kernel
def _follow(mind: Record, owner: int, script: int) -> None:
    """A script orders all the ready units, so each script is shown only its own as ready."""
    state = mind.sim.state
    ready = left = state.ready[owner]
    while left:
        own, group = mind.scripts[owner, nth(left, 0)] if script == _PLANNED else script, 0
        for unit in members(left):
            group |= (script != _PLANNED or mind.scripts[owner, unit] == own) << unit
        state.ready[owner], left = group, left & ~group
        look.follow(mind.sim, owner, own)
    state.ready[owner] = ready
