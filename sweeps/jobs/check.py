import time
from collections.abc import Sequence

from pydantic import BaseModel

from ...agents.agent import Player, registered
from ...agents.own.loading import load_own
from ...sim.dice import match_seeds, seed_stream
from ...sim.documents import Model
from ...sim.match import FORFEIT
from ...sim.notation import parse_call
from ..guard import UNPLAYED, Referee
from ..parts import ILLEGAL
from ..spec import USUAL_TIMEOUT, Scenarios, Spec, Timeout, Venue, WrittenAgent, pinned_name
from ..tabletop import Matchup

_SEEDS = 3
_TIMING_SECONDS = 0.5


class CheckSpec(Model):
    game: str
    agent: WrittenAgent
    scenarios: Scenarios | None = None
    timeout: Timeout = USUAL_TIMEOUT


class CheckResult(BaseModel):
    agent: str
    opponent: str
    ok: bool
    matches: int
    errors: list[str]
    deterministic: bool | None  # None if it forfeited
    rate: float | None  # matches a second on the first scenario


def check(
    agent: str, *, game: str | None = None, scenarios: Sequence[str] | None = None, timeout: float | None = None
) -> CheckResult:
    """Try an agent on both sides of each scenario, twice on the same seeds, and time it."""
    source = Spec(None, game=game or _game_of(agent), agent=agent, scenarios=scenarios, timeout=timeout)
    given = source.document.validate(CheckSpec)
    played = source.game(given.game, players=2)
    (entrant,), (opponent,) = (
        source.entrants(played, "agent", [entry]) for entry in (given.agent, played.default_agents[0])
    )
    players: tuple[Player, Player] = (entrant.player, opponent.player)
    venues = source.venues(played, given.scenarios)
    referee = Referee(given.timeout)
    matches, errors, repeats = _try_out(referee, players, venues)
    return CheckResult(
        agent=entrant.label,
        opponent=opponent.label,
        ok=not errors and repeats,
        matches=matches,
        errors=errors,
        deterministic=None if errors else repeats,
        rate=None if errors else _rate(referee, Matchup(venues[0], players)),
    )


def _try_out(referee: Referee, players: tuple[Player, Player], venues: Sequence[Venue]) -> tuple[int, list[str], bool]:
    """The number of matches, each cause of a forfeit with where it first arose, and whether the results repeat."""
    seeds = match_seeds(seed_stream(0, "check", ""), range(_SEEDS))
    errors: dict[str, str] = {}
    repeats, matches = True, 0
    for venue in venues:
        for side, seated in enumerate((players, players[::-1])):
            matchup = Matchup(venue, seated)
            results, reasons = referee.play(matchup, seeds)
            matches += len(seeds)
            for index in (results["ended"] == FORFEIT).nonzero()[0].tolist():
                if (reason := reasons.get(index, ILLEGAL)) not in errors:
                    order = referee.illegal_order(matchup, int(seeds[index]), side) if reason == ILLEGAL else ""
                    errors[reason] = f"On {venue.label} as side {side}: {reason} {order}".rstrip()
            if not errors:
                # In another order, which shows up anything that the agent carries from match to match.
                repeats &= referee.play(matchup, seeds[::-1].copy())[0].tolist() == results[::-1].tolist()
                matches += len(seeds)
    return matches, [error for reason, error in errors.items() if reason != UNPLAYED], repeats


def _game_of(agent: str) -> str:
    name, copy = pinned_name(parse_call(agent)[0])
    return load_own(name).declaration.game if copy or name in registered().names else "skirmish"


def _rate(referee: Referee, matchup: Matchup) -> float:
    size = 1
    while True:
        start = time.perf_counter()
        referee.play(matchup, match_seeds(0, range(size)))
        if (seconds := time.perf_counter() - start) > _TIMING_SECONDS:
            return round(size / seconds, 1)
        size *= 4
