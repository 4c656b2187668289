from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import BaseModel

from ....sim.economy import GAME
from ....sim.notation import parse_call
from ...jobs.job import Job, JobResult
from ...jobs.launch import JobType, launch, with_options
from ...jobs.reader import SpecReader
from ...play.fixture import Entrant, NamedScenario
from ...report.blocks import Answer, Block, Table
from ...report.cells import estimate_cell, listed
from ...report.exports import to_csv
from ...specs.settings import Settings
from ...specs.source import SpecSource
from ...stats.intervals import Estimate
from ...stats.tally import Floats
from ...store.changes import only_growing
from ...store.files import to_yaml
from .curves import Survey, average, gap_interval, scenario_of
from .rebalance import Rebalancing, read_freed
from .report import attempts_plot, curves_plot, curves_table, strength_of, which_is_stronger
from .specs import BalanceSpec


class Point(BaseModel):
    race: str
    seconds: int
    best: float
    average: float  # of the runs that reach 90% of the best


class Curves(BaseModel):
    curves: list[Point]
    gap: float
    gap_low: float | None  # None if the runs do not vary
    gap_high: float | None


class Rebalanced(Curves):
    """On seeds that the search never saw."""

    changes: dict[str, dict[str, float]]
    change: float  # the sum of the relative changes
    closed: bool


class BalanceResult(Curves, JobResult):
    rebalanced: Rebalanced | None


class Balancing(NamedTuple):
    spec: BalanceSpec
    entrant: Entrant
    rebalancing: Rebalancing


@with_options(BalanceSpec, Settings)
def balance(spec: SpecSource = None, **options: Any) -> BalanceResult:
    """Compare the races' strength over time. If the spec frees values, find the smallest change that closes the gap.

    Args:
        spec: A YAML file or a dictionary. The other arguments override it.
        **options: The flags of the command.

    Returns:
        Each race's strength at each deadline, the gap between the races, and any change that was found.

    Raises:
        InputError: The input is wrong. Nothing has been played or written.

    Example:
        >>> result = balance(races=["terran", "zerg"], seconds=[200], agent="annealer(evaluations=500)", runs=2)
        >>> [point.race for point in result.curves]
        ['terran', 'zerg']
    """
    return launch(JOB, spec, options)


def resolve(reader: SpecReader, given: BalanceSpec) -> tuple[dict[str, Any], Balancing]:
    game, given = reader.built_in_game(given.game), given.model_copy(update={"seconds": sorted(set(given.seconds))})
    written = _read_races(reader, given)
    races = {race.label: race.varied(given.overrides()) for race in written}
    (entrant,) = reader.entrants(game, "agent", [given.agent])
    rebalancing = Rebalancing(races, read_freed(reader, given.free, races, entrant.player), given.tolerance)
    free = given.model_dump(mode="json", exclude_unset=True).get("free", {})
    spec = reader.resolved(races=written, seconds=given.seconds, agent=entrant, free=free)
    return spec, Balancing(given, entrant, rebalancing)


def run(job: Job, inputs: Balancing) -> BalanceResult:
    given, entrant, rebalancing = inputs
    survey = Survey(job.schedule, entrant, given.seconds, given.seed, "balance", given.runs)
    curves, summary = _measure(job, survey, rebalancing.races)
    rebalanced = _rebalance(job, given, rebalancing, survey, summary) if rebalancing.freed else None
    result = BalanceResult(**dict(curves), rebalanced=rebalanced, summary=summary)
    subtitle = (
        f"{strength_of(scenario_of(next(iter(rebalancing.races.values()))))} For each race and deadline, "
        f"{entrant.label} searched {given.runs} times for a build order. Brackets hold 95% intervals. "
        f"The seed is {given.seed}."
    )
    metrics = {"gap": curves.gap, "gap_rebalanced": rebalanced.gap if rebalanced else None}
    return job.publish(result, subtitle, metrics=metrics)


def _read_races(reader: SpecReader, given: BalanceSpec) -> list[NamedScenario]:
    races: list[NamedScenario] = []
    for index, entry in enumerate(given.races):
        race = reader.scenario(GAME, entry, "races", index)
        reader.refuse_repeats("races", [one.label for one in (*races, race)])
        # Stored runs are labelled by what stands before a name's brackets, and by the overrides.
        stem, file = race.label.partition("(")[0], parse_call(race.written)[0]
        if any(other.label.partition("(")[0] == stem and parse_call(other.written)[0] != file for other in races):
            raise reader.error("names of different races must differ before any bracket.", "races", index)
        if "time" in (given.objective, scenario_of(race).objective):
            raise reader.error("races are compared by strength: attack, dps or mix.", "objective")
        races.append(race)
    return races


def _curves(races: Sequence[str], seconds: Sequence[int], strengths: Floats) -> tuple[Curves, Estimate]:
    points = [
        Point(race=race, seconds=deadline, best=runs.max(), average=float(average(runs)))
        for race, by_deadline in zip(races, strengths, strict=True)
        for deadline, runs in zip(seconds, by_deadline, strict=True)
    ]
    gap = gap_interval(strengths)
    return Curves(curves=points, gap=gap.value, gap_low=gap.low, gap_high=gap.high), gap


def _measure(job: Job, survey: Survey, races: Mapping[str, NamedScenario]) -> tuple[Curves, list[Block]]:
    """The races as they are given."""
    labels, strengths = [*races], survey.strengths([*races.values()], "Annealing")
    curves, gap = _curves(labels, survey.seconds, strengths)
    job.run.write("curves.csv", to_csv([point.model_dump() for point in curves.curves]))
    return curves, [
        which_is_stronger(labels, survey.seconds, strengths, gap),
        curves_plot("Strength over time", labels, survey.seconds, strengths),
        curves_table("Strength", labels, survey.seconds, strengths),
    ]


def _rebalance(job: Job, given: BalanceSpec, problem: Rebalancing, survey: Survey, summary: list[Block]) -> Rebalanced:
    """Search, pick and confirm, each on its own seeds. Adds the outcome to `summary`."""
    search = replace(survey, purpose="search", runs=given.trial_runs)
    attempts = problem.search(search, given.trials, job.run.folder / "journal.log")
    rows = [{"change": attempt.change, "gap": attempt.gap, **attempt.values} for attempt in attempts]
    job.run.write("trials.csv", to_csv(rows))
    best = problem.attempt(search, problem.pick(replace(survey, purpose="pick"), attempts))
    races, labels = problem.changed(best.values), list(problem.races)
    strengths = replace(survey, purpose="holdout").strengths(races, "Confirming")
    curves, gap = _curves(labels, given.seconds, strengths)

    changes: dict[str, dict[str, Any]] = {}
    table = []
    for name, freed in problem.freed.items():
        table.append([freed.race, freed.key, f"{freed.original:g}", f"{best.values[name]:g}"])
        if best.values[name] != freed.original:
            changes.setdefault(freed.race, {})[freed.key] = best.values[name]
    kept = {key: job.run.record.spec[key] for key in ("seconds", "agent", "runs")}
    entries = [{"name": label, "scenario": race.written} for label, race in zip(labels, races, strict=True)]
    job.run.write("best.yaml", to_yaml({"races": entries, **kept}))

    closed = gap.value <= given.tolerance
    moves = [f"{race}'s {key} from {was} to {new}" for race, key, was, new in table if was != new]
    change = listed(moves) if moves else "nothing"
    verdict = f"Changing {change} leaves a gap of {estimate_cell(gap, '.1%')}, measured on new searches."
    summary += [
        Table("Smallest change" if closed else "Closest change", ["race", "value", "was", "is"], table, text_columns=2),
        curves_table("Strength after the change, on new seeds", labels, given.seconds, strengths),
        curves_plot("Strength over time, after the change", labels, given.seconds, strengths),
        attempts_plot([(each.change, each.gap) for each in attempts], (best.change, best.gap), given.tolerance),
        Answer(
            f"{verdict} That is within the tolerance of {given.tolerance:.1%}."
            if closed
            else f"{verdict} That misses the tolerance of {given.tolerance:.1%}: free more values, or add trials."
        ),
    ]
    return Rebalanced(**dict(curves), changes=changes, change=best.change, closed=closed)


JOB = JobType("balance", BalanceSpec, resolve, run, BalanceResult, only_growing("runs", "trials"))
