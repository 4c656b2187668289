"""A few matches worth watching, for a report to link to."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from ...sim.errors import ReplayError
from ...sim.match import FORFEIT
from ..play.batch import WarmUp
from ..play.engine import Engine
from ..play.fixture import Fixture
from ..report.blocks import Block, Cell, Table
from ..report.replays.output import replay_page
from ..report.replays.pictures import animate
from ..report.replays.stored import StoredMatch, matches_of
from .job import Job

_PAIRS_SEARCHED = 100


def sample_replays(job: Job, fixtures: Sequence[Fixture]) -> list[Block]:
    """The best, a typical and the worst match for the fixtures' first agent, among their first pairs."""
    matches = [
        (match.margin if match.agent0 == fixture.first.label else -match.margin, match.pair, place, match.agent0, match)
        for place, fixture in enumerate(fixtures)
        for match in matches_of(job.schedule.log, fixture.series, range(_PAIRS_SEARCHED))
        if match.ended != FORFEIT
    ]
    matches.sort(key=lambda entry: entry[:4])
    picks = {"best": -1, "typical": len(matches) // 2, "worst": 0} if matches else {}
    tasks = [
        partial(_page, matches[index][-1], fixtures[matches[index][2]], job.schedule.engine) for index in picks.values()
    ]
    if any(player.slow for player in fixtures[0].players):
        pages = dict(job.map("Replaying", tasks, WarmUp(fixtures, job.pinned, job.schedule.engine)))
    else:
        pages = {number: task() for number, task in enumerate(tasks)}
    rows: list[list[Cell | str]] = []
    for number, (name, index) in enumerate(picks.items()):
        margin, *_, match = matches[index]
        if page := pages[number]:
            job.run.write(path := f"replays/{name}.html", page)
            rows.append([f"{name} for {fixtures[0].first.label}", Cell(match.title, link=path), f"{margin:+.2f}"])
    return [Table("Replays", ["", "match", "its margin"], rows, text_columns=2)] if rows else []


def _page(match: StoredMatch, fixture: Fixture, engine: Engine) -> str | None:
    """None for an agent that does not repeat itself, or a game that cannot draw itself."""
    matchup = fixture.matchups[0 if match.agent0 == fixture.first.label else 1]
    with suppress(ReplayError):
        return replay_page(match, animate(match.play_again(matchup, engine), matchup))
    return None
