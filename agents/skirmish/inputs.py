"""Many positions at once as the raters see them, by the same kernels that a search calls.

`worlds` is one world for all the positions, or one for each.
"""

import numpy as np
from numpy.typing import NDArray

from ...sim.bits import has, members
from ...sim.dice import roll
from ...sim.grid.state import WORLD, situation_value
from ...sim.kernel import Record, kernel
from ...sim.match import Bytes, new_record
from . import threat
from .own_inputs import OwnInputs
from .raters import WORKSPACE, rate, reads_threats
from .relational_net import Floats, describe_units
from .relations import INPUT_COUNT, RELATIONS

_CENTRE = 25  # what the dice are rolled for


def army_sizes(states: Record) -> NDArray[np.int64]:
    """Shaped [position, side]."""
    return np.asarray(np.bitwise_count(states["alive"]), np.int64)


def relational_inputs(
    states: Record, worlds: Record, own: OwnInputs | None = None, is_relative: bool = True
) -> tuple[Floats, Floats]:
    """A row of inputs for each living unit, by position and then by side; and each position's scale of army size."""
    rows = np.empty((army_sizes(states).sum(), INPUT_COUNT + (own.count if own else 0)), np.float32)
    scales = np.empty(len(states), np.float32)
    _fill_relations(
        states, _listed(worlds), is_relative, own.address if own else 0, new_record(RELATIONS), rows, scales
    )
    return rows, scales


def threat_inputs(states: Record, worlds: Record) -> Floats:
    """In the same order, [unit, viewing side]: x and y within that side's snapshot, and the signed threat value."""
    rows = np.zeros((army_sizes(states).sum(), 2, 3), np.float32)
    _fill_threats(states, _listed(worlds), new_record(threat.SNAPSHOT), rows)
    return rows


def ratings(states: Record, worlds: Record, rater: bytes) -> NDArray[np.float64]:
    """For side 0."""
    values, snapshot = np.empty(len(states)), new_record(threat.SNAPSHOT)
    _fill_ratings(states, _listed(worlds), snapshot, new_record(WORKSPACE), np.frombuffer(rater, np.uint8), values)
    return values


def margins(states: Record) -> NDArray[np.float64]:
    values = np.empty(len(states))
    _fill_margins(states, values)
    return values


def _listed(worlds: Record) -> Record:
    return np.array(worlds, WORLD, ndmin=1)


@kernel
def _fill_margins(states: Record, values: NDArray[np.float64]) -> None:
    for position in range(len(states)):
        values[position] = situation_value(states[position])


@kernel
def _fill_relations(
    states: Record, worlds: Record, is_relative: bool, own_inputs: int, relations: Record, rows: Floats, scales: Floats
) -> None:
    row = 0
    for position in range(len(states)):
        describe_units(states[position], worlds[position % len(worlds)], is_relative, own_inputs, relations)
        scales[position] = relations.scales.size
        for side in range(2):
            for unit in members(states[position].alive[side]):
                for index in range(rows.shape[1]):
                    rows[row, index] = relations.inputs[side, unit, index]
                row += 1


@kernel
def _fill_threats(states: Record, worlds: Record, snapshot: Record, rows: Floats) -> None:
    for viewer in range(2):
        row = 0
        for position in range(len(states)):
            state, world = states[position], worlds[position % len(worlds)]
            _lay_snapshot(state, world, snapshot, viewer, position < len(worlds))
            threat.measure(state, world, snapshot)
            for side in range(2):
                for unit in members(state.alive[side]):
                    if has(snapshot.inside[side], unit):
                        rows[row, viewer, 0], rows[row, viewer, 1] = threat.place(state, snapshot, side, unit)
                        rows[row, viewer, 2] = snapshot.threat[side, unit] * (1 if side == viewer else -1)
                    row += 1


@kernel
def _fill_ratings(
    states: Record, worlds: Record, snapshot: Record, workspace: Record, rater: Bytes, values: NDArray[np.float64]
) -> None:
    for position in range(len(states)):
        state, world = states[position], worlds[position % len(worlds)]
        if reads_threats(rater) and state.alive[0]:
            _lay_snapshot(state, world, snapshot, 0, position < len(worlds))
        values[position] = rate(state, world, snapshot, workspace, 0, rater)


@kernel
def _lay_snapshot(state: Record, world: Record, snapshot: Record, viewer: int, is_new_world: bool) -> None:
    if is_new_world:
        threat.tabulate(world, snapshot)
    threat.centre(state, snapshot, viewer, roll(state.tick, 0, 0, _CENTRE))
