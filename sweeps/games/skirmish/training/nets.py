"""The two nets in torch. `saved` gives the arrays that the compiled raters read."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .....agents.model_files import SavedModel
from .....agents.skirmish.raters import PAPER_WIDTH, TILES
from .....agents.skirmish.relational_net import WIDTH, Floats
from .....agents.skirmish.relations import INPUT_COUNT
from .examples import Batch

_ARMY_SCALE = 0.25  # keeps a sum over units near the size of one unit's values


class Net(nn.Module, ABC):
    @abstractmethod
    def forward(self, batch: Batch, dice: np.random.Generator | None = None) -> Tensor:
        """Side 0's margin for each position. Given dice, the board's symmetries are drawn."""

    @abstractmethod
    def saved(self) -> SavedModel: ...

    def tensor(self, array: Any) -> Tensor:
        return torch.from_numpy(array).to(next(self.parameters()).device)


def _model(kind: str, **tensors: Tensor) -> SavedModel:
    return SavedModel(kind, {name: np.asarray(value.detach().cpu(), order="C") for name, value in tensors.items()})


class RelationalNet(Net):
    """Its inputs are the same in all of the board's symmetries, and its output is odd in the sides."""

    mean: Tensor
    scale: Tensor

    def __init__(self, units: Floats) -> None:
        super().__init__()
        sample = torch.from_numpy(units[:: len(units) // 100_000 + 1]).double()
        spread = sample.std(dim=0, correction=0)
        self.register_buffer("mean", sample.mean(dim=0).float())
        # An input that never varied has taught nothing, and must do nothing when it varies in play.
        self.register_buffer("scale", torch.where(spread > 1e-6, 1 / spread, 0).float())
        self.unit, self.role, self.own = nn.Linear(INPUT_COUNT, WIDTH), nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.enemy, self.value = nn.Linear(WIDTH, WIDTH, bias=False), nn.Linear(WIDTH, 1, bias=False)

    def forward(self, batch: Batch, dice: np.random.Generator | None = None) -> Tensor:
        roles = self.role(self.unit((self.tensor(batch.units) - self.mean) * self.scale).relu()).relu()
        army_of = self.tensor(np.repeat(np.arange(batch.sizes.size), batch.sizes.ravel()))
        armies = roles.new_zeros(batch.sizes.size, WIDTH).index_add(0, army_of, roles).view(-1, 2, WIDTH) * _ARMY_SCALE
        outlooks: Tensor = self.value((self.own(armies) + self.enemy(armies.flip(1))).relu())
        return outlooks[:, 0, 0] - outlooks[:, 1, 0]

    def saved(self) -> SavedModel:
        unit = (self.unit.weight * self.scale).T
        return _model(
            "relational",
            unit=unit,
            unit_bias=self.unit.bias - self.mean @ unit,
            role=self.role.weight.T,
            role_bias=self.role.bias,
            own=self.own.weight.T * _ARMY_SCALE,
            enemy=self.enemy.weight.T * _ARMY_SCALE,
            army_bias=self.own.bias,
            value=self.value.weight[0],
        )


class PaperNet(Net):
    """400-400-1 on the threat matrix, of which only the occupied tiles are multiplied."""

    scale: Tensor

    def __init__(self, units: Floats) -> None:
        super().__init__()
        self.register_buffer("scale", torch.tensor(1 / max(float(units[..., 2].std()), 1e-6)))
        self.hidden, self.output = nn.EmbeddingBag(TILES, PAPER_WIDTH, mode="sum"), nn.Linear(PAPER_WIDTH, 1)
        self.hidden_bias = nn.Parameter(torch.zeros(PAPER_WIDTH))
        nn.init.normal_(self.hidden.weight, std=TILES**-0.5)

    def forward(self, batch: Batch, dice: np.random.Generator | None = None) -> Tensor:
        tiles, values, signs = map(self.tensor, batch.matrices(dice))
        units = batch.sizes.sum(axis=1)
        hidden = self.hidden(tiles, self.tensor(np.cumsum(units) - units), values * self.scale) + self.hidden_bias
        margins: Tensor = self.output(hidden.relu())[:, 0]
        return margins * signs

    def saved(self) -> SavedModel:
        hidden, output = self.hidden.weight * self.scale, self.output
        return _model(
            "paper", hidden=hidden, hidden_bias=self.hidden_bias, output=output.weight[0], output_bias=output.bias[0]
        )
