# tiltyard tournament examples/league.yaml
game: skirmish
scenarios:
  - 7v7
  - archer-ambush
  - random(min_units=12, max_units=20)
agents:
  - attack-nearest
  - focus-fire
  - attack-move
  - {name: patient, agent: attack-move, params: {period: 400}}
pairs: 500 # for each pairing and scenario; a pair is one seed played from both sides
seed: 1
# challengers: [patient]   # a gauntlet: only these play, against the rest
