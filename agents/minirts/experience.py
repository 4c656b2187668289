"""What has been learned of the strategies, and the file that holds it. Any identifier can be fitted from it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...sim.errors import InputError
from ...sim.grid.minirts.scenario import MiniScenario
from ...sim.grid.state import MAX_UNITS
from ..model_files import SavedModel, load_model, shipped_models
from .motion_filter import look_cycles, no_moves

SHIPPED = shipped_models(Path(__file__).with_name("models"))
_KIND = "strategy"


@dataclass(frozen=True)
class Sightings:
    """Armies at single moments, as if they were side 0. Places are by army and unit, with -1 where there is none."""

    strategies: NDArray[np.int8]
    x: NDArray[np.int8]
    y: NDArray[np.int8]

    @classmethod
    def joined(cls, parts: Sequence[Sightings]) -> Sightings:
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in ("strategies", "x", "y")))


@dataclass(frozen=True)
class Experience:
    scenario: MiniScenario
    matches: int
    sightings: Sightings  # for the grid models
    moves: NDArray[np.int64]  # for the filter

    @classmethod
    def joined(cls, parts: Sequence[Experience]) -> Experience:
        sightings = Sightings.joined([part.sightings for part in parts])
        moves = np.sum([part.moves for part in parts], axis=0)
        return cls(parts[-1].scenario, sum(part.matches for part in parts), sightings, moves)

    @property
    def size(self) -> int:
        """Bytes, unpacked."""
        return int(self.moves.nbytes + sum(values.nbytes for values in vars(self.sightings).values()))

    def check(self, scenario: MiniScenario, *, moves: bool = True) -> None:
        """Units and fog may differ from those that it was learned with, but not what the strategies are.

        Its `moves` also need looks as far apart. Its sightings, being single moments, do not.
        """
        own, given = _field(self.scenario, moves), _field(scenario, moves)
        if differing := [name for name in own if own[name] != given[name]]:
            raise InputError(
                f"the model was learned with other {' and '.join(differing)} than this scenario has. "
                "`tiltyard learn --scenario …` makes a model that fits."
            )

    def to_bytes(self) -> bytes:
        scenario = json.dumps(self.scenario.model_dump(mode="json")).encode()
        arrays = {"scenario": np.frombuffer(scenario, np.uint8), "matches": np.array(self.matches), "moves": self.moves}
        # A unit's successive places pack far better than an army's.
        arrays |= {name: np.array(values, order="F") for name, values in vars(self.sightings).items()}
        return SavedModel(_KIND, arrays).to_bytes()


def _field(scenario: MiniScenario, moves: bool) -> dict[str, Any]:
    world = scenario.world()
    return {
        "map dimensions": (world.width, world.height),
        "lanes": [*scenario.lanes.items()],
        "strategies": [(name, strategy.attack, strategy.defend) for name, strategy in scenario.strategies.items()],
        "cycles between looks": moves and look_cycles.py_func(world),  # type: ignore[attr-defined]
    }


def load_experience(model: str | Path = "default") -> Experience:
    """A shipped model by its name, or a file that `tiltyard learn` wrote."""
    return _read(str(model if model in SHIPPED else Path(model).absolute()))


def _read(name: str) -> Experience:
    saved = load_model(name, SHIPPED, [_KIND])
    try:
        scenario = MiniScenario.model_validate_json(saved.array("scenario", None).tobytes())
    except ValueError:
        raise InputError("this model does not say which scenario it was learned on.") from None
    world, armies = scenario.world(), len(saved.array("strategies", None))

    def whole(name: str, least: int, beyond: int, *shape: int) -> NDArray[Any]:
        values = saved.array(name, *shape)  # kernels will index by these
        if not (values.size and least <= values.min() and values.max() < beyond):
            raise InputError(f"this model's {name!r} must be numbers from {least} to {beyond - 1:,}.")
        return values

    strategies = whole("strategies", 0, world.strategy_count, armies)
    x, y = whole("x", -1, world.width, armies, MAX_UNITS), whole("y", -1, world.height, armies, MAX_UNITS)
    places = (np.ascontiguousarray(np.where(y < 0, -1, values), np.int8) for values in (x, y))
    moves = whole("moves", 0, 2**40, *no_moves(world).shape).astype(np.int64)
    return Experience(scenario, int(whole("matches", 1, 2**40)), Sightings(strategies.astype(np.int8), *places), moves)


# For a name that the model's content fixes: a shipped model's, or that of a copy in the cache.
pinned_experience = lru_cache(maxsize=4)(_read)
