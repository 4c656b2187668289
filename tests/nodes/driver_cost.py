"""On a head, `python driver_cost.py CASE WORKERS SECONDS` prints what the driver spends on a tournament of five.

The driver is the real one, with a pool of WORKERS and work for SECONDS. One actor on a real node stands in for all the
workers. It waits as long as each would, at the pace measured on this machine, and answers with a part as large.
"""

import asyncio
import itertools
import json
import math
import os
import sys
import tempfile
import time
from bisect import bisect_left
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import ray

from tiltyard.agents.agent import load_game
from tiltyard.cluster import connect
from tiltyard.sweeps.jobs.launch import start_job
from tiltyard.sweeps.jobs.reader import SpecReader
from tiltyard.sweeps.jobs.tournament import JOB
from tiltyard.sweeps.play.batch import Batch, Played, play_pairs
from tiltyard.sweeps.play.compiled import CompiledEngine
from tiltyard.sweeps.play.entrants import entrant
from tiltyard.sweeps.play.fixture import Entrant, metadata_of, named_scenario
from tiltyard.sweeps.ratings.round_robin import RoundRobin
from tiltyard.sweeps.specs.settings import Settings
from tiltyard.sweeps.store.parts import Encoded, Rows

CASES = {
    "scripts": ("skirmish", "7v7", "attack-nearest"),
    "battle": ("battle", "50v50", "attack-nearest"),
    "search": ("empire", "4v4", "hierarchical"),
}
LABELS = "abcde"
BUSY = 0.9


class StandIn:
    def __init__(self, fixture, sample, pace):
        self._pace, self._free_at, self._batches, random = pace, {}, 0, np.random.default_rng(0)
        self._sizes = sorted({round(1.2**power) for power in range(65)})
        self._parts = []
        for pairs in self._sizes:
            seeds, results = random.integers(2**63, size=pairs), random.choice(sample, 2 * pairs)
            batch = Batch([(fixture, range(pairs))], 0, None, may_share_part=True, wants_sums=True)
            self._parts.append(batch.hand_back([pairs], seeds, results, {})[1:])

    async def greet(self):
        return ray.get_runtime_context().get_node_id(), "node", None

    async def run(self, worker, task, sent):
        if not isinstance(task, Batch):
            return None
        room, played = max(int(task.seconds * self._pace), 1), []
        for _, pairs in task.work:
            if sum(played) < room:
                played.append(min(len(pairs), room - sum(played)))
        seconds = sum(played) / self._pace
        # A real worker would not have queued behind the others' calls. All nodes here read one clock.
        self._free_at[worker] = end = max(self._free_at.get(worker, 0), sent) + seconds
        self._batches += 1
        spans, (large, (sums,)) = task.spans(played), self._parts[bisect_left(self._sizes, sum(played))]
        # As large as real ones, but they do not tell of the pairs that they are counted as.
        all_sums = [sums._replace(lead=sums.lead[:pairs], margin=sums.margin[:pairs]) for pairs in played]
        if isinstance(large, Encoded):
            rows = Encoded(spans, large.parquet)
        else:
            cast = metadata_of([fixture for fixture, _ in task.work[: len(played)]])
            rows = Rows(spans, large.seeds[: sum(played)], large.results[: 2 * sum(played)], {}, cast)
        await asyncio.sleep(end - time.monotonic())
        return Played(played, rows, all_sums, seconds)

    async def batches(self):
        return self._batches


def measure_pace(fixture):
    """Pairs a CPU-second, and some results."""
    for pairs in (2**power for power in itertools.count()):
        start = time.process_time()
        results = play_pairs(CompiledEngine(10), fixture, fixture.seeds(range(pairs)))[0].results
        if (seconds := time.process_time() - start) > 0.3 and pairs > 1:
            return pairs / seconds, results
    raise AssertionError


def standing_in(stand_in, workers):
    """Make the pool see a cluster with this many CPUs, whose actors all lead to the stand-in."""
    numbers, nodes = itertools.count(), ray.nodes

    def hire():
        worker = next(numbers)
        run = SimpleNamespace(remote=lambda task: stand_in.run.remote(worker, task, time.monotonic()))
        return SimpleNamespace(run=run, greet=SimpleNamespace(remote=lambda _: stand_in.greet.remote()))

    return patch.multiple(
        ray,
        remote=lambda **_: lambda _: SimpleNamespace(options=lambda **_: SimpleNamespace(remote=hire)),
        kill=lambda _: None,
        nodes=lambda: [nodes()[0] | {"Alive": True, "Resources": {"CPU": workers}}],
    )


def wait_for_one_worker():
    """For some seconds Ray still takes an earlier test's node for alive, and would put the stand-in there."""
    while ray.cluster_resources()["CPU"] > 1:
        time.sleep(0.1)


class Meter:
    """The driver's time: that of all its threads, and of the main one, on the CPU or waiting for the disk."""

    def __init__(self):
        self.waited, self._sync = 0.0, os.fsync

    def fsync(self, descriptor):
        start = self._asleep()
        self._sync(descriptor)
        self.waited += self._asleep() - start

    def read(self):
        return np.array([time.process_time(), time.thread_time()]) + self.waited

    @staticmethod
    def _asleep():
        """A clock that stands still while this thread runs, or waits for a CPU that the other nodes have taken."""
        queued = int(Path("/proc/thread-self/schedstat").read_text().split()[1]) / 1e9
        return time.perf_counter() - time.thread_time() - queued


def measure(case, workers, seconds):
    game, scenario, agent = CASES[case]
    player, place = entrant(game, agent).player, named_scenario(load_game(game), scenario)
    contest = RoundRobin([Entrant(label, player) for label in LABELS], [place], 1, 0)
    fixtures = [*contest.fixtures(place)]
    pace, sample = measure_pace(fixtures[0])
    contest, meter = replace(contest, pairs=math.ceil(pace * workers * seconds / len(fixtures))), Meter()
    matches = 2 * contest.pairs * len(fixtures)
    with connect("auto"), tempfile.TemporaryDirectory() as home:
        wait_for_one_worker()
        actor = ray.remote(num_cpus=1, max_concurrency=4 * workers)(StandIn).remote(fixtures[0], sample, pace)
        ray.get(actor.greet.remote())
        settings, reader = Settings.read(home=home, workers=workers, address="auto"), SpecReader(JOB.spec, None)
        with standing_in(actor, workers), patch("os.fsync", meter.fsync), start_job(JOB, {}, reader, settings) as job:
            schedule, rest, readings = job.schedule, job.schedule.rest, [meter.read()]
            schedule.rest = lambda: (rest(), readings.append(meter.read()))
            contest.play(schedule)
            schedule.log.forfeits()
            # Play, with the counting, is held to all threads on one core. What follows is the main thread's work.
            (playing, _), (_, after) = np.diff([*readings, meter.read()], axis=0)
        batches = ray.get(actor.batches.remote())
    millions, work = matches / 1e6, schedule.worker_seconds
    return {
        "matches_a_core_second": 2 * pace,
        "matches_missing": sum(
            len(gap) for one in fixtures for gap in schedule.log.gaps(one.series, range(contest.pairs))
        ),
        "batches": batches,
        "parts": len(schedule.log.parts),
        "ms_a_batch": 1000 * playing / batches,
        "disk_share": meter.waited / playing,
        "playing_ms_a_million": 1000 * playing / millions,
        "after_ms_a_million": 1000 * after / millions,
        "busy": work / workers / schedule.play_seconds,
        # While they play, the driver has to keep up with the workers. While it ranks, they wait.
        "cores": min(BUSY * work / playing, (1 - BUSY) / BUSY * work / after),
    }


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]))))
