"""Many positions at once as the raters see them, by the same kernels that a search calls."""

import numpy as np
from numpy.typing import NDArray

from ...sim.bits import members
from ...sim.dice import roll
from ...sim.grid.state import situation_value
from ...sim.kernel import Record, kernel
from ...sim.match import Bytes, new_record
from . import threat
from .raters import WORKSPACE, rate
from .relational_net import Floats
from .relations import INPUT_COUNT, RELATIONS, relate

_CENTRE = 25  # what the dice are rolled for


def army_sizes(states: Record) -> NDArray[np.int64]:
    """Shaped [position, side]."""
    return np.asarray(np.bitwise_count(states["alive"]), np.int64)


def relational_inputs(states: Record, world: Record) -> Floats:
    """A row of INPUTS for each living unit, by position and then by side."""
    rows = np.empty((army_sizes(states).sum(), INPUT_COUNT), np.float32)
    _fill_relations(states, world, new_record(RELATIONS), rows)
    return rows


def threat_inputs(states: Record, world: Record) -> Floats:
    """In the same order, [unit, viewing side]: x and y within that side's snapshot, and the signed threat value."""
    rows = np.zeros((army_sizes(states).sum(), 2, 3), np.float32)
    _fill_threats(states, world, _snapshot(world), rows)
    return rows


def ratings(states: Record, world: Record, rater: bytes) -> NDArray[np.float64]:
    """For side 0."""
    values = np.empty(len(states))
    _fill_ratings(states, world, _snapshot(world), new_record(WORKSPACE), np.frombuffer(rater, np.uint8), values)
    return values


def margins(states: Record) -> NDArray[np.float64]:
    values = np.empty(len(states))
    _fill_margins(states, values)
    return values


@kernel
def _fill_margins(states: Record, values: NDArray[np.float64]) -> None:
    for position in range(len(states)):
        values[position] = situation_value(states[position])


def _snapshot(world: Record) -> Record:
    threat.tabulate(world, snapshot := new_record(threat.SNAPSHOT))
    return snapshot


@kernel
def _fill_relations(states: Record, world: Record, relations: Record, rows: Floats) -> None:
    row = 0
    for position in range(len(states)):
        relate(states[position], world, relations)
        for side in range(2):
            for unit in members(states[position].alive[side]):
                for index in range(INPUT_COUNT):
                    rows[row, index] = relations.inputs[side, unit, index]
                row += 1


@kernel
def _fill_threats(states: Record, world: Record, snapshot: Record, rows: Floats) -> None:
    for viewer in range(2):
        row = 0
        for position in range(len(states)):
            state = states[position]
            threat.centre(state, snapshot, viewer, roll(state.tick, 0, 0, _CENTRE))
            threat.measure(state, world, snapshot)
            for side in range(2):
                for unit in members(state.alive[side]):
                    if snapshot.inside[side] >> unit & 1:
                        rows[row, viewer, 0], rows[row, viewer, 1] = threat.place(state, snapshot, side, unit)
                        rows[row, viewer, 2] = snapshot.threat[side, unit] * (1 if side == viewer else -1)
                    row += 1


@kernel
def _fill_ratings(
    states: Record, world: Record, snapshot: Record, workspace: Record, rater: Bytes, values: NDArray[np.float64]
) -> None:
    for position in range(len(states)):
        threat.centre(states[position], snapshot, 0, roll(states[position].tick, 0, 0, _CENTRE))
        values[position] = rate(states[position], world, snapshot, workspace, 0, rater)
