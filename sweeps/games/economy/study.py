"""Fayard, "Using a Planner to Balance Real Time Strategy Video Game": Table I and Figures III and IV."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from ....sim.documents import Model, read_document
from ....sim.economy import GAME
from ....sim.economy.scenario import RACE_FILES, Order
from ....sim.economy.timing import Timing, time_order
from ...jobs.job import Job
from ...jobs.studies import Findings, Study
from ...play.entrants import entrant
from ...play.fixture import named_scenario
from ...report.blocks import Block, Cell, Note, Table
from ...report.cells import estimate_cell
from ...specs.entries import AgentEntry
from ...stats.intervals import wilson
from ...stats.tally import Floats
from .curves import Survey, average, scenario_of
from .report import amount, curves_plot, curves_table


class Published(NamedTuple):
    best: int
    over_95: float
    over_90: float
    mean: int
    deviation: float


# The paper's Table I, by seconds.
TABLE_ONE = {
    450: Published(224, 0.45, 0.45, 180, 49.5),
    800: Published(824, 0.10, 0.133, 656, 99.5),
    1200: Published(1348, 0.10, 0.30, 1207, 69.0),
}
# Its best run for 1,200 s.
PAPERS_ARMY = {"marine": 3, "firebat": 15, "vulture": 8, "siege-tank": 31, "factory": 3, "machine-shop": 3}
FIGURES = {"terran": "Figure III: Terran", "protoss": "Figure IV: Protoss"}
CURVE_SECONDS = range(200, 651, 50)
# At its stated temperature the paper's annealer often keeps to its first fighter, so it is also run ten times as hot.
AGENTS = ("paper-annealer", "paper-annealer(temperature=0.05)", "annealer")


class Settings(Model):
    runs: int = Field(20, ge=2, le=1000)
    evaluations: int | None = Field(None, ge=100, le=10**9)
    """For a run of Table I; by default the annealers' own."""
    curve_evaluations: int = Field(30_000, ge=100, le=10**9)
    """For a run of the figures."""


class _Records(Model):
    orders: dict[str, Order]


def best_known() -> dict[str, Timing]:
    """The best orders that any search has found, by scenario, carried out afresh."""
    orders = read_document(Path(__file__).with_name("planner_records.yaml")).validate(_Records).orders
    return {name: time_order(scenario_of(named_scenario(GAME, name)), order) for name, order in orders.items()}


def run(job: Job, settings: Settings, seed: int) -> Findings:
    def survey(evaluations: int | None, races: Sequence[str], seconds: Sequence[int], purpose: str) -> Floats:
        """Shaped [agent, race, deadline, run]."""
        params, found = {"evaluations": evaluations} if evaluations else {}, []
        for agent in AGENTS:
            player = entrant(GAME.name, AgentEntry(agent=agent, params=params))
            plan = Survey(job.schedule, player, seconds, seed, purpose, settings.runs)
            found.append(plan.strengths([named_scenario(GAME, race) for race in races], f"{agent}, {purpose}"))
        return np.stack(found)

    return Findings.joined(
        _table_one(survey(settings.evaluations, [*RACE_FILES], [*TABLE_ONE], "table"), settings.runs),
        _figures(survey(settings.curve_evaluations, [*FIGURES], CURVE_SECONDS, "figures")),
    )


def _table_one(strengths: Floats, runs: int) -> Findings:
    records = best_known()
    rows = [
        _reliability(race, deadline, agent, strengths[:, place, column], records[f"{race}-{deadline}"])
        for place, race in enumerate(RACE_FILES)
        for column, deadline in enumerate(TABLE_ONE)
        for agent in AGENTS
    ]
    blocks: list[Block] = [
        _table("Table I: Terran", [row for row in rows if row["race"] == "terran"], runs),
        _table("The other races", [row for row in rows if row["race"] != "terran"], runs),
        _verdict_on_1348(records["terran-1200"]),
    ]
    metrics = {f"{row['race']}_{row['seconds']}_over_95": row["over_95"] for row in rows if row["agent"] == "annealer"}
    return Findings(blocks, {"table": rows}, metrics)


def _figures(strengths: Floats) -> Findings:
    blocks: list[Block] = []
    points = {}
    for (race, title), by_agent in zip(FIGURES.items(), strengths.swapaxes(0, 1), strict=True):
        blocks += [
            curves_plot(title, AGENTS, CURVE_SECONDS, by_agent),
            curves_table(f"{title}, in numbers", AGENTS, CURVE_SECONDS, by_agent),
        ]
        points[race] = {
            agent: {"best": runs.max(axis=1).tolist(), "average": average(runs).tolist()}
            for agent, runs in zip(AGENTS, by_agent, strict=True)
        }
    return Findings(blocks, {"curve_seconds": [*CURVE_SECONDS], "curves": points})


def _reliability(race: str, seconds: int, agent: str, by_agent: Floats, record: Timing) -> dict[str, Any]:
    known, runs = max(record.strength, float(by_agent.max())), by_agent[AGENTS.index(agent)]
    return {
        "race": race,
        "seconds": seconds,
        "agent": agent,
        "best_known": known,
        "best": float(runs.max()),
        "over_95": float(np.mean(runs >= 0.95 * known)),
        "over_90": float(np.mean(runs >= 0.90 * known)),
        "mean": float(runs.mean()),
        "deviation": float(runs.std(ddof=1)),
    }


def _table(title: str, rows: list[dict[str, Any]], runs: int) -> Table:
    def spread(mean: float, deviation: float) -> list[str]:
        return [f"{mean:,.0f}", f"{deviation:.1f}", f"{deviation / (mean or 1):.1%}"]

    lines: list[list[Cell | str]] = []
    for row in rows:
        scenario = f"{row['race']}-{row['seconds']}"
        if row["race"] == "terran" and row["agent"] == AGENTS[0]:
            best, over_95, over_90, mean, deviation = TABLE_ONE[row["seconds"]]
            shares = f"{over_95:.0%}", f"{over_90:.0%}"
            lines.append([scenario, "as published", amount(best), amount(best), *shares, *spread(mean, deviation)])
        values = amount(row["best_known"]), amount(row["best"])
        over = [estimate_cell(wilson(row[key], runs), ".0%") for key in ("over_95", "over_90")]
        lines.append([scenario, row["agent"], *values, *over, *spread(row["mean"], row["deviation"])])
    header = ["scenario", "search", "best known", "best", "runs over 95%", "over 90%", "mean", "deviation", "relative"]
    caption = f"{runs} runs each, with 95% intervals. The published shares are of the paper's own best."
    return Table(title, header, lines, caption, text_columns=2)


def _verdict_on_1348(record: Timing) -> Note:
    terran = scenario_of(named_scenario(GAME, "terran-1200"))
    needed = sum(number * terran.actions[name].gas for name, number in PAPERS_ARMY.items())
    most = terran.gas_workers * terran.gas_rate * terran.seconds * terran.frames_per_second
    army = ", ".join(f"{number} {name}" for name, number in record.army.items())
    return Note(
        f"The paper's 1,348 at 1,200 s is neither feasible nor best under the game's real data. Its army, factories "
        f"and shops cost {needed:,} gas, and a geyser worked from the first frame gives {most:,.0f}. "
        f"The best order known reaches {amount(record.strength)}, with {army}."
    )


STUDY = Study(
    "planner", "Fayard's build-order planner: its reliability, and the races' curves.", GAME.name, Settings, run
)
