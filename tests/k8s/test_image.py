"""The Dockerfile's result, used as a pod's user would."""

import json
from importlib.metadata import version

from k8s.image import instructions

from tiltyard.agents.agent import GAMES

# A real match for each agent on each of its game's usual scenarios, by the code that a worker runs.
PLAY_EVERYTHING = """
from tiltyard.agents.agent import GAMES, load_game
from tiltyard.sweeps.play.batch import play_pairs
from tiltyard.sweeps.play.compiled import CompiledEngine
from tiltyard.sweeps.play.entrants import entrant
from tiltyard.sweeps.play.fixture import Fixture, named_scenario

for game in map(load_game, GAMES):
    entrants = [entrant(game.name, name) for name in game.agents]
    scenarios = [named_scenario(game, name) for name in game.default_scenarios]
    for scenario, first in [*((one, entrants[0]) for one in scenarios), *((scenarios[0], one) for one in entrants)]:
        fixture = Fixture(scenario, first, entrants[0] if game.players == 2 else None, 0, "test", swap_sides=False)
        play_pairs(CompiledEngine(60), fixture, fixture.seeds(range(1)))
    print(game.name)
"""
ROLL_DICE = "from tiltyard.sim.dice import agent_key; agent_key(1, 0)"


def test_no_game_or_agent_is_left_to_compile(pod, image):
    assert pod.exec("python", "-c", PLAY_EVERYTHING).stdout.split() == list(GAMES)
    assert pod.kernels() == image.kernels() != set()


def test_another_cpu_model_compiles_into_the_same_cache(pod, image):
    pod.exec("python", "-c", ROLL_DICE, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")
    assert pod.kernels() > image.kernels()


def test_the_default_command_runs_on_the_tested_libraries(pod):
    assert "tournament" in pod.exec(*json.loads(dict(instructions())["CMD"])).stdout
    installed = pod.exec("pip", "list", "--format=freeze").stdout.split()
    assert {f"{name}=={version(name)}" for name in ("tiltyard", "ray", "mlflow", "numba")} <= set(installed)
    pod.exec("pip", "check")


def test_rays_and_mlflows_outbound_calls_are_off(pod):
    script = """
import os
from mlflow.telemetry.utils import is_telemetry_disabled
from ray._common.usage import usage_lib

usage_lib.get_cloud_from_metadata_requests = lambda: "probed"
config = usage_lib.get_cluster_config_to_report(os.path.expanduser("~/ray_bootstrap_config.yaml"))
print(is_telemetry_disabled(), usage_lib.usage_stats_enabled(), config.cloud_provider)
print(usage_lib._usage_stats_report_url())
"""
    assert pod.exec("python", "-c", script).stdout.split() == ["True", "False", "None", "http://127.0.0.1:1"]
