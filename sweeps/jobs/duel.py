from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from ...sim.errors import InputError
from ..play.fixture import Fixture
from ..play.progress import progress_bar
from ..play.schedule import Schedule
from ..report.blocks import Note, Text
from ..report.cells import estimate_cell, listed
from ..report.duel import Duel, Verdict, duel_details, duel_summary
from ..report.standings import means_tables
from ..specs.declared import is_declared, name_of
from ..specs.entries import is_yaml
from ..specs.jobs import DuelSpec
from ..specs.settings import Settings
from ..specs.source import SpecSource
from ..stats.intervals import Estimate, score_of
from ..stats.leaderboard import Pairing, ScenarioPairing
from ..stats.sequential import log_likelihood_ratio, pentanomial_elo, thresholds
from ..stats.tally import Floats
from ..store.changes import only_growing
from ..store.means import means_by_agent
from .job import Job, JobResult
from .launch import JobType, launch, with_options
from .live import Standings
from .ranking import write_pairings_by_scenario
from .reader import SpecReader
from .samples import sample_replays

_FIRST_LOOK, _LOOK_GROWTH = 16, 1.02  # in pairs a scenario
_FINE_STEPS = 4000  # for a game whose scores are not just 0, ½ and 1
_LOOKS_AHEAD = 12  # pairs are played this many looks at a time


class DuelResult(Duel, JobResult):
    statistics: dict[str, dict[str, float]] = {}  # the means of the game's own, by agent


@with_options(DuelSpec, Settings)
def duel(
    first: SpecSource | Callable[..., Any] = None,
    second: str | Mapping[str, Any] | Callable[..., Any] | None = None,
    **options: Any,
) -> DuelResult:
    """Play two agents until a sequential test knows whether the first is stronger.

    Args:
        first: An agent. Without `second`, a YAML file or a dictionary with the whole spec.
        second: Its opponent.
        **options: The flags of the command.

    Returns:
        The verdict, and the lead in Elo.

    Raises:
        InputError: The input is wrong. Nothing has been played or written.

    Example:
        >>> duel("focus-fire", "random", scenarios=["7v7"]).verdict
        'stronger'
    """
    if second is None:
        if callable(first) or (isinstance(first, str) and not is_yaml(first)):
            raise InputError("a duel needs two agents, or a spec.")
        return launch(JOB, first, options)
    label = name_of(second) if is_declared(second) else second
    agents = [first, {"name": f"{label} (2)", "agent": second} if second == first else second]
    return launch(JOB, None, options | {"agents": agents})


def resolve(reader: SpecReader, given: DuelSpec) -> tuple[dict[str, Any], tuple[DuelSpec, list[Fixture]]]:
    game = reader.game(given.game, players=2)
    challenger, defender = entrants = reader.entrants(game, "agents", given.agents)
    scenarios = reader.scenarios(game, given.scenarios)
    if given.pairs < len(scenarios):
        raise reader.error(f"the cap must allow one pair on each of the {len(scenarios)} scenarios.", "pairs")
    fixtures = [Fixture(scenario, challenger, defender, given.seed, "duel") for scenario in scenarios]
    return reader.resolved(agents=entrants, scenarios=scenarios), (given, fixtures)


def run(job: Job, inputs: tuple[DuelSpec, list[Fixture]]) -> DuelResult:
    spec, fixtures = inputs
    test = SequentialTest(spec)
    play_until_decided(job, fixtures, test)
    return _publish(job, spec, fixtures, test)


class SequentialTest:
    """Looks at fixed numbers of pairs, so that the verdict does not depend on how they were batched."""

    def __init__(self, spec: DuelSpec) -> None:
        self._spec, self.bounds = spec, thresholds(spec.alpha, spec.beta)
        self.path: list[tuple[int, float]] = []
        self.counts = self.pentanomial = [0] * 5
        self.verdict: Verdict = "undecided"
        # Passing shows a lead above elo0. If that is below zero, the agent may well be the weaker.
        self.if_passed: Verdict = "stronger" if spec.elo0 >= 0 else "non-inferior"

    def looks(self, scenarios: int) -> Iterator[int]:
        look, most = _FIRST_LOOK, self._spec.pairs // scenarios
        while look < most:
            yield look
            look = max(int(look * _LOOK_GROWTH), look + 1)
        yield most

    def look(self, scores: Any) -> bool:
        """Judge the first pairs' mean scores, and say whether that decides the test."""
        self.pentanomial = _count(scores, 4)
        self.counts = _count(scores, _FINE_STEPS) if (4 * scores % 1).any() else self.pentanomial
        llr = log_likelihood_ratio(self.counts, self._spec.elo0, self._spec.elo1, self._spec.model)
        self.path.append((sum(self.counts), llr))
        if llr >= self.bounds[1]:
            self.verdict = self.if_passed
        elif llr <= self.bounds[0]:
            self.verdict = "not-stronger"
        return self.verdict != "undecided"


def _count(scores: Any, steps: int) -> list[int]:
    return [*map(int, np.bincount(np.rint(steps * scores).astype(int).ravel(), minlength=steps + 1))]


def play_until_decided(job: Job, fixtures: Sequence[Fixture], test: SequentialTest) -> None:
    schedule, looks = job.schedule, list(test.looks(len(fixtures)))
    with progress_bar("Duelling", looks[-1] * len(fixtures), "pairs at most") as show:
        for start in range(0, len(looks), _LOOKS_AHEAD):
            ahead = looks[start : start + _LOOKS_AHEAD]
            for fixture in fixtures:
                schedule.add(fixture, range(ahead[-1]))
            for _ in schedule.play():
                show(ahead[-1] * len(fixtures) - schedule.matches_left // 2)
                job.live.offer(partial(_so_far, test, fixtures[0].first.label))
            scores = np.array(
                [schedule.log.for_first(fixture.series, "score", range(ahead[-1])) for fixture in fixtures]
            )
            if any(test.look(scores[:, :look]) for look in ahead):
                return


def _so_far(test: SequentialTest, agent: str) -> Standings | None:
    if not test.path:
        return None
    (pairs, llr), elo = test.path[-1], estimate_cell(pentanomial_elo(test.counts), "+z.0f")
    line = "after {:,} pairs, {} is at {} Elo; the evidence is {:+.2f}, and decides at {:+.2f} or {:+.2f}".format(
        pairs, agent, elo, llr, *test.bounds
    )
    return Standings([line], [Text(f"So far, {line}.")])


def _publish(job: Job, spec: DuelSpec, fixtures: Sequence[Fixture], test: SequentialTest) -> DuelResult:
    log, pairs = job.schedule.log, range(sum(test.counts) // len(fixtures))
    elo, notes = _elo(job.schedule, fixtures, test.counts)
    assert elo.low is not None and elo.high is not None and fixtures[0].second
    first, second = fixtures[0].first.label, fixtures[0].second.label
    scores = np.array([log.scores(fixture.series, pairs) for fixture in fixtures])
    repeats = [len(pairs) if log.repeats(fixture.series, pairs) else 1 for fixture in fixtures]
    result = DuelResult(
        verdict=test.verdict,
        pairs=sum(test.counts),
        pentanomial=test.pentanomial,
        elo=elo.value,
        elo_low=elo.low,
        elo_high=elo.high,
        llr=test.path[-1][1],
        llr_bounds=test.bounds,
        overall=Pairing(agent0=first, agent1=second, **_record(np.concatenate(scores), min(repeats))),
        by_scenario=[
            ScenarioPairing(agent0=first, agent1=second, scenario=fixture.scenario.label, **_record(own, repeated))
            for fixture, own, repeated in zip(fixtures, scores, repeats, strict=True)
        ],
        statistics=means_by_agent(log, {fixture.series: len(pairs) for fixture in fixtures}),
    )
    result.summary = [*duel_summary(result, spec), *notes]
    write_pairings_by_scenario(job, result.by_scenario)
    places = listed([fixture.scenario.label for fixture in fixtures], 10)
    details = duel_details(result, spec, test.path, is_rounded=test.counts != test.pentanomial)
    blocks = chain(details, means_tables(result.statistics), sample_replays(job, fixtures, first, len(pairs)))
    metrics = result.model_dump(include={"pairs", "elo", "elo_low", "elo_high", "llr"}) | {"score": scores.mean()}
    return job.publish(result, f"{first} against {second} on {places}. The seed is {spec.seed}.", blocks, metrics)


def _record(scores: Floats, repeats: int) -> dict[str, Any]:
    """From scores shaped [pair, side]."""
    score = score_of(scores.mean(axis=-1), repeats)
    counts = {"wins": scores > 0.5, "draws": scores == 0.5, "losses": scores < 0.5}
    interval = {"score": score.value, "score_low": score.low, "score_high": score.high}
    return {name: int(matches.sum()) for name, matches in counts.items()} | interval


def _elo(schedule: Schedule, fixtures: Sequence[Fixture], counts: list[int]) -> tuple[Estimate, list[Note]]:
    elo, pairs, notes = pentanomial_elo(counts), sum(counts), []
    if all(schedule.log.repeats(fixture.series, range(pairs // len(fixtures))) for fixture in fixtures):
        once = pentanomial_elo([count * len(fixtures) // pairs for count in counts])
        elo = Estimate(elo.value, min(once.low or 0, elo.low or 0), max(once.high or 0, elo.high or 0))
        notes.append(Note("Every seed gave the same matches, so the verdict rests on one pair for each scenario."))
    return elo, notes


JOB = JobType("duel", DuelSpec, resolve, run, DuelResult, only_growing("pairs"))
