description: Four pieces a side and six free cities, mirrored and drawn from the seed.
pieces: 4
cities: 6
min_strength: 3
max_strength: 6
turn_limit: 80
