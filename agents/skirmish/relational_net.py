"""The default rating net: the same small layers for every unit, summed over each side, and then compared."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...sim.bits import members, nth
from ...sim.errors import InputError
from ...sim.grid.state import MAX_UNITS
from ...sim.kernel import Record, inline, kernel
from ...sim.match import Bytes, new_record
from ..lanes import BLOCK, rectified_pair
from ..model_files import SavedModel
from .own_inputs import OwnInputs, add_own_inputs
from .relations import INPUT_COUNT, RELATIONS, find_scales, relate

MAX_WIDTH, MAX_DEPTH = 256, 4  # of the layers for a unit, and of those for the armies
INPUTS_NAME = "inputs_name"  # in a model's file: that of the user's function
Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Shape:
    """The one description of a net, from which torch's layers, the file and the compiled layers all follow."""

    unit: tuple[int, ...]  # the widths of the layers that each unit passes through
    army: tuple[int, ...]  # and of those that the sums of a side and of its enemy pass through
    inputs: int = INPUT_COUNT

    def layers(self) -> Iterator[tuple[str, int, int]]:
        """Each layer's name, inputs and outputs. A last one, `value`, weighs the outputs of these."""
        for part, first, widths in (("unit", self.inputs, self.unit), ("army", 2 * self.unit[-1], self.army)):
            for number, width in enumerate(widths):
                yield f"{part}{number}", widths[number - 1] if number else first, width

    @classmethod
    def of(cls, model: SavedModel) -> Self:
        unit, army = (tuple(map(int, model.array(f"{part}_widths", None))) for part in ("unit", "army"))
        if not all(
            0 < len(widths) <= MAX_DEPTH and 0 < min(widths) <= max(widths) <= MAX_WIDTH for widths in (unit, army)
        ):
            raise InputError(f"a net has 1 to {MAX_DEPTH} layers of each kind, with 1 to {MAX_WIDTH} outputs each.")
        return cls(unit, army, len(model.array("unit0", None, unit[0])))


# What comes before the weights in a net's bytes.
_PLAN = np.dtype(
    [
        ("is_relative", "i8"),  # whether its inputs are in the armies' own scales
        ("own_inputs", "i8"),  # the address of a user's function, or 0
        ("unit_layers", "i8"),
        ("layers", "i8"),
        ("rows", "i4", 2 * MAX_DEPTH),
        ("widths", "i4", 2 * MAX_DEPTH),
    ]
)
_START = _PLAN.itemsize
LAYERS = np.dtype(
    [("relations", RELATIONS), ("hidden", "f4", (2, 2, MAX_WIDTH)), ("armies", "f4", (2, 2 * MAX_WIDTH))], align=True
)


def upgraded(model: SavedModel) -> SavedModel:
    """A net of format 1 had one shape, and the first 25 inputs in plain hit points and cycles."""
    if model.format > 1:
        return model
    width, inputs = 32, 25
    role, own, enemy = (model.array(name, width, width) for name in ("role", "own", "enemy"))
    arrays = {
        "unit0": np.pad(model.array("unit", inputs, width), [(0, INPUT_COUNT - inputs), (0, 0)]),
        "unit0_bias": model.array("unit_bias", width),
        "unit1": role,
        "unit1_bias": model.array("role_bias", width),
        "army0": np.vstack([own, enemy]),
        "army0_bias": model.array("army_bias", width),
        "value": model.array("value", width),
    }
    facts = {"unit_widths": [width, width], "army_widths": [width], "is_relative": 0}
    return SavedModel(model.kind, arrays | {name: np.array(value) for name, value in facts.items()})


def net_bytes(model: SavedModel, own: OwnInputs | None) -> bytes:
    """What `evaluate` reads."""
    shape, plan, parts = Shape.of(model := upgraded(model)), new_record(_PLAN), []
    check_inputs(model, shape, own)
    plan.is_relative, plan.own_inputs = model.array("is_relative"), own.address if own else 0
    plan.unit_layers, plan.layers = len(shape.unit), len(shape.unit) + len(shape.army)
    for layer, (name, rows, width) in enumerate(shape.layers()):
        plan.rows[layer], plan.widths[layer] = rows, width
        lines = np.vstack([model.array(f"{name}_bias", width), model.array(name, rows, width)])
        parts += np.hsplit(np.pad(lines, [(0, 0), (0, -width % BLOCK)]), -(-width // BLOCK))
    parts.append(model.array("value", shape.army[-1]))
    return b"".join([plan.tobytes(), *(part.astype(np.float32).tobytes() for part in parts)])


def check_inputs(model: SavedModel, shape: Shape, own: OwnInputs | None) -> None:
    """The file holds no code, so only the function's name and its number of values can be compared."""
    wanted, name = shape.inputs - INPUT_COUNT, str(model.arrays.get(INPUTS_NAME, "NAME"))[:100]
    if wanted > 0 and not own:
        raise InputError(f"it was trained with {wanted} inputs of your own. Give FILE.py:{name} as its `inputs`.")
    if wanted != (given := own.count if own else 0):
        raise InputError(f"it was trained with {wanted} inputs of your own, and `inputs` gives {given}.")
    if own and own.name != name:
        raise InputError(f"it was trained with the inputs of the function {name}, and not of {own.name}.")


@kernel
def describe_units(state: Record, world: Record, is_relative: bool, own_inputs: int, relations: Record) -> None:
    if is_relative:
        find_scales(world, relations.scales)
    else:
        relations.scales.health = relations.scales.time = relations.scales.size = 1
    relate(state, world, relations)
    if own_inputs:
        add_own_inputs(own_inputs, state, world, relations)


@kernel
def evaluate(state: Record, world: Record, net: Bytes, layers: Record) -> float:
    """Side 0's expected margin, while both sides stand. Swapping the sides negates it exactly."""
    plan: Record = net[:_START].view(_PLAN)[0]
    weights, relations, armies = net[_START:].view(np.float32), layers.relations, layers.armies
    describe_units(state, world, plan.is_relative != 0, plan.own_inputs, relations)
    width, size = plan.widths[plan.unit_layers - 1], relations.scales.size
    for side in range(2):
        armies[side, :width].fill(0)
    left, used = state.alive[0] | state.alive[1] << MAX_UNITS, 0
    while left:
        # An odd unit out is paired with itself.
        pair = left & ~_without_lowest(_without_lowest(left))
        first, second = nth(pair, 0), max(nth(pair, 0), nth(pair, 1))
        inputs = relations.inputs[divmod(first, MAX_UNITS)], relations.inputs[divmod(second, MAX_UNITS)]
        used = _pass_through(inputs, weights, plan, 0, plan.unit_layers, layers.hidden)
        for place, unit in enumerate(members(pair)):
            army, role = armies[unit // MAX_UNITS], layers.hidden[(plan.unit_layers - 1) % 2, place]
            for column in range(width):
                army[column] += role[column]
        left &= ~pair
    for side in range(2):
        for column in range(width):
            armies[side, column] = armies[1 - side, width + column] = armies[side, column] / size
    weights = weights[used:]
    used = _pass_through((armies[0], armies[1]), weights, plan, plan.unit_layers, plan.layers, layers.hidden)
    outlooks, ours, theirs = layers.hidden[(plan.layers - 1) % 2], np.float32(0), np.float32(0)
    for column, value in enumerate(weights[used:]):
        ours, theirs = ours + outlooks[0, column] * value, theirs + outlooks[1, column] * value
    return float(size * (np.float64(ours) - np.float64(theirs)))


@inline
def _without_lowest(mask: int) -> int:
    return mask & mask - 1


@inline
def _pass_through(
    pair: tuple[Floats, Floats], weights: Floats, plan: Record, first: int, stop: int, hidden: Record
) -> int:
    """Put two inputs through layers, which write to the halves of `hidden` in turn. Returns the weights used."""
    used = 0
    for layer in range(first, stop):
        outputs = hidden[layer % 2]
        for column in range(0, plan.widths[layer], BLOCK):
            rectified_pair(pair, weights[used:], plan.rows[layer], (outputs[0, column:], outputs[1, column:]))
            used += (plan.rows[layer] + 1) * BLOCK
        pair = outputs[0], outputs[1]
    return used
