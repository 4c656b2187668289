import time
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from ...agents.agent import GAMES
from ...agents.benchmark import Benchmark, benchmarks_of
from ...sim.errors import InputError, unknown
from ..play.progress import console

_REPEATS = 3


def bench(cases: Sequence[str] = (), *, seconds: float = 1.0) -> dict[str, dict[str, Any]]:
    """Measure this machine's speed on one core.

    Args:
        cases: Their names. By default all whose libraries are installed.
        seconds: The length of each of a case's three runs, of which the best counts.

    Returns:
        By case, its `rate` a CPU-second and its `unit`.

    Raises:
        InputError: A case is unknown, or needs a library that is not installed.

    Example:
        >>> bench(["skirmish"], seconds=0.01)["skirmish"]["unit"]
        'matches'
    """
    known: dict[str, Benchmark] = {case.name: case for game in GAMES for case in benchmarks_of(game)}
    for name in cases:
        if name not in known:
            raise InputError(unknown("case", name, known))
    if not 0 < seconds <= 600:
        raise InputError(f"seconds: must be above 0 and at most 600, not {seconds}.")
    lacking = [name for name, case in known.items() if case.library and not find_spec(case.library)]
    if refused := [name for name in cases if name in lacking]:
        raise InputError(f"the case {refused[0]} needs {known[refused[0]].library}. Install Tiltyard's extra `rl`.")
    return {name: _measure(known[name], seconds) for name in cases or known if name not in lacking}


def _measure(case: Benchmark, seconds: float) -> dict[str, Any]:
    console.print(f"Timing {case.name}")
    work = case.prepare()

    def timed(size: int) -> tuple[float, dict[str, int]]:
        start = time.process_time()
        totals = work(range(size))
        return time.process_time() - start, totals

    timed(1)  # compiles
    size = 1
    while (taken := timed(size)[0]) < seconds / 10:
        size *= 4
    size = max(round(size * seconds / taken), 1)
    taken, totals = min((timed(size) for _ in range(_REPEATS)), key=lambda run: run[0])
    (unit, total), *others = totals.items()
    each = {name: round(other / total, 1) for name, other in others}
    return {"rate": round(total / taken, 1), "unit": unit, "each": each, "summary": case.summary}
