# A minirts scenario with a lane and two strategies of its own, beside the standard ones.
#   tiltyard learn --scenario examples/pincer.yaml --name pincer
#   tiltyard tournament --game minirts --scenario examples/pincer.yaml --agent "strategy(name=pincer)" \
#     --agent "strategy(name=stay-home)" --agent "counter(model=tiltyard-runs/runs/pincer)"
description: The standard field under fog, with a pincer attack and a defence of the headquarters itself.
fog: true
lanes:
  home: {post: [6, 19], route: [[21, 19]]}
strategies:
  pincer: {attack: [north, south], counter: stay-home}
  stay-home: {defend: home, counter: attack-north}
