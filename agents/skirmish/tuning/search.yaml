# Looks for better defaults for champion's search. A smaller budget makes it affordable.
game: skirmish
agent: champion(budget=3000)
opponents: [attack-move, focus-fire, tree(rater=net)]
scenarios: [7v7]
space:
  horizon: {low: 15, high: 150, step: 5}
  gain: {low: 0, high: 0.2, step: 0.01}
  trust: {low: 0, high: 1, step: 0.1}
  recall: {low: 0.7, high: 1, step: 0.05}
  hunch: {low: 0, high: 2, step: 0.1}
  prior: {low: 0, high: 10}
  narrowing: {low: 0, high: 6}
objective: margin
matches: 1200
holdout_pairs: 60
