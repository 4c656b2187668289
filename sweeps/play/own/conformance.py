"""The conformance checks on a user's compiled rules, in a process that checks bounds."""

from collections.abc import Sequence
from functools import partial
from itertools import product

from ....agents.agent import load_game
from ....sim.conformance import CHECKS
from ..fixture import NamedScenario
from .process import Context, ProcessError, supervisor, time_limit

_SECONDS = 120  # for one check, which may have to compile


def faults_of_rules(scenarios: Sequence[NamedScenario], context: Context) -> list[str]:
    """Each distinct fault, with where it first arose."""
    name, faults = scenarios[0].game, dict[str, str]()
    for scenario, agent, check in product(scenarios, load_game(name).agents, range(len(CHECKS))):
        limit = time_limit(_SECONDS, f"It took over {_SECONDS} s.")
        try:
            supervisor(context).process(name).call(partial(_check, check, scenario, agent), limit)
        except ProcessError as error:
            promise = (CHECKS[check].__doc__ or "").strip()
            cause = str(error).replace("tiltyard.sim.stepper.RulesError: ", "")
            faults.setdefault(cause, f"With {agent} on {scenario.label}, this does not hold: {promise}\n{cause}")
            if error.has_ended:
                break
    return [*faults.values()]


def _check(check: int, scenario: NamedScenario, agent: str) -> None:
    game = load_game(scenario.game)
    CHECKS[check](game, scenario.definition, game.agents[agent])
