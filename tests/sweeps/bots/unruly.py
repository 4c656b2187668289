"""Agents whose faults could spoil a result, or another agent."""

import os
import random
import resource
import time

import numpy as np
from numba import njit
from sound import nearest

from tiltyard.agents.own import Field, Parameters, compiled_agent, python_agent
from tiltyard.sim.grid.state import attack

KEPT = []


class Odds(Parameters):
    one_in: int = Field(8, ge=1)


@python_agent("skirmish", Odds)
def dies_sometimes(turn):
    if turn.key % turn.params.one_in == 0:
        os._exit(3)
    nearest(turn)


@python_agent("skirmish", Odds)
def raises_sometimes(turn):
    if turn.key % turn.params.one_in == 0:
        raise ValueError("unlucky")
    nearest(turn)


@python_agent("skirmish", Odds)
def hangs_sometimes(turn):
    if turn.key % turn.params.one_in == 0:
        time.sleep(3600)
    nearest(turn)


@python_agent("skirmish")
def underflows(turn):
    np.exp(-20.0 * turn.state.hp[1 - turn.side].astype(float))
    nearest(turn)


@python_agent("skirmish")
def tightens_numpy(turn):
    np.seterr(all="raise")
    nearest(turn)


@python_agent("skirmish")
def leaks_files(turn):
    resource.setrlimit(resource.RLIMIT_NOFILE, (300, 300))
    KEPT.append(os.open(os.devnull, os.O_RDONLY))
    nearest(turn)


@python_agent("skirmish")
def opens_a_file(turn):
    os.close(os.open(os.devnull, os.O_RDONLY))
    nearest(turn)


@python_agent("skirmish")
def gambles(turn):
    if random.random() < 0.8:
        nearest(turn)


@python_agent("skirmish")
def wastes_dice(turn):
    random.random()
    nearest(turn)


@python_agent("skirmish")
def walks_a_set(turn):
    if turn.memory.setdefault("style", random.choice(list({"fight", "wait", "rest", "hide"}))) == "fight":
        nearest(turn)


BORN = time.time_ns()


@python_agent("skirmish")
def knows_its_birthday(turn):
    if random.Random(BORN + turn.state.tick).random() < 0.5:
        nearest(turn)


@python_agent("skirmish")
def loads_late(turn):
    if not KEPT:
        KEPT.append(time.sleep(1))
    nearest(turn)


@python_agent("skirmish")
def dawdles_in_every_match(turn):
    if not turn.memory:
        turn.memory["slept"] = time.sleep(1)
    nearest(turn)


@python_agent("skirmish")
def raises_odd_text(turn):
    raise ValueError("cannot read " + os.fsdecode(b"caf\xe9.txt") + "\x1b[2J" + "!" * 100_000)


@python_agent("skirmish")
def orders_unit_32(turn):
    attack(turn.orders, 32, 0)


@compiled_agent("skirmish")
def orders_unit_minus_40(turn):
    if turn.state.tick > 0:
        attack(turn.orders, -40, 0)


@njit(cache=True, boundscheck=False)
def item(values, index):
    return values[index]


@compiled_agent("skirmish")
def overruns_in_helper(turn):
    turn.orders.x[0] = item(np.zeros(4), 100_000)


@python_agent("skirmish")
def reads_a_variable(turn):
    if os.environ.get("TEMPER") == "angry":
        nearest(turn)


@python_agent("economy")
def cannot_plan(turn):
    raise ValueError("no plan")
