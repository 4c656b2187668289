"""Gymnasium's plain `Env`, in which one learner commands a whole side."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...sim.encoding import Floats
from ...sim.errors import InputError
from ..naming import GameName, ScenarioName
from ..own.declaration import Declaration
from .match import OneMatch
from .vector import Info, Observation, VectorMatches


class SingleMatch(gymnasium.Env[Any, Any]):
    """See `single_env`."""

    metadata = {key: VectorMatches.metadata[key] for key in ("render_modes", "render_fps")}

    def __init__(self, match: OneMatch) -> None:
        vector, self._match = match.vector, match
        if vector.num_envs > 1:
            raise InputError("name an opponent. `parallel_env` and `vector_env` can play both sides.")
        self.game, self.sizes, self.render_mode = vector.game, vector.sizes, vector.render_mode
        self.observation_space, self.action_space = vector.single_observation_space, vector.single_action_space
        self.state_space = vector.single_state_space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        observation, (info,) = self._match.reset(seed, options)
        return {key: rows[0] for key, rows in observation.items()}, info

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, Info]:
        observation, (reward,), terminated, truncated, (info,) = self._match.step(np.asarray(action)[None])
        return {key: rows[0] for key, rows in observation.items()}, reward, terminated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """In one row, as sb3-contrib takes them."""
        return self._match.vector.episodes.batch.masks.ravel().astype(bool)

    def state(self) -> Floats:
        return self._match.state()

    def render(self) -> Any:
        return self._match.render()


def single_env(
    game: GameName, scenario: ScenarioName = None, *, opponent: str | Declaration | None = None, **options: Any
) -> SingleMatch:
    """Make a plain Gymnasium `Env`: one environment of `vector_env`, which does not reset itself.

    Args:
        game: A built-in game's name, `rules.py:GAME`, or a `Game`.
        scenario: A name or a YAML file. By default, the game's first.
        opponent: A compiled agent. Only a game for one player can do without.
        **options: As for `vector_env`.

    Returns:
        The environment.

    Raises:
        InputError: A name is unknown, or a value is not allowed.

    Example:
        >>> single_env("skirmish", "3v2", opponent="focus-fire").action_space.shape
        (3,)
    """
    return SingleMatch(OneMatch(game, scenario, opponent, **options))
