description: Fifty marines a side, scattered over their own quarter of the field, and twenty sheep.
width: 1024
height: 768
time_limit: 2400
marines: 50
hp: 80
min_damage: 5
max_damage: 7
range: 64
# No source confirms the values from here on.
armour: 0
cooldown: 8
speed: 3
radius: 4
sheep: 20
sheep_speed: 1
sheep_turn: 32
