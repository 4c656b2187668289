"""What a game answers about a match, checked and turned into a result."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....sim.errors import quoted, unknown
from ....sim.match import FINISHED, FORFEIT, RESULT
from ....sim.numerals import typed
from ...store.parts import COLUMNS

MAX_STATISTICS = 200
LETTERS = {"W": 1.0, "D": 0.5, "L": 0.0}  # CLOP's
_KEYS = {"score", "margin", "ticks", "stats", "forfeit", "reason"}
_LARGEST = 1e100
_MOST_TICKS = 2**31 - 1
_TOO_MANY_PLAYERS = "Tiltyard plays games of one or two players"

# Results get all the columns that this process has seen, so that most parts of a log have the same.
_seen_columns: dict[str, None] = {}


class NonsenseError(Exception):
    """The game has not given a usable answer."""


class Answer(NamedTuple):
    score: float
    margin: float = math.nan
    ticks: int = 0
    statistics: Mapping[str, float] = {}  # by column
    reason: str | None = None  # of a forfeit


def read_answer(given: Any, is_solo: bool) -> Answer:
    if not isinstance(given, dict):
        if isinstance(given, list | tuple) and len(given) > 2:
            raise NonsenseError(f"It gave {len(given)} results, and {_TOO_MANY_PLAYERS}.")
        given = {"score": LETTERS.get(given, given) if isinstance(given, str) else given}
    elif "ranks" in given:
        given = _from_league_tool(given)
    if not given.keys() <= _KEYS:
        key = str(next(key for key in given if key not in _KEYS))
        raise NonsenseError(f"Its answer has an {unknown('key', key, sorted(_KEYS))} Put statistics under `stats`.")
    ticks = _number("ticks", given["ticks"], 0, _MOST_TICKS) if given.get("ticks") is not None else 0
    if (side := given.get("forfeit")) is not None:
        return Answer(
            _score_of_forfeit(side, is_solo), math.nan, int(ticks), {}, str(given.get("reason") or "It forfeited.")
        )
    score, margin = given.get("score"), given.get("margin")
    if is_solo:  # what one player achieves may be any number, under either name
        score, margin = (one if one is not None else other for one, other in ((score, margin), (margin, score)))
    return Answer(
        _number("score", score) if is_solo else _number("score", score, 0, 1),
        math.nan if margin is None else _number("margin", margin),
        int(ticks),
        {} if given.get("stats") is None else _statistics(given["stats"]),
    )


def as_results(answers: Sequence[Answer]) -> NDArray[np.void]:
    scores, margins, ticks, statistics, reasons = zip(*answers, strict=True) if answers else [()] * 5
    columns = [*_seen_columns]
    results = np.zeros(
        len(answers), [*((name, RESULT[name]) for name in RESULT.names or ()), *((name, "f8") for name in columns)]
    )
    results["score"], results["margin"], results["ticks"] = scores, margins, ticks
    results["ended"] = [FORFEIT if reason else FINISHED for reason in reasons]
    for name in columns:
        results[name] = [own.get(name, math.nan) for own in statistics]
    return results


def _number(name: str, value: Any, low: float = -_LARGEST, high: float = _LARGEST) -> float:
    # Asking about the plain types first is five times as fast.
    if (type(value) in (int, float) or isinstance(value, Real | np.bool_)) and low <= value <= high:
        return float(value)
    limits = f" from {low:,} to {high:,}" if high < _LARGEST else ""
    raise NonsenseError(f"Its answer's {name} is {quoted(value)}, where a number{limits} is needed.")


def _score_of_forfeit(side: Any, is_solo: bool) -> float:
    if side == [0, 1]:
        return 0.5
    if isinstance(side, bool) or side not in ((0,) if is_solo else (0, 1)):
        raise NonsenseError(f"Its answer's forfeit is {quoted(side)}, where the side that forfeits is needed: 0 or 1.")
    return float(side)


def _statistics(given: Any) -> dict[str, float]:
    if not isinstance(given, dict):
        raise NonsenseError(f"Its answer's stats is {quoted(given)}, where numbers by name are needed.")
    columns = {}
    for name, value in given.items():
        values = value if isinstance(value, list | tuple | np.ndarray) else (value,)
        for column, one in zip(_columns(name, len(values)), values, strict=True):
            # NaN says that this match has no such value.
            columns[column] = math.nan if one is None or one != one else _number(column, one)
    return columns


@lru_cache(maxsize=4 * MAX_STATISTICS)
def _columns(name: Any, values: int) -> tuple[str, ...]:
    if values not in (1, 2):
        raise NonsenseError(f"Its statistic {quoted(name)} has {values} values. Give one, or one for each side.")
    if not (isinstance(name, str) and name.isprintable() and 0 < len(name) <= 100):
        raise NonsenseError(f"{quoted(name)} is not fit to be the name of a statistic.")
    columns = (name,) if values == 1 else (f"{name}0", f"{name}1")
    if columns[0] in COLUMNS:
        raise NonsenseError(f"Its statistic {quoted(name)} needs another name, as the match log has such a column.")
    _seen_columns.update(dict.fromkeys(columns))
    if len(_seen_columns) > MAX_STATISTICS:
        raise NonsenseError(f"It has given more statistics than the limit of {MAX_STATISTICS}.")
    return columns


def _from_league_tool(given: dict[str, Any]) -> dict[str, Any]:
    """From the form of psyleague and cgarena, in which the lower rank wins and an error marks a crashed player."""
    ranks, errors = given["ranks"], given.get("errors") or [0, 0]
    if isinstance(ranks, list | tuple) and len(ranks) > 2:
        raise NonsenseError(f"It ranked {len(ranks)} players, and {_TOO_MANY_PLAYERS}.")
    if not all(isinstance(values, list | tuple) and len(values) == 2 for values in (ranks, errors)):
        raise NonsenseError("Its answer's ranks and errors each need a number for both players.")
    if crashed := [side for side in range(2) if _number("error", errors[side])]:
        return {"forfeit": crashed if len(crashed) == 2 else crashed[0], "reason": "The game reports an error."}
    first, second = (_number("rank", rank) for rank in ranks)
    try:
        statistics = _league_statistics(given)
    except AttributeError, KeyError, TypeError:
        raise NonsenseError("Its answer's test_data, player_data or attributes have the wrong form.") from None
    return {"score": 0.5 if first == second else float(first < second), "stats": statistics}


def _league_statistics(given: dict[str, Any]) -> dict[str, float]:
    """Those that are numbers. One that has the name of a column of the log, such as `seed`, gets `game_` in front."""
    entries: list[tuple[str, Any, Any]] = [(name, "", value) for name, value in (given.get("test_data") or {}).items()]
    for side, own in enumerate(given.get("player_data") or ()):
        entries += [(name, side, value) for name, value in own.items()]
    for one in given.get("attributes") or ():
        if one.get("turn") is None:
            entries.append((one["name"], "" if one.get("player") is None else one["player"], typed(one["value"])))
    numbers = {f"{name}{side}": value for name, side, value in entries if isinstance(value, int | float)}
    return {f"game_{name}" if name in COLUMNS else name: value for name, value in numbers.items()}
