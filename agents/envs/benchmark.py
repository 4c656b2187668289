"""What `tiltyard bench` times of the environments."""

import numpy as np

from ..benchmark import Benchmark, Work

_ENVS, _STEPS = 256, 600


def env_benchmark(name: str, game: str, scenario: str, opponent: str) -> Benchmark:
    """Random legal actions are drawn once beforehand, so the time is that of `reset` and `step` alone."""

    def prepare() -> Work:
        from .vector import vector_env

        env, dice = vector_env(game, scenario, opponent=opponent, num_envs=_ENVS), np.random.default_rng(0)
        observations, actions, living = env.reset(seed=0)[0], [], 0
        for _ in range(_STEPS):
            masks = observations["action_mask"]
            actions.append((masks * (1 + dice.random(masks.shape, np.float32))).argmax(axis=2))
            living += int(observations["observation"].any(axis=2).sum())
            observations = env.step(actions[-1])[0]

        def play(rounds: range) -> dict[str, int]:
            for _ in rounds:
                env.reset(seed=0)
                for chosen in actions:
                    env.step(chosen)
            return {"steps": len(rounds) * _STEPS * _ENVS, "living units": len(rounds) * living}

        return play

    return Benchmark(name, f"{_ENVS} environments of {scenario} against {opponent}", prepare, "gymnasium")
