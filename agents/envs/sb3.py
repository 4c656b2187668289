"""Stable-Baselines3's `VecEnv`, in which the deciding units take turns, so that one policy serves them all."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv

from ...sim.encoding import Floats
from ...sim.errors import InputError
from ...sim.match import ENDINGS, TIME
from ..naming import GameName, ScenarioName
from ..own.declaration import Declaration
from .vector import Info, VectorMatches, observation_space


class UnitsInTurn(VecEnv):
    """See `sb3_env`."""

    def __init__(self, vector: VectorMatches, decision_cost: float) -> None:
        if vector.episodes.seats > 1:
            raise InputError("name an opponent. For self-play, name a saved policy: `policy(model=earlier.npz)`.")
        self._vector, self.game, self.sizes = vector, vector.game, vector.sizes
        self.render_mode, self._decision_cost = vector.render_mode, decision_cost
        features = observation_space(self.sizes)["observation"]
        super().__init__(vector.num_envs, features, spaces.Discrete(self.sizes.actions))
        self._rows = np.arange(self.num_envs)
        self._actions = np.zeros((self.num_envs, self.sizes.units), np.int64)
        self._waiting = np.zeros(self.num_envs, np.int64)  # by match, the set of units that have yet to choose
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, np.int64)

    def reset(self) -> Floats:
        self._observations = self._vector.reset(seed=self._seeds[0])[0]["observation"]
        self._reset_seeds()
        self._returns[:], self._lengths[:] = 0, 0
        return self._next_units(self._rows)

    def step_async(self, actions: NDArray[np.int64]) -> None:
        self._actions[self._rows, self._units] = actions

    def step_wait(self) -> tuple[Floats, Floats, NDArray[np.bool_], list[Info]]:
        """A match steps once its last waiting unit has chosen, and that choice gets the step's reward."""
        actions, units = self._vector.checked(self._actions), self._units
        self._waiting &= self._waiting - 1
        complete = np.flatnonzero(self._waiting == 0)
        step = self._vector.episodes.step(actions, complete, self._observations)
        rewards = step.rewards - np.float32(self._decision_cost)
        self._returns += rewards
        self._lengths += 1
        infos: list[Info] = [{} for _ in range(self.num_envs)]
        if len(ended := np.flatnonzero(step.is_over)):
            endings = self._vector.final_info(step)
            for row in ended.tolist():
                infos[row] = self._ending(row, units[row], {key: values[row] for key, values in endings.items()})
            self._returns[ended], self._lengths[ended] = 0, 0
        return self._next_units(complete), rewards, step.is_over, infos

    def action_masks(self) -> NDArray[np.bool_]:
        return np.asarray(self._vector.episodes.batch.masks[self._rows, self._units], bool)

    def _next_units(self, stepped: NDArray[np.int64]) -> Floats:
        batch = self._vector.episodes.batch
        self._waiting[stepped], self._actions[stepped] = batch.deciding[stepped], batch.masks[stepped].argmax(axis=2)
        lowest = (~self._waiting & (self._waiting - 1)).view(np.uint64)  # the bits below the first waiting unit's
        self._units = np.where(self._waiting, np.bitwise_count(lowest), 0)
        return self._observations[self._rows, self._units]

    def _ending(self, row: int, unit: int, ending: Info) -> Info:
        observations = self._vector.episodes.batch.final_observations[row]
        # A time limit's value is estimated from this observation, so it must be a living unit's.
        observer = unit if observations[unit].any() else observations.any(axis=1).argmax()
        return ending | {
            "terminal_observation": observations[observer].copy(),
            "TimeLimit.truncated": ending["ended"] == ENDINGS[TIME],
            "is_success": ending["score"] > 0.5,
            "episode": {"r": float(self._returns[row]), "l": int(self._lengths[row])},
        }

    def close(self) -> None:
        self._vector.close()

    def get_images(self) -> list[Any]:
        return [*(self._vector.render() or [None] * self.num_envs)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *method_args: Any, indices: Any = None, **method_kwargs: Any) -> list[Any]:
        by_row = getattr(self, method_name)(*method_args, **method_kwargs)
        return [by_row[row] for row in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


def sb3_env(
    game: GameName,
    scenario: ScenarioName = None,
    *,
    opponent: str | Declaration | None = None,
    decision_cost: float = 0,
    **options: Any,
) -> UnitsInTurn:
    """Make a `VecEnv` with `action_masks()` for sb3-contrib. Each of its steps is the choice of one unit in each match.

    Dead and busy units take no steps, so every sample is a real decision.

    Args:
        game: A built-in game's name, `rules.py:GAME`, or a `Game`.
        scenario: A name or a YAML file. By default, the game's first.
        opponent: A compiled agent. Only a game for one player can do without.
        decision_cost: Taken off the reward of each step, so that putting off the end never pays.
        **options: `num_envs` and the options of `vector_env`.

    Returns:
        The environment.

    Raises:
        InputError: A name is unknown, or a value is not allowed.

    Example:
        >>> sb3_env("skirmish", "7v7", opponent="attack-nearest", num_envs=4).reset().shape
        (4, 177)
    """
    return UnitsInTurn(VectorMatches(game, scenario, opponent=opponent, **options), decision_cost)
