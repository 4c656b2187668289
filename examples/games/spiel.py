"""Any two-player OpenSpiel game, named by the scenario, between MCTS bots. It needs `pip install open_spiel`."""

import pyspiel

TILTYARD = {
    "agents": {
        "mcts": {
            "simulations": {"default": 50, "low": 2, "high": 10_000},
            "exploration": {"default": 2.0, "low": 0, "high": 20},
        },
        "random": {},
    },
    "scenarios": ["connect_four", "breakthrough", "tic_tac_toe"],
}


def bot(game, agent, side, seed):
    if agent.name == "random":
        return pyspiel.make_uniform_random_bot(side, seed)
    rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
    exploration, simulations = agent.params["exploration"], agent.params["simulations"]
    return pyspiel.MCTSBot(game, rollouts, exploration, simulations, 1000, True, seed, False)


def play(match):
    game = pyspiel.load_game(match.scenario.name)
    state = game.new_initial_state()
    bots = [bot(game, agent, side, match.seed ^ side) for side, agent in enumerate(match.agents)]
    returns = pyspiel.evaluate_bots(state, bots, match.seed)
    return {"score": (returns[0] + 1) / 2, "ticks": state.move_number()}
