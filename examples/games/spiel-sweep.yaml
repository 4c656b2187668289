game: spiel.py:play
scenarios: [connect_four]
agent: mcts(simulations=50, exploration=20)
opponents: [mcts(simulations=50)]
space:
  exploration: {low: 0.1, high: 20, log: true}
matches: 600
holdout_pairs: 200
