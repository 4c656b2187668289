# The sweep whose best.yaml holds the defaults of champion's script.
game: skirmish
agent: champion(budget=0, melee_wait=4, ranged_wait=1, melee_bias=-16, ranged_bias=30, melee_flee=0, ranged_flee=20, finish=15, relief=12, pull=1)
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
sampler: cma-es
trials: 400
pairs: 40
prune: false
holdout_pairs: 1000
