import json
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("case", "cores", "seconds"), [("scripts", 100, 12), ("battle", 1000, 30), ("search", 1000, 20)]
)
def test_one_driver_is_projected_to_keep_the_cores_busy(case, cores, seconds, cluster):
    cluster.add("worker")
    cluster.head.start(sys.executable, Path(__file__).with_name("driver_cost.py"), case, cores, seconds).finish()
    figures = json.loads((cluster.head.disk / "output").read_text().splitlines()[-1])
    print(f"\n{case}, as {cores} workers:", ", ".join(f"{name} {value:,.2f}" for name, value in figures.items()))
    assert figures["cores"] >= cores
