"""Progress and warnings, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from ..store.watch import poll

_LOG_SECONDS = 10

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def progress_bar(description: str, total: int, unit: str) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the number done. Off a terminal, a line now and then stands for the bar."""
    if not total:
        yield lambda done: None
        return
    columns = (TextColumn("{task.description}", markup=False), BarColumn(20), TextColumn("{task.fields[status]}"))
    bar = Progress(*columns, console=console, redirect_stdout=False, disable=not console.is_terminal)
    task = bar.add_task(description, total=total, status="starting workers (the first run also compiles)")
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
        if not console.is_terminal and (done == total or now - logged > _LOG_SECONDS):
            console.print(f"{description}: {status}")
            logged = now
        poll(f"{description}: {status}")

    with bar:
        yield show
