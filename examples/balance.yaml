# tiltyard balance examples/balance.yaml
# Terran out-builds Protoss early on. What is the least change of prices that brings them within 5%?
races: [terran, protoss]
seconds: [450, 525]
agent: annealer(evaluations=20000)
runs: 10        # for each race and deadline
free:           # leave this out for the curves alone
  terran:
    firebat.minerals: {low: 50, high: 100, step: 5}
  protoss:
    zealot.minerals: {low: 60, high: 100, step: 5}
    gateway.frames: {low: 600, high: 900, step: 30}
tolerance: 0.05
trials: 24
trial_runs: 2
