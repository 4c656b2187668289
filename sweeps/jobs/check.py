import time
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from pydantic import BaseModel

from ...agents.agent import GAMES, Player
from ...sim.errors import AgentError, InputError, ReplayError
from ...sim.game import Game
from ...sim.notation import parse_call
from ..play.engine import Engine, EngineError, ForfeitError
from ..play.fixture import Fixture, Matchup
from ..play.games import faults_of, short_name
from ..play.own.process import close_supervisor, end_processes
from ..report.replays.pictures import animate
from ..specs.entries import USUAL_GAME
from ..specs.jobs import CheckSpec
from ..stats.intervals import Estimate, score_of
from .launch import with_options
from .reader import SpecReader

_SEEDS = 3
_TIMING_SECONDS = 0.5
_FAIRNESS_SECONDS, _FAIRNESS_SEEDS = 3, (16, 4096)  # over all scenarios; the fewest and the most on each
_STRICTER = 1.5  # times the 95% interval, since several scenarios are looked at


class SideScore(BaseModel):
    """Side 0's score in self-play."""

    scenario: str
    matches: int
    score: Estimate
    favours: int | None  # the side with a clear edge


class CheckResult(BaseModel):
    agent: str
    opponent: str | None  # None in a one-player game
    ok: bool
    matches: int
    errors: list[str]
    forfeits: list[str] = []  # who has forfeited: the agent, its opponent or both
    deterministic: bool | None  # None if it forfeited
    rate: float | None  # matches a second on the first scenario
    sides: list[SideScore] = []  # where a game is checked, and not just an agent


@with_options(CheckSpec)
def check(agent: str | None = None, **options: Any) -> CheckResult:
    """Try an agent on both sides of each scenario, play the same seeds again in a separate process, and time it.

    For a game of your own, or without an agent, also see whether the game favours a side. Compiled rules also get the
    conformance checks.

    Args:
        agent: For example `bot.py:name`. By default, the game's first.
        **options: The flags of the command.

    Returns:
        Its errors, whether it repeats itself, and its speed.

    Raises:
        InputError: The agent does not import or compile, or the input is wrong.

    Example:
        >>> check("focus-fire", scenarios=["3v2"]).ok
        True
    """
    reader = SpecReader(CheckSpec, None, options | {"agent": agent})
    try:
        return _check(reader, reader.given)
    finally:
        end_processes()


def _check(reader: SpecReader, given: CheckSpec) -> CheckResult:
    if not (given.agent or given.game):
        raise InputError("name an agent, a --game, or both.")
    found = reader.finder.own_agent(parse_call(given.agent.agent)[0]) if given.agent and not given.game else None
    game = reader.game(given.game or (found[0].game if found else USUAL_GAME))
    (entrant,) = reader.entrants(game, "agent", [given.agent or game.default_agents[0]])
    opponent = None if game.players == 1 else entrant
    if given.opponent and not opponent:
        raise InputError(f"opponent: {short_name(game)} is a game for one player.")
    if given.opponent:
        (opponent,) = reader.entrants(game, "opponent", [given.opponent])
    elif opponent and not game.takes_any_parameter("agents", game.default_agents[0]):
        (opponent,) = reader.entrants(game, "agent", game.default_agents[:1])
    scenarios, engine, timeout = reader.scenarios(game, given.scenarios), reader.engine, reader.finder.timeout
    fixtures = [Fixture(scenario, entrant, opponent, 0, "check") for scenario in scenarios]
    matches = [
        (matchup, seed)
        for fixture in fixtures
        for matchup, seed in product(fixture.matchups, fixture.seeds(range(_SEEDS)).tolist())
    ]
    result = CheckResult(
        agent=entrant.label,
        opponent=opponent.label if opponent else None,
        ok=False,
        matches=0,
        errors=faults_of(game, scenarios, reader.finder.context),
        deterministic=None,
        rate=None,
    )
    try:
        results, forfeits = _try_out(engine, matches, timeout)
        result.matches, result.errors = len(results), result.errors + [error for _, error in forfeits]
        culprits = {player for player, _ in forfeits}
        result.forfeits = [*{one.label: None for one in (entrant, opponent) if one and one.player in culprits}]
        if not result.errors:
            result.matches, result.deterministic = 2 * len(results), _repeats(engine, matches, results, timeout)
            result.ok = result.deterministic or not engine.must_repeat
        if result.ok and isinstance(game, Game) and game.scene and game.name not in GAMES:
            animate(engine.record(*matches[0]), matches[0][0])
        if result.ok:
            result.rate = _rate(engine, fixtures[0])
        if result.ok and opponent and not (given.agent and game.name in GAMES):
            self_play = [Fixture(scenario, entrant, entrant, 0, "check", swap_sides=False) for scenario in scenarios]
            result.sides = [_side_score(engine, fixture, _FAIRNESS_SECONDS / len(scenarios)) for fixture in self_play]
    except ForfeitError as error:
        result.ok, result.errors = False, [f"In self-play as side {error.side}: {error.reason}"]
    except (EngineError, ReplayError) as error:
        result.ok, result.errors = False, [*result.errors, f"T{str(error)[1:]}"]
    return result


def _try_out(
    engine: Engine, matches: Sequence[tuple[Matchup, int]], timeout: float
) -> tuple[list[Any], list[tuple[Player, str]]]:
    """The results, and each player's causes of forfeits with where they first arose."""
    results: list[Any] = []
    errors: dict[tuple[Player, str], str] = {}
    for matchup, seed in matches:
        start = time.monotonic()
        try:
            results.append(repr(engine.play_one(matchup, seed).results.tolist()))  # as text, NaN equals NaN
        except ForfeitError as error:
            results.append(None)
            cause = error.reason.splitlines()[-1].partition(" At tick")[0]
            errors.setdefault(
                (matchup.players[error.side], cause),
                f"On {matchup.scenario.label} as side {error.side}: {error.reason}",
            )
            if time.monotonic() - start > timeout:  # more hangs would tell nothing new
                break
    return results, [(player, error) for (player, _), error in errors.items()]


def _repeats(engine: Engine, matches: Sequence[tuple[Matchup, int]], results: list[Any], timeout: float) -> bool:
    """In the opposite order, which shows up anything that the agent carries from match to match."""
    close_supervisor()
    try:
        return _try_out(engine, matches[::-1], timeout)[0] == results[::-1]
    except AgentError:  # a value that it reads when it is imported has changed
        return False


def _rate(engine: Engine, fixture: Fixture) -> float:
    size = 1
    while True:
        start = time.perf_counter()
        engine.play(fixture.matchups[0], fixture.seeds(range(size)))
        if (seconds := time.perf_counter() - start) > _TIMING_SECONDS:
            return round(size / seconds, 1)
        size *= 4


def _side_score(engine: Engine, fixture: Fixture, seconds: float) -> SideScore:
    """The number of seeds doubles while there is time. Raises ForfeitError, since a forfeit says nothing of sides."""
    (fewest, most), deadline, scores = _FAIRNESS_SEEDS, time.monotonic() + seconds / 2, np.zeros(0)
    while len(scores) < fewest or (len(scores) < most and time.monotonic() < deadline):
        seeds = fixture.seeds(range(len(scores), 2 * len(scores) or fewest))
        outcome = engine.play(fixture.matchups[0], seeds)
        for index, reason in outcome.reasons.items():
            raise ForfeitError(int(outcome.results["score"][index]), reason)
        scores = np.append(scores, outcome.results["score"])
    score = score_of(scores)
    assert score.low is not None and score.high is not None
    lead, doubt = score.value - 0.5, score.value - score.low if score.value > 0.5 else score.high - score.value
    favours = int(lead < 0) if abs(lead) > _STRICTER * doubt else None
    return SideScore(scenario=fixture.scenario.label, matches=len(scores), score=score, favours=favours)
