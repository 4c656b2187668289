import math
from typing import Any

from pydantic import BaseModel

from ...sim.errors import InputError
from ...sim.match import RESULT
from ..play.engine import ForfeitError
from ..play.fixture import Matchup
from ..play.own.process import end_processes
from ..specs.jobs import OneMatchSpec
from .launch import with_options
from .reader import SpecReader


class MatchResult(BaseModel):
    """Score and margin are side 0's. After a forfeit there is only the side and the reason."""

    score: float | None = None
    margin: float | None = None
    ticks: int | None = None
    stats: dict[str, float] = {}
    forfeit: int | None = None
    reason: str | None = None
    output: str = ""  # the end of what a function or program has printed


@with_options(OneMatchSpec)
def match(*agents: str, **options: Any) -> MatchResult:
    """Play one match on one seed, and store nothing.

    Args:
        *agents: The agent on side 0 and, unless it plays alone, the one on side 1.
        **options: The flags of the command.

    Returns:
        The result, and what the game has printed.

    Raises:
        InputError: The input is wrong.
        GameError: A game of your own keeps failing.

    Example:
        >>> match("focus-fire", "random", scenario="7v7", seed=1).score
        1.0
    """
    reader = SpecReader(OneMatchSpec, None, options | {"agents": [*agents]})
    try:
        return _play(reader, reader.given)
    except ForfeitError as error:
        return MatchResult(forfeit=error.side, reason=error.reason)
    finally:
        end_processes()


def _play(reader: SpecReader, given: OneMatchSpec) -> MatchResult:
    game, agents = reader.game(given.game), given.agents
    if game.players not in (None, len(agents)):
        raise InputError(f"this game needs {game.players} agents, not {len(agents)}.")
    players = [reader.entrants(game, "agents", [agent])[0].player for agent in agents]
    (scenario,) = reader.scenarios(game, [given.scenario or game.default_scenarios[0]])
    if given.seed >> scenario.seed_bits:
        raise InputError(f"seed: this game's seeds are below {2**scenario.seed_bits:,}.")
    outcome = reader.engine.play_one(Matchup(scenario, (players[0], players[-1]), len(players) == 1), given.seed)
    named = zip(outcome.results.dtype.names or (), outcome.results[0].tolist(), strict=True)
    values = {name: value for name, value in named if not math.isnan(value)}
    stats = {name: value for name, value in values.items() if name not in (RESULT.names or ())}
    return MatchResult(
        score=values["score"],
        margin=values.get("margin"),
        ticks=values["ticks"] or None,
        stats=stats,
        output=outcome.output,
    )
