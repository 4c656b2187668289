# tiltyard sweep examples/trivial-sweep.yaml --json
# The matches cost next to nothing, so this times the sweep itself: Optuna, Ray, Parquet and MLflow.
agent: attack-move
opponents: [attack-nearest]
scenarios: [1v1]
trials: 200
pairs: 2
holdout_pairs: 100
