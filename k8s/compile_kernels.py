"""Fill the kernel cache for every game and built-in agent. The Dockerfile runs this."""

from tiltyard.agents.agent import agents_of, player
from tiltyard.sim.dice import match_seeds, seed_stream
from tiltyard.sim.game import GAMES, Game, load_game


def compile_game(game: Game) -> None:
    seeds = match_seeds(seed_stream(0, "compile", game.name), range(1))
    first = player(game.name, game.default_agents[0]).seat()
    # Laying out a scenario and filming a match call kernels that the match loop does not.
    for scenario in game.default_scenarios:
        table = game.table(scenario)
        table.film(first, player(game.name, game.default_agents[0]).seat(), int(seeds[0]))
    for name in agents_of(game.name):
        table.play(player(game.name, name).seat(), first, seeds[:0])


if __name__ == "__main__":
    for name in GAMES:
        print(f"Compiling {name}", flush=True)
        compile_game(load_game(name))
