from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import BaseModel

from ...sim.documents import read_document
from ...sim.errors import AgentError
from ...sim.scenario import dotted
from ..play.fixture import Fixture
from ..play.schedule import Schedule
from ..report.blocks import Cell, Note, Plot, Table
from ..report.cells import estimate_cell, score_cell
from ..report.exports import to_csv
from ..specs.entries import is_yaml
from ..specs.jobs import CompareSpec
from ..specs.settings import Settings
from ..specs.source import SpecSource
from ..stats.intervals import Estimate, mean_of, score_change, score_of
from ..stats.tally import Floats
from ..store.changes import more_pairs_or_agents
from .job import Job, JobResult
from .launch import JobType, launch, with_options
from .reader import SpecReader
from .scenario_ranges import Curve, read_ranges

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PURPOSE = "compare"
_USUAL_AGENTS = 3


@dataclass(frozen=True)
class Comparison:
    grid: list[list[Fixture]]  # [agent][scenario]
    seeds: int
    curves: list[Curve]
    subtitle: str


class Balance(BaseModel):
    """Side 0's results in self-play, and their change from the first scenario on the same seeds."""

    scenario: str
    agent: str
    score: Estimate
    margin: Estimate
    score_change: Estimate | None
    margin_change: Estimate | None


class CompareResult(JobResult):
    matches: int
    balance: list[Balance]


@with_options(CompareSpec, Settings)
def compare(scenarios: SpecSource | Sequence[str], **options: Any) -> CompareResult:
    """Measure how fair scenarios are: each agent plays itself on each, all on the same seeds.

    Args:
        scenarios: A list whose first is the baseline, or a spec that has one. An override may give several values, as
            in `7v7(ranged.hp=30..60:5)` or `7v7(ranged.hp=[30, 45])`.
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
    seeds = given.pairs or 2 * game.default_pairs
    grid = [
        [Fixture(scenario, entrant, entrant, given.seed, _PURPOSE, swap_sides=False) for scenario in ranges.scenarios]
        for entrant in entrants
    ]
    subtitle = f"Self-play on {seeds:,} shared seeds, from seed {given.seed}. Margin is {game.margin}."
    spec = reader.resolved(scenarios=ranges.resolved, agents=entrants, pairs=seeds)
    return spec, Comparison(grid, seeds, ranges.curves, subtitle)


def run(job: Job, comparison: Comparison) -> CompareResult:
    rows, notes = _measure(job.schedule, comparison.grid, comparison.seeds)
    job.run.write("balance.csv", to_csv([dict(dotted(row.model_dump(exclude_none=True))) for row in rows]))
    matches = sum(map(len, comparison.grid)) * comparison.seeds
    result = CompareResult(matches=matches, balance=rows, summary=[_table(rows), *map(Note, notes)])
    plots = [Plot(f"Side 0 by {curve.key}", partial(_draw, curve, rows), size=(9, 3.4)) for curve in comparison.curves]
    return job.publish(result, comparison.subtitle, plots, {"matches": result.matches})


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
    for fixtures in grid:
        baseline = None  # the agent's first scenario
        for fixture in fixtures:
            place = f"{fixture.first.label} on {fixture.scenario.label}"
            samples = np.array([log.for_first(fixture.series, name, seeds) for name in ("score", "margin")])
            samples[:, log.forfeited(fixture.series, seeds)] = np.nan
            if repeated := log.repeats(fixture.series, seeds):
                alike.append(place)
            if np.isnan(samples).all():
                unmeasured.append(place)
            else:
                rows[fixture.series] = _balance(fixture, samples, baseline, repeated)
            baseline = samples if baseline is None else baseline
    if not rows:
        raise AgentError("every match was forfeited, so nothing is measured. Try `tiltyard check`.")
    notes = [f"Every seed gave the same match for {'; '.join(alike[:5])}."] if alike else []
    if log.forfeits():
        notes.append("Forfeited matches are left out.")
    if unmeasured:
        notes.append(f"Every match was forfeited by {'; '.join(unmeasured[:5])}, so that has no row.")
    by_scenario = chain(*zip(*grid, strict=True))
    return [rows[fixture.series] for fixture in by_scenario if fixture.series in rows], notes


def _balance(fixture: Fixture, samples: Floats, baseline: Floats | None, repeated: bool) -> Balance:
    """The arrays hold scores and margins by seed, with NaN for a forfeit."""
    scores, margins = samples[:, :1] if repeated else _known(samples)
    changes = np.zeros((2, 0)) if baseline is None else _known(samples - baseline)
    return Balance(
        scenario=fixture.scenario.label,
        agent=fixture.first.label,
        score=score_of(scores),
        margin=mean_of(margins),
        score_change=score_change(changes[0], samples.shape[1] if repeated else 1) if changes.size else None,
        margin_change=mean_of(changes[1]) if changes.size else None,
    )


def _known(samples: Floats) -> Floats:
    return samples[:, ~np.isnan(samples[0])]


def _table(rows: Sequence[Balance]) -> Table:
    changes = any(row.score_change for row in rows)
    lines = []
    for row in rows:
        line: list[Cell | str] = [
            row.scenario,
            row.agent,
            score_cell(row.score, shaded=True),
            estimate_cell(row.margin, "+z.2f"),
        ]
        if changes:
            for change, form in ((row.score_change, "+z.1%"), (row.margin_change, "+z.2f")):
                line.append(estimate_cell(change, form) if change else "")
        lines.append(line)
    header = ["scenario", "agent", "score", "margin", *(["change of score", "change of margin"] if changes else [])]
    caption = "Intervals are 95%. Changes are from the first scenario, seed by seed."
    return Table("Side 0 in self-play", header, lines, caption, text_columns=2)


def _draw(curve: Curve, rows: Sequence[Balance], figure: "Figure") -> None:
    agents = list(dict.fromkeys(row.agent for row in rows if row.scenario in curve.values))
    for axes, measure, even in zip(figure.subplots(1, 2), ("score", "margin"), (0.5, 0), strict=True):
        lines = []
        for agent in agents:
            points = [
                (curve.values[row.scenario], *vars(getattr(row, measure)).values())
                for row in rows
                if row.agent == agent and row.scenario in curve.values
            ]
            x, value, low, high = np.array(sorted(points, key=lambda point: point[0]), float).T
            lines += axes.plot(x, value, ".-")
            axes.fill_between(x, low, high, alpha=0.2)
        axes.axhline(even, color="grey", linewidth=0.7, linestyle="--")
        axes.set(xlabel=curve.key, ylabel=measure)
    figure.legend(lines, agents, loc="outside upper right", ncols=min(len(agents), 4))


JOB = JobType("compare", CompareSpec, resolve, run, CompareResult, more_pairs_or_agents)
