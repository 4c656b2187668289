# The unit types of every grid scenario: the footman, archer and knight of Wargus 2.1.
# On a map, a type's symbol is upper case for side 0 and lower case for side 1.
melee:
  symbol: m
  hp: 60
  armour: 2
  damage: 6
  piercing: 3
  range: 1
  reaction: 6
  priority: 60
  step_cycles: 16
  attack_cycles: 26
ranged:
  symbol: r
  hp: 40
  armour: 0
  damage: 3
  piercing: 6
  range: 4
  reaction: 7
  priority: 55
  step_cycles: 16
  attack_cycles: 66
knight:
  symbol: k
  hp: 90
  armour: 4
  damage: 8
  piercing: 4
  range: 1
  reaction: 6
  priority: 63
  step_cycles: 12
  attack_cycles: 26
