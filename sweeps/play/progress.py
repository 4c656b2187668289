"""Progress and warnings, on standard error."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, TextColumn
from rich.text import Text

from ..store.watch import poll, shown_standings

_LOG_SECONDS = 10

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class _Bar(Progress):
    standings: Sequence[str] = ()

    def get_renderables(self) -> Iterable[RenderableType]:
        yield from super().get_renderables()
        yield from (Text(f"  {line}", no_wrap=True, overflow="ellipsis") for line in self.standings)


@contextmanager
def progress_bar(description: str, total: int, unit: str, stored: int = 0) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the number done. Off a terminal, a line now and then stands for the bar.

    `stored` were done before, as in a resumed run, and count towards the total.
    """
    if total == stored:
        yield lambda done: None
        return
    columns = (TextColumn("{task.description}", markup=False), BarColumn(20), TextColumn("{task.fields[status]}"))
    bar = _Bar(*columns, console=console, redirect_stdout=False, disable=not console.is_terminal)
    task = bar.add_task(
        description, total=total, completed=stored, status="starting workers (the first run also compiles)"
    )
    first: tuple[float, int] | None = None
    logged = time.monotonic()

    def show(done: int) -> None:
        nonlocal first, logged
        now = time.monotonic()
        first = first or (now, done)
        status = f"{done:,}/{total:,} {unit}"
        if done > first[1] and now > first[0]:
            rate = (done - first[1]) / (now - first[0])
            status += f", {rate:,.{int(rate < 100)}f}/s, {timedelta(seconds=round((total - done) / rate))} left"
        bar.update(task, completed=done, status=status)
        bar.standings = shown_standings() if done < total else ()
        if not console.is_terminal and (done == total or now - logged > _LOG_SECONDS):
            so_far = f". So far: {'; '.join(bar.standings)}" if bar.standings else ""
            console.print(f"{description}: {status}{so_far}")
            logged = now
        poll(f"{description}: {status}")

    poll(f"{description}: {stored:,}/{total:,} {unit}")
    with bar:
        yield show
        bar.standings = ()
