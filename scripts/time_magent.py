"""Time MAgent2's battle as `tiltyard bench env-battle` times ours: random actions, observations included, one core."""

import time

import numpy as np
from magent2.environments import battle_v4

STEPS, REPEATS = 300, 3


def rate(map_size: int, is_raw: bool) -> tuple[int, float]:
    """The number of agents at the start, and living agents' steps a CPU-second. `is_raw` passes over PettingZoo."""
    env = battle_v4.parallel_env(map_size=map_size, max_cycles=STEPS + 1)
    env.reset(seed=0)
    agents, engine = len(env.agents), env.env
    actions = np.random.default_rng(0).integers(21, size=(STEPS, agents), dtype=np.int32)
    by_name = [dict(zip(env.agents, row.tolist(), strict=True)) for row in actions]
    steps, start = 0, time.process_time()
    for row, named in zip(actions, by_name, strict=True):
        if not is_raw:
            steps += len(env.agents)
            env.step(named)
            continue
        for team in env.handles:
            engine.get_observation(team)
            engine.set_action(team, row[: (living := engine.get_num(team))])
            steps += living
        engine.step()
        for team in env.handles:
            engine.get_reward(team)
        engine.clear_dead()
    return agents, steps / (time.process_time() - start)


if __name__ == "__main__":
    for map_size in (34, 45):
        for is_raw in (False, True):
            agents, best = max(rate(map_size, is_raw) for _ in range(REPEATS))
            interface = "its engine's own arrays" if is_raw else "PettingZoo"
            print(f"{agents} agents, through {interface}: {best:,.0f} agent steps a CPU-second")
