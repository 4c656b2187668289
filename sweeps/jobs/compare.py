from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from pydantic import BaseModel, Field

from ...sim.documents import Model, read_document
from ...sim.scenario import dotted
from ..batch import Fixture
from ..job import Job, JobResult, start_job
from ..options import Options
from ..report.blocks import Cell, Note, Plot, Table
from ..report.cells import estimate_cell, score_cell
from ..report.exports import to_csv
from ..run import more_pairs_or_agents
from ..runtime_env import RuntimeEnv
from ..scenario_ranges import Curve, read_ranges
from ..schedule import Schedule
from ..spec import USUAL_TIMEOUT, Agents, Scenarios, Seed, Spec, SpecSource, Timeout, is_yaml
from ..stats.intervals import Estimate, mean_of, score_change, score_of
from ..stats.tally import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PURPOSE = "compare"
_USUAL_AGENTS = 3


class CompareSpec(Model):
    game: str = "skirmish"
    scenarios: Scenarios
    agents: Agents | None = None
    pairs: int | None = Field(None, ge=2, le=1_000_000)
    seed: Seed = 0
    timeout: Timeout = USUAL_TIMEOUT
    runtime_env: RuntimeEnv = None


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


def compare(
    scenarios: SpecSource | Sequence[str],
    *,
    game: str | None = None,
    agents: Sequence[str | Mapping[str, Any]] | None = None,
    pairs: int | None = None,
    timeout: float | None = None,
    **options: Unpack[Options],
) -> CompareResult:
    """Side 0's score and margin in self-play on shared seeds, for a list of scenarios or a spec that has one.

    An override may give several values, as in `7v7(ranged.hp=30..60:5)` or `7v7(ranged.hp=[30, 45])`.
    """
    flags = {"game": game, "agents": agents, "pairs": pairs, "timeout": timeout, "seed": options.get("seed")}
    spec = _as_spec(scenarios)
    source = Spec(spec, options.get("home"), **flags, scenarios=None if spec else scenarios)
    given = source.validate(CompareSpec)
    played = source.game(given.game, players=2)
    ranges = read_ranges(source, played, given.scenarios, _PURPOSE)
    entrants = source.entrants(played, "agents", given.agents or played.default_agents[:_USUAL_AGENTS])
    seeds = given.pairs or 2 * played.default_pairs
    resolved = given.model_dump() | {
        "scenarios": ranges.resolved,
        "agents": [entrant.resolved() for entrant in entrants],
        "pairs": seeds,
    }
    with start_job("compare", resolved, options, played, source.copies, more_pairs_or_agents) as job:
        grid = [
            [Fixture(venue, who, who, given.seed, _PURPOSE, swap_sides=False) for venue in ranges.venues]
            for who in entrants
        ]
        rows, alike = _measure(job.schedule, grid, seeds)
        subtitle = f"Self-play on {seeds:,} shared seeds, from seed {given.seed}. Margin is {played.margin}."
        return _publish(job, rows, alike, ranges.curves, seeds, subtitle)


def _as_spec(scenarios: Any) -> SpecSource:
    """A lone YAML file is a spec if it lists scenarios, and otherwise a scenario itself."""
    if isinstance(scenarios, Mapping):
        return scenarios
    first, *others = [scenarios] if isinstance(scenarios, str | Path) else [*scenarios] or [""]
    is_file = not others and isinstance(first, str | Path) and is_yaml(str(first))
    return first if is_file and "scenarios" in read_document(Path(first)).values else None


def _measure(schedule: Schedule, grid: Sequence[Sequence[Fixture]], seeds: int) -> tuple[list[Balance], list[str]]:
    """Play `grid[agent][scenario]`. Returns rows by scenario, and where every seed gave the same match."""
    for fixture in chain(*grid):
        schedule.add(fixture, range(seeds))
    schedule.play_all()
    rows, alike = {}, []
    for fixtures in grid:
        baseline = None  # the agent's first scenario
        for fixture in fixtures:
            samples = np.array([schedule.log.for_first(fixture.series, name, seeds) for name in ("score", "margin")])
            if repeated := schedule.log.repeats(fixture.series, seeds):
                alike.append(f"{fixture.first.label} on {fixture.venue.label}")
            rows[fixture.series] = _balance(fixture, samples, baseline, repeated)
            baseline = samples if baseline is None else baseline
    return [rows[fixture.series] for column in zip(*grid, strict=True) for fixture in column], alike


def _balance(fixture: Fixture, samples: Floats, baseline: Floats | None, repeated: bool) -> Balance:
    distinct, copies = (samples[:, :1], samples.shape[1]) if repeated else (samples, 1)
    return Balance(
        scenario=fixture.venue.label,
        agent=fixture.first.label,
        score=score_of(distinct[0]),
        margin=mean_of(distinct[1]),
        score_change=None if baseline is None else score_change(samples[0] - baseline[0], copies),
        margin_change=None if baseline is None else mean_of(samples[1] - baseline[1]),
    )


def _publish(
    job: Job, rows: list[Balance], alike: Sequence[str], curves: Sequence[Curve], seeds: int, subtitle: str
) -> CompareResult:
    job.run.write("balance.csv", to_csv([dict(dotted(row.model_dump(exclude_none=True))) for row in rows]))
    notes = [Note(f"Every seed gave the same match for {'; '.join(alike[:5])}.")] * bool(alike)
    result = CompareResult(matches=len(rows) * seeds, balance=rows, summary=[_table(rows), *notes])
    plots = [Plot(f"Side 0 by {curve.key}", partial(_draw, curve, rows), size=(9, 3.4)) for curve in curves]
    return job.publish(result, subtitle, plots, {"matches": result.matches})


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
        for change, form in ((row.score_change, "+z.1%"), (row.margin_change, "+z.2f")) * changes:
            line.append(estimate_cell(change, form) if change else "")
        lines.append(line)
    header = ["scenario", "agent", "score", "margin", *["change of score", "change of margin"] * changes]
    caption = "Intervals are 95%. Changes are from the first scenario, seed by seed."
    return Table("Side 0 in self-play", header, lines, caption, text_columns=2)


def _draw(curve: Curve, rows: Sequence[Balance], figure: "Figure") -> None:
    agents = list(dict.fromkeys(row.agent for row in rows))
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
