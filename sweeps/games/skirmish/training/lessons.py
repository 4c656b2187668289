"""What one fit is told. It is apart from the fit, which loads torch."""

from dataclasses import dataclass

from .....agents.model_files import SavedModel
from .....agents.skirmish.relational_net import upgraded

type Curves = dict[str, list[float]]  # the RMSE after each epoch, for `training` and `validation`


@dataclass(frozen=True)
class Lesson:
    title: str
    kind: str
    unit_layers: tuple[int, ...]
    army_layers: tuple[int, ...]
    start: SavedModel | None
    optimiser: str
    learning_rate: float
    epochs: int
    patience: int
    seed: int
    has_single_rollouts: bool = False  # for its labels

    @property
    def is_relative(self) -> bool:
        """A net that goes on from another keeps the units of its inputs."""
        return self.kind != "relational" or not self.start or bool(upgraded(self.start).array("is_relative"))
