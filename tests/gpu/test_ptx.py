"""What numba-cuda compiles and launches for an H100, run by the stand-in for the driver."""

import os
import re
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from gpu import driver
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT

from tiltyard.agents.agent import load_game, player
from tiltyard.agents.gpu import gpu_runner
from tiltyard.sim.gpu.threads import Threads, upload
from tiltyard.sim.kernel import cache_folder, glue

OWN = np.dtype([("bytes", "u1", 16)], align=True)
SEEDS = st.lists(st.integers(0, 2**63 - 1), min_size=1, max_size=2)


def covered(game):
    return [agent.name for agent in load_game(game).agents.values() if agent.gpu]


def assert_same_matches(game, scenario, series):
    seated = [(first.bind(), second.bind(), np.array(seeds, np.int64)) for first, second, seeds in series]
    on_gpu = gpu_runner(game, load_game(game).load_scenario(scenario)).play(seated)
    runner = load_game(game).runner(scenario)
    assert [results.tolist() for results in on_gpu] == [runner.play(*one).tolist() for one in seated]


def players(game):
    def varied(name):
        kind = load_game(game).agents[name].parameters

        def values(key):
            numbers = st.integers if kind.kind(key) is int else st.floats
            return st.sampled_from(kind.choices(key)) if kind.choices(key) else numbers(*(kind.bounds(key) or (1, 4)))

        return st.fixed_dictionaries({key: values(key) for key in kind.model_fields}).map(player(game, name).varied)

    return st.sampled_from(covered(game)).flatmap(varied)


@pytest.mark.parametrize(
    ("game", "scenario", "matches"),
    [*(("skirmish", name, 8) for name in load_game("skirmish").scenario_files), ("battle", "50v50(marines=20)", 1)],
)
def test_every_pairing_plays_the_matches_of_the_cpu(game, scenario, matches):
    pairings = enumerate(product(covered(game), repeat=2))
    series = [(player(game, a), player(game, b), range(n * matches, (n + 1) * matches)) for n, (a, b) in pairings]
    assert_same_matches(game, scenario, series)


@settings(max_examples=20)
@given(
    st.sampled_from([(4, 40), (23, 9), (64, 64)]),
    st.integers(1, 32),
    st.lists(st.tuples(players("skirmish"), players("skirmish"), SEEDS), min_size=1, max_size=3),
)
def test_any_skirmish(size, units, series):
    scenario = f"random(width={size[0]}, height={size[1]}, min_units={units}, max_units={units})"
    assert_same_matches("skirmish", scenario, series)


@settings(max_examples=15)
@given(st.sampled_from([1, 9, 64]), st.sampled_from([0, 7, 64]), st.tuples(players("battle"), players("battle"), SEEDS))
def test_any_battle(marines, sheep, one):
    assert_same_matches("battle", f"50v50(marines={marines}, sheep={sheep}, time_limit=400)", [one])


@pytest.mark.parametrize(("game", "most_bytes"), [("skirmish", 6_000), ("battle", 20_000)])
def test_a_thread_needs_little_local_memory_and_no_constant_memory(game, most_bytes):
    """The driver sets a thread's local memory aside for every thread that the GPU can hold: 270,000 on an H100."""
    bound = player(game, "attack-nearest").bind()
    runner = gpu_runner(game, load_game(game).load_scenario(load_game(game).default_scenarios[0]))
    assert [len(results) for results in runner.play([(bound, bound, np.arange(1)), (bound, bound, np.arange(0))])] == [
        1,
        0,
    ]
    ptx = driver.ptx_of(driver.launches[-1])
    assert most_bytes / 2 < sum(map(int, re.findall(r"__local_depot\d+\[(\d+)\]", ptx))) < most_bytes
    assert ".const" not in ptx


def run(work, count, array):
    threads, uploaded = Threads(f"test_{work.__name__}_{os.getpid()}", glue(work), OWN), upload(array)
    threads.run(count, threads.blank(), uploaded)
    return uploaded.copy_to_host()


def test_a_product_is_rounded_before_it_is_added_to():
    def multiply_add(index, own, arrays):
        (numbers,) = arrays
        numbers[index, 0] = numbers[index, 0] * numbers[index, 1] + numbers[index, 2]

    numbers = np.random.default_rng(0).normal(size=(200, 3))
    assert run(multiply_add, 130, numbers)[:, 0].tolist() == [
        a * b + c if index < 130 else a for index, (a, b, c) in enumerate(numbers)
    ]


def test_a_thread_that_ends_early_is_an_error():
    def bad_view(index, own, arrays):
        arrays[0][index] = own.bytes[: 8 + index].view(np.int64)[0]

    with pytest.raises(RuntimeError, match="2 of 3 GPU threads ended"):
        run(bad_view, 3, np.zeros(3, np.int64))


@pytest.mark.parametrize("offset", [1, 16])
def test_the_stand_in_stops_a_misaligned_or_stray_access(offset):
    def write(index, own, arrays):
        (data,) = arrays
        data[data[0] :].view(np.int64)[0] = 1

    with pytest.raises(Exception, match="ILLEGAL_ADDRESS"):
        run(write, 1, np.full(offset + 8 * (offset < 8), offset, np.uint8))


def test_the_script_finds_the_kernel_cached_and_fails_a_slow_device():
    """The stand-in is slower than the CPU."""
    assert_same_matches("skirmish", "1v1", [(player("skirmish", "random"), player("skirmish", "random"), [1])])
    saved = {path: path.stat().st_mtime_ns for path in cache_folder().glob("gpu_*/*play_skirmish*")}
    code = (
        "from gpu import driver; driver.install(); import runpy\n"
        "runpy.run_path('../scripts/check_gpu.py', run_name='__main__')"
    )
    command = [sys.executable, "-c", code, "--game", "skirmish", "--matches", "70"]
    done = subprocess.run(command, cwd=ROOT / "tests", capture_output=True, text=True)
    assert done.returncode == 1
    assert "ok   skirmish, every pairing and scenario: 150 of 150 identical" in done.stdout, done.stderr
    assert "FAIL attack-nearest against attack-nearest on 7v7: 70 of 70 identical" in done.stdout
    assert "ok   rollouts that label positions: 80 of 80 identical" in done.stdout
    assert saved == {path: path.stat().st_mtime_ns for path in cache_folder().glob("gpu_*/*play_skirmish*")} != {}
