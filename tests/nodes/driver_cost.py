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
from collections import Counter
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import ray

from tiltyard.cluster import connect
from tiltyard.sim.game import load_game
from tiltyard.sweeps.batch import Batch, Played, WarmUp, cast_of
from tiltyard.sweeps.guard import Referee
from tiltyard.sweeps.job import start_job
from tiltyard.sweeps.parts import Encoded, Rows, Span
from tiltyard.sweeps.round_robin import RoundRobin
from tiltyard.sweeps.spec import Entrant, entrant, venue
from tiltyard.sweeps.stats.tally import Matches, tally

CASES = {
    "scripts": ("skirmish", "7v7", "attack-nearest"),
    "battle": ("battle", "50v50", "attack-nearest"),
    "search": ("empire", "4v4", "hierarchical"),
}
LABELS = "abcde"
BUSY = 0.9


class StandIn:
    def __init__(self, series, sample, pace):
        self._pace, self._free_at, self._batches, random = pace, {}, 0, np.random.default_rng(0)
        self._sizes = sorted({round(1.2**power) for power in range(65)})
        pack = Batch([], 0, Referee(0), "", may_share_part=True).pack
        self._parts = [
            pack(
                Rows([Span(series, range(pairs))], random.integers(2**63, size=pairs), random.choice(sample, 2 * pairs))
            )
            for pairs in self._sizes
        ]

    async def greet(self):
        return ray.get_runtime_context().get_node_id(), "node", None

    async def run(self, worker, task, sent):
        if isinstance(task, WarmUp) or task is int:
            return None
        if not isinstance(task, Batch):
            return some_tally()
        room, played = max(int(task.seconds * self._pace), 1), []
        for _, pairs in task.work:
            if sum(played) < room:
                played.append(min(len(pairs), room - sum(played)))
        seconds = sum(played) / self._pace
        # A real worker would not have queued behind the others' calls. All nodes here read one clock.
        self._free_at[worker] = end = max(self._free_at.get(worker, 0), sent) + seconds
        self._batches += 1
        spans, large = task.spans(played), self._parts[bisect_left(self._sizes, sum(played))]
        if isinstance(large, Encoded):
            rows = Encoded(spans, large.parquet)
        else:
            cast = cast_of([fixture for fixture, _ in task.work[: len(played)]])
            rows = Rows(spans, large.seeds[: sum(played)], large.results[: 2 * sum(played)], {}, cast)
        await asyncio.sleep(end - time.monotonic())
        return Played(played, rows, seconds, Counter())

    async def batches(self):
        return self._batches


def some_tally():
    """A worker's count. The stand-in's large parts do not hold the pairs that they are stored as."""
    seats = np.array([*itertools.permutations(range(len(LABELS)), 2)]).T
    return tally(lambda _: [Matches(*seats, np.ones(seats.shape[1]))], len(LABELS), 1)


def measure_pace(fixture):
    """Pairs a CPU-second, and some results."""
    for pairs in (2**power for power in itertools.count()):
        start = time.process_time()
        results, _ = fixture.play(fixture.seeds(range(pairs)), Referee(math.inf))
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
    player, place = entrant(game, agent).player, venue(load_game(game), scenario)
    contest = RoundRobin([Entrant(label, player) for label in LABELS], [place], 1, 0)
    fixtures = [*contest.fixtures(place)]
    pace, sample = measure_pace(fixtures[0])
    contest, meter = replace(contest, pairs=math.ceil(pace * workers * seconds / len(fixtures))), Meter()
    matches = 2 * contest.pairs * len(fixtures)
    with connect("auto"), tempfile.TemporaryDirectory() as home:
        # For some seconds Ray still takes an earlier test's node for alive, and would put the stand-in there.
        while ray.cluster_resources()["CPU"] > 1:
            time.sleep(0.1)
        actor = ray.remote(num_cpus=1, max_concurrency=4 * workers)(StandIn).remote(fixtures[0].series, sample, pace)
        ray.get(actor.greet.remote())
        options = {"home": home, "workers": workers, "address": "auto"}
        with standing_in(actor, workers), patch("os.fsync", meter.fsync), start_job("tournament", {}, options) as job:
            schedule, play_all, readings = job.schedule, job.schedule.play_all, [meter.read()]
            schedule.play_all = lambda **errands: (play_all(**errands), readings.append(meter.read()))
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
