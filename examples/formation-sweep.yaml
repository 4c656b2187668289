# tiltyard sweep examples/formation-sweep.yaml
# With no `space`, all eight parameters are searched over their whole ranges.
game: battle
agent: formation
opponents: [line, squads]
objective: margin  # unlike the score, it tells a narrow defeat from a rout
trials: 800
pairs: 32
holdout_pairs: 1000
