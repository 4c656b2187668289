"""A game that is kept alive. An agent is a file that holds its strength."""

import json
import random
import sys
from pathlib import Path

from naps import nap

for match in map(json.loads, sys.stdin):
    nap()
    dice = random.Random(match["seed"])
    first, second = (float(Path(agent["name"]).read_text()) * dice.random() for agent in match["agents"])
    print(json.dumps({"score": int(first > second), "margin": first - second}), flush=True)
