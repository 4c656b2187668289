"""What the standings so far, in the terminal and in MLflow, cost a tournament's speed."""

import argparse
import tempfile
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np

from tiltyard import sweeps
from tiltyard.cluster import connect
from tiltyard.sweeps.jobs.live import Live
from tiltyard.sweeps.ratings import counting
from tiltyard.sweeps.stats.intervals import mean_of
from tiltyard.sweeps.tracking.tracker import Tracker


def play_seconds(home: str, pairs: int, is_live: bool) -> float:
    with ExitStack() as stack:
        if not is_live:
            stack.enter_context(patch.object(Live, "offer", lambda *_: None))
            stack.enter_context(patch.object(Tracker, "start", lambda _: None))
            stack.enter_context(patch.object(counting, "_rounds", lambda window, _: [window]))
        return sweeps.tournament(pairs=pairs, home=home).play_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=3000)
    parser.add_argument("--repeats", type=int, default=6)
    given = parser.parse_args()
    with connect(), tempfile.TemporaryDirectory() as home:
        play_seconds(home, 100, is_live=True)
        costs = []
        for repeat in range(given.repeats):
            seconds = {is_live: play_seconds(home, given.pairs, is_live) for is_live in (repeat % 2, 1 - repeat % 2)}
            print(f"With standings {seconds[True]:.2f} s, and without {seconds[False]:.2f} s.")
            costs.append(seconds[True] / seconds[False] - 1)
    cost = mean_of(np.array(costs))
    print(f"They cost {cost.value:+.1%} ({cost.low:+.1%} to {cost.high:+.1%}).")


if __name__ == "__main__":
    main()
