"""Does `champion` hold on armies that it has never seen? See docs/games/game-trees.md.

Each army is one draw of `menagerie`, written out as a scenario of its own. A cell is one army and one opponent.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from tiltyard import sweeps
from tiltyard.agents.agent import load_game, player
from tiltyard.sim.dice import match_seeds, seed_stream
from tiltyard.sim.grid.state import TYPE_VALUES
from tiltyard.sweeps.stats.intervals import mean_of
from tiltyard.sweeps.stats.leaderboard import ScenarioPairing
from tiltyard.sweeps.store.files import to_yaml

WEAK, RECHECK_PAIRS = 0.6, 15  # a cell below this score is played again, on more and other seeds


def drawn_army(seed: int) -> str:
    game = load_game("skirmish")
    script = player(game.name, "attack-nearest")
    world = game.runner("menagerie").record(script.bind(), script.bind(), seed).world
    names, kinds = game.load_scenario("menagerie").model_dump()["units"], world["types"][0]
    rows = world["ground"][1 : world["height"] + 1].tolist()
    tiles = [["." if row >> x & 1 else "#" for x in range(world["width"])] for row in rows]
    for side, case in enumerate((str.upper, str.lower)):
        for x, y, kind in world["starts"][side, : world["army_size"][side]].tolist():
            tiles[y][x] = case(chr(kinds[kind]["symbol"]))
    units = {
        name: {"symbol": chr(kind["symbol"])} | {value: int(kind[value]) for value in TYPE_VALUES}
        for name, kind in zip(names, kinds, strict=False)
    }
    return to_yaml({"units": units, "map": "\n".join(map("".join, tiles))})


def cells(agent: str, opponents: list[str], scenarios: list[str], pairs: int, seed: int) -> list[ScenarioPairing]:
    agents = [{"name": "agent", "agent": agent}, *opponents]
    with tempfile.TemporaryDirectory() as home:
        spec = {"agents": agents, "challengers": ["agent"], "scenarios": scenarios}
        found = sweeps.tournament(spec, pairs=pairs, seed=seed, home=home)
    return [cell if cell.agent0 == "agent" else cell.turned() for cell in found.pairings_by_scenario]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agent", default="champion")
    parser.add_argument("--opponent", action="append", default=["tactics", "focus-fire"], help="a further one")
    parser.add_argument("--scenario", action="append", default=[], help="a further one")
    parser.add_argument("--armies", type=int, default=30)
    parser.add_argument("--pairs", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"army-{number}.yaml") for number in range(given.armies)]
        for path, seed in zip(
            paths, match_seeds(seed_stream(given.seed, "armies", ""), range(len(paths))), strict=True
        ):
            path.write_text(drawn_army(int(seed)))
        found = cells(given.agent, given.opponent, [*map(str, paths), *given.scenario], given.pairs, given.seed)
        scores = {opponent: [cell.score for cell in found if cell.agent1 == opponent] for opponent in given.opponent}
        for opponent, own in (scores | {"all": [*np.mean([*scores.values()], axis=0)]}).items():
            mean = mean_of(np.array(own))
            print(f"against {opponent}: {mean.value:.1%} ({mean.low or 0:.1%} to {mean.high or 0:.1%} over armies)")
        for cell in found:
            if cell.score < WEAK:
                (again,) = cells(given.agent, [cell.agent1], [cell.scenario], RECHECK_PAIRS, given.seed + 1)
                print(
                    f"{Path(cell.scenario).name} against {cell.agent1}: {cell.score:.0%}, and then {again.score:.0%} "
                    f"({again.score_low:.0%} to {again.score_high:.0%}), {again.wins}-{again.draws}-{again.losses}"
                )
            elif cell.scenario in given.scenario:
                print(f"{cell.scenario} against {cell.agent1}: {cell.wins}-{cell.draws}-{cell.losses}")


if __name__ == "__main__":
    main()
