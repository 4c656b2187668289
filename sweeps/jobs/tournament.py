from collections.abc import Mapping, Sequence
from itertools import chain, combinations
from typing import Any

from ...sim.errors import unknown
from ..play.games import AnyGame, short_name
from ..ratings.round_robin import RoundRobin, meet
from ..report.cells import listed
from ..report.standings import means_tables
from ..specs.jobs import TournamentSpec
from ..specs.settings import Settings
from ..specs.source import SpecSource
from ..store.changes import more_entries
from ..store.means import means_by_agent
from .job import Job
from .launch import JobType, launch, with_options
from .ranking import RankingResult, children_of, publish_ranking
from .reader import SpecReader
from .samples import sample_replays

MAX_FIXTURES = 500_000


class TournamentResult(RankingResult):
    play_seconds: float
    statistics: dict[str, dict[str, float]] = {}  # the means of the game's own, by agent


@with_options(TournamentSpec, Settings)
def tournament(spec: SpecSource = None, **options: Any) -> TournamentResult:
    """Play every pairing on every scenario from both sides, and rank the agents.

    Args:
        spec: A YAML file or a dictionary. The other arguments override it.
        **options: The flags of the command.

    Returns:
        The leaderboard, best first, with each pairing's results.

    Raises:
        InputError: The input is wrong. Nothing has been played or written.

    Example:
        >>> result = tournament(agents=["random", "focus-fire"], scenarios=["7v7"], pairs=10)
        >>> result.leaderboard[0].agent, result.matches
        ('focus-fire', 20)
    """
    return launch(JOB, spec, options)


def resolve(reader: SpecReader, given: TournamentSpec) -> tuple[dict[str, Any], tuple[AnyGame, RoundRobin]]:
    """Check the input, and return the complete spec with what `run` needs."""
    game = reader.game(given.game, players=2)
    entrants = reader.entrants(game, "agents", given.agents or game.default_agents)
    scenarios = reader.scenarios(game, given.scenarios)
    _check_pairings(reader, [entrant.label for entrant in entrants], given.challengers, len(scenarios))
    contest = RoundRobin(entrants, scenarios, given.pairs or game.default_pairs, given.seed, set(given.challengers))
    return reader.resolved(scenarios=scenarios, agents=entrants, pairs=contest.pairs), (game, contest)


def run(job: Job, inputs: tuple[AnyGame, RoundRobin]) -> TournamentResult:
    """Play, rank and publish."""
    game, contest = inputs
    board = contest.play(job.schedule, job.live.offer_board)
    ranked = dict.fromkeys(row.agent for row in board.leaderboard)
    series = (fixture.series for scenario in contest.scenarios for fixture in contest.fixtures(scenario))
    means = means_by_agent(
        job.schedule.log, {one: contest.pairs for one in series if one.first in ranked and one.second in ranked}
    )
    subtitle = (
        f"{board.matches:,} matches of {short_name(game)} on {listed([one.label for one in contest.scenarios], 10)}. "
        f"Two agents meet {2 * contest.pairs:,} times on each scenario, and swap sides after each match. "
        f"The seed is {contest.seed}."
    )
    result = TournamentResult(**dict(board), play_seconds=job.schedule.play_seconds)
    result.statistics = {agent: means[agent] for agent in ranked if agent in means}
    # A gauntlet is about its challengers, and a round-robin about its winner.
    order = [row.agent for row in sorted(board.leaderboard, key=lambda row: row.agent not in contest.challengers)]
    replays = sample_replays(job, contest.closest_rivalry(order), order[0], contest.pairs)
    children = children_of(result, {entrant.label: str(entrant.player) for entrant in contest.entrants})
    extras = chain(means_tables(result.statistics), replays)
    return publish_ranking(job, result, subtitle, margin=game.margin, children=children, extras=extras)


def _check_pairings(reader: SpecReader, labels: list[str], challengers: list[str], scenarios: int) -> None:
    if len(labels) < 2:
        raise reader.error("a tournament needs at least two.", "agents")
    for index, challenger in enumerate(challengers):
        if challenger not in labels:
            raise reader.error(unknown("agent", challenger, labels), "challengers", index)
    fixtures = len(_pairings(labels, challengers)) * scenarios
    if not fixtures:
        raise reader.error("every agent is a challenger, which leaves nobody to play.", "challengers")
    if fixtures > MAX_FIXTURES:
        raise reader.error(f"pairings times scenarios is {fixtures:,}, over the limit of {MAX_FIXTURES:,}.", "agents")


def _pairings(labels: Sequence[str], challengers: Sequence[str]) -> set[tuple[str, str]]:
    gauntlet = set(challengers)
    return {pairing for pairing in combinations(sorted(labels), 2) if meet(*pairing, gauntlet)}


def _change(old: Mapping[str, Any], new: Mapping[str, Any]) -> str | None:
    """More pairs, agents and scenarios are fine, as long as every pairing stays."""
    before, after = (_pairings([entry["name"] for entry in spec["agents"]], spec["challengers"]) for spec in (old, new))
    fault = more_entries("agents", "scenarios")(old, {**new, "challengers": old["challengers"]})
    if not fault and (dropped := before - after):
        return "challengers: {!r} would no longer meet {!r}".format(*min(dropped))
    return fault


JOB = JobType("tournament", TournamentSpec, resolve, run, TournamentResult, _change)
