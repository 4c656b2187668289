import itertools
import random

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support import match_log

from tiltyard.agents.agent import load_game
from tiltyard.sim.match import FORFEIT, RESULT
from tiltyard.sweeps.play.compiled import CompiledEngine
from tiltyard.sweeps.play.entrants import entrant
from tiltyard.sweeps.play.fixture import Fixture, named_scenario
from tiltyard.sweeps.play.schedule import Schedule
from tiltyard.sweeps.store.layout import PartMetadata, Series, Span
from tiltyard.sweeps.store.match_log import MatchLog
from tiltyard.sweeps.store.parts import Part, Rows, encode, join

SERIES = Series("tournament", "7v7", "a", "b", 2)
stretches = st.builds(lambda start, size: range(start, start + size), st.integers(0, 30), st.integers(1, 10))


@given(st.lists(stretches, max_size=8), stretches)
def test_gaps_are_the_wanted_pairs_that_are_not_stored(tmp_path_factory, stored, wanted):
    log = MatchLog(tmp_path_factory.getbasetemp() / "no-log")
    log._note(Part(log.folder, tuple(Span(SERIES, pairs) for pairs in stored)))
    gaps = log.gaps(SERIES, wanted)
    assert [pair for gap in gaps for pair in gap] == sorted(set(wanted).difference(*stored))
    assert all(before.stop < after.start for before, after in itertools.pairwise(gaps))


def test_joined_rows_keep_their_forfeits_and_players(tmp_path):
    def forfeit_in_second_row(rival, reason):
        results = np.array([(1, 0, 9, 0), (0, 0, 0, FORFEIT)], RESULT)
        cast = PartMetadata("skirmish", {"a": "random", rival: f"{rival}.py:bot"}, {"7v7": "7v7"})
        return Rows([Span(SERIES._replace(second=rival), range(1))], np.array([5]), results, {1: reason}, cast)

    log = MatchLog(tmp_path)
    part = log.commit(encode(join([forfeit_in_second_row("b", "It hung."), forfeit_in_second_row("c", "It raised.")])))
    assert log.forfeits() == {("b", "It hung."): 1, ("c", "It raised."): 1}
    assert part.metadata.players == {"a": "random", "b": "b.py:bot", "c": "c.py:bot"}


class ShufflingPool:
    """Keeps so many batches out, and finishes them in any order."""

    would_start_ray, cores_here = False, 1

    def __init__(self, workers):
        self.size, self.finished, self._out, self._dice = workers, 0, [], random.Random(0)

    running = property(lambda self: len(self._out))

    def size_of(self, kind):
        return self.size

    def use(self, kinds):
        return kinds

    def prepare(self, *_):
        pass

    rest = prepare

    def has_room(self, kind):
        return self.running < self.size

    def submit(self, kind, batch):
        self._out.append(batch)

    def collect(self, wait):
        self.finished += 1
        batch = self._out.pop(self._dice.randrange(self.running))
        return batch, batch()


def play_on(workers, folder):
    """Returns the number of batches."""
    pool, place = ShufflingPool(workers), named_scenario(load_game("skirmish"), "1v1")
    schedule = Schedule(MatchLog(folder / "matches"), pool, CompiledEngine(1))
    for rival in ("focus-fire", "random"):
        schedule.add(
            Fixture(place, entrant("skirmish", "attack-nearest"), entrant("skirmish", rival), 0, "test"), range(500)
        )
    schedule.play_all()
    assert schedule.matches_left == 0
    return pool.finished


def test_a_large_pools_small_batches_share_parts(tmp_path):
    assert play_on(2, tmp_path / "small") == len([*tmp_path.glob("small/matches/*")])
    assert play_on(400, tmp_path / "large") > 3 * len([*tmp_path.glob("large/matches/*")])
    assert match_log(tmp_path / "large") == match_log(tmp_path / "small")
    assert len(match_log(tmp_path / "large")) == 2000
