"""Agents that use what a learner needs: models as parameters, data, and the ends of matches."""

import copy
import json
from pathlib import Path

import numba
import numpy as np

from tiltyard.agents.own import ModelFile, Parameters, compiled_agent, members, python_agent
from tiltyard.sim.grid.state import attack


class Settings(Parameters):
    model: ModelFile = ""
    log: str = ""


def note(turn, result):
    with Path(turn.params.log).open("a") as file:
        print(json.dumps([turn.side, *result, int(turn.memory.calls), bytes(turn.data).decode()]), file=file)


def content(params):
    path = Path(params.model)
    return (path / "data/weights.txt" if path.is_dir() else path).read_bytes() if params.model else b""


def charge(turn):
    """Only with a model that starts with a "c"."""
    turn.memory.calls += 1
    if len(turn.data) and turn.data[0] == 99:
        for unit in members(turn.state.ready[turn.side]):
            for enemy in members(turn.state.alive[1 - turn.side]):
                attack(turn.orders, unit, enemy)


compiled = compiled_agent("skirmish", Settings, [("calls", "i8")], data=content, on_end=note)(charge)
plain = python_agent("skirmish", Settings, [("calls", "i8")], data=content, on_end=note)(charge)


def refuse_to_lose(turn, result):
    if result.score == 0:
        raise ValueError("I never lose")


@python_agent("skirmish", on_end=refuse_to_lose)
def sore(turn):
    """It also checks that a copy of the state is its own."""
    twin = copy.copy(turn.state)
    assert np.array_equal(twin.hp, turn.state.hp)
    twin.hp[:], twin.alive[:], twin.tick = 0, 0, -1
    assert turn.state.hp.any() and turn.state.alive.all() and turn.state.tick >= 0


@python_agent("skirmish")
def slow_to_compile(turn):
    """Numba takes a while over it in every match."""
    if not turn.memory:
        turn.memory["total"] = numba.njit(lambda hp: np.sort(hp.ravel()).sum())(np.array(turn.state.hp))
