"""The agents of `minirts`."""

from ...sim.agent import Agent
from ...sim.grid.minirts import GAME as RULES_ONLY
from ...sim.grid.minirts.scenario import STANDARD_STRATEGIES
from ..benchmark import Benchmark, match_benchmark
from ..envs.benchmark import env_benchmark
from ..policy import with_policy
from . import benchmark
from .counter import COUNTER_MEMORY, CounterParameters, counter, guesses
from .experience import SHIPPED
from .strategies import PLAN, StrategyParameters, SwitcherParameters, coded, fixed, switcher


def _standard(name: str) -> Agent:
    stance, _, lane = name.partition("-")
    summary = f"Attacks along the {lane} lane." if stance == "attack" else f"Guards the post of the {lane} lane."
    return Agent(name, summary, fixed, memory=PLAN.itemsize, data=lambda _: coded(name))


AGENTS = [
    *map(_standard, STANDARD_STRATEGIES),
    Agent(
        "strategy",
        "Follows any strategy that the scenario defines.",
        fixed,
        StrategyParameters,
        PLAN.itemsize,
        data=lambda parameters: coded(parameters.name),
        check=StrategyParameters.check,
    ),
    Agent("switcher", "Changes among the strategies at seeded times.", switcher, SwitcherParameters, PLAN.itemsize),
    Agent(
        "counter",
        "Scouts, identifies the enemy's strategy, and follows the counter-strategy.",
        counter,
        CounterParameters,
        COUNTER_MEMORY.itemsize,
        data=CounterParameters.data,
        models=SHIPPED,
        overlay=guesses,
        check=CounterParameters.check,
    ),
]

GAME = with_policy(RULES_ONLY.with_agents(AGENTS))

BENCHMARKS = [
    Benchmark("minirts", "all 36 pairings of the six strategies on fog", benchmark.scripted_matches),
    match_benchmark("minirts-counter", "minirts", "fog", "counter", "switcher"),
    Benchmark("identify", "an 11 x 11 x 9 grid model, in the open", lambda: benchmark.identifications("grid", False)),
    Benchmark("identify-fog", "the same under patches of fog", lambda: benchmark.identifications("grid", True)),
    Benchmark("identify-filter", "the filter under patches of fog", lambda: benchmark.identifications("filter", True)),
    env_benchmark("env-minirts", "minirts", "fog", "switcher"),
]
