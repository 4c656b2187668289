"""The two nets in torch. `saved` gives the arrays that the compiled raters read."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .....agents.model_files import SavedModel
from .....agents.skirmish.raters import PAPER_INPUTS, PAPER_WIDTH, TILES
from .....agents.skirmish.relational_net import INPUTS_NAME, Floats, Shape, upgraded
from .examples import Batch

_ARMY_SCALE = 0.25  # keeps a sum over units near the size of one unit's values


class Net(nn.Module, ABC):
    @abstractmethod
    def forward(self, batch: Batch, dice: np.random.Generator | None = None) -> Tensor:
        """Side 0's margin for each position. Given dice, the board's symmetries are drawn."""

    @abstractmethod
    def saved(self) -> SavedModel: ...

    @abstractmethod
    def start_from(self, model: SavedModel) -> None:
        """Take the weights with which it rates positions as the model does."""

    def tensor(self, array: Any) -> Tensor:
        return torch.from_numpy(array).to(next(self.parameters()).device)


def _model(kind: str, **tensors: Tensor) -> SavedModel:
    return SavedModel(kind, {name: np.asarray(value.detach().cpu(), order="C") for name, value in tensors.items()})


def _tensors(model: SavedModel) -> dict[str, Tensor]:
    return {
        name: torch.tensor(array, dtype=torch.float32) for name, array in model.arrays.items() if name != INPUTS_NAME
    }


class RelationalNet(Net):
    """Its inputs are the same in all of the board's symmetries, and its output is odd in the sides."""

    mean: Tensor
    scale: Tensor

    def __init__(self, shape: Shape, units: Floats, is_relative: bool = True) -> None:
        """`units` are a sample of its inputs."""
        super().__init__()
        self._shape, self._is_relative = shape, is_relative
        sample = torch.from_numpy(units[:: len(units) // 100_000 + 1]).double()
        spread = sample.std(dim=0, correction=0)
        self.register_buffer("mean", sample.mean(dim=0).float())
        self.register_buffer("scale", torch.where(spread > 1e-6, 1 / spread, 1).float())
        layers = {name: nn.Linear(rows, width) for name, rows, width in shape.layers()}
        self.layers = nn.ModuleDict(layers)
        self.value = nn.Linear(shape.army[-1], 1, bias=False)
        # An input that never varies teaches nothing, and must do nothing when it varies in play.
        layers["unit0"].weight.data[:, spread <= 1e-6] = 0

    def forward(self, batch: Batch, dice: np.random.Generator | None = None) -> Tensor:
        layers, depth, scales = [*self.layers.values()], len(self._shape.unit), self.tensor(batch.extras)
        values = (self.tensor(batch.units) - self.mean) * self.scale
        for layer in layers[:depth]:
            values = layer(values).relu()
        army_of = self.tensor(np.repeat(np.arange(batch.sizes.size), batch.sizes.ravel()))
        armies = values.new_zeros(batch.sizes.size, values.shape[1]).index_add(0, army_of, values)
        armies = armies.view(len(scales), 2, -1) * (_ARMY_SCALE / scales)[:, None, None]
        values = torch.cat([armies, armies.flip(1)], dim=2)
        for layer in layers[depth:]:
            values = layer(values).relu()
        outlooks: Tensor = self.value(values)
        return (outlooks[:, 0, 0] - outlooks[:, 1, 0]) * scales

    def saved(self) -> SavedModel:
        tensors = {name: layer.get_parameter("weight").T for name, layer in self.layers.items()}
        tensors |= {f"{name}_bias": layer.get_parameter("bias") for name, layer in self.layers.items()}
        tensors["unit0"], tensors["army0"] = tensors["unit0"] * self.scale[:, None], tensors["army0"] * _ARMY_SCALE
        tensors["unit0_bias"] = tensors["unit0_bias"] - self.mean @ tensors["unit0"]
        facts = {
            "unit_widths": self._shape.unit,
            "army_widths": self._shape.army,
            "is_relative": int(self._is_relative),
        }
        tensors |= {name: torch.tensor(value) for name, value in facts.items()}
        return _model("relational", **tensors, value=self.value.weight[0])

    def start_from(self, model: SavedModel) -> None:
        tensors = _tensors(upgraded(model))
        # Inputs that the model has never seen start with no weight.
        unit = nn.functional.pad(tensors["unit0"], (0, 0, 0, self._shape.inputs - len(tensors["unit0"])))
        tensors["unit0_bias"] += self.mean @ unit
        tensors["unit0"], tensors["army0"] = unit / self.scale[:, None], tensors["army0"] / _ARMY_SCALE
        for name, layer in self.layers.items():
            layer.load_state_dict({"weight": tensors[name].T, "bias": tensors[f"{name}_bias"]})
        self.value.load_state_dict({"weight": tensors["value"][None]})


class PaperNet(Net):
    """400 hidden units on the threat matrix, of which only the occupied tiles are multiplied."""

    scale: Tensor

    def __init__(self, kind: str, units: Floats) -> None:
        super().__init__()
        self._kind = kind
        self.register_buffer("scale", torch.tensor(1 / max(float(units[..., 2].std()), 1e-6)))
        self.hidden, self.output = nn.EmbeddingBag(TILES, PAPER_WIDTH, mode="sum"), nn.Linear(PAPER_WIDTH, 1)
        self.hidden_bias = nn.Parameter(torch.zeros(PAPER_WIDTH))
        nn.init.normal_(self.hidden.weight, std=TILES**-0.5)
        self.by_margin = nn.Parameter(torch.randn(PAPER_INPUTS[kind] - TILES, PAPER_WIDTH))  # one row, or none

    def forward(self, batch: Batch, dice: np.random.Generator | None = None) -> Tensor:
        tiles, values, signs = map(self.tensor, batch.matrices(dice))
        units = batch.sizes.sum(axis=1)
        hidden = self.hidden(tiles, self.tensor(np.cumsum(units) - units), values * self.scale) + self.hidden_bias
        if len(self.by_margin):
            hidden = hidden + (signs * self.tensor(batch.extras))[:, None] * self.by_margin
        margins: Tensor = self.output(hidden.relu())[:, 0]
        return margins * signs

    def saved(self) -> SavedModel:
        hidden, output = torch.cat([self.hidden.weight * self.scale, self.by_margin]), self.output
        return _model(
            self._kind, hidden=hidden, hidden_bias=self.hidden_bias, output=output.weight[0], output_bias=output.bias[0]
        )

    def start_from(self, model: SavedModel) -> None:
        tensors = _tensors(model)
        self.hidden.load_state_dict({"weight": tensors["hidden"][:TILES] / float(self.scale)})
        self.by_margin.data.copy_(tensors["hidden"][TILES:])
        self.hidden_bias.data.copy_(tensors["hidden_bias"])
        self.output.load_state_dict({"weight": tensors["output"][None], "bias": tensors["output_bias"][None]})
