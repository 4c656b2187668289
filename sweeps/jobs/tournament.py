from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Annotated, Any, Unpack

from ...sim.documents import Model
from ...sim.errors import unknown
from ..job import start_job
from ..options import Options
from ..ranking import RankingResult, publish_ranking
from ..replays.telling import telling_matches
from ..round_robin import RoundRobin, meet
from ..run import more_pairs_or_agents
from ..runtime_env import RuntimeEnv
from ..spec import USUAL_TIMEOUT, Agents, OneOrMore, Pairs, Scenarios, Seed, Spec, SpecSource, Timeout

MAX_FIXTURES = 500_000


class TournamentSpec(Model):
    game: str = "skirmish"
    scenarios: Scenarios | None = None
    agents: Agents | None = None
    challengers: Annotated[list[str], OneOrMore] = []
    pairs: Pairs | None = None
    seed: Seed = 0
    timeout: Timeout = USUAL_TIMEOUT
    runtime_env: RuntimeEnv = None


class TournamentResult(RankingResult):
    play_seconds: float


def tournament(
    spec: SpecSource = None,
    *,
    game: str | None = None,
    agents: Sequence[str | Mapping[str, Any]] | None = None,
    scenarios: Sequence[str | Mapping[str, str]] | None = None,
    challengers: Sequence[str] | None = None,
    pairs: int | None = None,
    timeout: float | None = None,
    **options: Unpack[Options],
) -> TournamentResult:
    """Play every pairing on every scenario from both sides, and rank the agents. Arguments override the spec."""
    flags = {"game": game, "agents": agents, "scenarios": scenarios, "challengers": challengers, "pairs": pairs}
    source = Spec(spec, options.get("home"), **flags, timeout=timeout, seed=options.get("seed"))
    given = source.validate(TournamentSpec)
    played = source.game(given.game, players=2)
    entrants = source.entrants(played, "agents", given.agents or played.default_agents)
    venues = source.venues(played, given.scenarios)
    labels = [entrant.label for entrant in entrants]
    _check_pairings(source, labels, given.challengers, len(venues))
    contest = RoundRobin(entrants, venues, given.pairs or played.default_pairs, given.seed, set(given.challengers))
    resolved = {
        "game": played.name,
        "scenarios": [venue.resolved() for venue in venues],
        "agents": [entrant.resolved() for entrant in entrants],
        "challengers": given.challengers,
        "pairs": contest.pairs,
        "seed": given.seed,
        "timeout": given.timeout,
        **given.model_dump(include={"runtime_env"}),
    }
    with start_job("tournament", resolved, options, played, source.copies, _change) as job:
        board = contest.play(job.schedule)
        subtitle = (
            f"{board.matches:,} {played.name} matches on {', '.join(venue.label for venue in venues)}: "
            f"{contest.pairs:,} side-swapped pairs for each pairing and scenario, from seed {given.seed}. "
            f"Margin is {played.margin}."
        )
        result = TournamentResult(**dict(board), play_seconds=job.schedule.play_seconds)
        # A gauntlet is about its challengers, and a round-robin about its winner.
        rival_first = sorted(board.leaderboard, key=lambda row: row.agent not in given.challengers)
        replays = telling_matches(job, contest.closest_rivalry([row.agent for row in rival_first]))
        return publish_ranking(
            job, result, subtitle, players={entrant.label: str(entrant.player) for entrant in entrants}, extras=replays
        )


def _check_pairings(source: Spec, labels: list[str], challengers: list[str], scenarios: int) -> None:
    if len(labels) < 2:
        raise source.document.error("a tournament needs at least two.", "agents")
    for index, challenger in enumerate(challengers):
        if challenger not in labels:
            raise source.document.error(unknown("agent", challenger, labels), "challengers", index)
    fixtures = len(_pairings(labels, challengers)) * scenarios
    if not fixtures:
        raise source.document.error("every agent is a challenger, which leaves nobody to play.", "challengers")
    if fixtures > MAX_FIXTURES:
        raise source.document.error(
            f"pairings times scenarios is {fixtures:,}, over the limit of {MAX_FIXTURES:,}.", "agents"
        )


def _pairings(labels: Sequence[str], challengers: Sequence[str]) -> set[tuple[str, str]]:
    gauntlet = set(challengers)
    return {pairing for pairing in combinations(sorted(labels), 2) if meet(*pairing, gauntlet)}


def _change(old: Mapping[str, Any], new: Mapping[str, Any]) -> str | None:
    """More pairs and more agents are fine, as long as every pairing stays."""
    before, after = (_pairings([entry["name"] for entry in spec["agents"]], spec["challengers"]) for spec in (old, new))
    fault = more_pairs_or_agents(old, {**new, "challengers": old["challengers"]})
    if not fault and (dropped := before - after):
        return "challengers: {!r} would no longer meet {!r}".format(*min(dropped))
    return fault
