# tiltyard train examples/train.yaml
# A net for one map. docs/guides/training.md lists every key.
kind: relational
scenarios: [bridge.yaml]
agents: [attack-move, focus-fire, tree, random]  # whose matches supply the positions
matches: 2000
scripts: [attack-move, focus-fire]  # who plays the rollouts that label them
rollouts: 4
epochs: 20
opponents: [tree(rater=net), tree(rater=sum), focus-fire]
pairs: 200
registered_as: bridge-net
