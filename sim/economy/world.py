"""From a validated scenario to the WORLD record that kernels read."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ..kernel import Record
from ..match import new_record
from .events import set_income
from .race import LARVA
from .state import (
    BASE,
    NEST,
    NEVER,
    NOTHING,
    PRODUCER_FATES,
    REFINERY,
    RESOURCE_PARTS,
    SUPPLY_PARTS,
    VALUE_PARTS,
    WORLD,
    event,
)

if TYPE_CHECKING:
    from .scenario import EconomyScenario

_UNLIMITED = 2**15 - 1


def lay_out(scenario: EconomyScenario) -> Record:
    return _Layout(scenario).world


class _Layout:
    def __init__(self, scenario: EconomyScenario) -> None:
        self.scenario, self.world = scenario, new_record(WORLD)
        self.index = {name: index for index, name in enumerate(scenario.actions)}
        self.extended_pools = {name: pool for pool, name in enumerate(scenario.add_ons, len(self.index))}
        self.allowed = scenario.reachable(scenario.without) - set(scenario.without)
        self._set_rates()
        for name, index in self.index.items():
            self._set_action(name, self.world.actions[index])
        self._set_objective()
        self._set_opening(self.world.opening)
        self.world.draft.length = len(scenario.draft)
        self.world.draft.actions[: len(scenario.draft)] = [self.index[name] for name in scenario.draft]

    def _mask(self, names: Iterable[str]) -> int:
        return sum(1 << self.index[name] for name in set(names))

    def _set_rates(self) -> None:
        scenario, world = self.scenario, self.world
        world.deadline = scenario.seconds * scenario.frames_per_second
        world.frames_per_second, world.action_count = scenario.frames_per_second, len(self.index)
        world.supply_cap, world.max_bases = round(scenario.supply_cap * SUPPLY_PARTS), scenario.bases
        world.mineral_rate = round(scenario.mineral_rate * RESOURCE_PARTS)
        world.crowded_rate = round(scenario.mineral_rate * scenario.crowded_share * RESOURCE_PARTS)
        world.gas_rate = round(scenario.gas_rate * RESOURCE_PARTS)
        world.mineral_workers = scenario.mineral_workers if scenario.income == "saturating" else _UNLIMITED
        world.crowded_workers, world.gas_workers = scenario.crowded_workers, scenario.gas_workers
        world.worker, world.town_hall = self.index[scenario.worker], self.index[scenario.base]
        world.refinery = self.index.get(scenario.refinery or "", NOTHING)
        if larvae := scenario.larvae:
            world.larva_frames, world.most_larvae, world.first_larvae = larvae.frames, larvae.most, larvae.first

    def _supply_of_one(self, name: str) -> int:
        action = self.scenario.actions[name]
        return round(action.supply * SUPPLY_PARTS / action.makes)

    def _set_action(self, name: str, record: Record) -> None:
        scenario, action = self.scenario, self.scenario.actions[name]
        record["minerals"], record["gas"] = action.minerals * RESOURCE_PARTS, action.gas * RESOURCE_PARTS
        record["walk"] = scenario.walk if scenario.worker in action.by else 0
        record["frames"] = action.frames + record["walk"]
        record["supply"] = action.makes * self._supply_of_one(name)
        if action.producer == "consumed":
            record["supply"] -= action.takes * self._supply_of_one(action.by[0])
        record["provides"] = round(action.provides * SUPPLY_PARTS)
        record["most"] = (action.most or (1 if action.improves else _UNLIMITED)) if name in self.allowed else 0
        record["most_each"], record["makes"], record["takes"] = action.most_each or 0, action.makes, action.takes
        record["needs"], record["fate"] = self._mask(action.needs), PRODUCER_FATES.index(action.producer)
        roles = {BASE: scenario.base, REFINERY: scenario.refinery, NEST: scenario.larvae and scenario.larvae.nest}
        record["roles"] = sum(role for role, holder in roles.items() if holder == name)
        record["extended_pool"] = self.extended_pools.get(name, NOTHING)
        record["pools"], record["source"] = self._producers(name)

    def _producers(self, name: str) -> tuple[int, int]:
        """The pools that can produce the action, and the action that fills the first of them."""
        scenario, action = self.scenario, self.scenario.actions[name]
        source = self.index[scenario.producers(name)[0]]
        if action.by == (LARVA,):
            return 0, source
        if action.producer in ("consumed", "extended"):
            return 1 << source, source
        fitting = [add_on for add_on in scenario.add_ons if scenario.actions[add_on].by[0] in action.by]
        if required := [add_on for add_on in fitting if add_on in action.needs]:
            return sum(1 << self.extended_pools[add_on] for add_on in required), self.index[required[0]]
        return self._mask(action.by) + sum(1 << self.extended_pools[add_on] for add_on in fitting), source

    def _set_objective(self) -> None:
        scenario, world = self.scenario, self.world
        targets = [name for name in scenario.targets() if name in self.allowed or name in scenario.start]
        gainful = set(targets)
        for name in targets:
            world.wanted[self.index[name]] = scenario.army.get(name, 0)
            if not scenario.army:
                gainful |= self._set_fighter(name, world.fighters[self.index[name]])
        houses = [name for name, action in scenario.actions.items() if action.provides and name in self.allowed]
        house = min(houses, key=self._price_of_supply, default="")
        useful = gainful | {scenario.worker, scenario.base, *houses}
        while fresh := {other for name in useful for other in self._leading_to(name)} - useful:
            useful |= fresh
        world.house, world.wanted_size = self.index.get(house, NOTHING), sum(scenario.army.values())
        world.targets, world.gainful = self._mask(targets), self._mask(gainful)
        world.allowed = self._mask(scenario.actions.keys() - set(scenario.without))
        world.useful = self._mask(useful & self.allowed)

    def _leading_to(self, name: str) -> tuple[str, ...]:
        scenario = self.scenario
        refinery = (scenario.refinery,) if scenario.refinery and scenario.actions[name].gas else ()
        return scenario.actions[name].needs + scenario.producers(name) + refinery

    def _price_of_supply(self, name: str) -> float:
        action = self.scenario.actions[name]
        return (action.minerals + action.gas) / action.provides

    def _set_fighter(self, name: str, record: Record) -> set[str]:
        """Returns the actions that make it worth more."""
        scenario, action = self.scenario, self.scenario.actions[name]
        special = action.special if scenario.specials else None
        for slot, weapon in enumerate((action.weapon, special)):
            if weapon:
                plain, upgraded = (round(scenario.worth(name, weapon, level) * VALUE_PARTS) for level in (0, 1))
                record["worth"][slot], record["worth_per_upgrade"][slot] = plain, upgraded - plain
        upgrades = {upgrade for upgrade, other in scenario.actions.items() if name in other.improves}
        needs = special.needs if special else ()
        record["upgrades"], record["special_needs"] = self._mask(upgrades), self._mask(needs)
        return upgrades.union(needs)

    def _set_opening(self, economy: Record) -> None:
        scenario, world = self.scenario, self.world
        economy.minerals, economy.gas = scenario.minerals * RESOURCE_PARTS, scenario.gas * RESOURCE_PARTS
        economy.started = economy.finished = economy.in_time = self._mask(scenario.start)
        supply = 0
        for name, number in scenario.start.items():
            index = self.index[name]
            economy.idle[index] = economy.planned[index] = economy.army[index] = number
            economy.supply_used += number * self._supply_of_one(name)
            supply += number * int(world.actions[index]["provides"]) // scenario.actions[name].makes
        economy.missing = (world.wanted - economy.army).clip(0).sum()
        economy.supply = economy.supply_planned = min(supply, world.supply_cap)
        economy.bases = economy.bases_planned = min(scenario.start[scenario.base], scenario.bases)
        economy.geysers = economy.geysers_planned = scenario.start.get(scenario.refinery or "", 0)
        if scenario.larvae:
            economy.nests = economy.nests_planned = scenario.start.get(scenario.larvae.nest, 0)
            economy.larva_clocks[:] = -world.most_larvae * world.larva_frames
        economy.queue[0] = event.py_func(NEVER, NOTHING, NOTHING)  # type: ignore[attr-defined]
        set_income.py_func(economy, world)  # type: ignore[attr-defined]
