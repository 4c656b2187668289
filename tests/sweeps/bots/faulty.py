import itertools
import os
import sys
import time
from pathlib import Path

from sound import nearest

from tiltyard.agents.own import Parameters, compiled_agent, python_agent
from tiltyard.sim.grid.state import attack

calls = itertools.count()


@python_agent("skirmish")
def raises(turn):
    if turn.state.tick >= 50:
        raise ValueError(f"at tick {turn.state.tick}")
    nearest(turn)


@python_agent("skirmish")
def exits(turn):
    sys.exit()


@python_agent("skirmish")
def dies(turn):
    os._exit(3)


class Mark(Parameters):
    mark: str = ""


@python_agent("skirmish", Mark)
def dies_once(turn):
    if next(calls) > 100 and not Path(turn.params.mark).exists():
        Path(turn.params.mark).touch()
        os._exit(3)
    nearest(turn)


@python_agent("skirmish")
def sleeps(turn):
    time.sleep(3600)


@compiled_agent("skirmish")
def spins(turn):
    while turn.state.tick >= 0:
        turn.orders.x[0] += 1


@compiled_agent("skirmish")
def reads_out_of_bounds(turn):
    enemies = sorted([enemy for enemy in range(32) if turn.state.hp[1 - turn.side, enemy]])  # users' code may allocate
    attack(turn.orders, 0, enemies[0] + turn.state.hp[turn.side, turn.key])


@python_agent("skirmish")
def illegal(turn):
    attack(turn.orders, 0, 31)


@python_agent("skirmish")
def remembers(turn):
    if next(calls) % 7:
        nearest(turn)


class Fragility(Parameters):
    crash: bool = True


@python_agent("skirmish", Fragility)
def fragile(turn):
    assert not turn.params.crash
    nearest(turn)


@python_agent("skirmish")
def tells_its_threads(turn):
    raise ValueError(f"threads: {os.environ.get('OMP_NUM_THREADS')}")
