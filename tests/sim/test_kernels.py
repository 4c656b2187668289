import os
import shutil
import subprocess
import sys

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import ROOT

from tiltyard.sim.bits import count, nth
from tiltyard.sim.dice import below, match_seeds, roll, seed_stream
from tiltyard.sim.kernel import cache_folder

PLAY = """
import numpy as np
from numba.core import event
from tiltyard.agents.agent import load_game, player

with event.install_recorder("numba:compile") as compiled:
    for agent in load_game("skirmish").agents:
        bound_agents = player("skirmish", agent).bind(), player("skirmish", "attack-move(period=9)").bind()
        load_game("skirmish").runner("random").play(*bound_agents, np.arange(2))
print(len(compiled.buffer))
"""


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=True
    ).stdout.strip()


@given(st.sets(st.integers(0, 62)))
def test_bit_sets(numbers):
    mask = sum(1 << number for number in numbers)
    assert [nth(mask, index) for index in range(count(mask) + 1)] == [*sorted(numbers), -1]


def test_neighbouring_rolls_are_uniform_and_unrelated():
    faces = np.zeros((6, 6))
    for tick in range(5000):
        faces[below(roll(1, tick, 0, 0), 6), below(roll(1, tick, 1, 0), 6)] += 1
    assert stats.chisquare(faces.ravel()).pvalue > 0.001


def test_streams_share_no_seed_and_do_not_depend_on_batching():
    streams = [
        seed_stream(*name) for name in [(1, "a", "x"), (2, "a", "x"), (1, "b", "x"), (1, "a", "y"), (1, "ax", "")]
    ]
    assert len({seed for stream in streams for seed in match_seeds(stream, range(5000))}) == 25_000
    assert match_seeds(streams[0], range(7, 9)).tolist() == match_seeds(streams[0], range(9))[7:].tolist()


def test_a_second_process_compiles_nothing():
    python(PLAY)
    assert python(PLAY) == "0"


def test_an_edit_to_any_source_or_a_bounds_check_gets_its_own_cache(tmp_path):
    for package in ("sim", "agents"):
        shutil.copytree(ROOT / package, tmp_path / "tiltyard" / package)
    where = "from tiltyard.sim.kernel import cache_folder; print(cache_folder())"
    folders = [python(where, PYTHONPATH=str(tmp_path)), python(where, PYTHONPATH=str(tmp_path), NUMBA_BOUNDSCHECK="1")]
    with (tmp_path / "tiltyard/agents/skirmish/targets.py").open("a") as file:
        file.write("\n")
    folders.append(python(where, PYTHONPATH=str(tmp_path)))
    assert folders[0] == str(cache_folder())
    assert len(set(folders)) == 3
