# A minirts scenario with a lane and two strategies of its own, beside the standard ones.
#   tiltyard learn --scenario examples/pincer.yaml --name pincer
#   tiltyard tournament --game minirts --scenario examples/pincer.yaml --agent "strategy(name=pincer)" \
#     --agent "strategy(name=lurk)" --agent "counter(model=tiltyard-runs/runs/pincer)"
description: The standard field under fog, with a pincer attack and an army that hides behind the posts.
fog: true
lanes:
  rear: {post: [6, 8], route: [[21, 10]]}
strategies:
  pincer: {attack: [north, south], counter: attack-middle}
  lurk: {defend: rear, counter: attack-south}
