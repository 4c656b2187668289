# tiltyard sweep agents/economy/tuning/paper-annealer.yaml
# Finds the candidate `swept` of the study `planner`. It has the scenarios, evaluations and trials that
# examples/annealing-sweep.yaml gives to `annealer`. `patience` is as large as the budget, so no run stops early.
game: economy
agent:
  agent: paper-annealer
  params:
    evaluations: 120000
    patience: 120000
scenarios: [zerg-450, zerg-800, protoss-800, terran-1200]
space:
  temperature: {low: 0.003, high: 0.5, log: true}
  cooling: {low: 0.9, high: 1}
  plateau: {low: 5, high: 2000, log: true}
  slope: {low: 0.2, high: 10, log: true}
  swap: {low: 0.2, high: 1}
  room: {low: 1, high: 8}
trials: 60
pairs: 4
in_flight: 4
finalists: 4
pick_pairs: 10
holdout_pairs: 20
