# tiltyard plan examples/plan.yaml
race: protoss(dark-templar.gas=125)  # a name or a file, with overrides
seconds: 800
objective: attack                    # or dps, or mix; for the quickest way to an army, `army: {dragoon: 6}`
income: saturating
bases: 1
walk: 60                             # frames
agent: annealer
restarts: 4
