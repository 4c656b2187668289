"""Each game's playthrough: one small match as text, so that a changed rule shows as a readable diff.

`make signatures` stores new ones. A unit is named by its side, a or b, and its number.
"""

import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from pathlib import Path
from typing import Any

from tiltyard.agents.agent import GAMES, load_game, player
from tiltyard.sim.battle import state as battle
from tiltyard.sim.bits import members
from tiltyard.sim.economy import state as economy
from tiltyard.sim.empire.diagram import diagram
from tiltyard.sim.empire.state import SIZE
from tiltyard.sim.game import Game
from tiltyard.sim.grid import state as grid
from tiltyard.sim.grid.minirts.state import ATTACK_MOVE
from tiltyard.sim.kernel import Record
from tiltyard.sim.match import ENDINGS, new_record, result_type
from tiltyard.sim.stepper import Stepper

# describe(state, orders, side, unit) words how a unit stands, and its order.
type Describe = Callable[[Record, Record, int, int], tuple[str, str]]

SEED = 1
_EMPIRE_MOVES = ("stay", "left", "right", "up", "down")


def playthrough_file(name: str) -> Path:
    return Path(__file__).parent / "games" / name / "playthrough.txt"


def playthrough(name: str) -> str:
    if name not in _WRITERS:
        raise LookupError(f"{name} has no playthrough. Add one to tests/playthroughs.py, and run `make signatures`.")
    game = load_game(name)
    lines = [f"{name}, rules version {game.rules_version}, seed {SEED}", *_WRITERS[name](game)]
    return "".join(f"{line.rstrip()}\n" for line in lines)


def _skirmish(game: Game) -> Iterator[str]:
    rows = ["R....#...", ".M...#.m.", "........r"]
    scenario = {"map": "\n".join(rows), "units": {"melee": {"hp": 30}, "ranged": {"hp": 20}}}
    match = yield from _record(game, scenario, "focus-fire", "attack-nearest")
    yield from ["Each unit has its x,y, its hit points and, if it is ready, its order.", "", *rows, ""]
    yield from _decisions(match, "cycle", match.states.tick, _on_grid)


def _minirts(game: Game) -> Iterator[str]:
    rows = ["....S...............", "H..K..........t....h", "...............s...."]
    lanes = {name: {"post": [4, y], "route": [[10, y]]} for y, name in enumerate(("north", "middle", "south"))}
    scenario = {"map": "\n".join(rows), "lanes": lanes, "fog": True, "units": {"headquarters": {"hp": 90}}}
    match = yield from _record(game, scenario, "attack-middle", "defend-middle")
    yield "Each unit has its x,y, its hit points and any new order. A ? marks one that its enemy does not see."
    yield from ["", *rows, ""]
    scratch = new_record(game.rules.SCRATCH)

    def describe(state: Record, orders: Record, side: int, unit: int) -> tuple[str, str]:
        seen = unit in members(game.rules.shown(state, match.world, scratch, 1 - side)["alive"][side])
        status, order = _on_grid(state, orders, side, unit)
        return status if seen else f"?{status}", order

    yield from _decisions(match, "cycle", match.states.tick, describe)


def _on_grid(state: Record, orders: Record, side: int, unit: int) -> tuple[str, str]:
    goal = f"{orders.x[unit]},{orders.y[unit]}"
    wordings = {
        grid.WAIT: "",
        grid.HOLD: "hold",
        grid.MOVE: f"move {goal}",
        grid.ATTACK: f"attack {_name(1 - side, orders.target[unit])}",
        ATTACK_MOVE: f"attack {goal}",
    }
    return f"{state.x[side, unit]},{state.y[side, unit]} {state.hp[side, unit]}hp", wordings[orders.verb[unit]]


def _battle(game: Game) -> Iterator[str]:
    scenario = {"width": 128, "height": 64, "marines": 2, "sheep": 1, "hp": 16, "range": 40, "cooldown": 4}
    match = yield from _record(game, scenario, "attack-nearest", "attack-nearest")
    yield "Each marine has its x,y in sixteenths of a point, its hit points, and its order to step or to fire."
    yield ""

    def describe(state: Record, orders: Record, side: int, unit: int) -> tuple[str, str]:
        step = f"step {orders.dx[unit]},{orders.dy[unit]} " if orders.dx[unit] or orders.dy[unit] else ""
        fire = "" if orders.target[unit] == battle.NOBODY else f"fire {_name(1 - side, orders.target[unit])}"
        return f"{state.x[side, unit]},{state.y[side, unit]} {state.hp[side, unit]}hp", step + fire

    sheep = [f"{state.x[battle.SHEEP, 0]},{state.y[battle.SHEEP, 0]}" for state in match.states]
    yield from _decisions(match, "tick", match.states.tick, describe, sheep=sheep)


def _empire(game: Game) -> Iterator[str]:
    match = yield from _record(game, {"pieces": 2, "cities": 4, "turn_limit": 28}, "hierarchical", "greedy")
    yield "Each piece has its column,row, its strength and, in its side's turn, its move."
    yield from ["", *diagram(match.states[0], match.world).splitlines(), ""]

    def describe(state: Record, orders: Record, side: int, piece: int) -> tuple[str, str]:
        row, column = divmod(state.square[side, piece], SIZE)
        move = _EMPIRE_MOVES[orders.move[piece]] if state.turn % 2 == side else ""
        return f"{column},{row} s{state.strength[side, piece]}", move

    cities = [" v ".join(str(int(owned).bit_count()) for owned in state.cities) for state in match.states]
    yield from _decisions(match, "turn", match.states.turn, describe, cities=cities)
    yield from ["", *diagram(match.states[-1], match.world).splitlines()]


def _economy(game: Game) -> Iterator[str]:
    """The whole order is one decision, so each line comes from playing the order up to that action."""
    yield "Each action has the frame in which it starts, and what is left once it has been paid for."
    for race, order in {
        "terran-450": "scv scv barracks supply-depot refinery scv marine factory marine machine-shop siege-tank",
        "protoss-450": "probe probe pylon probe gateway assimilator cybernetics-core zealot dragoon dragoon",
        "zerg-450": "drone drone drone spawning-pool overlord extractor zergling zergling hydralisk-den hydralisk",
    }.items():
        scenario, names = game.load_scenario(race), order.split()
        rows = [["action", "frame", "minerals", "gas", "supply"]]
        for length, name in enumerate(names, 1):
            match = Stepper(game, scenario, SEED)
            for side in match.decisions(1):
                for action in names[:length]:
                    economy.build(match.orders[side], [*scenario.actions].index(action))
            after, frame = match.state.economy, match.state.start_frames[length - 1]
            stock = [f"{amount / economy.RESOURCE_PARTS:.2f}" for amount in (after.minerals, after.gas)]
            supply = " of ".join(f"{amount / economy.SUPPLY_PARTS:g}" for amount in (after.supply_used, after.supply))
            rows.append([name, "skipped" if frame == economy.SKIPPED else str(frame), *stock, supply])
        game.rules.judge(match.state, match.world, result := new_record(result_type(game.rules)))
        yield from ["", race, *_aligned(rows), f"Army strength {result.margin:g} in frame {result.ticks}."]


def _record(game: Game, scenario: dict[str, Any], *agents: str) -> Generator[str, None, Any]:
    """Yields a line that names the agents, and returns their match."""
    yield f"{agents[0]} (a) against {agents[1]} (b)"
    bound_agents = [player(game.name, agent).bind() for agent in agents]
    return game.runner(game.scenario.model_validate(scenario)).record(*bound_agents, SEED)


def _decisions(match: Any, clock: str, times: Iterable[int], describe: Describe, **more: list[str]) -> Iterator[str]:
    """A line for each decision and one for the end, with a column for each unit and each of `more`; then the result."""
    units = [(side, unit) for side in range(2) for unit in members(match.states[0].alive[side])]
    rows = [[clock, *(_name(*unit) for unit in units), *more]]
    for frame, (time, state, *others) in enumerate(zip(times, match.states, *more.values(), strict=True)):
        cells = dict.fromkeys(units, "-")
        for side in range(2):
            for unit in members(state.alive[side]):
                status, order = describe(state, match.orders[frame, side], side, unit)
                cells[side, unit] = status if frame == len(match.states) - 1 else f"{status} {order}"
        rows.append([str(time), *cells.values(), *others])
    yield from _aligned(rows)
    result = match.final
    yield ""
    yield f"Ended by {ENDINGS[result['ended']]}. Side a scores {result['score']:g}, with margin {result['margin']:+g}."


def _name(side: int, unit: int) -> str:
    return f"{'ab'[side]}{unit}"


def _aligned(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(len(cell.rstrip()) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(cell.rstrip().ljust(width) for cell, width in zip(row, widths, strict=True))


_WRITERS = {"skirmish": _skirmish, "minirts": _minirts, "battle": _battle, "empire": _empire, "economy": _economy}

if __name__ == "__main__":
    for name in sys.argv[1:] or GAMES:
        playthrough_file(name).write_text(playthrough(name))
