# Looks for better defaults for portfolio. A smaller budget makes it affordable.
game: skirmish
agent: portfolio(budget=2000, rater=net)
opponents: [champion(budget=2000), tactics, focus-fire]
scenarios: [7v7, random]
objective: margin
matches: 1600
holdout_pairs: 20
