# tiltyard train examples/own-net.yaml
# A wider and deeper net, with two more inputs for each unit.
unit_layers: [48, 32]
army_layers: [32, 16]
inputs: unit_inputs.py:surroundings
scenarios: [7v7]
matches: 2000
scripts: [tactics, attack-move(period=20)]
registered_as: my-net
