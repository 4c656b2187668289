"""Gymnasium's `VectorEnv`, on which the other kinds of environment stand."""

import warnings
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from ...sim.dice import seed_stream
from ...sim.encoding import Floats, Mask, Sizes
from ...sim.episodes import BOTH, BY_TURNS, ENDING, Episodes, Indices, Step
from ...sim.errors import InputError, unknown
from ...sim.kernel import Record
from ...sim.match import ENDINGS, NOBODY, TIME
from ..naming import GameName, OpponentName, ScenarioName, bind_opponent, find_game, find_scenario, find_sizes
from .rendering import picture

type Observation = dict[str, NDArray[Any]]
type Info = dict[str, Any]
type Transition = tuple[Observation, Floats, NDArray[np.bool_], NDArray[np.bool_], Info]

_SIDES = {0: 0, 1: 1, "alternate": BY_TURNS}
_REWARDS = ("sparse", "shaped")
_ENDINGS, _ENDING_KEYS = np.array(ENDINGS, object), ENDING.names or ()
_FINAL_MASKS = [f"_{key}" for key in _ENDING_KEYS]


def observation_space(sizes: Sizes, *leading: int) -> spaces.Dict:
    features = spaces.Box(-np.inf, np.inf, (*leading, sizes.features), np.float32)
    return spaces.Dict(observation=features, action_mask=spaces.Box(0, 1, (*leading, sizes.actions), np.int8))


class VectorMatches(VectorEnv[Any, Any, Any]):
    """See `vector_env`."""

    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP, "render_modes": ["rgb_array"], "render_fps": 10}

    def __init__(
        self,
        game: GameName,
        scenario: ScenarioName = None,
        *,
        opponent: OpponentName = None,
        num_envs: int = 64,
        side: Literal[0, 1, "alternate"] = 0,
        reward: Literal["sparse", "shaped"] = "sparse",
        friends: int | None = None,
        enemies: int | None = None,
        strict: bool = False,
        render_mode: Literal["rgb_array"] | None = None,
    ) -> None:
        self.game, self.num_envs, self.render_mode, self._strict = find_game(game), num_envs, render_mode, strict
        for name, value, allowed in (
            ("side", side, [*_SIDES]),
            ("reward", reward, _REWARDS),
            ("render_mode", render_mode, [None, *self.metadata["render_modes"]]),
        ):
            if value not in allowed:
                raise InputError(unknown(name, str(value), map(str, allowed)))
        if render_mode and not self.game.scene:
            raise InputError(f"{self.game.name} has no `scene`, so there is nothing to render.")
        plays = 0 if self.game.players == 1 else BOTH if opponent is None else _SIDES[side]
        if not isinstance(num_envs, int) or num_envs < 1:
            raise InputError(f"num_envs: must be a whole number above 0, not {num_envs!r}.")
        if plays == BOTH and num_envs % 2:
            raise InputError(f"num_envs: without an opponent each match takes two, so {num_envs} must be even.")
        definition = find_scenario(self.game, scenario)
        self.sizes = sizes = find_sizes(self.game, world := definition.world(), friends, enemies)
        bound = bind_opponent(self.game, definition, opponent or self.game.default_agents[0])
        assert self.game.encoding
        count = num_envs // 2 if plays == BOTH else num_envs
        self.episodes = Episodes(
            self.game.rules, self.game.encoding, world, sizes, count, bound, plays, reward == "shaped"
        )
        self.single_observation_space = observation_space(sizes, sizes.units)
        self.single_action_space = spaces.MultiDiscrete([sizes.actions] * sizes.units)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.single_state_space = spaces.Box(-np.inf, np.inf, (self.episodes.state_size,), np.float32)
        self._has_begun = False

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        """`options` may have `match_seeds`, one for each match, to begin with matches of a log."""
        refuse_options(options, "match_seed", "reset_mask")
        count, given = len(self.episodes.batch.matches), (options or {}).get("match_seeds")
        seeds = None if given is None else np.asarray(given)
        if seeds is not None and not (seeds.shape == (count,) and seeds.dtype.kind == "i" and seeds.min() >= 0):
            raise InputError(f"match_seeds: give {count} whole numbers from 0 to 2**63 - 1, one for each match.")
        observations = self.episodes.begin(self._streams(seed, count), seeds)
        self._has_begun = True
        matches, everywhere = self.episodes.batch.matches, np.ones(self.num_envs, bool)
        info = {"seed": matches["seed"].repeat(self.episodes.seats), "side": self.episodes.sides(matches)}
        return _observation(observations, self.episodes.batch.masks), info | {f"_{key}": everywhere for key in info}

    def step(self, actions: ArrayLike) -> Transition:
        return self._transition(self.episodes.step(self.checked(actions)))

    def step_orders(self, orders: Record) -> Transition:
        """As `step`, with a record of the game's own ORDERS for each environment. Illegal orders forfeit the match."""
        self.require_reset()
        if np.shape(orders) != (self.num_envs,) or np.asarray(orders).dtype != self.game.rules.ORDERS:
            raise InputError(f"orders: give an array of {self.num_envs} records of the type `env.game.rules.ORDERS`.")
        return self._transition(self.episodes.step_orders(orders))

    def state(self) -> Floats:
        """Shaped [envs, values]: the whole state without fog, from the view of each environment's side."""
        self.require_reset()
        return self.episodes.survey(self.episodes.batch.matches)

    def final_state(self) -> Floats:
        """As `state`, at the end of each environment's last episode. It is zeros where none has ended yet."""
        finals = self.episodes.batch.finals
        return self.episodes.survey(finals, np.flatnonzero(finals["episodes"].repeat(self.episodes.seats)))

    def render(self) -> tuple[Any, ...] | None:
        if not self.render_mode:
            return None
        self.require_reset()
        matches, seats = self.episodes.batch.matches, self.episodes.seats
        sides = self.episodes.sides(matches).tolist()
        return tuple(picture(self.game, matches[row // seats], [side]) for row, side in enumerate(sides))

    def checked(self, actions: ArrayLike) -> Indices:
        """Actions that are safe to carry out. A deciding unit that has a masked one gets its first legal one."""
        self.require_reset()
        given, shape = np.asarray(actions), (self.num_envs, self.sizes.units)
        if given.shape != shape or given.dtype.kind not in "iu":
            raise InputError(f"actions: give whole numbers of the shape {shape}, not {given.dtype} of {given.shape}.")
        legal, place = np.array(given, np.int64, order="C"), 0
        while (place := self.episodes.first_illegal(legal, place)) != NOBODY:
            row, unit = divmod(place, self.sizes.units)
            mask, action = self.episodes.batch.masks[row, unit], legal[row, unit]
            if self._strict or not 0 <= action < len(mask):
                allowed = np.flatnonzero(mask).tolist()
                raise InputError(f"in environment {row}, unit {unit} may take the actions {allowed}, not {action}.")
            warnings.warn("a masked action was replaced by the first legal one. Use `action_mask`.", stacklevel=3)
            legal[row, unit], place = mask.argmax(), place + 1
        return legal

    def final_info(self, step: Step) -> Info:
        """By environment, how its episode has ended, if it has."""
        info = {name: step.endings[name] for name in _ENDING_KEYS}
        info["ended"] = _ENDINGS[info["ended"]]
        return info

    def _transition(self, step: Step) -> Transition:
        batch, info, is_over = self.episodes.batch, dict[str, Any](), step.is_over
        truncated = step.endings["ended"] == TIME
        if len(rows := is_over.nonzero()[0]):
            final_obs, final_info = np.empty(self.num_envs, object), self.final_info(step)
            for row in rows.tolist():
                final_obs[row] = _observation(batch.final_observations[row].copy(), batch.final_masks[row])
            final_info |= dict.fromkeys(_FINAL_MASKS, is_over)
            info = {"final_obs": final_obs, "_final_obs": is_over, "final_info": final_info, "_final_info": is_over}
        return _observation(step.observations, batch.masks), step.rewards, is_over ^ truncated, truncated, info

    def _streams(self, seed: int | Sequence[int] | None, count: int) -> Indices | None:
        """Each match has its own sequence of seeds, which does not depend on the number of matches."""
        if seed is None and self._has_begun:
            return None
        if seed is None or isinstance(seed, int | np.integer):
            super().reset(seed=None if seed is None else int(seed))
            base = int(self.np_random.integers(2**63) if seed is None else seed)
            return np.array([seed_stream(base, "environment", str(match)) for match in range(count)])
        if len(seed) != self.num_envs:
            raise InputError(f"seed: give one number, or one for each of the {self.num_envs} environments.")
        return np.array([seed_stream(int(own), "environment", "0") for own in seed[:: self.episodes.seats]])

    def require_reset(self) -> None:
        if not self._has_begun:
            raise ResetNeeded("call `reset` first.")


def refuse_options(options: dict[str, Any] | None, *keys: str) -> None:
    """Other unknown options must pass, since the libraries' own checks give some."""
    if wrong := [key for key in keys if key in (options or {})]:
        raise InputError(
            f"options: {wrong[0]} is not taken here. `vector_env` takes match_seeds, and resets all its matches "
            "together. `single_env` and `parallel_env` take match_seed."
        )


def _observation(observations: Floats, masks: Mask) -> Observation:
    return {"observation": observations, "action_mask": masks.copy()}


def vector_env(
    game: GameName, scenario: ScenarioName = None, *, opponent: OpponentName = None, num_envs: int = 64, **options: Any
) -> VectorMatches:
    """Make a Gymnasium `VectorEnv` that steps all its matches in one compiled call, with `SAME_STEP` resets.

    Args:
        game: A built-in game's name, `rules.py:GAME`, or a `Game`.
        scenario: A name such as `7v7(ranged.hp=45)`, or a YAML file. By default, the game's first.
        opponent: A compiled agent, such as `focus-fire` or `bot.py:hunter`. With None, each two environments are the
            two sides of one match.
        num_envs: The number of environments.
        **options: `side`, `reward`, `friends`, `enemies`, `strict` and `render_mode`: see docs/guides/environments.md.

    Returns:
        The environment.

    Raises:
        InputError: A name is unknown, or a value is not allowed.

    Example:
        >>> env = vector_env("skirmish", "7v7", opponent="attack-nearest", num_envs=4)
        >>> observations, info = env.reset(seed=0)
        >>> observations["action_mask"].shape
        (4, 7, 17)
    """
    return VectorMatches(game, scenario, opponent=opponent, num_envs=num_envs, **options)
