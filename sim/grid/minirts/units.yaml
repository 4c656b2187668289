# The unit types of minirts. On a map, a type's symbol is upper case for side 0 and lower case for side 1.
scout:
  symbol: s
  hp: 20
  armour: 0
  damage: 4
  range: 2
  sight: 9
  step_cycles: 2
  attack_cycles: 3
trooper:
  symbol: t
  hp: 40
  armour: 0
  damage: 10
  range: 3
  sight: 5
  step_cycles: 2
  attack_cycles: 3
tank:
  symbol: k
  hp: 80
  armour: 3
  damage: 22
  range: 4
  sight: 5
  step_cycles: 3
  attack_cycles: 6
# It neither moves nor fires, so only hp, armour and sight matter.
headquarters:
  symbol: h
  hp: 600
  armour: 4
  damage: 0
  range: 1
  sight: 7
  step_cycles: 1
  attack_cycles: 1
