"""Does this machine's GPU play the CPU's matches, and at least 100 times as fast as one of its cores?

It runs from a clone with only the kernels' dependencies (see docs/guides/gpu.md), and fails if either answer is no.
"""

# ruff: noqa: E402
import argparse
import math
import sys
import time
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numba import cuda

# The clone's folders are the package `tiltyard`, installed or not.
_package = ModuleSpec("tiltyard", None, is_package=True)
_package.submodule_search_locations = [str(Path(__file__).resolve().parents[1])]
sys.modules["tiltyard"] = module_from_spec(_package)

from tiltyard.agents.agent import load_game, player
from tiltyard.agents.gpu import gpu_runner
from tiltyard.agents.skirmish.gpu_labels import label_all_on_gpu
from tiltyard.agents.skirmish.positions import label_all
from tiltyard.agents.skirmish.rollouts import ARENA, SCRIPTS
from tiltyard.sim.dice import match_seeds, seed_stream
from tiltyard.sim.errors import InputError
from tiltyard.sim.gpu.device import count_gpus, simulated
from tiltyard.sim.match import new_record

LEAST_RATIO = 100
LONGER = 10  # the GPU is timed on this many times the matches, since 100,000 barely fill a large one
TIMED = [("skirmish", "7v7", "attack-nearest", "attack-nearest"), ("battle", "50v50", "formation", "line")]


def seeds(scenario: str, count: int) -> Any:
    return match_seeds(seed_stream(0, "gpu check", scenario), range(count))


def timed(work: Callable[[], Any], clock: Callable[[], float]) -> tuple[Any, float]:
    start = clock()
    return work(), clock() - start


def report(title: str, count: int, differing: int, cpu_seconds: float = 0, gpu_seconds: float = 0) -> bool:
    passed, speed = not differing, ""
    if gpu_seconds and not simulated():
        ratio = cpu_seconds / gpu_seconds
        speed = f"; {count / gpu_seconds:,.0f} a second, {ratio:.0f} times one core"
        passed &= ratio >= LEAST_RATIO
    print(f"{'ok  ' if passed else 'FAIL'} {title}: {count - differing:,} of {count:,} identical{speed}", flush=True)
    return passed


def check_every_pairing(name: str, matches: int) -> bool:
    game, count, differing = load_game(name), 0, 0
    agents = [agent.name for agent in load_game(name).agents.values() if agent.gpu]
    for scenario in game.scenario_files:
        pairings = product(agents, repeat=2)
        series = [(player(name, a).bind(), player(name, b).bind(), seeds(scenario, matches)) for a, b in pairings]
        cpu, gpu = game.runner(scenario), gpu_runner(name, game.load_scenario(scenario))
        for one, results in zip(series, gpu.play(series), strict=True):
            count, differing = count + matches, differing + np.count_nonzero(results != cpu.play(*one))
    return report(f"{name}, every pairing and scenario", count, differing)


def check_speed(name: str, scenario: str, first: str, second: str, matches: int) -> bool:
    game, series = load_game(name), (player(name, first).bind(), player(name, second).bind(), seeds(scenario, matches))
    cpu, gpu = game.runner(scenario), gpu_runner(name, game.load_scenario(scenario))
    cpu.play(*series[:2], series[2][:1])
    expected, cpu_seconds = timed(lambda: cpu.play(*series), time.process_time)
    (results,) = gpu.play([series])
    longer = (*series[:2], seeds(scenario, 0 if simulated() else matches * LONGER))
    gpu_seconds = timed(lambda: gpu.play([longer]), time.perf_counter)[1] / LONGER  # with the copies both ways
    differing = np.count_nonzero(results != expected)
    return report(f"{first} against {second} on {scenario}", matches, differing, cpu_seconds, gpu_seconds)


def check_labels(positions: int) -> bool:
    """What `train` does on a GPU: rollouts by each pair of scripts, from the middle of matches on drawn maps."""
    runner, keys = load_game("skirmish").runner("random"), seeds("random", positions)
    bound_agents = player("skirmish", "focus-fire").bind(), player("skirmish", "attack-move").bind()
    worlds, states = np.zeros(positions, runner.rules.WORLD), np.zeros(positions, runner.rules.STATE)
    for match, seed in enumerate(keys):
        recording = runner.record(*bound_agents, seed)
        worlds[match], states[match] = recording.world, recording.states[len(recording.states) // 2]
    scripts = np.array(list(product(range(len(SCRIPTS)), repeat=2)))
    expected, found = np.zeros((2, positions, len(scripts)), np.float32)
    label_all(new_record(ARENA), worlds, keys, np.arange(positions), states, scripts, expected)
    label_all_on_gpu(worlds, keys, np.arange(positions), states, scripts, found)
    return report("rollouts that label positions", found.size, np.count_nonzero(found != expected))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=100_000, help="for each timed case (default: %(default)s)")
    parser.add_argument("--game", action="append", choices=[case[0] for case in TIMED], help="default: all")
    given = parser.parse_args()
    if given.matches < 1:
        parser.error("--matches must be at least 1")
    try:
        count_gpus()
    except InputError as error:
        parser.error(str(error))
    print("Numba's simulator: no speed is judged." if simulated() else cuda.get_current_device().name, flush=True)
    passed = True
    for case in TIMED:
        if not given.game or case[0] in given.game:
            passed &= check_every_pairing(case[0], max(given.matches // 1000, 1))
            passed &= check_speed(*case, given.matches)
    if not given.game or "skirmish" in given.game:
        passed &= check_labels(math.ceil(given.matches / len(SCRIPTS) ** 2))
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
