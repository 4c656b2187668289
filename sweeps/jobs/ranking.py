"""Publishing a leaderboard: its files, its report, and a child run in MLflow for each agent."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from pydantic import BaseModel

from ..report.blocks import Answer, Block, Note
from ..report.exports import to_csv, to_latex, to_markdown
from ..report.papers import leaderboard_figure
from ..report.standings import detail_tables, leaderboard_table, rank_in_group, scenario_table, who_is_best
from ..stats.leaderboard import Leaderboard, ScenarioPairing
from ..tracking.entries import RANK_TAG, Entry
from .job import Job, JobResult

MEAN_ZERO = "The ratings average zero."
_METRICS = ["elo", "elo_low", "elo_high", "score", "margin", "wins", "draws", "losses", "nash"]  # in the order shown
_MOST_LISTED = 10  # of a job's agents, among the other jobs in MLflow


class RankingResult(Leaderboard, JobResult):
    def stored_children(self) -> list[Entry]:
        return children_of(self, {})


def publish_ranking[Ranking: RankingResult](
    job: Job,
    result: Ranking,
    subtitle: str,
    *,
    answer: Answer | None = None,
    caption: str = MEAN_ZERO,
    margin: str = "",
    children: Sequence[Entry] = (),
    findings: Sequence[Block] = (),
    extras: Iterable[Block] = (),
    metrics: Mapping[str, float] | None = None,
) -> Ranking:
    """`margin` is the game's description of it. `findings` go in the summary, and `extras` below the details."""
    by_scenario = scenario_table(result)
    job.run.write("leaderboard.csv", _csv(result.leaderboard, "agent", "elo", "elo_low", "elo_high"))
    job.run.write("pairings.csv", _csv(result.pairings))
    write_pairings_by_scenario(job, result.pairings_by_scenario)
    job.run.write("scenarios.csv", _csv(result.by_scenario, "agent", "scenario"))
    job.run.write("scenarios.md", to_markdown(by_scenario))
    job.run.write("scenarios.tex", to_latex(by_scenario))
    job.run.write("figures/leaderboard.svg", leaderboard_figure(result))
    table = leaderboard_table(result, caption, margin)
    result.summary = [answer or who_is_best(result), table, *map(Note, result.notes), *findings]
    return job.publish(
        result,
        subtitle,
        chain(detail_tables(result), extras),
        {"matches": result.matches, **(metrics or {})},
        children or children_of(result, {}),
        result.withdrawn,
    )


def write_pairings_by_scenario(job: Job, rows: Sequence[ScenarioPairing]) -> None:
    job.run.write("pairings-by-scenario.csv", _csv(rows, "agent0", "agent1", "scenario"))


def children_of(board: Leaderboard, players: Mapping[str, str]) -> list[Entry]:
    """`players` gives each label's agent as it would be written."""
    rows, children = board.leaderboard, list[Entry]()
    keys = [*_METRICS, "forfeits"] if any(row.forfeits for row in rows) else [*_METRICS]
    groups = rows[-1].group
    for row, rank in zip(rows, rank_in_group(board), strict=True):
        # With zeros in front, so that they sort as text.
        place = f"{rank:0{len(str(len(rows)))}}"
        tags = {RANK_TAG: f"group {row.group:0{len(str(groups))}}: {place}" if groups > 1 else place}
        metrics = {key: getattr(row, key) for key in keys} | ({"group": row.group} if groups > 1 else {})
        params = {"player": players[row.agent]} if players else {}
        children.append(Entry(row.agent, params, metrics, tags, is_minor=len(children) >= _MOST_LISTED))
    return children


def _csv(rows: Sequence[BaseModel], *first_columns: str) -> str:
    return to_csv([dict.fromkeys(first_columns) | row.model_dump() for row in rows])
