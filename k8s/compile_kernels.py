"""Fill the kernel cache for every game and built-in agent. The Dockerfile runs this."""

from tiltyard.agents.agent import GAMES, load_game, player
from tiltyard.sim.dice import match_seeds, seed_stream
from tiltyard.sim.game import Game


def compile_game(game: Game) -> None:
    seeds = match_seeds(seed_stream(0, "compile", game.name), range(1))
    first = player(game.name, game.default_agents[0]).bind()
    # Laying out a scenario and filming a match call kernels that the match loop does not.
    for scenario in game.default_scenarios:
        runner = game.runner(scenario)
        runner.states(first, player(game.name, game.default_agents[0]).bind(), int(seeds[0]))
    for name in game.agents:
        runner.play(player(game.name, name).bind(), first, seeds[:0])


if __name__ == "__main__":
    for name in GAMES:
        print(f"Compiling {name}", flush=True)
        compile_game(load_game(name))
