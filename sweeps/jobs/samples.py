"""A few matches worth watching, for a report to link to."""

from collections.abc import Iterator, Sequence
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
from ..store.run import REPORT
from .job import Job

_PAIRS_SEARCHED = 100


def sample_replays(job: Job, fixtures: Sequence[Fixture], agent: str, pairs: int) -> Iterator[Block]:
    """The agent's best, a typical and its worst match among the fixtures' first pairs: by result, then by margin.

    They are played only when the block is asked for, which may be after the job's results have been shown.
    """
    pairs = min(pairs, _PAIRS_SEARCHED)
    matches = [
        (*match.result_for(agent), match.pair, place, match.agent0, match)
        for place, fixture in enumerate(fixtures)
        for match in matches_of(job.schedule.log, fixture.series, range(pairs))
        if match.ended != FORFEIT
    ]
    matches.sort(key=lambda entry: entry[:-1])
    places = {"best": -1, "typical": len(matches) // 2, "worst": 0} if matches else {}
    picks = {name: matches[place] for name, place in places.items()}
    tasks = [partial(_page, match, fixtures[place], job.schedule.engine) for *_, place, _, match in picks.values()]
    if any(player.slow for player in fixtures[0].players):
        pages = dict(job.map("Replaying", tasks, WarmUp(fixtures, job.pinned, job.schedule.engine)))
    else:
        pages = {number: task() for number, task in enumerate(tasks)}
    rows: list[list[Cell | str]] = []
    for number, (name, (score, margin, *_, match)) in enumerate(picks.items()):
        if page := pages[number]:
            job.replays[path := f"replays/{name}.html"] = page
            result = "a win" if score > 0.5 else "a loss" if score < 0.5 else "a draw"
            rows.append([name, Cell(f"{result} on {match.scenario}", link=path), f"{margin:+z.2f}"])
    series = fixtures[0].series
    caption = (
        f"Matches of {agent} against {series.second if agent == series.first else series.first}, "
        f"chosen from their first {2 * pairs} matches on each scenario. Click one to watch it."
    )
    if rows:
        yield Table("Replays", ["", "match", "margin"], rows, caption, text_columns=2)


def _page(match: StoredMatch, fixture: Fixture, engine: Engine) -> str | None:
    """None for an agent that does not repeat itself, or a game that cannot draw itself."""
    matchup = fixture.matchups[0 if match.agent0 == fixture.first.label else 1]
    with suppress(ReplayError):
        return replay_page(match, animate(match.play_again(matchup, engine), matchup), f"../{REPORT}")
    return None
