# Looks for better defaults for naive-mcts. A smaller budget makes it affordable.
game: skirmish
agent: naive-mcts(budget=2000, rater=net)
opponents: [champion(budget=1000), tactics, focus-fire]
scenarios: [7v7]
objective: margin
matches: 1000
holdout_pairs: 15
