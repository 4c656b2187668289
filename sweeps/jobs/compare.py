from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ...sim.documents import read_document
from ...sim.errors import AgentError, InputError, unknown
from ...sim.scenario import dotted
from ..play.fixture import Fixture
from ..play.schedule import Schedule
from ..report.balance import balance_plots, balance_table, statistics_tables
from ..report.blocks import Note
from ..report.exports import to_csv
from ..report.fairness import Balance, Curve, FairValue, fair_tables, fair_values, fairness_answer
from ..specs.entries import is_yaml
from ..specs.jobs import CompareSpec
from ..specs.settings import Settings
from ..specs.source import SpecSource
from ..stats.intervals import Estimate, mean_of, score_change, score_of
from ..stats.tally import Floats
from ..store.changes import more_entries
from ..store.match_log import MatchLog
from ..store.means import stem_and_sides
from .job import Job, JobResult
from .launch import JobType, launch, with_options
from .reader import SpecReader
from .scenario_ranges import read_ranges

_PURPOSE = "compare"
_USUAL_AGENTS = 3


@dataclass(frozen=True)
class Comparison:
    grid: list[list[Fixture]]  # [agent][scenario]
    seeds: int
    curves: list[Curve]
    subtitle: str
    margin: str  # what it measures
    stats: list[str]


class CompareResult(JobResult):
    matches: int
    balance: list[Balance]
    fair: list[FairValue] = []


@with_options(CompareSpec, Settings)
def compare(scenarios: SpecSource | Sequence[str], **options: Any) -> CompareResult:
    """Measure how fair scenarios are: each agent plays itself on each, all on the same seeds.

    Args:
        scenarios: A list whose first is the baseline, or a spec that has one. An override may give several values, as
            in `7v7(ranged.hp=30..60:5)` or `7v7(ranged.hp=[30, 45])`. Two such give a heat map.
        **options: The flags of the command.

    Returns:
        Side 0's score and margin, and their change from the baseline.

    Raises:
        InputError: The input is wrong. Nothing has been played or written.

    Example:
        >>> result = compare(["7v7", "7v7(side0.ranged.hp=80)"], agents=["focus-fire"], pairs=100)
        >>> result.balance[1].score_change.low > 0
        True
    """
    spec = _as_spec(scenarios)
    return launch(JOB, spec, options if spec else options | {"scenarios": scenarios})


def resolve(reader: SpecReader, given: CompareSpec) -> tuple[dict[str, Any], Comparison]:
    game = reader.game(given.game, players=2)
    ranges = read_ranges(reader, game, given.scenarios, _PURPOSE)
    entrants = reader.entrants(game, "agents", given.agents or game.default_agents[:_USUAL_AGENTS])
    if game.statistics is not None:
        with reader.blaming("stats"):
            _columns_of(given.stats, game.statistics)
    seeds = given.pairs or 2 * game.default_pairs
    grid = [
        [Fixture(scenario, entrant, entrant, given.seed, _PURPOSE, swap_sides=False) for scenario in ranges.scenarios]
        for entrant in entrants
    ]
    subtitle = (
        f"Side 0 and side 1 are a scenario's two armies. Each agent plays both, in {seeds:,} matches on each scenario. "
        f"The seed is {given.seed}."
    )
    spec = reader.resolved(scenarios=ranges.resolved, agents=entrants, pairs=seeds)
    return spec, Comparison(grid, seeds, ranges.curves, subtitle, game.margin, given.stats)


def run(job: Job, comparison: Comparison) -> CompareResult:
    rows, notes = _measure(job.schedule, comparison.grid, comparison.seeds)
    stats = _columns_of(comparison.stats, job.schedule.log.statistics)
    job.run.write("balance.csv", to_csv([dict(dotted(row.model_dump(exclude_none=True))) for row in rows]))
    matches = sum(map(len, comparison.grid)) * comparison.seeds
    curves, table = comparison.curves, balance_table(rows, stats, comparison.margin)
    fair = fair_values(rows, curves)
    summary = [
        fairness_answer(rows, curves, fair),
        *map(Note, notes),
        *balance_plots(rows, curves, stats),
        *fair_tables(fair),
        table,
    ]
    result = CompareResult(matches=matches, balance=rows, fair=fair, summary=summary)
    return job.publish(result, comparison.subtitle, statistics_tables(rows), {"matches": result.matches})


def _columns_of(stats: Sequence[str], statistics: Sequence[str]) -> list[str]:
    """`hp` stands for `hp0` and `hp1`."""
    known, columns = ["score", "margin", "ticks", *statistics], []
    for name in stats:
        if not (own := [column for column in known if name in (column, stem_and_sides(column, known)[0])]):
            raise InputError(unknown("statistic", name, known))
        columns += own
    return columns


def _as_spec(scenarios: Any) -> SpecSource:
    """A lone YAML file is a spec if it lists scenarios, and otherwise a scenario itself."""
    if isinstance(scenarios, Mapping):
        return scenarios
    first, *others = [scenarios] if isinstance(scenarios, str | Path) else [*scenarios] or [""]
    is_file = not others and isinstance(first, str | Path) and is_yaml(str(first))
    return first if is_file and "scenarios" in read_document(Path(first)).values else None


def _measure(schedule: Schedule, grid: Sequence[Sequence[Fixture]], seeds: int) -> tuple[list[Balance], list[str]]:
    """Rows by scenario, and notes. A forfeit says nothing of a scenario's fairness, so its seed is left out."""
    for fixture in chain(*grid):
        schedule.add(fixture, range(seeds))
    schedule.play_all()
    log, rows, alike, unmeasured = schedule.log, {}, [], []
    statistics = log.statistics
    for fixtures in grid:
        baseline = None  # the agent's first scenario
        for fixture in fixtures:
            place = f"{fixture.first.label} on {fixture.scenario.label}"
            samples = np.array([log.for_first(fixture.series, name, range(seeds)) for name in ("score", "margin")])
            samples[:, log.forfeited(fixture.series, range(seeds))] = np.nan
            if repeated := log.repeats(fixture.series, range(seeds)):
                alike.append(place)
            if np.isnan(samples).all():
                unmeasured.append(place)
            else:
                rows[fixture.series] = _balance(fixture, samples, baseline, repeated)
                rows[fixture.series].statistics = _statistics(log, fixture, statistics, 1 if repeated else seeds)
            baseline = samples if baseline is None else baseline
    if not rows:
        raise AgentError("every match was forfeited, so nothing is measured. Try `tiltyard check`.")
    notes = [f"Every seed gave the same match for {'; '.join(alike[:5])}."] if alike else []
    changes = [(row.score_change, row.margin_change) for row in rows.values() if row.score_change]
    if changes and not any(change and change.value for both in changes for change in both):
        notes.append("No scenario changed the score or the margin. Check that the game uses the values that differ.")
    if log.forfeits():
        notes.append("Forfeited matches are left out.")
    if unmeasured:
        notes.append(f"Every match was forfeited by {'; '.join(unmeasured[:5])}, so that has no row.")
    by_scenario = chain(*zip(*grid, strict=True))
    return [rows[fixture.series] for fixture in by_scenario if fixture.series in rows], notes


def _balance(fixture: Fixture, samples: Floats, baseline: Floats | None, repeated: bool) -> Balance:
    """The arrays hold scores and margins by seed, with NaN for a forfeit."""
    scores, margins = map(_known, samples[:, :1] if repeated else samples)
    score_changes, margin_changes = map(_known, samples - (np.nan if baseline is None else baseline))
    return Balance(
        scenario=fixture.scenario.label,
        agent=fixture.first.label,
        score=score_of(scores),
        margin=mean_of(margins) if margins.size else None,
        score_change=score_change(score_changes, samples.shape[1] if repeated else 1) if score_changes.size else None,
        margin_change=mean_of(margin_changes) if margin_changes.size else None,
    )


def _statistics(log: MatchLog, fixture: Fixture, names: Sequence[str], seeds: int) -> dict[str, Estimate]:
    values = {name: _known(log.statistic(fixture.series, name, range(seeds))) for name in ("ticks", *names)}
    return {name: mean_of(own) for name, own in values.items() if (own.any() if name == "ticks" else own.size)}


def _known(samples: Floats) -> Floats:
    return samples[~np.isnan(samples)]


def _change(old: Mapping[str, Any], new: Mapping[str, Any]) -> str | None:
    """Other statistics may be plotted, since all are stored."""
    return more_entries("agents")({**old, "stats": []}, {**new, "stats": []})


JOB = JobType("compare", CompareSpec, resolve, run, CompareResult, _change)
