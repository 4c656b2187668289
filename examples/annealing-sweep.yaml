# tiltyard sweep examples/annealing-sweep.yaml
# Tunes the annealer at a fixed number of evaluations, on the scenarios that it finds hardest.
# The search starts from the values under `params`, which are round first guesses.
game: economy
agent:
  agent: annealer
  params:
    evaluations: 120000
    temperature: 0.5
    cooling: 0.95
    plateau: 0.02
    insert: 0.5
    delete: 0.5
    replace: 0.5
    swap: 0.5
    shift: 0.5
    haste: 1
scenarios: [zerg-450, zerg-800, protoss-800, terran-1200]
space:
  temperature: {low: 0.02, high: 2, log: true}
  cooling: {low: 0.9, high: 1}
  plateau: {low: 0.01, high: 0.1, log: true}
  insert: {low: 0.05, high: 1}
  delete: {low: 0.05, high: 1}
  replace: {low: 0, high: 1}
  swap: {low: 0, high: 1}
  shift: {low: 0, high: 1}
  haste: {low: 0, high: 1.5}
trials: 60
pairs: 4
in_flight: 4
finalists: 4
pick_pairs: 10
holdout_pairs: 20
