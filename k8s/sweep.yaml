# The RayJob's sweep, small enough for a first try. The heads see this file as /specs/sweep.yaml.
game: battle
agent: formation
opponents: [line, squads]
objective: margin
trials: 40
pairs: 8
holdout_pairs: 100
