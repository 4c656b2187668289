game: spiel.py:play
scenarios: [connect_four]
agents:
  - random
  - mcts(simulations=10)
  - mcts(simulations=30)
  - mcts(simulations=100)
pairs: 50
