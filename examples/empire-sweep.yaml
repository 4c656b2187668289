# tiltyard sweep examples/empire-sweep.yaml
# Finds the settings that ship as the empire agent `champion`.
game: empire
agent: hierarchical(depth=4)
opponents:
  - hierarchical(depth=4)
  # A harder opponent tells good settings apart once they all beat the paper's.
  - hierarchical(depth=4, commanders=4, reach=0)
space:
  near_target: {low: 0, high: 20, step: 0.5}
  cities: {low: 0, high: 50, step: 1}
  strength: {low: 0, high: 50, step: 1}
  pieces: {low: 0, high: 50, step: 1}
  near_city: {low: 0, high: 10, step: 0.5}
  near_enemy: {low: 0, high: 10, step: 0.5}
  enemy_strength: {low: 0, high: 20, step: 0.5}
  radius: {low: 0, high: 6}
  travel: {low: 0, high: 4, step: 0.25}
  commanders: {low: 1, high: 4}
  reach: {low: 0, high: 3}
objective: margin
trials: 300
pairs: 48
holdout_pairs: 500
