"""Prints the benchmark of the driver's cost. Times vary with the machine, so only the work behind them is checked."""

import json
import os
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("case", "cores", "seconds"), [("scripts", 100, 12), ("battle", 1000, 30), ("search", 1000, 20)]
)
def test_a_large_pool_gives_the_driver_few_and_large_batches(case, cores, seconds, cluster):
    seconds = int(os.environ.get("WORK_SECONDS", seconds))
    cluster.add("worker")
    cluster.head.start(sys.executable, Path(__file__).with_name("driver_cost.py"), case, cores, seconds).finish()
    figures = json.loads((cluster.head.disk / "output").read_text().splitlines()[-1])
    print(f"\n{case}, as {cores} workers:", ", ".join(f"{name} {value:,.2f}" for name, value in figures.items()))
    assert figures["matches_missing"] == 0
    assert figures["batches"] <= 300 * seconds


def test_a_sweep_spends_its_budget_on_a_large_pool(cluster):
    matches = int(os.environ.get("SWEEP_MATCHES", 300))
    cluster.add("worker")
    cluster.head.start(sys.executable, Path(__file__).with_name("tuner_cost.py"), 256, matches).finish(seconds=900)
    figures = json.loads((cluster.head.disk / "output").read_text().splitlines()[-1])
    print("\nA sweep, as 256 workers:", ", ".join(f"{name} {value:,.2f}" for name, value in figures.items()))
    assert 0.98 * matches < figures["matches"] <= matches
