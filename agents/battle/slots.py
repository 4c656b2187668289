"""Who stands where in a formation. A slot is a line, counted from the front, and a file, counted from the leader."""

import numpy as np

from ...sim.battle.state import MAX_UNITS
from ...sim.bits import members
from ...sim.kernel import Record, inline, kernel, sign
from .vectors import ORDER, set_of, sort_along

MAX_GROUPS = 10

SLOTS = np.dtype(
    [
        ("groups", "i8", MAX_GROUPS),  # the set of units in each
        ("line", "i1", MAX_UNITS),
        ("file", "i1", MAX_UNITS),
        ("by_group", ORDER),
        ("by_line", ORDER),
        ("by_file", ORDER),
    ],
    align=True,
)


@kernel
def assign_slots(state: Record, side: int, facing: complex, groups: int, per_line: int, slots: Record) -> None:
    """Three sorts: across the front into groups, by depth into lines, and across the front again into files."""
    by_group, by_line, by_file = slots.by_group, slots.by_line, slots.by_file
    army = sort_along(state, side, state.alive[side], facing * 1j, by_group)
    slots.groups.fill(0)
    for group in range(groups):
        slots.groups[group] = set_of(by_group, group * army // groups, (group + 1) * army // groups)
        size = sort_along(state, side, slots.groups[group], -facing, by_line)
        for first in range(0, size, per_line):
            width = sort_along(state, side, set_of(by_line, first, min(first + per_line, size)), facing * 1j, by_file)
            for rank in range(width):
                slots.line[by_file[rank]], slots.file[by_file[rank]] = first // per_line, rank - width // 2


@kernel
def fill_gap(slots: Record, group: int, fallen: int) -> None:
    """Those behind a fallen unit step up. If its file is now empty, the files outside it close in."""
    slots.groups[group] &= ~(1 << fallen)
    file, left_in_file, balance = slots.file[fallen], 0, 0
    for unit in members(slots.groups[group]):
        balance += sign(slots.file[unit])
        if slots.file[unit] == file:
            left_in_file += 1
            slots.line[unit] -= slots.line[unit] > slots.line[fallen]
    if left_in_file == 0:
        # The leader's file is taken over from the fuller wing.
        wing = sign(file) if file != 0 else 1 if balance >= 0 else -1
        for unit in members(slots.groups[group]):
            if slots.file[unit] * wing > file * wing:
                slots.file[unit] -= wing


@inline
def leader_of(slots: Record, group: int) -> int:
    """The unit in the middle of the first line of a group that is not empty."""
    for unit in members(slots.groups[group]):
        if slots.line[unit] == 0 and slots.file[unit] == 0:
            break
    return unit
