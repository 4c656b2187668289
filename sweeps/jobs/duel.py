from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

import numpy as np
from pydantic import Field, model_validator

from ...sim.documents import KeyedError, Model
from ...sim.errors import InputError
from ..batch import Fixture
from ..job import Job, JobResult, start_job
from ..options import Options
from ..progress import progress_bar
from ..replays.telling import telling_matches
from ..report.blocks import Block, Cell, Note, Plot, Table, Text
from ..report.cells import estimate_cell
from ..report.page import COLOURS
from ..run import all_but
from ..runtime_env import RuntimeEnv
from ..schedule import Schedule
from ..spec import USUAL_TIMEOUT, Agents, Scenarios, Seed, Spec, SpecSource, Timeout, is_yaml
from ..stats.intervals import Estimate
from ..stats.sequential import Bounds, log_likelihood_ratio, pentanomial_elo, thresholds

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Verdict = Literal["stronger", "not-stronger", "undecided"]

_FIRST_LOOK, _LOOK_GROWTH = 16, 1.02  # in pairs a scenario
_LOOKS_AHEAD = 12  # pairs are played this many looks at a time


class DuelSpec(Model):
    game: str = "skirmish"
    agents: Agents = Field(min_length=2, max_length=2)
    scenarios: Scenarios | None = None
    pairs: int = Field(20_000, ge=1, le=10_000_000)
    model: Bounds = "logistic"
    elo0: float = Field(0, ge=-200, le=200)
    elo1: float = Field(10, ge=-200, le=200)
    alpha: float = Field(0.05, gt=0, lt=0.5)
    beta: float = Field(0.05, gt=0, lt=0.5)
    seed: Seed = 0
    timeout: Timeout = USUAL_TIMEOUT
    runtime_env: RuntimeEnv = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.elo0 >= self.elo1:
            raise KeyedError(f"{self.elo0:g} must be below elo1, {self.elo1:g}.", "elo0")
        return self


class DuelResult(JobResult):
    verdict: Verdict
    pairs: int
    pentanomial: list[int]  # pairs in which the first agent won 0, ½, 1, 1½ and 2 points
    elo: float
    elo_low: float
    elo_high: float
    llr: float
    llr_bounds: tuple[float, float]


def duel(
    first: SpecSource,
    second: str | Mapping[str, Any] | None = None,
    *,
    game: str | None = None,
    scenarios: Sequence[str | Mapping[str, str]] | None = None,
    pairs: int | None = None,
    model: str | None = None,
    elo0: float | None = None,
    elo1: float | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    timeout: float | None = None,
    **options: Unpack[Options],
) -> DuelResult:
    """Play until a sequential test knows whether `first` is stronger than `second`. `first` alone is a spec."""
    if second is None and isinstance(first, str) and not is_yaml(first):
        raise InputError("a duel needs two agents, or a spec.")
    test = {"pairs": pairs, "model": model, "elo0": elo0, "elo1": elo1, "alpha": alpha, "beta": beta}
    agents = (
        None if second is None else [first, {"name": f"{second} (2)", "agent": second} if second == first else second]
    )
    flags = {"agents": agents, "game": game, "scenarios": scenarios, "timeout": timeout, "seed": options.get("seed")}
    source = Spec(None if agents else first, options.get("home"), **flags, **test)
    given = source.validate(DuelSpec)
    played = source.game(given.game, players=2)
    challenger, defender = source.entrants(played, "agents", given.agents)
    venues = source.venues(played, given.scenarios)
    if given.pairs < len(venues):
        raise source.document.error(f"the cap must allow one pair on each of the {len(venues)} scenarios.", "pairs")
    resolved = given.model_dump() | {
        "agents": [challenger.resolved(), defender.resolved()],
        "scenarios": [venue.resolved() for venue in venues],
    }
    with start_job("duel", resolved, options, played, source.copies, all_but("pairs")) as job:
        fixtures = [Fixture(venue, challenger, defender, given.seed, "duel") for venue in venues]
        test_run = SequentialTest(given)
        _play(job.schedule, fixtures, test_run)
        return _publish(job, given, fixtures, test_run)


class SequentialTest:
    """Looks at fixed numbers of pairs, so that the verdict does not depend on how they were batched."""

    def __init__(self, spec: DuelSpec) -> None:
        self._spec, self.bounds = spec, thresholds(spec.alpha, spec.beta)
        self.path: list[tuple[int, float]] = []
        self.counts = [0] * 5
        self.verdict: Verdict = "undecided"

    def looks(self, scenarios: int) -> Iterator[int]:
        look, most = _FIRST_LOOK, self._spec.pairs // scenarios
        while look < most:
            yield look
            look = max(int(look * _LOOK_GROWTH), look + 1)
        yield most

    def look(self, scores: Any) -> bool:
        """Judge the first pairs' mean scores, and say whether that decides the test."""
        self.counts = np.bincount(np.rint(4 * scores).astype(int).ravel(), minlength=5).tolist()
        llr = log_likelihood_ratio(self.counts, self._spec.elo0, self._spec.elo1, self._spec.model)
        self.path.append((sum(self.counts), llr))
        self.verdict = "stronger" if llr >= self.bounds[1] else "not-stronger" if llr <= self.bounds[0] else "undecided"
        return self.verdict != "undecided"


def _play(schedule: Schedule, fixtures: Sequence[Fixture], test: SequentialTest) -> None:
    looks = list(test.looks(len(fixtures)))
    with progress_bar("Duelling", looks[-1] * len(fixtures), "pairs at most") as show:
        for start in range(0, len(looks), _LOOKS_AHEAD):
            ahead = looks[start : start + _LOOKS_AHEAD]
            for fixture in fixtures:
                schedule.add(fixture, range(ahead[-1]))
            for _ in schedule.play():
                show(ahead[-1] * len(fixtures) - schedule.matches_left // 2)
            scores = np.array([schedule.log.for_first(fixture.series, "score", ahead[-1]) for fixture in fixtures])
            if any(test.look(scores[:, :look]) for look in ahead):
                return


def _publish(job: Job, spec: DuelSpec, fixtures: Sequence[Fixture], test: SequentialTest) -> DuelResult:
    elo, notes = _elo(job.schedule, fixtures, test.counts)
    assert elo.low is not None and elo.high is not None and fixtures[0].second
    result = DuelResult(
        verdict=test.verdict,
        pairs=sum(test.counts),
        pentanomial=test.counts,
        elo=elo.value,
        elo_low=elo.low,
        elo_high=elo.high,
        llr=test.path[-1][1],
        llr_bounds=test.bounds,
    )
    first, second = fixtures[0].first.label, fixtures[0].second.label
    result.summary = [*_summary(result, spec, first, second), *notes]
    places = ", ".join(fixture.venue.label for fixture in fixtures)
    subtitle = f"{first} against {second} on {places}, from seed {spec.seed}."
    details = [Plot("The test's path", partial(_draw_path, test), size=(8, 3.2)), *telling_matches(job, fixtures)]
    metrics = result.model_dump(include={"pairs", "elo", "elo_low", "elo_high", "llr"})
    return job.publish(result, subtitle, details, metrics)


def _elo(schedule: Schedule, fixtures: Sequence[Fixture], counts: list[int]) -> tuple[Estimate, list[Note]]:
    elo, pairs, notes = pentanomial_elo(counts), sum(counts), []
    if all(schedule.log.repeats(fixture.series, pairs // len(fixtures)) for fixture in fixtures):
        once = pentanomial_elo([count * len(fixtures) // pairs for count in counts])
        elo = Estimate(elo.value, min(once.low or 0, elo.low or 0), max(once.high or 0, elo.high or 0))
        notes.append(Note("Every seed gave the same matches, so the verdict rests on one pair for each scenario."))
    return elo, notes


def _summary(result: DuelResult, spec: DuelSpec, first: str, second: str) -> list[Block]:
    unit = "Elo" if spec.model == "logistic" else "normalised Elo"
    sentence = {
        "stronger": f"{first} is stronger than {second}: its lead is above {spec.elo0:g} {unit}.",
        "not-stronger": f"{first} is not stronger than {second}: its lead is below {spec.elo1:g} {unit}.",
        "undecided": "Undecided at the cap. Run it again under the same --name with more --pairs to go on.",
    }[result.verdict]
    row: list[Cell | str] = [
        result.verdict,
        f"{result.pairs:,}",
        _elo_cell(result),
        " ".join(map(str, result.pentanomial)),
        "{:.2f} (stops at {:.2f} or {:.2f})".format(result.llr, *result.llr_bounds),
    ]
    caption = "The 95% interval takes no account of the stopping, which tends to overstate a lead."
    return [
        Table("Duel", ["verdict", "pairs", "Elo", "pairs by points, 0 to 2", "LLR"], [row], caption),
        Text(sentence),
    ]


def _elo_cell(result: DuelResult) -> Cell:
    """A perfect score bounds the lead on one side only."""
    cell = estimate_cell(Estimate(result.elo, result.elo_low, result.elo_high), "+z.1f")
    if result.pentanomial[-1] == result.pairs:
        return Cell(cell.text, f"{result.elo_low:+z.1f} or more")
    return Cell(cell.text, f"{result.elo_high:+z.1f} or less") if result.pentanomial[0] == result.pairs else cell


def _draw_path(test: SequentialTest, figure: "Figure") -> None:
    axes = figure.subplots()
    axes.plot(*np.array([(0, 0), *test.path]).T)
    for bound, label, colour in zip(test.bounds, ("not stronger", "stronger"), COLOURS[1:], strict=False):
        axes.axhline(bound, color=colour, linestyle="--", label=label)
    axes.set(xlabel="pairs", ylabel="log-likelihood ratio")
    figure.legend(loc="outside upper right", ncols=2)
