"""The logging process. It calls the methods of a `RunLogger` for the command that started it."""

import gc
import os
import pickle
import signal
import sys
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

from ..specs.credentials import cause_of
from .client import load_mlflow
from .database import UnusableDatabaseError
from .logger import RunLogger


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers, requests = os.fdopen(os.dup(1), "wb"), SimpleQueue[bytes]()
    os.dup2(2, 1)  # for whatever a library prints
    Thread(target=_receive, args=[requests], daemon=True).start()
    gc.disable()
    sys.modules["pandas"] = None  # type: ignore[assignment]  # MLflow does without it, and loads sooner
    load_mlflow()
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    loggers: dict[Path, RunLogger] = {}
    while True:
        run, method, arguments = pickle.loads(requests.get())
        try:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            try:
                answer = loggers.setdefault(run.folder, RunLogger(run)).call(method, *arguments)
            finally:
                signal.signal(signal.SIGINT, signal.SIG_IGN)
        except UnusableDatabaseError as error:
            answer = error
        except (Exception, KeyboardInterrupt) as error:  # as text, since the command has not loaded their classes
            answer = ConnectionError(cause_of(error))
        pickle.dump(answer, answers)
        answers.flush()


def _receive(requests: SimpleQueue[bytes]) -> None:
    """If the command is killed, this process ends at once too, since another may soon resume the run."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    os._exit(0)


if __name__ == "__main__":
    serve()
