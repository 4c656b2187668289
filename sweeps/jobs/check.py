import time
from collections.abc import Sequence
from itertools import product
from typing import Any

from pydantic import BaseModel

from ...sim.dice import match_seeds
from ...sim.errors import AgentError
from ...sim.notation import parse_call
from ..play.compiled import CompiledEngine
from ..play.engine import Engine, ForfeitError
from ..play.fixture import Fixture, Matchup
from ..play.own.process import close_supervisor, end_processes
from ..specs.entries import USUAL_GAME
from ..specs.jobs import CheckSpec
from .launch import with_options
from .reader import SpecReader

_SEEDS = 3
_TIMING_SECONDS = 0.5


class CheckResult(BaseModel):
    agent: str
    opponent: str | None  # None in a one-player game
    ok: bool
    matches: int
    errors: list[str]
    deterministic: bool | None  # None if it forfeited
    rate: float | None  # matches a second on the first scenario


@with_options(CheckSpec)
def check(agent: str, **options: Any) -> CheckResult:
    """Try an agent on both sides of each scenario, play the same seeds again in a separate process, and time it.

    Args:
        agent: For example `bot.py:name`.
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
    found = None if given.game else reader.finder.own_agent(parse_call(given.agent.agent)[0])
    game = reader.game(given.game or (found[0].game if found else USUAL_GAME))
    (entrant,) = reader.entrants(game, "agent", [given.agent])
    opponent = reader.entrants(game, "agent", game.default_agents[:1])[0] if game.players == 2 else None
    fixtures = [Fixture(one, entrant, opponent, 0, "check") for one in reader.scenarios(game, given.scenarios)]
    matches = [
        (matchup, seed)
        for fixture in fixtures
        for matchup, seed in product(fixture.matchups, fixture.seeds(range(_SEEDS)).tolist())
    ]
    engine = CompiledEngine(given.timeout)
    results, errors = _try_out(engine, matches, given.timeout)
    repeats = None if errors else _repeats(engine, matches, results, given.timeout)
    return CheckResult(
        agent=entrant.label,
        opponent=opponent.label if opponent else None,
        ok=bool(repeats),
        matches=len(results) if errors else 2 * len(results),
        errors=errors,
        deterministic=repeats,
        rate=_rate(engine, matches[0][0]) if repeats else None,
    )


def _try_out(engine: Engine, matches: Sequence[tuple[Matchup, int]], timeout: float) -> tuple[list[Any], list[str]]:
    """The results, and each cause of a forfeit with where it first arose."""
    results: list[Any] = []
    errors: dict[str, str] = {}
    for matchup, seed in matches:
        start = time.monotonic()
        try:
            results.append(engine.record(matchup, seed).final.tolist())
        except ForfeitError as error:
            results.append(None)
            cause = error.reason.splitlines()[-1].partition(" At tick")[0]
            errors.setdefault(cause, f"On {matchup.scenario.label} as side {error.side}: {error.reason}")
            if time.monotonic() - start > timeout:  # more hangs would tell nothing new
                break
    return results, [*errors.values()]


def _repeats(engine: Engine, matches: Sequence[tuple[Matchup, int]], results: list[Any], timeout: float) -> bool:
    """In the opposite order, which shows up anything that the agent carries from match to match."""
    close_supervisor()
    try:
        return _try_out(engine, matches[::-1], timeout)[0] == results[::-1]
    except AgentError:  # a value that it reads when it is imported has changed
        return False


def _rate(engine: Engine, matchup: Matchup) -> float:
    size = 1
    while True:
        start = time.perf_counter()
        engine.play(matchup, match_seeds(0, range(size)))
        if (seconds := time.perf_counter() - start) > _TIMING_SECONDS:
            return round(size / seconds, 1)
        size *= 4
