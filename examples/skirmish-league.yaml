# tiltyard tournament examples/skirmish-league.yaml
game: skirmish
scenarios: [7v7, archer-ambush, random]
agents: [champion, attack-nearest, attack-move, focus-fire, tree(rater=net)]
challengers: [champion]
pairs: 50
seed: 1
