"""How other processes see a run and stop it: through files in its folder, which work across machines too."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread, get_ident

from .progress import latest_progress

STOP, PROGRESS = ".stop", ".progress"
_WATCH_SECONDS = 0.5


@contextmanager
def watched(folder: Path) -> Iterator[None]:
    """Keep the folder's PROGRESS up to date, and interrupt the block when STOP appears there."""
    thread, over = get_ident(), Event()

    def watch() -> None:
        written, is_last, is_stopping = None, False, False
        while not is_last:
            is_last = over.wait(_WATCH_SECONDS)
            with suppress(OSError):
                if (progress := latest_progress.get(thread)) and progress != written:
                    (folder / PROGRESS).write_text(written := progress)
                if not is_last and not is_stopping and (is_stopping := (folder / STOP).exists()):
                    # Ray Jobs and `nohup` shut out SIGINT, and a signal would not reach a job in another thread.
                    interrupt = ctypes.py_object(KeyboardInterrupt)
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), interrupt)

    latest_progress.pop(thread, None)
    (folder / STOP).unlink(missing_ok=True)
    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()
