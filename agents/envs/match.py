"""One match at a time, which stays as it ended until it is reset."""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike

from ...sim.encoding import Floats
from ...sim.errors import InputError
from ..naming import GameName, OpponentName, ScenarioName, find_game
from .rendering import picture
from .vector import Info, Observation, VectorMatches, refuse_options


class OneMatch:
    """Arrays have a row for each side that the learner plays."""

    def __init__(self, game: GameName, scenario: ScenarioName, opponent: OpponentName, **options: Any) -> None:
        if "num_envs" in options:
            raise InputError("num_envs: this environment plays one match. For several, use `vector_env`.")
        game = find_game(game)
        rows = game.players if opponent is None else 1
        self.vector = VectorMatches(game, scenario, opponent=opponent, num_envs=rows, **options)
        self._has_ended = False

    def reset(self, seed: int | None, options: dict[str, Any] | None) -> tuple[Observation, list[Info]]:
        refuse_options(options, "match_seeds")
        given = (options or {}).get("match_seed")
        observation, info = self.vector.reset(seed=seed, options={"match_seeds": None if given is None else [given]})
        self._has_ended = False
        return observation, _by_row(info, self.vector.num_envs)

    def step(self, actions: ArrayLike) -> tuple[Observation, list[float], bool, bool, list[Info]]:
        if self._has_ended:
            raise ResetNeeded("the match is over. Call `reset`.")
        observation, rewards, terminated, truncated, info = self.vector.step(actions)
        if info:
            self._has_ended = True
            self.vector.episodes.batch.matches["episodes"] -= 1  # `reset` begins the episode that the vector just has
            observation = {key: np.stack([final[key] for final in info["final_obs"]]) for key in observation}
        infos = _by_row(info.get("final_info", {}), len(rewards))
        return observation, rewards.tolist(), bool(terminated[0]), bool(truncated[0]), infos

    def state(self) -> Floats:
        """From the view of the first side that the learner plays."""
        return np.asarray((self.vector.final_state() if self._has_ended else self.vector.state())[0])

    def render(self) -> Any:
        batch = self.vector.episodes.batch
        matches = batch.finals if self._has_ended else batch.matches
        self.vector.require_reset()
        sides = self.vector.episodes.sides(matches).tolist()
        return picture(self.vector.game, matches[0], sides) if self.vector.render_mode else None


def _by_row(info: Info, rows: int) -> list[Info]:
    columns = {key: values.tolist() for key, values in info.items() if not key.startswith("_")}
    return [{key: values[row] for key, values in columns.items()} for row in range(rows)]
