"""A few matches worth watching, for a report to link to."""

from collections.abc import Sequence
from contextlib import suppress

from ...sim.errors import ReplayError
from ...sim.match import FORFEIT
from ..batch import Fixture
from ..job import Job
from ..report.blocks import Block, Cell, Table
from ..tabletop import Matchup
from .output import replay_page
from .pictures import develop
from .stored import matches_of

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
    rows: list[list[Cell | str]] = []
    for name, index in (("best", -1), ("typical", len(matches) // 2), ("worst", 0)) if matches else ():
        margin, _, place, _, match = matches[index]
        fixture = fixtures[place]
        matchup = Matchup(
            fixture.venue, fixture.players if match.agent0 == fixture.first.label else fixture.players[::-1]
        )
        with suppress(ReplayError):  # an agent that does not repeat itself has no replay
            reel = develop(match.play_again(matchup, job.schedule.referee), matchup)
            job.run.write(path := f"replays/{name}.html", replay_page(match, reel))
            rows.append([f"{name} for {fixture.first.label}", Cell(match.title, link=path), f"{margin:+.2f}"])
    return [Table("Replays", ["", "match", "its margin"], rows, text_columns=2)] if rows else []
