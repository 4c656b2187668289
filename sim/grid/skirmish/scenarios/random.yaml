description: A mirrored map and mirrored armies, drawn from the seed.
width: 20
height: 14
rocks: 0.1
min_units: 4
max_units: 10
shares: {melee: 4, ranged: 3, knight: 1}
