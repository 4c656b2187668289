"""The raters of game-tree nodes, and the models behind them."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...sim.bits import members
from ...sim.errors import InputError
from ...sim.grid.state import situation_value
from ...sim.kernel import Record, inline, kernel, spliced
from ...sim.match import Bytes
from ..model_files import SavedModel, load_model, shipped_models
from . import relational_net, threat
from .own_inputs import OwnInputs, load_inputs
from .relational_net import Floats

SHIPPED = shipped_models(Path(__file__).with_name("models"))
RELATIONAL_VERSION = 2  # of the shipped net of that name
KINDS = {
    "net": ("relational", "paper", "paper-margin"),
    "knn": ("knn",),
}  # by rater; the first is also the model used by default
SUM, RELATIONAL, PAPER, PAPER_MARGIN, KNN = range(5)
TILES = threat.SIZE**2
PAPER_WIDTH = 400
PAPER_INPUTS = {"paper": TILES, "paper-margin": TILES + 1}  # by kind of net; the last input is the margin
NEIGHBOURS = 5
NET_COST = 16  # of one rating, in the simulated decisions that a search's budget counts
MAX_EXAMPLES = 3600

_HEADER = np.dtype({"names": ["rater", "width", "bias", "length"], "formats": ["i4", "i4", "f4", "i4"], "itemsize": 32})
_START = _HEADER.itemsize
WORKSPACE = np.dtype([("sums", "f4", MAX_EXAMPLES), ("layers", relational_net.LAYERS)], align=True)
_LANES = 16


@kernel
def rate(state: Record, world: Record, snapshot: Record, workspace: Record, side: int, rater: Bytes) -> float:
    """How good the position is for `side`: for a model, the margin that it expects."""
    header: Record = rater[:_START].view(_HEADER)[0]
    if header.rater != SUM and not (state.alive[0] and state.alive[1]):
        return (1 - 2 * side) * situation_value(state)
    if header.rater == RELATIONAL:
        return (1 - 2 * side) * relational_net.evaluate(state, world, relational_weights(rater), workspace.layers)
    threat.measure(state, world, snapshot)
    if header.rater == SUM:
        return threat.threat_sum(snapshot, side)
    rows, sums = rater[_START:].view(np.float32), workspace.sums[: header.width]
    inputs = TILES + (header.rater == PAPER_MARGIN)
    _weigh_matrix(state, snapshot, side, inputs, rows, sums)
    outputs = rows[(inputs + 1) * header.width :]
    return _neighbours(sums, outputs) if header.rater == KNN else float(header.bias + _output_layer(sums, outputs))


@inline
def is_model(rater: Bytes) -> bool:
    if len(rater) < _START:
        return False
    header: Record = rater[:_START].view(_HEADER)[0]
    return bool(RELATIONAL <= header.rater <= KNN and header.length == len(rater) - _START)


@inline
def reads_threats(rater: Bytes) -> bool:
    header: Record = rater[:_START].view(_HEADER)[0]
    return bool(header.rater != RELATIONAL)


@spliced
def relational_weights(rater: Bytes) -> Bytes:
    return rater[_START:]


@kernel
def _weigh_matrix(state: Record, snapshot: Record, side: int, inputs: int, rows: Floats, sums: Floats) -> None:
    """Each input times its row, plus a last row. Of the threat matrix, only the occupied tiles' rows are read."""
    width = len(sums)
    last = rows[inputs * width :]
    for column in range(width):
        sums[column] = last[column]
    for owner in range(2):
        for unit in members(snapshot.inside[owner]):
            x, y = threat.place(state, snapshot, owner, unit)
            row = rows[(y * threat.SIZE + x) * width :]
            value = snapshot.threat[owner, unit] if owner == side else -snapshot.threat[owner, unit]
            for column in range(width):
                sums[column] += value * row[column]
    if inputs > TILES:
        margin = np.float32((1 - 2 * side) * situation_value(state))
        for column in range(width):
            sums[column] += margin * rows[TILES * width + column]


@inline
def _output_layer(sums: Floats, weights: Floats) -> np.float32:
    # Sums in lanes use vector instructions, and still add up in one order on every machine.
    for column in range(PAPER_WIDTH):
        sums[column] = max(sums[column], np.float32(0)) * weights[column]
    for block in range(_LANES, PAPER_WIDTH, _LANES):
        for lane in range(_LANES):
            sums[lane] += sums[block + lane]
    total = np.float32(0)
    for lane in range(_LANES):
        total += sums[lane]
    return total


@kernel
def _neighbours(distances: Floats, labels: Floats) -> float:
    total = 0.0
    for _ in range(NEIGHBOURS):
        nearest, least = 0, np.float32(np.inf)
        for example in range(len(distances)):
            if distances[example] < least:
                nearest, least = example, distances[example]
        total += labels[nearest]
        distances[nearest] = np.inf
    return total / NEIGHBOURS


@lru_cache(maxsize=16)
def rater_bytes(rater: str, model: str = "", inputs: str = "") -> bytes:
    """What `rate` reads."""
    if rater == "sum":
        return _packed(SUM)
    return model_bytes(load_model(model or KINDS[rater][0], SHIPPED, KINDS[rater]), load_inputs(inputs))


def model_bytes(model: SavedModel, inputs: OwnInputs | None = None) -> bytes:
    if model.kind == "relational":
        return _with_header(RELATIONAL, relational_net.net_bytes(model, inputs))
    if inputs:
        raise InputError(f"a {model.kind} model takes no `inputs`.")
    if rows := PAPER_INPUTS.get(model.kind):
        hidden = model.array("hidden", rows, PAPER_WIDTH), model.array("hidden_bias", PAPER_WIDTH)
        rater, bias = PAPER if rows == TILES else PAPER_MARGIN, float(model.array("output_bias"))
        return _packed(rater, *hidden, model.array("output", PAPER_WIDTH), bias=bias)
    matrices = model.array("matrices", None, TILES).astype(np.float64)
    if not NEIGHBOURS <= len(matrices) <= MAX_EXAMPLES:
        raise InputError(f"it holds {len(matrices):,} examples, not {NEIGHBOURS} to {MAX_EXAMPLES:,}.")
    # A squared distance, less the rated matrix's own squared length, which is the same for every example.
    lengths = np.cumsum(matrices * matrices, axis=1)[:, -1]
    return _packed(KNN, -2 * matrices.T, lengths, model.array("labels", len(matrices)))


def _packed(rater: int, *arrays: NDArray[np.floating], bias: float = 0) -> bytes:
    content = b"".join(array.astype(np.float32).tobytes() for array in arrays)
    return _with_header(rater, content, len(arrays[-1]) if arrays else 0, bias)


def _with_header(rater: int, content: bytes, width: int = 0, bias: float = 0) -> bytes:
    header = np.zeros(1, _HEADER)
    header[0] = rater, width, bias, len(content)
    return header.tobytes() + content
