# Looks for better defaults for champion's script.
game: skirmish
agent: champion(budget=0)
opponents: [attack-nearest, attack-move, focus-fire]
scenarios: [7v7, archer-ambush, random]
space:
  melee_wait: {low: 0, high: 8}
  ranged_wait: {low: 0, high: 8}
  melee_bias: {low: -60, high: 60}
  ranged_bias: {low: -60, high: 60}
  melee_flee: {low: 0, high: 60}
  ranged_flee: {low: 0, high: 60}
  finish: {low: 0, high: 40}
  relief: {low: 0, high: 40}
  pull: {low: 0, high: 20}
objective: margin
matches: 100000
holdout_pairs: 2000
