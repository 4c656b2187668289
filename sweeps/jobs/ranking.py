"""Publishing a leaderboard: its files, its report, and a child run in MLflow for each agent."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from ..report.blocks import Block, Note
from ..report.exports import to_csv, to_latex, to_markdown
from ..report.standings import detail_tables, leaderboard_table, scenario_table
from ..stats.leaderboard import Leaderboard
from ..tracking.tracker import Entry
from .job import Job, JobResult

_METRICS = ["elo", "score", "margin", "elo_low", "elo_high", "wins", "draws", "losses"]  # in the order shown


class RankingResult(Leaderboard, JobResult):
    def stored_children(self) -> tuple[list[Entry], str]:
        return _children(self, {}), "elo"


def publish_ranking[Ranking: RankingResult](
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
    result.summary = [leaderboard_table(result, paired), *map(Note, result.notes), *findings]
    return job.publish(
        result,
        subtitle,
        [*detail_tables(result), *extras],
        {"matches": result.matches, **(metrics or {})},
        _children(result, players or {}),
        "elo",
        result.withdrawn,
    )


def _children(board: Leaderboard, players: Mapping[str, str]) -> list[Entry]:
    rows = board.leaderboard
    keys = ["group", *_METRICS] if rows[-1].group > 1 else [*_METRICS]
    if any(row.forfeits for row in rows):
        keys.append("forfeits")
    return [
        Entry(row.agent, {"player": players[row.agent]} if players else {}, {key: getattr(row, key) for key in keys})
        for row in rows
    ]


def _csv(rows: Sequence[BaseModel], *first_columns: str) -> str:
    return to_csv([dict.fromkeys(first_columns) | row.model_dump() for row in rows])
