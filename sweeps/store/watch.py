"""How other processes see a run and stop it: through files in its folder, which work across machines too."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

STOP, PROGRESS = ".stop", ".progress"
_POLL_SECONDS = 0.25


@dataclass
class _Watch:
    folder: Path
    unwritten_progress: str = ""
    poll_at: float = 0.0
    standings: Sequence[str] = ()

    def write_progress(self) -> None:
        if self.unwritten_progress:
            with suppress(OSError):
                # A reader must never find the file empty.
                (draft := self.folder / f"{PROGRESS}-draft").write_text(self.unwritten_progress)
                draft.replace(self.folder / PROGRESS)
            self.unwritten_progress = ""


_current: ContextVar[_Watch | None] = ContextVar("watch", default=None)


@contextmanager
def watched(folder: Path) -> Iterator[None]:
    """Within the block, `poll` works on this run's folder."""
    (folder / STOP).unlink(missing_ok=True)
    watch = _Watch(folder)
    token = _current.set(watch)
    try:
        yield
    finally:
        _current.reset(token)
        watch.write_progress()


def poll(progress: str = "") -> None:
    """Publish the run's progress, and raise KeyboardInterrupt if it has been asked to stop.

    Every loop in which a job waits or works for long must call this. Outside a run it does nothing.
    """
    if watch := _current.get():
        watch.unwritten_progress = progress or watch.unwritten_progress
        if time.monotonic() >= watch.poll_at:
            watch.poll_at = time.monotonic() + _POLL_SECONDS
            watch.write_progress()
            if (watch.folder / STOP).exists():
                raise KeyboardInterrupt


def show_standings(lines: Sequence[str]) -> None:
    """They go under the progress bar."""
    if watch := _current.get():
        watch.standings = lines


def shown_standings() -> Sequence[str]:
    return watch.standings if (watch := _current.get()) else ()
