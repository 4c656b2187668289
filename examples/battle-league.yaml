# tiltyard tournament examples/battle-league.yaml
game: battle
agents:
  - attack-nearest
  - potential-field
  - squads
  - line
  - grid-advance
  - swarm
  - kite-line
  - formation
  - name: swept  # what examples/formation-sweep.yaml finds
    agent: formation
    params: {spacing: 19, line_gap: 6, wedge: -5, speed: 3, groups: 2, per_line: 46, selection: leader, combat: border}
  - adaptive
  - champion
pairs: 150
