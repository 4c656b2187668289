"""On a head, `python tuner_cost.py WORKERS MATCHES` prints how busy a sweep keeps workers whose matches take a second.

The driver is real. One actor stands in for the workers: it plays a quick game, and answers as late as they would.
"""

import asyncio
import json
import math
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import ray
from driver_cost import standing_in, wait_for_one_worker

from tiltyard import sweeps
from tiltyard.cluster import connect
from tiltyard.sweeps.play.batch import Batch

NAMES = [f"x{copy}_{axis}" for copy in range(5) for axis in range(2)]
SPEC = {
    "game": f"{Path(__file__).parents[2]}/scripts/tuning_problems.py:play",
    "agent": "tuned",
    "opponents": ["fixed"],
    "scenarios": ["rosenbrock5"],
    "space": {name: {"low": -1.0, "high": 1.0} for name in NAMES},
    "holdout_pairs": 2,
}
SECONDS_FOR_A_PAIR = 2


class SlowWorkers:
    def __init__(self):
        self._free_at = {}

    async def greet(self):
        return ray.get_runtime_context().get_node_id(), "node", None

    async def run(self, worker, task, sent):
        if not isinstance(task, Batch):
            return task()
        room, work = math.ceil(task.seconds / SECONDS_FOR_A_PAIR), []
        for fixture, pairs in task.work:
            if room:
                work.append((fixture, pairs[:room]))
                room -= len(pairs[:room])
        played = replace(task, work=work, seconds=60)()
        seconds = SECONDS_FOR_A_PAIR * sum(played.pairs)
        self._free_at[worker] = end = max(self._free_at.get(worker, 0), sent) + seconds
        await asyncio.sleep(end - time.monotonic())
        return replace(played, seconds=seconds)


def measure(workers, matches):
    with connect("auto"), tempfile.TemporaryDirectory() as home:
        wait_for_one_worker()
        actor = ray.remote(num_cpus=1, max_concurrency=4 * workers)(SlowWorkers).remote()
        ray.get(actor.greet.remote())
        with standing_in(actor, workers):
            result = sweeps.sweep(SPEC, matches=matches, home=home, workers=workers, address="auto")
    busy = result.matches / workers / result.search_seconds
    return {"matches": result.matches, "trials": result.trials, "seconds": result.search_seconds, "busy": busy}


if __name__ == "__main__":
    print(json.dumps(measure(*map(int, sys.argv[1:]))))
