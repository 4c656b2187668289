"""What a job shows before it has ended: its progress and the standings so far, in the terminal and in MLflow."""

import time
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from ..report.blocks import Answer, Block, Text
from ..report.exports import escape_markdown
from ..report.page import Page
from ..report.standings import head_to_head_table, leaderboard_table, rank_in_group
from ..stats.leaderboard import Leaderboard
from ..stats.provisional import MOST_SHOWN
from ..store.run import Run
from ..store.watch import show_standings
from ..tracking.entries import Entry
from ..tracking.logger import DESCRIPTION, Snapshot, Status

_LEAST_SECONDS = 1
_TIME_SHARE = 0.01  # at most, for working out standings
_MOST_LINES = 10
_STATES = {"RUNNING": "had not finished by", "KILLED": "was stopped at", "FAILED": "failed at"}
_ROUGH = f"The best agents so far, {MOST_SHOWN} at most. The intervals are rough, and the order may still change."


class Standings(NamedTuple):
    lines: Sequence[str]  # for the terminal
    blocks: Sequence[Block]  # for the page


class Live:
    """The job's thread offers standings, and the tracker's takes snapshots."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._blocks: Sequence[Block] = ()
        self._standings: Callable[[], Standings | None] = lambda: None
        self._due = time.monotonic() + _LEAST_SECONDS

    def offer(self, standings: Callable[[], Standings | None]) -> None:
        """Call this as often as you like: the standings are worked out only now and then."""
        self._standings = standings
        if time.monotonic() >= self._due:
            is_first, began = not self._blocks, time.thread_time()
            self._work_out()
            cost = 0 if is_first else time.thread_time() - began  # the first time also loads libraries
            self._due = time.monotonic() + max(_LEAST_SECONDS, cost / _TIME_SHARE)

    def clear(self) -> None:
        """The standings are those of a step that is over."""
        self._standings, self._blocks = lambda: None, ()
        show_standings([])

    def _work_out(self) -> None:
        if found := self._standings():
            self._blocks = found.blocks
            show_standings(found.lines)

    def offer_board(self, board: Callable[[], Leaderboard | None]) -> None:
        self.offer(lambda: _of_board(found) if (found := board()) else None)

    def snapshot(self, status: Status) -> Snapshot:
        if status != "RUNNING":  # the job's thread has stopped changing them
            self._work_out()
        run, progress = self._run, self._run.progress or "Starting"
        state = f"This {run.record.job} {_STATES[status]} {datetime.now().astimezone():%H:%M:%S %Z on %Y-%m-%d}."
        advice = "Reload the page for the latest." if status == "RUNNING" else f"To go on: {run.resume_command}"
        page = Page(run.name, advice, [Answer(state), Text(f"{progress}."), *self._blocks])
        tags = {"progress": progress, DESCRIPTION: escape_markdown(f"{state} {progress}.")}
        return Snapshot(entry_of(run, {}, tags), page.html())


def entry_of(run: Run, metrics: Mapping[str, float | None], tags: Mapping[str, str]) -> Entry:
    params = {key: value for key, value in run.record.spec.items() if key in ("game", "seed")}
    return Entry(run.name, params, metrics, tags)


def _of_board(board: Leaderboard) -> Standings:
    lines = [
        f"{rank}. {row.agent} {row.elo:+z.0f} ± {row.elo_high - row.elo:.0f}"
        for rank, row in zip(rank_in_group(board), board.leaderboard[:_MOST_LINES], strict=False)
    ]
    return Standings(lines, [leaderboard_table(board, _ROUGH, with_record=False), head_to_head_table(board)])
