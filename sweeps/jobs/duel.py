from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ...sim.errors import InputError
from ..play.fixture import Fixture
from ..play.progress import progress_bar
from ..play.schedule import Schedule
from ..report.blocks import Block, Cell, Note, Plot, Table, Text
from ..report.cells import estimate_cell
from ..report.page import COLOURS
from ..report.standings import means_tables
from ..specs.entries import is_yaml
from ..specs.jobs import DuelSpec
from ..specs.settings import Settings
from ..specs.source import SpecSource
from ..stats.intervals import Estimate
from ..stats.sequential import log_likelihood_ratio, pentanomial_elo, thresholds
from ..store.changes import only_growing
from ..store.means import means_by_agent
from .job import Job, JobResult
from .launch import JobType, launch, with_options
from .reader import SpecReader
from .samples import sample_replays

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Verdict = Literal["stronger", "non-inferior", "not-stronger", "undecided"]

_FIRST_LOOK, _LOOK_GROWTH = 16, 1.02  # in pairs a scenario
_FINE_STEPS = 4000  # for a game whose scores are not just 0, ½ and 1
_LOOKS_AHEAD = 12  # pairs are played this many looks at a time


class DuelResult(JobResult):
    verdict: Verdict
    pairs: int
    pentanomial: list[int]  # pairs in which the first agent won 0, ½, 1, 1½ and 2 points
    elo: float
    elo_low: float
    elo_high: float
    llr: float
    llr_bounds: tuple[float, float]
    statistics: dict[str, dict[str, float]] = {}  # the means of the game's own, by agent


@with_options(DuelSpec, Settings)
def duel(first: SpecSource, second: str | Mapping[str, Any] | None = None, **options: Any) -> DuelResult:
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
        if isinstance(first, str) and not is_yaml(first):
            raise InputError("a duel needs two agents, or a spec.")
        return launch(JOB, first, options)
    agents = [first, {"name": f"{second} (2)", "agent": second} if second == first else second]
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
    _play(job.schedule, fixtures, test)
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


def _play(schedule: Schedule, fixtures: Sequence[Fixture], test: SequentialTest) -> None:
    looks = list(test.looks(len(fixtures)))
    with progress_bar("Duelling", looks[-1] * len(fixtures), "pairs at most") as show:
        for start in range(0, len(looks), _LOOKS_AHEAD):
            ahead = looks[start : start + _LOOKS_AHEAD]
            for fixture in fixtures:
                schedule.add(fixture, range(ahead[-1]))
            for _ in schedule.play():
                show(ahead[-1] * len(fixtures) - schedule.matches_left // 2)
            scores = np.array(
                [schedule.log.for_first(fixture.series, "score", range(ahead[-1])) for fixture in fixtures]
            )
            if any(test.look(scores[:, :look]) for look in ahead):
                return


def _publish(job: Job, spec: DuelSpec, fixtures: Sequence[Fixture], test: SequentialTest) -> DuelResult:
    elo, notes = _elo(job.schedule, fixtures, test.counts)
    assert elo.low is not None and elo.high is not None and fixtures[0].second
    result = DuelResult(
        verdict=test.verdict,
        pairs=sum(test.counts),
        pentanomial=test.pentanomial,
        elo=elo.value,
        elo_low=elo.low,
        elo_high=elo.high,
        llr=test.path[-1][1],
        llr_bounds=test.bounds,
        statistics=means_by_agent(
            job.schedule.log, {one.series: sum(test.counts) // len(fixtures) for one in fixtures}
        ),
    )
    first, second = fixtures[0].first.label, fixtures[0].second.label
    result.summary = [*_summary(result, spec, test.counts, first, second), *notes]
    places = ", ".join(fixture.scenario.label for fixture in fixtures)
    subtitle = f"{first} against {second} on {places}, from seed {spec.seed}."
    details: list[Block] = [Plot("The test's path", partial(_draw_path, test), size=(8, 3.2))]
    details += [*means_tables(result.statistics), *sample_replays(job, fixtures)]
    metrics = result.model_dump(include={"pairs", "elo", "elo_low", "elo_high", "llr"})
    return job.publish(result, subtitle, details, metrics)


def _elo(schedule: Schedule, fixtures: Sequence[Fixture], counts: list[int]) -> tuple[Estimate, list[Note]]:
    elo, pairs, notes = pentanomial_elo(counts), sum(counts), []
    if all(schedule.log.repeats(fixture.series, range(pairs // len(fixtures))) for fixture in fixtures):
        once = pentanomial_elo([count * len(fixtures) // pairs for count in counts])
        elo = Estimate(elo.value, min(once.low or 0, elo.low or 0), max(once.high or 0, elo.high or 0))
        notes.append(Note("Every seed gave the same matches, so the verdict rests on one pair for each scenario."))
    return elo, notes


def _summary(result: DuelResult, spec: DuelSpec, counts: list[int], first: str, second: str) -> list[Block]:
    unit = "Elo" if spec.model == "logistic" else "normalised Elo"
    sentence = {
        "stronger": f"{first} is stronger than {second}: its lead is above {spec.elo0:g} {unit}.",
        "non-inferior": f"{first} is at most {-spec.elo0:g} {unit} weaker than {second}.",
        "not-stronger": f"{first} leads {second} by less than {spec.elo1:g} {unit}, if at all."
        if spec.elo1 > 0
        else f"{first} is weaker than {second}: its lead is below {spec.elo1:g} {unit}.",
        "undecided": "Undecided at the cap. Run it again under the same --name with more --pairs to go on.",
    }[result.verdict]
    row: list[Cell | str] = [
        result.verdict,
        f"{result.pairs:,}",
        _elo_cell(result, counts),
        " ".join(map(str, result.pentanomial)),
        "{:.2f} (stops at {:.2f} or {:.2f})".format(result.llr, *result.llr_bounds),
    ]
    caption = "The 95% interval takes no account of the stopping, which tends to overstate a lead."
    if counts != result.pentanomial:
        caption += " The pairs' points are rounded here, but not in the test."
    return [
        Table("Duel", ["verdict", "pairs", "Elo", "pairs by points, 0 to 2", "LLR"], [row], caption),
        Text(sentence),
    ]


def _elo_cell(result: DuelResult, counts: list[int]) -> Cell:
    """A perfect score bounds the lead on one side only."""
    cell = estimate_cell(Estimate(result.elo, result.elo_low, result.elo_high), "+z.1f")
    if counts[-1] == result.pairs:
        return Cell(cell.text, f"{result.elo_low:+z.1f} or more")
    return Cell(cell.text, f"{result.elo_high:+z.1f} or less") if counts[0] == result.pairs else cell


def _draw_path(test: SequentialTest, figure: Figure) -> None:
    axes = figure.subplots()
    axes.plot(*np.array([(0, 0), *test.path]).T)
    for bound, label, colour in zip(test.bounds, ("not-stronger", test.if_passed), COLOURS[1:], strict=False):
        axes.axhline(bound, color=colour, linestyle="--", label=label)
    axes.set(xlabel="pairs", ylabel="log-likelihood ratio")
    figure.legend(loc="outside upper right", ncols=2)


JOB = JobType("duel", DuelSpec, resolve, run, DuelResult, only_growing("pairs"))
