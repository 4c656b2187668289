"""Publishing a leaderboard: its files, its report, and a child run in MLflow for each agent."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from pydantic import BaseModel

from .job import Job, JobResult
from .report.blocks import Block, Note
from .report.exports import to_csv, to_latex, to_markdown
from .report.standings import detail_tables, leaderboard_table, scenario_table
from .stats.leaderboard import Leaderboard
from .tracking import Entry

_METRICS = ["elo", "score", "margin", "elo_low", "elo_high", "wins", "draws", "losses"]  # in the order shown


class RankingResult(Leaderboard, JobResult):
    pass


Ranking = TypeVar("Ranking", bound=RankingResult)


def publish_ranking(
    job: Job,
    result: Ranking,
    subtitle: str,
    paired: bool = True,
    players: Mapping[str, str] | None = None,
    extras: Sequence[Block] = (),
    findings: Sequence[Block] = (),
    metrics: Mapping[str, float] | None = None,
) -> Ranking:
    """`players` gives each label's agent as it would be written. `findings` go in the summary, `extras` below it."""
    by_scenario = scenario_table(result)
    job.run.write("leaderboard.csv", _csv(result.leaderboard, "agent", "elo", "elo_low", "elo_high"))
    job.run.write("pairings.csv", _csv(result.pairings))
    job.run.write("scenarios.csv", _csv(result.by_scenario, "agent", "scenario"))
    job.run.write("scenarios.md", to_markdown(by_scenario))
    job.run.write("scenarios.tex", to_latex(by_scenario))
    keys = ["group"] * (result.leaderboard[-1].group > 1) + _METRICS
    keys += ["forfeits"] * any(row.forfeits for row in result.leaderboard)
    children = [
        Entry(row.agent, {"player": players[row.agent]} if players else {}, {key: getattr(row, key) for key in keys})
        for row in result.leaderboard
    ]
    result.summary = [leaderboard_table(result, paired), *map(Note, result.notes), *findings]
    return job.publish(
        result,
        subtitle,
        [*detail_tables(result), *extras],
        {"matches": result.matches, **(metrics or {})},
        children,
        "elo",
    )


def _csv(rows: Sequence[BaseModel], *first_columns: str) -> str:
    return to_csv([dict.fromkeys(first_columns) | row.model_dump() for row in rows])
