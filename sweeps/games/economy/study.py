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
from ...jobs.studies import Findings, Study, play_fixtures
from ...play.entrants import entrant
from ...play.fixture import Fixture, named_scenario
from ...report.blocks import Answer, Block, Cell, Note, Table
from ...report.cells import estimate_cell, listed
from ...specs.entries import AgentEntry
from ...stats.intervals import wilson
from ...stats.tally import Floats
from .curves import average, scenario_of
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
# With this patience the paper's annealer never stops early, so it spends the same budget as ours.
_WHOLE_BUDGET = "patience=1000000000"
_ROOMY = f"{_WHOLE_BUDGET}, swap=0.38, room=8"
# Its temperature is a share of a beginner's strength, so no one schedule suits every scenario. The first of these is
# what agents/economy/tuning/paper-annealer.yaml finds, rounded. The others did better in some trials on other seeds.
CANDIDATES = {
    "swept": f"paper-annealer({_ROOMY}, temperature=0.024, cooling=0.905, plateau=1185, slope=5.4)",
    "warm": f"paper-annealer({_ROOMY}, temperature=0.04)",
    "cooling": f"paper-annealer({_ROOMY}, temperature=0.14, plateau=40, slope=0.75)",
}
SEARCHES = {"paper-defaults": f"paper-annealer({_WHOLE_BUDGET})", "annealer": "annealer", **CANDIDATES}
# `paper-tuned` is, in each scenario, the candidate that does best there on the tuning seeds.
AGENTS = ("paper-defaults", "paper-tuned", "annealer")

type Choices = dict[tuple[str, int], str]  # one of CANDIDATES, by race and deadline


class Settings(Model):
    runs: int = Field(20, ge=2, le=1000)
    evaluations: int = Field(400_000, ge=100, le=10**9)
    """For a run of Table I. Every search spends all of them."""
    curve_evaluations: int = Field(30_000, ge=100, le=10**9)
    """For a run of the figures."""
    tuning_runs: int = Field(3, ge=1, le=1000)
    """Runs of each candidate setting of the paper's annealer in each scenario, from which the best is chosen."""


class _Records(Model):
    orders: dict[str, Order]


def best_known() -> dict[str, Timing]:
    """The best orders that any search has found, by scenario, carried out afresh."""
    orders = read_document(Path(__file__).with_name("planner_records.yaml")).validate(_Records).orders
    return {name: time_order(scenario_of(named_scenario(GAME, name)), order) for name, order in orders.items()}


def run(job: Job, settings: Settings, seed: int) -> Findings:
    def survey(evaluations: int, races: Sequence[str], seconds: Sequence[int], purpose: str) -> tuple[Floats, Choices]:
        """The strengths, shaped [agent, race, deadline, run], and the candidates that stand for `paper-tuned`."""
        cells = [(race, deadline) for race in races for deadline in seconds]

        def strengths(searches: Sequence[str], runs: int, purpose: str, title: str) -> Floats:
            """Of one search in each cell, shaped [cell, run]."""
            fixtures = {}
            for (race, deadline), name in zip(cells, searches, strict=True):
                entry = AgentEntry(name=name, agent=SEARCHES[name], params={"evaluations": evaluations})
                scenario = named_scenario(GAME, race).varied({"seconds": deadline})
                fixtures[race, deadline] = Fixture(scenario, entrant(GAME.name, entry), None, seed, purpose)
            return np.array([*play_fixtures(job, fixtures, runs, "margin", f"{title}, {purpose}").values()])

        trials = [
            strengths([name] * len(cells), settings.tuning_runs, f"{purpose} tuning", name) for name in CANDIDATES
        ]
        chosen = [[*CANDIDATES][index] for index in np.mean(trials, axis=2).argmax(axis=0)]
        found = [
            strengths(chosen if agent == "paper-tuned" else [agent] * len(cells), settings.runs, purpose, agent)
            for agent in AGENTS
        ]
        return np.reshape(found, (len(AGENTS), len(races), len(seconds), -1)), dict(zip(cells, chosen, strict=True))

    table, chosen = survey(settings.evaluations, [*RACE_FILES], [*TABLE_ONE], "table")
    curves, _ = survey(settings.curve_evaluations, [*FIGURES], CURVE_SECONDS, "figures")
    return Findings.joined(_table_one(table, settings.runs), _tuning(chosen, settings.tuning_runs), _figures(curves))


def _tuning(chosen: Choices, runs: int) -> Findings:
    names = {f"{race}-{deadline}": name for (race, deadline), name in chosen.items()}
    rows = [
        [name, CANDIDATES[name], ", ".join(scenario for scenario in names if names[scenario] == name)]
        for name in CANDIDATES
    ]
    caption = f"In each scenario, the candidate with the best mean of {runs} runs on seeds that Table I does not use."
    table = Table("What paper-tuned stands for", ["candidate", "agent", "chosen for"], rows, caption, text_columns=3)
    return Findings([table], {"tuned": names})


def _table_one(strengths: Floats, runs: int) -> Findings:
    records = best_known()
    rows = [
        _reliability(race, deadline, agent, strengths[:, place, column], records[f"{race}-{deadline}"])
        for place, race in enumerate(RACE_FILES)
        for column, deadline in enumerate(TABLE_ONE)
        for agent in AGENTS
    ]
    near = {agent: np.mean([row["over_95"] for row in rows if row["agent"] == agent]) for agent in AGENTS}
    shares = listed([f"{share:.0%} for {agent}" for agent, share in near.items()])
    blocks: list[Block] = [
        Answer(f"The share of runs that come within 5% of the best known build order is {shares}."),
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
        # The paper's measure: it rates its runs against the best that its own planner found.
        "over_95_of_own": float(np.mean(runs >= 0.95 * runs.max())),
        "over_90_of_own": float(np.mean(runs >= 0.90 * runs.max())),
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
            shares = "", f"{over_95:.0%}", f"{over_90:.0%}"
            lines.append([scenario, "as published", "", amount(best), *shares, *spread(mean, deviation)])
        values = amount(row["best_known"]), amount(row["best"])
        over = estimate_cell(wilson(row["over_95"], runs), ".0%")
        own = f"{row['over_95_of_own']:.0%}", f"{row['over_90_of_own']:.0%}"
        lines.append([scenario, row["agent"], *values, over, *own, *spread(row["mean"], row["deviation"])])
    header = ["scenario", "search", "best known", "best", "over 95% of known", "95% of own", "90% of own"]
    header += ["mean", "deviation", "relative"]
    caption = (
        f"{runs} runs each, all with the same number of evaluations. The share of runs near the best known has a 95% "
        "interval. The shares near a search's own best are the paper's measure; they include the best run itself."
    )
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
    "planner",
    "Fayard's build-order planner: its reliability, and the races' curves.",
    GAME.name,
    Settings,
    run,
    version=2,
)
