description: Mirrored armies of three unit types whose values are drawn from the seed, as are the map and their size.
width: 24
height: 14
rocks: 0.05
min_units: 3
max_units: 12
units:
  beast: {symbol: b, hp: 80, armour: 1, damage: 8, piercing: 4, range: 2, reaction: 8, priority: 58, step_cycles: 14, attack_cycles: 35}
shares: {melee: 1, ranged: 1, beast: 1}
ranges:
  melee: {hp: [30, 250], armour: [0, 6], damage: [4, 30], piercing: [1, 10], step_cycles: [6, 30], attack_cycles: [15, 60]}
  ranged: {hp: [20, 120], armour: [0, 3], damage: [2, 16], piercing: [2, 10], range: [2, 8], step_cycles: [6, 30], attack_cycles: [15, 90]}
  beast: {hp: [20, 250], armour: [0, 6], damage: [2, 30], piercing: [1, 10], range: [1, 8], step_cycles: [5, 32], attack_cycles: [12, 90]}
