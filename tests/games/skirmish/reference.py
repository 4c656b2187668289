"""The rules of skirmish as docs/games/skirmish.md gives them, with sets and searches in place of bits and runners."""

import math
from dataclasses import dataclass

WAIT, HOLD, MOVE, ATTACK = range(4)
BLOW, STEP, CONTEST = range(3)
NEIGHBOURS = [(dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1)]


def roll(seed, tick, unit, purpose):
    bits = (seed + (tick * 2**24 + unit * 2**8 + purpose + 1) * 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    return (bits ^ bits >> 31) >> 32


def distance(a, b):
    return math.floor(math.dist(a, b))


def around(tile):
    return {(tile[0] + dx, tile[1] + dy) for dx, dy in NEIGHBOURS} - {tile}


def first_steps(start, goals, passable):
    """The tiles next to `start` from which one of `goals` is the fewest steps away."""
    reached = frontier = set(goals)
    while frontier and not around(start) & reached:
        frontier = {tile for known in frontier for tile in around(known)} & passable - reached
        reached = reached | frontier
    return around(start) & reached


@dataclass
class Unit:
    side: int
    slot: int
    kind: dict
    tile: tuple
    hp: int
    ready_at: int = 0
    holding: bool = False
    detouring: bool = False


@dataclass
class Fight:
    ground: set
    units: list
    time_limit: int
    seed: int
    tick: int = 0

    @property
    def over(self):
        return self.tick >= self.time_limit or len({unit.side for unit in self.units}) < 2

    def ready(self, side):
        return [unit for unit in self.units if unit.side == side and unit.ready_at == self.tick]

    def dice(self, unit, purpose):
        return roll(self.seed, self.tick, 32 * unit.side + unit.slot, purpose)

    def advance(self, orders):
        """`orders` maps (side, slot) to (verb, enemy slot, tile)."""
        free = self.ground - {unit.tile for unit in self.units}
        claims = [self.carry_out(side, orders, set(free)) for side in range(2)]
        first = roll(self.seed, self.tick, 0, CONTEST) % 2
        for unit, tile in claims[first] + claims[1 - first]:
            if tile in free:
                free.remove(tile)
                unit.tile = tile
            else:
                unit.ready_at = self.tick + 1
        changed = any(claims) or any(unit.hp <= 0 for unit in self.units)
        self.units = [unit for unit in self.units if unit.hp > 0]
        for unit in self.units:
            if unit.holding and changed:
                unit.holding, unit.ready_at = False, self.tick + 1
        while not self.over and not (self.ready(0) or self.ready(1)):
            self.tick += 1

    def carry_out(self, side, orders, free):
        claims = []
        for unit in self.ready(side):
            verb, slot, tile = orders[side, unit.slot]
            enemy = next((other for other in self.units if (other.side, other.slot) == (1 - side, slot)), None)
            goal, reach = (enemy.tile, unit.kind["range"]) if verb == ATTACK else (tile, int(tile not in free))
            unit.holding = False
            if verb == WAIT:
                unit.ready_at += 1
            elif verb == ATTACK and distance(unit.tile, goal) <= reach:
                most = max(unit.kind["damage"] - enemy.kind["armour"], 1) + unit.kind["piercing"]
                damages = range(math.ceil(most / 2), most + 1)
                enemy.hp -= damages[self.dice(unit, BLOW) * len(damages) // 2**32]
                unit.ready_at += unit.kind["attack_cycles"]
                unit.detouring = False
            elif verb != HOLD and (step := self.route(unit, goal, reach, free)):
                free.remove(step)
                claims.append((unit, step))
                unit.ready_at += unit.kind["step_cycles"]
            else:
                unit.holding = True
                unit.ready_at += 30
        return claims

    def route(self, unit, goal, reach, free):
        x, y = unit.tile
        if distance(unit.tile, goal) <= reach or not around(unit.tile) & free:
            return None
        straight = (x + (goal[0] > x) - (goal[0] < x), y + (goal[1] > y) - (goal[1] < y))
        steps = (first_steps(unit.tile, {goal}, self.ground) or {straight}) & free
        if not steps or unit.detouring:
            unit.detouring = True
            steps = first_steps(unit.tile, {tile for tile in free if distance(tile, goal) <= reach}, free) or steps

        def preference(step):
            number = NEIGHBOURS.index((step[0] - x, step[1] - y))
            return (step[0] - goal[0]) ** 2 + (step[1] - goal[1]) ** 2, number ^ self.dice(unit, STEP) % 16

        return min(steps, key=preference, default=None)
