"""A multilayer perceptron that kernels run. It gives the same bits on every machine."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..sim.encoding import Floats
from ..sim.errors import InputError
from ..sim.kernel import Record, inline, kernel, root32
from ..sim.match import Bytes
from .lanes import dense

# By their names in torch.nn. A model file numbers them in this order.
KINDS = ("Linear", "LayerNorm", "ReLU", "LeakyReLU", "ELU", "Tanh", "Sigmoid", "SiLU")
LINEAR, LAYER_NORM, RELU, LEAKY_RELU, ELU, TANH, SIGMOID, SILU = range(len(KINDS))
MAX_WIDTH = 2048

_ROWS, _COLUMNS = 16, 32
_LINE = 64  # bytes
_TILE = np.dtype([("weights", "f4", (_ROWS, _COLUMNS))])
_HEADER = np.dtype(
    {"names": ["kind", "inputs", "outputs", "size", "setting"], "formats": ["i4"] * 4 + ["f4"], "itemsize": 64}
)
_HEADER_BYTES = _HEADER.itemsize
BUFFERS = np.dtype([("values", "f4", (2, MAX_WIDTH))], align=True)


class Layer(NamedTuple):
    kind: int
    setting: float = 0  # the slope of LeakyReLU, the alpha of ELU, or the epsilon of LayerNorm
    weight: NDArray[np.floating] | None = None  # for Linear, [output, input]
    bias: NDArray[np.floating] | None = None


def packed(layers: Sequence[Layer], inputs: int, outputs: int) -> bytes:
    """What `forward` reads. Raises InputError unless the layers lead from that many inputs to that many outputs."""
    parts, width = [], inputs
    for number, (kind, setting, weight, bias) in enumerate(layers):
        content, before = b"", width
        if weight is not None and bias is not None:
            if weight.shape[-1] != width:
                raise InputError(f"layer {number} ({KINDS[kind]}) takes {weight.shape[-1]} values, and gets {width}.")
            width = len(bias)
            content = _padded(bias).tobytes() + (_tiles(weight) if kind == LINEAR else _padded(weight)).tobytes()
        if not 0 < min(before, width) <= max(before, width) <= MAX_WIDTH:
            raise InputError(f"layer {number} ({KINDS[kind]}) must be from 1 to {MAX_WIDTH:,} values wide.")
        header = np.zeros(1, _HEADER)
        header[0] = kind, before, width, len(content), setting
        parts += [header.tobytes(), content]
    if width != outputs:
        raise InputError(f"the net gives {width} values, but there are {outputs} actions.")
    return b"".join(parts)


def aligned(content: bytes) -> memoryview:
    """A copy that starts on a cache line. A vector of weights that lies across two lines costs two loads."""
    room = np.empty(len(content) + _LINE, np.uint8)
    copy = room[-room.ctypes.data % _LINE :][: len(content)]
    copy[:] = np.frombuffer(content, np.uint8)
    return copy.data.toreadonly()


def _padded(values: NDArray[np.floating]) -> Floats:
    return np.pad(values.astype(np.float32), (0, -len(values) % _COLUMNS))


def _tiles(weight: NDArray[np.floating]) -> Floats:
    matrix = weight.T.astype(np.float32)
    matrix = np.pad(matrix, [(0, -matrix.shape[0] % _ROWS), (0, -matrix.shape[1] % _COLUMNS)])
    return matrix.reshape(-1, _ROWS, matrix.shape[1] // _COLUMNS, _COLUMNS).swapaxes(1, 2)


@kernel
def forward(net: Bytes, buffers: Record) -> int:
    """From the inputs in `buffers.values[0]` to the outputs. Returns the row that holds those."""
    row = start = 0
    while start < len(net):
        layer: Record = net[start : start + _HEADER_BYTES].view(_HEADER)[0]
        content = net[start + _HEADER_BYTES : start + _HEADER_BYTES + layer.size]
        if layer.kind == LINEAR:
            _multiply(layer, content, buffers.values[row], buffers.values[1 - row])
            row = 1 - row
        elif layer.kind == LAYER_NORM:
            _normalise(buffers.values[row, : layer.inputs], content.view(np.float32), layer.setting)
        else:
            _activate(buffers.values[row, : layer.inputs], layer.kind, layer.setting)
        start += _HEADER_BYTES + layer.size
    return row


@inline
def _multiply(layer: Record, content: Bytes, inputs: Floats, outputs: Floats) -> None:
    rows, columns = -(-layer.inputs // _ROWS), -(-layer.outputs // _COLUMNS)
    bias = content[: 4 * columns * _COLUMNS].view(np.float32)
    tiles: Record = content[4 * columns * _COLUMNS :].view(_TILE)
    inputs[layer.inputs : rows * _ROWS].fill(0)
    for row in range(rows):
        for column in range(columns):
            sums = outputs[column * _COLUMNS :]
            start = sums if row else bias[column * _COLUMNS :]
            dense(inputs[row * _ROWS :], tiles[row * columns + column].weights, start, sums)


@inline
def _normalise(values: Floats, content: Floats, epsilon: np.float32) -> None:
    mean = spread = 0.0
    for value in values:
        mean += value / len(values)
    for value in values:
        spread += (value - mean) ** 2 / len(values)
    deviation, weights = root32(spread + float(epsilon)), content[len(content) // 2 :]
    for index in range(len(values)):
        values[index] = (values[index] - mean) / deviation * weights[index] + content[index]


@inline
def _activate(values: Floats, kind: int, setting: np.float32) -> None:
    if kind in (RELU, LEAKY_RELU):
        for index in range(len(values)):
            values[index] = values[index] if values[index] > 0 else setting * values[index]
    elif kind == TANH:
        for index in range(len(values)):
            values[index] = 1 - 2 / (exp(2 * values[index]) + 1)
    elif kind == ELU:
        for index in range(len(values)):
            values[index] = values[index] if values[index] > 0 else setting * (exp(values[index]) - 1)
    else:
        for index in range(len(values)):
            values[index] = (values[index] if kind == SILU else 1) / (1 + exp(-values[index]))


@inline
def exp(value: float) -> float:
    """A library's would differ between machines. This is a Taylor series at a 256th of the value, squared 8 times."""
    part = min(max(value, -32.0), 32.0) / 256
    result = 1 + part * (1 + part * (1 / 2 + part * (1 / 6 + part * (1 / 24 + part * (1 / 120 + part * (1 / 720))))))
    for _ in range(8):
        result *= result
    return result
