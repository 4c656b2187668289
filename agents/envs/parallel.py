"""PettingZoo's `ParallelEnv`, in which each unit is an agent."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from ...sim.encoding import Floats
from ...sim.errors import InputError, unknown
from ..naming import GameName, OpponentName, ScenarioName
from .match import OneMatch
from .vector import Info, Observation, VectorMatches, observation_space


class ParallelMatch(ParallelEnv):  # type: ignore[misc]
    """See `parallel_env`."""

    def __init__(self, match: OneMatch, side: int) -> None:
        vector, self._match = match.vector, match
        self.game, self.sizes, self.render_mode = vector.game, vector.sizes, vector.render_mode
        self.metadata = {key: VectorMatches.metadata[key] for key in ("render_modes", "render_fps")}
        self.metadata["name"] = f"tiltyard_{vector.game.name}"
        self._places = {
            f"side{own}_{unit}": (row, unit)
            for row, own in enumerate([0, 1] if vector.num_envs == 2 else [side])
            for unit in range(self.sizes.armies[own])
        }
        self.possible_agents, self.agents = [*self._places], list[str]()
        self.observation_spaces = {agent: observation_space(self.sizes) for agent in self._places}
        self.action_spaces = {agent: spaces.Discrete[np.int64](self.sizes.actions) for agent in self._places}
        self.state_space = vector.single_state_space

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete[np.int64]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], dict[str, Info]]:
        observation, infos = self._match.reset(seed, options)
        self.agents = [*self.possible_agents]
        return self._by_agent(observation), self._infos(infos)

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        """A unit that is left out takes action 0."""
        chosen = [[0] * self.sizes.units for _ in range(self._match.vector.num_envs)]
        for agent, action in actions.items():
            if agent not in self._places:
                raise InputError(unknown("agent", str(agent), self._places))
            if np.size(action) != 1 or np.asarray(action).dtype.kind not in "iu":
                raise InputError(f"{agent}: an action is one whole number, not {action!r}.")
            row, unit = self._places[agent]
            chosen[row][unit] = np.asarray(action).item()
        observation, rewards, terminated, truncated, infos = self._match.step(chosen)
        if terminated or truncated:
            self.agents = []
        return (
            self._by_agent(observation),
            {agent: rewards[row] for agent, (row, _) in self._places.items()},
            dict.fromkeys(self._places, terminated),
            dict.fromkeys(self._places, truncated),
            self._infos(infos),
        )

    def state(self) -> Floats:
        return self._match.state()

    def render(self) -> Any:
        return self._match.render()

    def _by_agent(self, observation: Observation) -> dict[str, Observation]:
        return {agent: {key: rows[place] for key, rows in observation.items()} for agent, place in self._places.items()}

    def _infos(self, infos: list[Info]) -> dict[str, Info]:
        return {agent: dict(infos[row]) for agent, (row, _) in self._places.items()}


def parallel_env(
    game: GameName, scenario: ScenarioName = None, *, opponent: OpponentName = None, **options: Any
) -> ParallelMatch:
    """Make a PettingZoo `ParallelEnv`. Its agents are the units, named `side0_0`, `side0_1` and so on.

    A unit stays among the agents until the match ends, so that the dead get their side's rewards too.

    Args:
        game: A built-in game's name, `rules.py:GAME`, or a `Game`.
        scenario: A name or a YAML file. By default, the game's first.
        opponent: A compiled agent. With None, the units of both sides are agents.
        **options: As for `vector_env`, but `side` is 0 or 1.

    Returns:
        The environment.

    Raises:
        InputError: A name is unknown, or a value is not allowed.

    Example:
        >>> parallel_env("skirmish", "3v2", opponent="focus-fire", side=1).possible_agents
        ['side1_0', 'side1_1']
    """
    if options.get("side") == "alternate":
        raise InputError("side: the agents of a ParallelEnv are fixed, so it must be 0 or 1.")
    return ParallelMatch(OneMatch(game, scenario, opponent, **options), options.get("side", 0))
