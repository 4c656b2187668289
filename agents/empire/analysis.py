"""The search run from Python on single positions, to time it and to look inside."""

from dataclasses import dataclass

from ...sim.agent import Parameters
from ...sim.dice import match_seeds, seed_stream
from ...sim.kernel import Record
from ...sim.match import new_record
from ..agent import load_game, player
from ..benchmark import Benchmark, Work
from .search import PLAN, plan_turn

_OPENING_TURNS = 10  # about as long as the armies take to meet
_MATCHES_FOR_A_POSITION = 50  # the most that are tried
_BENCH_POSITIONS = 64


@dataclass(frozen=True)
class Position:
    state: Record
    world: Record


def analyse(position: Position, parameters: Parameters, *, key: int = 0, prune: bool = True) -> Record:
    """The PLAN that `hierarchical` makes for the side to move: its lines, their values and the work that they took."""
    plan = new_record(PLAN)
    plan_turn(position.state, position.world, key, parameters.pack(), plan, prune)
    return plan


def midgame_positions(scenario: str, count: int, seed: int = 0) -> list[Position]:
    """Positions from after the opening in which no piece has fallen yet, each from a self-play match of its own."""
    runner = load_game("empire").runner(scenario)
    bound_agents = [player("empire", "hierarchical(depth=2)").bind() for _ in range(2)]
    positions = []
    for match in match_seeds(seed_stream(seed, "positions", scenario), range(count * _MATCHES_FOR_A_POSITION)):
        frames = runner.states(bound_agents[0], bound_agents[1], match)[:-1]
        whole = frames[(frames.turn >= _OPENING_TURNS) & (frames.alive == frames.alive[0]).all(axis=1)]
        if len(whole):
            positions.append(Position(whole[match % len(whole)], runner.world.copy()))
        if len(positions) == count:
            return positions
    raise ValueError(f"{scenario} seldom reaches turn {_OPENING_TURNS} with every piece alive.")


def turn_benchmark(name: str, scenario: str, agent: str) -> Benchmark:
    def prepare() -> Work:
        positions = midgame_positions(scenario, _BENCH_POSITIONS)
        parameters = player("empire", agent).parameters

        def search(numbers: range) -> dict[str, int]:
            plans = (analyse(positions[number % len(positions)], parameters, key=number) for number in numbers)
            return {"turns": len(numbers), "states": sum(int(plan.states) for plan in plans)}

        return search

    return Benchmark(name, f"whole turns of {agent} in mid-game positions of {scenario}", prepare)
