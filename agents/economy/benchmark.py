"""How fast whole orders are evaluated."""

from ...sim.economy import GAME
from ...sim.kernel import Record, compile_lock, kernel
from ...sim.match import new_record
from ..benchmark import Work
from .search import SEARCH, evaluate, open_search

DRAGOON_ORDER = (
    "probe probe probe probe pylon probe probe gateway probe assimilator probe probe cybernetics-core probe pylon "
    "probe gateway dragoon gateway dragoon dragoon probe gateway pylon probe dragoon dragoon dragoon"
)


@kernel
def _evaluate_again(search: Record, world: Record, times: int) -> int:
    """Returns the actions that were started."""
    search.trial, started = world.draft, 0
    open_search(search, world)
    for _ in range(times):
        evaluate(search, world, 0, True)
        started += search.trial_reach
    return started


def prepare_evaluations() -> Work:
    world, search = GAME.load_scenario(f"protoss-450(income=linear, draft={DRAGOON_ORDER})").world(), new_record(SEARCH)
    with compile_lock():
        _evaluate_again(search, world, 0)
    return lambda numbers: {"evaluations": len(numbers), "actions": _evaluate_again(search, world, len(numbers))}
