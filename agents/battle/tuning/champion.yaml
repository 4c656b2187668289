# Looks for better defaults for champion.
game: battle
agent: champion
opponents: [kite-line, line]
space:
  room: {low: 8, high: 40, step: 1}
  cohesion: {low: 0, high: 1, step: 0.02}
  lead: {low: 1, high: 50, step: 1}
  outside: {low: 0, high: 30, step: 1}
  discipline: {low: 0, high: 0.6, step: 0.01}
  fear: {low: 0, high: 1, step: 0.02}
  wounded_fear: {low: 0, high: 4, step: 0.1}
  reloading_fear: {low: 0, high: 4, step: 0.1}
  berth: {low: 0, high: 15, step: 0.5}
  respite: {low: 0, high: 6, step: 0.2}
  finishing: {low: 0, high: 4, step: 0.1}
  foresight: {low: 0, high: 1.5, step: 0.05}
objective: margin
matches: 6000
holdout_pairs: 200
