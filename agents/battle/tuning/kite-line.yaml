# Looks for better defaults for kite-line.
game: battle
agent: kite-line
opponents: [potential-field, squads, line, grid-advance, swarm]
space:
  room: {low: 8, high: 40, step: 1}
  cohesion: {low: 0, high: 1, step: 0.02}
  lead: {low: 1, high: 50, step: 1}
  inside: {low: 0, high: 12, step: 0.5}
  outside: {low: 0, high: 30, step: 1}
  caution: {low: 0, high: 1, step: 0.05}
objective: margin
matches: 8000
holdout_pairs: 200
