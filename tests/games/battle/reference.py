"""The rules as docs/games/battle.md gives them, slowly: every body against every other, and no index."""

import math
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from tiltyard.sim.battle.state import FIRST_MOVER, SHOT, WANDER
from tiltyard.sim.dice import below, roll

HEADINGS = [(0, 0)] + [(round(math.cos(k * math.pi / 4), 4), round(math.sin(k * math.pi / 4), 4)) for k in range(8)]


@dataclass
class Body:
    x: int
    y: int
    hp: int = 0
    ready_at: int = 0
    clockwise: bool = False
    jammed: bool = False


class Reference:
    def __init__(self, state, world, seed):
        self.world = SimpleNamespace(**dict(zip(world.dtype.names, world.tolist(), strict=True)))
        self.seed, self.tick = seed, 0
        self.bodies = {(2, k): Body(int(state.x[2, k]), int(state.y[2, k])) for k in range(world.sheep)}
        for side in range(2):
            for k in range(world.marines):
                self.bodies[side, k] = Body(int(state.x[side, k]), int(state.y[side, k]), world.hp, 0, k % 2 == 0)

    def of(self, side):
        return [(unit, body) for (owner, unit), body in self.bodies.items() if owner == side]

    def advance(self, orders):
        dx, dy, target = orders.dx.tolist(), orders.dy.tolist(), orders.target.tolist()
        for side in range(2):
            for unit, body in self.of(side):
                self.shoot(side, unit, body, self.bodies.get((1 - side, target[side][unit])))
        self.bodies = {key: body for key, body in self.bodies.items() if key[0] == 2 or body.hp > 0}
        first = roll(self.seed, self.tick, 0, FIRST_MOVER) % 2
        for side in (first, 1 - first):
            for unit, body in self.of(side):
                self.walk(body, dx[side][unit], dy[side][unit])
        if self.tick % 4 == 0:
            for body in self.bodies.values():
                body.jammed = False
            for unit, body in self.of(2):
                dx, dy = HEADINGS[below(roll(self.seed, self.tick // self.world.sheep_turn, unit, WANDER), 9)]
                self.step(body, int(dx * self.world.sheep_step), int(dy * self.world.sheep_step))
        self.tick += 1

    def shoot(self, side, unit, body, enemy):
        world = self.world
        if enemy and self.tick >= body.ready_at and math.dist((body.x, body.y), (enemy.x, enemy.y)) <= world.reach:
            damages = range(world.min_damage, world.max_damage + 1)
            damage = damages[below(roll(self.seed, self.tick, 64 * side + unit, SHOT), len(damages))]
            enemy.hp -= max(damage - world.armour, 0)
            body.ready_at = self.tick + world.cooldown

    def walk(self, body, dx, dy):
        if body.jammed or dx == dy == 0:
            return
        speed = np.float32(self.world.speed)
        scale = min(np.float32(1), speed / np.sqrt(np.float32(dx * dx + dy * dy)))
        x, y = self.on_field(body.x + int(np.float32(dx) * scale), body.y + int(np.float32(dy) * scale))
        ahead = complex(x - body.x, y - body.y)
        aside = ahead * (1j if body.clockwise else -1j)
        if not any(self.step(body, int(v.real), int(v.imag)) for v in (ahead, (ahead + aside) * 0.7071, aside)):
            body.jammed, body.clockwise = True, not body.clockwise

    def on_field(self, x, y):
        radius = self.world.radius
        return min(max(x, radius), self.world.width - radius), min(max(y, radius), self.world.height - radius)

    def step(self, body, dx, dy):
        spot = self.on_field(body.x + dx, body.y + dy)
        others = (other for other in self.bodies.values() if other is not body)
        if any(math.dist(spot, (other.x, other.y)) < 2 * self.world.radius for other in others):
            return False
        body.x, body.y = spot
        return True
