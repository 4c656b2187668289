import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from pydantic import BaseModel, Field

from ...sim.documents import Model, read_document
from ...sim.errors import InputError
from ...sim.notation import format_call, parse_call
from ...sim.scenario import dotted
from ..batch import Fixture
from ..job import JobResult, start_job
from ..match_log import MatchLog
from ..options import Options
from ..report.blocks import Block, Cell, Note, Plot, Table
from ..report.exports import to_csv
from ..report.standings import estimate_cell, score_cell
from ..run import more_pairs_or_agents
from ..runtime_env import RuntimeEnv
from ..spec import (
    MAX_SCENARIOS,
    USUAL_TIMEOUT,
    Agents,
    ScenarioEntry,
    Scenarios,
    Seed,
    Spec,
    SpecSource,
    Timeout,
    Venue,
    is_yaml,
)
from ..stats.intervals import Estimate, mean_of, score_of
from ..stats.tally import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_USUAL_AGENTS = 3
_USUAL_POINTS = 9
_NUMBER = r"(-?\d+(?:\.\d+)?)"
_RANGE = re.compile(rf"{_NUMBER}\.\.{_NUMBER}(?::{_NUMBER})?")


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


@dataclass(frozen=True)
class _Curve:
    key: str
    values: dict[str, float]  # by the label of each scenario on it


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
    given = source.document.validate(CompareSpec)
    played = source.game(given.game, players=2)
    entries, first_points, curves = _expand_all(source, given.scenarios)
    venues = source.venues(played, entries, shared_seeds="compare")
    entrants = source.entrants(played, "agents", given.agents or played.default_agents[:_USUAL_AGENTS])
    seeds = given.pairs or 2 * played.default_pairs
    resolved = given.model_dump() | {
        "scenarios": [
            _resolved(entry, venues[first]) for entry, first in zip(given.scenarios, first_points, strict=True)
        ],
        "agents": [entrant.resolved() for entrant in entrants],
        "pairs": seeds,
    }
    with start_job("compare", resolved, options, played, source.copies, more_pairs_or_agents) as job:
        grid = [
            [Fixture(venue, who, who, given.seed, "compare", swap_sides=False) for venue in venues] for who in entrants
        ]
        for fixture in (fixture for row in grid for fixture in row):
            job.schedule.add(fixture, range(seeds))
        job.schedule.play_all()
        rows, alike = _balances(job.schedule.log, grid, seeds)
        rows.sort(key=lambda row: [venue.label for venue in venues].index(row.scenario))
        job.run.write("balance.csv", to_csv([dict(dotted(row.model_dump(exclude_none=True))) for row in rows]))
        notes = [Note(f"Every seed gave the same match for {'; '.join(alike[:5])}.")] * bool(alike)
        result = CompareResult(matches=len(rows) * seeds, balance=rows, summary=[_table(rows), *notes])
        plots: list[Block] = [
            Plot(f"Side 0 by {curve.key}", partial(_draw, curve, rows), size=(9, 3.4)) for curve in curves
        ]
        subtitle = f"Self-play on {seeds:,} shared seeds, from seed {given.seed}. Margin is {played.margin}."
        return job.publish(result, subtitle, plots, {"matches": result.matches})


def _as_spec(scenarios: Any) -> SpecSource:
    """A lone YAML file is a spec if it lists scenarios, and otherwise a scenario itself."""
    if isinstance(scenarios, Mapping):
        return scenarios
    first, *others = [scenarios] if isinstance(scenarios, str | Path) else [*scenarios] or [""]
    is_file = not others and isinstance(first, str | Path) and is_yaml(str(first))
    return first if is_file and "scenarios" in read_document(Path(first)).values else None


def _balances(log: MatchLog, grid: Sequence[Sequence[Fixture]], seeds: int) -> tuple[list[Balance], list[str]]:
    """Each agent's first scenario is its baseline. Also names the fixtures in which every seed gave the same match."""
    rows, alike = [], []
    for fixtures in grid:
        baseline = None
        for fixture in fixtures:
            samples = np.array([log.for_first(fixture.series, name, seeds) for name in ("score", "margin")])
            if repeated := log.repeats(fixture.series, seeds):
                alike.append(f"{fixture.first.label} on {fixture.venue.label}")
            rows.append(_balance(fixture, samples, baseline, repeated))
            baseline = samples if baseline is None else baseline
    return rows, alike


def _expand_all(source: Spec, given: Sequence[ScenarioEntry]) -> tuple[list[ScenarioEntry], list[int], list[_Curve]]:
    """The distinct scenarios, where each given one's begin among them, and the ranges."""
    entries: dict[str, ScenarioEntry] = {}
    curves, first_points = [], []
    for index, entry in enumerate(given):
        with source.blaming("scenarios", index):
            points, curve = _expand(entry)
        for point in points:
            entries.setdefault(point.scenario, point)
        first_points.append([*entries].index(points[0].scenario))
        curves += [curve] if curve else []
    if len(entries) > MAX_SCENARIOS:
        raise source.document.error(f"with their ranges these are over the limit of {MAX_SCENARIOS}.", "scenarios")
    return [*entries.values()], first_points, curves


def _expand(entry: ScenarioEntry) -> tuple[list[ScenarioEntry], _Curve | None]:
    name, overrides = parse_call(entry.scenario)
    ranged = {key: values for key, value in overrides.items() if (values := _values(value))}
    if not ranged:
        return [entry], None
    if len(ranged) > 1:
        raise InputError("only one override of a scenario can have several values.")
    ((key, values),) = ranged.items()
    stem = parse_call(entry.name or entry.scenario)[0]
    points = {format_call(stem, overrides | {key: value}): value for value in values}
    entries = [
        ScenarioEntry(name=label, scenario=format_call(name, overrides | {key: value}))
        for label, value in points.items()
    ]
    numeric = all(re.fullmatch(_NUMBER, str(value)) for value in values)
    return entries, _Curve(key, {label: float(value) for label, value in points.items()}) if numeric else None


def _values(written: Any) -> list[str]:
    if isinstance(written, list):
        return written
    if not (match := _RANGE.fullmatch(written)):
        return []
    low, high = float(match[1]), float(match[2])
    usual = (high - low) / (_USUAL_POINTS - 1)
    step = float(match[3]) if match[3] else usual if "." in match[1] + match[2] else math.ceil(usual)
    if not (low < high and step > 0 and (high - low) / step < MAX_SCENARIOS):
        raise InputError(f"{written}: write LOW..HIGH or LOW..HIGH:STEP, for at most {MAX_SCENARIOS} rising values.")
    return [f"{value:.10g}" for value in np.arange(low, high + step / 1e6, step)]


def _resolved(entry: ScenarioEntry, first_venue: Venue) -> dict[str, str]:
    """The entry with its range kept, naming the run's copy of its file."""
    written = format_call(parse_call(first_venue.written)[0], parse_call(entry.scenario)[1])
    return {"name": entry.name or entry.scenario.strip(), "scenario": written}


def _balance(fixture: Fixture, samples: Floats, baseline: Floats | None, repeated: bool) -> Balance:
    distinct = samples[:, :1] if repeated else samples
    return Balance(
        scenario=fixture.venue.label,
        agent=fixture.first.label,
        score=score_of(distinct[0]),
        margin=mean_of(distinct[1]),
        score_change=None
        if baseline is None
        else mean_of(samples[0] - baseline[0], unseen_step=samples.shape[1] / distinct.shape[1]),
        margin_change=None if baseline is None else mean_of(samples[1] - baseline[1]),
    )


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


def _draw(curve: _Curve, rows: Sequence[Balance], figure: "Figure") -> None:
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
