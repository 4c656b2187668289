"""A build order by name, carried out and written down with its times."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ..errors import InputError, unknown
from ..kernel import compile_lock
from .events import start
from .scenario import EconomyScenario
from .state import ECONOMY, MAX_ORDER, SKIPPED, SUPPLY_PARTS, value


@dataclass(frozen=True)
class Step:
    action: str
    start_frame: int
    end_frame: int
    supply_used: float  # just after the start
    supply: float


@dataclass(frozen=True)
class Timing:
    strength: float  # under the objective `time`, minus the seconds
    steps: tuple[Step, ...]
    skipped: tuple[str, ...]
    army: dict[str, int]  # the fighters and upgrades, or the wanted kinds, that stand at the deadline
    missing: int  # units of the wanted army that do not


def check_order(scenario: EconomyScenario, order: Sequence[str]) -> None:
    if len(order) > MAX_ORDER:
        raise InputError(f"over the limit of {MAX_ORDER:,} actions.")
    for name in order:
        if name not in scenario.actions:
            raise InputError(unknown("action", name, scenario.actions))


def written_order(order: Sequence[str]) -> str:
    """The short form: `4 probe, pylon`."""
    runs = ((name, len(list(repeats))) for name, repeats in groupby(order))
    return ", ".join(name if times == 1 else f"{times} {name}" for name, times in runs)


def time_order(scenario: EconomyScenario, order: Sequence[str]) -> Timing:
    """Actions that end after the deadline are timed too, but add nothing to the strength."""
    check_order(scenario, order)
    world, names = scenario.world(), list(scenario.actions)
    economy = np.array([world.opening], ECONOMY).view(np.recarray)[0]
    steps, skipped = [], []
    with compile_lock():
        for name in order:
            index = names.index(name)
            if (frame := start(economy, world, index)) == SKIPPED:
                skipped.append(name)
                continue
            supply = float(economy.supply_used / SUPPLY_PARTS), float(economy.supply / SUPPLY_PARTS)
            steps.append(Step(name, frame, frame + int(world.actions[index]["frames"]), *supply))
        strength = value(economy, world)
    army = {name: int(economy.army[index]) for index, name in enumerate(names) if int(world.gainful) >> index & 1}
    army = {name: number for name, number in army.items() if number}
    return Timing(strength, tuple(steps), tuple(skipped), army, int(economy.missing))
