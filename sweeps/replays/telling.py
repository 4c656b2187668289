"""A few matches worth watching, for a report to link to."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from ...sim.errors import ReplayError
from ...sim.match import FORFEIT
from ..batch import Fixture, WarmUp
from ..guard import Referee
from ..job import Job
from ..report.blocks import Block, Cell, Table
from ..tabletop import Matchup
from .output import replay_page
from .pictures import develop
from .stored import StoredMatch, matches_of

_PAIRS_SEARCHED = 100


def telling_matches(job: Job, fixtures: Sequence[Fixture]) -> list[Block]:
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
        partial(_page, matches[index][-1], fixtures[matches[index][2]], job.schedule.referee)
        for index in picks.values()
    ]
    is_slow = any(player.slow for player in fixtures[0].players)
    pages = job.pool.map(tasks, WarmUp(fixtures, job.copies)) if is_slow else (task() for task in tasks)
    rows: list[list[Cell | str]] = []
    for (name, index), page in zip(picks.items(), pages, strict=True):
        margin, *_, match = matches[index]
        if page:
            job.run.write(path := f"replays/{name}.html", page)
            rows.append([f"{name} for {fixtures[0].first.label}", Cell(match.title, link=path), f"{margin:+.2f}"])
    return [Table("Replays", ["", "match", "its margin"], rows, text_columns=2)] if rows else []


def _page(match: StoredMatch, fixture: Fixture, referee: Referee) -> str | None:
    """None for an agent that does not repeat itself."""
    matchup = Matchup(fixture.venue, fixture.players if match.agent0 == fixture.first.label else fixture.players[::-1])
    with suppress(ReplayError):
        return replay_page(match, develop(match.play_again(matchup, referee), matchup))
    return None
