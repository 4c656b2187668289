# tiltyard sweep examples/grid-sweep.yaml
# Which grid serves `counter` best when it uses the paper's model?
game: minirts
scenarios: [fog]
agent: counter(identifier=grid)
opponents: [attack-north, attack-middle, attack-south, defend-north, defend-middle, defend-south, switcher]
space:
  columns: {low: 3, high: 22}
  rows: {low: 3, high: 22}
  states: {low: 2, high: 24}
  measure: [percent, count]
trials: 40
pairs: 20
holdout_pairs: 200
