"""A referee for Nim. Each bot is a program that reads the number of stones left and answers 1, 2 or 3."""

import argparse
import json
import random
import subprocess
import sys

parser = argparse.ArgumentParser()
parser.add_argument("bots", nargs=2)
parser.add_argument("--seed", type=int)
given = parser.parse_args()


def play():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    bots = [subprocess.Popen([sys.executable, bot], **pipes) for bot in given.bots]
    stones, turns = random.Random(given.seed).randrange(10, 40), 0
    while stones > 0:
        side = turns % 2
        try:
            print(stones, file=bots[side].stdin, flush=True)
            taken = bots[side].stdout.readline().strip()
        except BrokenPipeError:
            taken = ""
        if taken not in ("1", "2", "3"):
            return {"forfeit": side, "reason": f"It answered {taken!r}."}
        print(f"Side {side} takes {taken} of {stones}.")
        stones, turns = stones - int(taken), turns + 1
    return {"score": 1 - side, "ticks": turns}  # whoever takes the last stone wins


print(json.dumps(play()))
