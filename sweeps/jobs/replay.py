import hashlib
import os
from pathlib import Path
from urllib.parse import quote

from pydantic import BaseModel

from ...sim.errors import InputError
from ..play.engine import Engine
from ..play.fixture import Matchup
from ..play.own.process import end_processes
from ..report.replays.output import replay_gif, replay_page
from ..report.replays.pictures import animate
from ..report.replays.stored import StoredMatch, find_match
from ..specs.jobs import TournamentSpec
from ..specs.settings import find_home
from ..store.files import write_whole
from ..store.match_log import MatchLog
from ..store.run import MATCHES, REPORT, Run, find_run
from .continuing import changed_code
from .reader import SpecReader


class ReplayResult(BaseModel):
    match: str
    outcome: str
    page: Path
    gif: Path | None


def replay(
    run: str | Path,
    *,
    scenario: str | None = None,
    agent0: str | None = None,
    agent1: str | None = None,
    pair: int = 0,
    purpose: str | None = None,
    output: str | Path | None = None,
    gif: str | Path | None = None,
    home: str | Path | None = None,
) -> ReplayResult:
    """Play a stored match again from its seed, check that it ends as stored, and write it as a web page.

    The match is the first in the log that has all the values given.

    Args:
        run: The run's name in the home, or its folder.
        scenario: The scenario's label.
        agent0: The label of the agent on side 0.
        agent1: The label of the agent on side 1.
        pair: The pair's number.
        purpose: In a sweep: `search`, `pick` or `holdout`.
        output: The page. By default it goes to `replays/` in the run's folder.
        gif: Also write an animation to this file.
        home: Where runs are kept.

    Returns:
        The match, its outcome and the files.

    Raises:
        InputError: The log has no such match, or its rules or one of its agents have changed.
        ReplayError: The match ends otherwise than stored.

    Example:
        >>> from tiltyard.sweeps import tournament
        >>> run = tournament(pairs=2)
        >>> replay(run.run, scenario="7v7", agent0="focus-fire", agent1="random").match
        'focus-fire against random on 7v7, pair 0'
    """
    found = find_run(run, find_home(home))
    log = MatchLog(found.folder / MATCHES)
    match = find_match(log, pair, purpose=purpose, scenario=scenario, agent0=agent0, agent1=agent1)
    try:
        matchup, engine = matchup_of(match, found)
        animation = animate(match.play_again(matchup, engine), matchup)
    finally:
        end_processes()
    name = hashlib.sha256(f"{match.purpose} {match.title}".encode()).hexdigest()[:10]
    page = Path(output or found.folder / "replays" / f"{name}.html")
    report = quote(os.path.relpath(found.folder / REPORT, page.parent)) if (found.folder / REPORT).exists() else ""
    write_whole(page, replay_page(match, animation, report))
    if gif:
        write_whole(Path(gif), replay_gif(animation))
    return ReplayResult(
        match=match.title, outcome=match.outcome(animation.ending), page=page, gif=Path(gif) if gif else None
    )


def matchup_of(match: StoredMatch, run: Run) -> tuple[Matchup, Engine]:
    """As today's code plays it. Only the rules and this match's two agents need to be unchanged."""
    written = match.part.metadata
    spec = {
        "game": written.game,
        "agents": [{"name": str(side), "agent": written.players[label]} for side, label in enumerate(match.labels)],
        "scenarios": [{"name": "scenario", "scenario": written.scenarios[match.scenario]}],
    } | {key: run.record.spec[key] for key in ("timeout", "runtime_env") if key in run.record.spec}
    reader = SpecReader(TournamentSpec, spec, home=run.home, folder=run.folder)
    game = reader.game(written.game)
    first, second = reader.entrants(game, "agents", reader.given.agents)
    (scenario,) = reader.scenarios(game, reader.given.scenarios)
    if fault := changed_code(run.record, game, reader.depends_on):
        raise InputError(f"cannot replay a match of the run {run.name!r}: {fault}.")
    return Matchup(scenario, (first.player, second.player)), reader.engine
