"""Labelling positions by rollouts: in one compiled loop if scripts play them, and otherwise in the match loop."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from .....agents.skirmish import midgame
from .....agents.skirmish.inputs import margins, ratings
from .....agents.skirmish.positions import label_all, rollout_seeds
from .....agents.skirmish.relational_net import Floats
from .....agents.skirmish.rollouts import ARENA, SCRIPTS
from .....agents.skirmish.tree_parameters import rater_of
from .....sim.errors import InputError
from .....sim.gpu.device import count_gpus
from .....sim.grid.state import NEVER, STATE
from .....sim.kernel import Record
from .....sim.match import FORFEIT, BoundAgent, MatchRunner, compile_loop, new_record
from ....play.compiled import CompiledEngine
from ....play.engine import ForfeitError
from ....play.fixture import Entrant, Matchup, NamedScenario
from ....play.own.hosting import Work
from ....play.own.referee import ILLEGAL
from ....play.runners import bound_agent
from .position_log import Integers

type Pairing = tuple[Entrant, Entrant]  # by side


class Positions(NamedTuple):
    worlds: Record  # by match
    keys: Integers  # by match, for the dice
    match_of: Integers  # by position
    states: Record


@cache
def arena() -> Record:
    return new_record(ARENA)


@dataclass(frozen=True)
class Rollouts:
    pairings: Sequence[Pairing]  # with none, the two who played a match play on from its positions
    repeats: int
    horizon: int = NEVER  # cycles, after which the rater of the judge forecasts the rest
    judge: Entrant | None = None

    @property
    def are_scripted(self) -> bool:
        return bool(self.pairings) and all(str(one.player) in SCRIPTS for pairing in self.pairings for one in pairing)

    def play(
        self,
        positions: Positions,
        players: Sequence[Pairing],
        scenario: NamedScenario,
        engine: CompiledEngine,
        on_gpu: bool,
    ) -> Floats:
        """Side 0's margins, shaped [position, pairing, repeat]. `players` are by match."""
        found = np.zeros((len(positions.states), len(self.pairings) or 1, self.repeats), np.float32)
        if self.are_scripted:
            self._play_scripts(positions, found.reshape(len(found), len(self.pairings) * self.repeats), on_gpu)
            return found
        compile_loop(midgame)  # the process of a user's agent loads it from the cache
        for place, by_match in enumerate([[pairing] * len(players) for pairing in self.pairings] or [players]):
            for pairing, repeat in product(dict.fromkeys(by_match), range(self.repeats)):
                own = np.array([one == pairing for one in by_match])[positions.match_of]
                some = positions._replace(match_of=positions.match_of[own], states=positions.states[own])
                seeds = rollout_seeds(positions.keys, place * self.repeats + repeat)
                ends = _run(engine, scenario, pairing, partial(_roll_out, some, seeds, self.horizon))
                found[own, place, repeat] = self._judged(ends, some.worlds[some.match_of])
        return found

    def _play_scripts(self, positions: Positions, found: Floats, on_gpu: bool) -> None:
        pairings = [[SCRIPTS.index(str(entrant.player)) for entrant in pairing] for pairing in self.pairings]
        scripts = np.repeat(np.array(pairings, np.int64), self.repeats, axis=0)
        if on_gpu:
            count_gpus()  # a node may lack the extra
            from .....agents.skirmish.gpu_labels import label_all_on_gpu

            label_all_on_gpu(*positions, scripts, found)
        else:
            label_all(arena(), *positions, scripts, found)

    def _judged(self, ends: Record, worlds: Record) -> Floats:
        found = margins(ends)
        if self.judge:
            goes_on = ends["tick"] < worlds["time_limit"]
            found[goes_on] = ratings(ends[goes_on], worlds[goes_on], rater_of(bound_agent(self.judge.player).data))
        return found.astype(np.float32)


def _run(engine: CompiledEngine, scenario: NamedScenario, pairing: Pairing, work: Work) -> Record:
    try:
        ends = engine.run(Matchup(scenario, (pairing[0].player, pairing[1].player)), work)
    except ForfeitError as error:
        ends = error
    if isinstance(ends, ForfeitError):
        raise InputError(f"{pairing[ends.side].label} failed in a rollout on {scenario.label}. {ends.reason}")
    return ends


class _MidgameRunner(MatchRunner):
    def play_from(self, states: Record, horizon: int, first: BoundAgent, second: BoundAgent, seed: int) -> Record:
        """The states in which the rollouts end, or the forfeit of one."""
        queue = self._scratch.queue
        queue.begun, queue.cycles, queue.starts[: len(states)] = 0, horizon, states
        results = self.play(first, second, np.full(len(states), seed))
        if len(forfeits := results[results["ended"] == FORFEIT]):
            return ForfeitError(int(forfeits["score"][0]), ILLEGAL)
        return queue.ends[: len(states)]


def _roll_out(
    positions: Positions,
    seeds: Integers,
    horizon: int,
    watched: MatchRunner,
    first: BoundAgent,
    second: BoundAgent,
    _: Record,
) -> Record:
    runner, ends = _MidgameRunner(midgame, watched.world), np.zeros(len(positions.states), STATE)
    runner.watch, runner.state = watched.watch, watched.state
    for match in np.unique(positions.match_of):
        runner.world, own = positions.worlds[match], np.flatnonzero(positions.match_of == match)
        for some in np.split(own, range(midgame.MOST_ROLLOUTS, len(own), midgame.MOST_ROLLOUTS)):
            found = runner.play_from(positions.states[some], horizon, first, second, seeds[match])
            if isinstance(found, ForfeitError):
                return found
            ends[some] = found
    return ends
