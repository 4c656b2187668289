# tiltyard sweep examples/counter-sweep.yaml
# Can other settings close the gap between `counter` with the naive identifier and with the filter?
game: minirts
scenarios: [fog]
agent: counter(identifier=naive)
opponents: [attack-north, attack-middle, attack-south, defend-north, defend-middle, defend-south, switcher]
space:
  zone_radius: {low: 3, high: 10}
  standoff: {low: 4, high: 14}
  wariness: {low: 0, high: 7}
  defend_after: {low: 1, high: 4}
  attack_after: {low: 1, high: 10}
  odds: {low: 1, high: 3}
trials: 120
pairs: 30
holdout_pairs: 500
