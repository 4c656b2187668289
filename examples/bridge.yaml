# tiltyard tournament --scenario examples/bridge.yaml
description: Pikemen and archers hold a bridge against knights.
time_limit: 3000
units:
  pikeman: # a new type needs every value
    symbol: p
    hp: 50
    armour: 1
    damage: 9
    piercing: 2
    range: 2
    reaction: 6
    priority: 60
    step_cycles: 18
    attack_cycles: 36
side1: # changes for one side only
  knight: {hp: 80}
map: |
  .......##.......
  .R..P..##....k..
  ....P........k..
  .R..P........k..
  .......##.......
  .......##.......
