"""The rules again, a frame at a time and a unit at a time, with nothing from the kernels."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

MOST_NESTS = 32


@dataclass
class Thing:
    kind: str
    ready_at: int
    free_at: int
    add_on: str | None = None
    gone_at: int | None = None


def exact(number):
    """In millionths."""
    return round(number * 10**6)


class Reference:
    def __init__(self, scenario):
        self.scenario, self.actions, self.frame = scenario, scenario.actions, 0
        self.minerals, self.gas = exact(scenario.minerals), exact(scenario.gas)
        self.things, self.nests = [], []
        for kind, number in scenario.start.items():
            for _ in range(number):
                self.add(kind, 0, scenario.larvae and scenario.larvae.most)

    def add(self, kind, ready_at, larvae):
        self.things.append(Thing(kind, ready_at, ready_at))
        if self.scenario.larvae and kind == self.scenario.larvae.nest:
            self.nests.append({"ready_at": ready_at, "larvae": larvae, "timer": 0})

    def ever(self, frame):
        """How many of each kind were finished by then, whatever became of them."""
        return Counter(thing.kind for thing in self.things if thing.ready_at <= frame)

    def incomes(self):
        """Minerals and gas a frame."""
        scenario, ever = self.scenario, self.ever(self.frame)
        workers = sum(t.kind == scenario.worker and t.gone_at is None and t.free_at <= self.frame for t in self.things)
        on_gas = max(0, min(ever[scenario.refinery] * scenario.gas_workers, workers - 1))
        bases, income = min(ever[scenario.base], scenario.bases), 0
        for worker in range(workers - on_gas):
            if scenario.income == "linear" or worker // bases < scenario.mineral_workers:
                income += exact(scenario.mineral_rate)
            elif worker // bases < scenario.mineral_workers + scenario.crowded_workers:
                income += exact(scenario.mineral_rate * scenario.crowded_share)
        return income, on_gas * exact(scenario.gas_rate)

    def tick(self, incomes):
        self.minerals, self.gas = self.minerals + incomes[0], self.gas + incomes[1]
        for nest in self.nests:
            if nest["ready_at"] <= self.frame and nest["larvae"] < self.scenario.larvae.most:
                nest["timer"] += 1
                if nest["timer"] == self.scenario.larvae.frames:
                    nest["larvae"], nest["timer"] = nest["larvae"] + 1, 0
        self.frame += 1

    def supply_of(self, kind):
        return Fraction(self.actions[kind].supply) / self.actions[kind].makes

    def producers(self, name, frame):
        """Those that could do it at that frame, the first choice first."""
        action, kinds = self.actions[name], list(self.actions)
        own_add_ons = [need for need in action.needs if need in self.scenario.add_ons]
        own_add_ons = [need for need in own_add_ons if self.actions[need].by[0] in action.by]
        found = [t for t in self.things if t.kind in action.by and t.gone_at is None and t.free_at <= frame]
        if action.producer in ("consumed", "extended"):
            return [thing for thing in found if thing.add_on is None]
        found = [thing for thing in found if not own_add_ons or thing.add_on in own_add_ons]
        return sorted(found, key=lambda thing: (thing.add_on is not None, kinds.index(thing.add_on or thing.kind)))

    def possible(self, name, frame):
        """Whether all but money and larvae is there at that frame."""
        scenario, action, ever = self.scenario, self.actions[name], self.ever(frame)
        living = Counter(thing.kind for thing in self.things if thing.gone_at is None)
        extra = Fraction(action.supply)
        if action.producer == "consumed":
            extra -= action.takes * self.supply_of(action.by[0])
        used = sum(self.supply_of(kind) * number for kind, number in living.items())
        supply = min(sum(self.actions[kind].provides * number for kind, number in ever.items()), scenario.supply_cap)
        most = action.most or (1 if action.improves else 10**6)
        if action.most_each:
            most = min(most, action.most_each * sum(living[kind] for kind in action.by))
        refineries = sum(thing.kind == name for thing in self.things)
        return (
            all(ever[need] for need in action.needs)
            and (action.by == ("larva",) or len(self.producers(name, frame)) >= action.takes)
            and (extra <= 0 or used + extra <= supply)
            and living[name] + action.makes <= most
            and (name != scenario.refinery or refineries < min(ever[scenario.base], scenario.bases))
            and not (scenario.larvae and name == scenario.larvae.nest and len(self.nests) == MOST_NESTS)
        )

    def start(self, name):
        """The start frame, or None. An action is skipped if, with all work done, it still could not start."""
        action, now, much_later = self.actions[name], self.frame, 10**9
        self.frame = much_later
        incomes, self.frame = self.incomes(), now
        costs = exact(action.minerals), exact(action.gas)
        broke = (self.minerals < costs[0] and not incomes[0]) or (self.gas < costs[1] and not incomes[1])
        if broke or not self.possible(name, much_later):
            return None
        changes = {now} | {frame for thing in self.things for frame in (thing.ready_at, thing.free_at)}
        while True:
            if self.frame in changes:
                possible, incomes = self.possible(name, self.frame), self.incomes()
            if possible and self.minerals >= costs[0] and self.gas >= costs[1]:
                nests = [nest for nest in self.nests if nest["ready_at"] <= self.frame and nest["larvae"]]
                if nests or action.by != ("larva",):
                    break
            self.tick(incomes)
        self.minerals, self.gas = self.minerals - costs[0], self.gas - costs[1]
        walk = self.scenario.walk if self.scenario.worker in action.by else 0
        end = self.frame + walk + action.frames
        if action.by == ("larva",):
            max(nests, key=lambda nest: (nest["larvae"], nest["timer"]))["larvae"] -= 1
        for producer in self.producers(name, self.frame)[: action.takes]:
            producer.free_at = self.frame + walk if action.producer == "free" else end
            producer.gone_at = self.frame if action.producer == "consumed" else None
            producer.add_on = name if action.producer == "extended" else producer.add_on
        for _ in range(action.makes):
            self.add(name, end, self.scenario.larvae and self.scenario.larvae.first)
        return self.frame

    def standing(self, frame):
        there = (t for t in self.things if t.ready_at <= frame and (t.gone_at is None or t.gone_at > frame))
        return Counter(thing.kind for thing in there)

    def attack(self):
        standing, total = self.standing(self.scenario.seconds * self.scenario.frames_per_second), 0
        for kind, number in standing.items():
            action = self.actions[kind]
            level = sum(kind in self.actions[other].improves for other in standing)
            special = self.scenario.specials and action.special and all(standing[n] for n in action.special.needs)
            if weapon := action.special if special else action.weapon:
                total += number * (weapon.damage + level * weapon.bonus) * weapon.hits
        return total
