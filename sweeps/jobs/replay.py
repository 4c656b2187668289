import hashlib
from pathlib import Path

from pydantic import BaseModel

from ...sim.errors import InputError
from ...sim.game import load_game
from ..files import write_whole
from ..guard import Referee
from ..match_log import MatchLog
from ..options import find_home
from ..replays.output import replay_gif, replay_page
from ..replays.pictures import develop
from ..replays.stored import find_match
from ..run import find_run
from ..spec import USUAL_TIMEOUT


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

    The other arguments are columns of the match log. The first match that has them all is taken.
    """
    found = find_run(run, find_home(home))
    log = MatchLog(found.folder / "matches")
    match = find_match(log, pair, purpose=purpose, scenario=scenario, agent0=agent0, agent1=agent1)
    if (version := load_game(match.part.cast.game).rules_version) != found.record.rules_version:
        raise InputError(f"the run was played under version {found.record.rules_version} of the rules, not {version}.")
    matchup = match.matchup(found.folder)
    reel = develop(match.play_again(matchup, Referee(found.record.spec.get("timeout", USUAL_TIMEOUT))), matchup)
    name = hashlib.sha256(f"{match.purpose} {match.title}".encode()).hexdigest()[:10]
    page = Path(output or found.folder / "replays" / f"{name}.html")
    write_whole(page, replay_page(match, reel))
    if gif:
        write_whole(Path(gif), replay_gif(reel))
    return ReplayResult(match=match.title, outcome=match.outcome, page=page, gif=Path(gif) if gif else None)
