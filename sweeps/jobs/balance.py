from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, Unpack

from pydantic import BaseModel, BeforeValidator, Field

from ...sim.economy import GAME
from ...sim.economy.scenario import RACE_FILES, Seconds
from ...sim.notation import parse_call
from ..files import to_yaml
from ..job import Job, JobResult, start_job
from ..options import Options
from ..planning.conditions import Conditions, scenario_of
from ..planning.curves import Survey, average, gap_interval
from ..planning.rebalance import Rebalancing, read_freed
from ..report.blocks import Block, Note, Table, Text
from ..report.cells import estimate_cell
from ..report.exports import to_csv
from ..report.planning import attempts_plot, curves_plot, curves_table
from ..run import all_but
from ..runtime_env import RuntimeEnv
from ..search.space import WrittenDimension
from ..spec import AgentEntry, ScenarioEntry, Scenarios, Seed, Spec, SpecSource, Venue, WrittenAgent, venue
from ..stats.intervals import Estimate
from ..stats.tally import Floats

Runs = Annotated[int, Field(ge=1, le=10_000)]
Deadlines = Annotated[
    list[Seconds],
    BeforeValidator(lambda value: [value] if isinstance(value, str | int) else value),
    Field(min_length=1, max_length=100),
]


class BalanceSpec(Conditions):
    game: Literal["economy"] = "economy"
    races: Scenarios = [ScenarioEntry(scenario=race) for race in RACE_FILES]
    seconds: Deadlines = [300, 450, 600, 800]
    agent: WrittenAgent = AgentEntry(agent="annealer(evaluations=100000)")
    runs: Runs = 10
    free: dict[str, dict[str, WrittenDimension]] = {}
    tolerance: float = Field(0.05, ge=0, le=1)
    trials: int = Field(40, ge=1, le=10_000)
    trial_runs: Runs = 2
    seed: Seed = 0
    runtime_env: RuntimeEnv = None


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


def balance(
    spec: SpecSource = None,
    *,
    races: Sequence[str] | None = None,
    seconds: Sequence[int] | None = None,
    income: str | None = None,
    objective: str | None = None,
    bases: int | None = None,
    walk: int | None = None,
    agent: str | None = None,
    runs: int | None = None,
    trials: int | None = None,
    **options: Unpack[Options],
) -> BalanceResult:
    """Each race's strength over time and, if values are freed, the smallest change that closes the gap."""
    conditions = {"seconds": seconds, "income": income, "objective": objective, "bases": bases, "walk": walk}
    flags = {"races": races, "agent": agent, "runs": runs, "trials": trials}
    source = Spec(spec, options.get("home"), **conditions, **flags, seed=options.get("seed"))
    given = source.validate(BalanceSpec)
    given = given.model_copy(update={"seconds": sorted(set(given.seconds))})
    written = _read_races(source, given)
    chosen = {race.label: race.varied(given.overrides()) for race in written}
    (entrant,) = source.entrants(GAME, "agent", [given.agent])
    rebalancing = Rebalancing(chosen, read_freed(source, given.free, chosen, entrant.player), given.tolerance)
    resolved = given.model_dump(mode="json", exclude_none=True) | {
        "races": [race.resolved() for race in written],
        "agent": entrant.resolved(),
        "free": given.model_dump(mode="json", exclude_unset=True).get("free", {}),
    }
    copies = [entrant.copy, *(race.copy for race in written)]
    with start_job("balance", resolved, options, GAME, copies, all_but("runs", "trials")) as job:
        survey = Survey(job.schedule, entrant, given.seconds, given.seed, "balance", given.runs)
        curves, summary = _measure(job, survey, chosen)
        rebalanced = _rebalance(job, given, rebalancing, survey, summary) if rebalancing.freed else None
        result = BalanceResult(**dict(curves), rebalanced=rebalanced, summary=summary)
        subtitle = f"{given.runs} runs of {entrant.label} for each race and deadline, from seed {given.seed}."
        metrics = {"gap": curves.gap, "gap_rebalanced": rebalanced.gap if rebalanced else None}
        return job.publish(result, f"{subtitle} Intervals are 95%.", metrics=metrics)


def _read_races(source: Spec, given: BalanceSpec) -> list[Venue]:
    races: list[Venue] = []
    for index, entry in enumerate(given.races):
        with source.blaming("races", index):
            race = venue(GAME, entry, source.folder("races"))
        source.refuse_repeats("races", [one.label for one in (*races, race)])
        # Stored runs are labelled by what stands before a name's brackets, and by the overrides.
        stem, file = race.label.partition("(")[0], parse_call(race.written)[0]
        if any(other.label.partition("(")[0] == stem and parse_call(other.written)[0] != file for other in races):
            raise source.document.error("names of different races must differ before any bracket.", "races", index)
        if "time" in (given.objective, scenario_of(race).objective):
            raise source.document.error("races are compared by strength: attack, dps or mix.", "objective")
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


def _measure(job: Job, survey: Survey, races: Mapping[str, Venue]) -> tuple[Curves, list[Block]]:
    """The races as they are given."""
    labels, strengths = [*races], survey.strengths([*races.values()], "Annealing")
    curves, gap = _curves(labels, survey.seconds, strengths)
    job.run.write("curves.csv", to_csv([point.model_dump() for point in curves.curves]))
    return curves, [
        curves_table("Strength", labels, survey.seconds, strengths),
        curves_plot("Strength over time", labels, survey.seconds, strengths),
        Text(f"Mean gap: {estimate_cell(gap, '.1%')}."),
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
    verdict = f"On new seeds the mean gap is {estimate_cell(gap, '.1%')}, after a summed change of {best.change:.0%}."
    summary += [
        Table("Smallest change" if closed else "Closest change", ["race", "value", "was", "is"], table, text_columns=2),
        curves_table("Strength after the change, on new seeds", labels, given.seconds, strengths),
        curves_plot("Strength over time, after the change", labels, given.seconds, strengths),
        attempts_plot([(each.change, each.gap) for each in attempts], (best.change, best.gap), given.tolerance),
        Text(f"{verdict} That is within the tolerance of {given.tolerance:.1%}.")
        if closed
        else Note(f"{verdict} That misses the tolerance of {given.tolerance:.1%}: free more values, or add trials."),
    ]
    return Rebalanced(**dict(curves), changes=changes, change=best.change, closed=closed)
