"""The result files of other tools, each turned into a table with a row for each match."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile

import pyarrow as pa

from ...sim.errors import InputError, quoted
from ..play.external.answers import NonsenseError, read_answer
from ..store.names import distinct
from .tables import TextTable

type Row = tuple[int, dict[str, str]]  # its line, and its cells

_MICRORTS_HEADER = re.compile(r'^"?iteration"?([\t,;])"?map"?\1"?ai1"?\1"?ai2"?\1', re.MULTILINE)
_MICRORTS_WINNERS = {"0": "1", "1": "0", "-1": "0.5"}
_PGN_TAG = r'\[\s*(?P<name>\w+)\s*"(?P<value>.*?)"\s*\]'
_PGN_START = re.compile(rf"^\s*{_PGN_TAG}", re.MULTILINE)
_PGN_TOKEN = re.compile(rf"{_PGN_TAG}|\{{[^}}]*\}}?|;.*|^%.*|(?P<moves>[^\s\[{{;][^\n\[{{;]*)", re.MULTILINE)
_START_BYTES = 100_000


def read_other_format(source: str, content: bytes) -> TextTable | None:
    """None if it is none of those known. Rows without a result have an empty `winner`."""
    start = "\n".join(content[:_START_BYTES].decode("utf-8-sig", "replace").splitlines())
    if content.startswith(b"PAR1"):
        return None
    if header := _MICRORTS_HEADER.search(start):
        rows = _microrts(source, _lines(source, content), header[1])
    elif _PGN_START.search(start) and '[White "' in start:
        rows = _pgn(source, "\n".join(_lines(source, content)))
    elif start.lstrip().startswith("{"):
        rows = _psyleague(source, _lines(source, content))
    else:
        return None
    numbers, cells = zip(*found, strict=True) if (found := [*rows]) else ((), ())
    names = [*cells[0]] if cells else ["agent0", "agent1", "winner"]
    return TextTable.of(
        source, pa.table({name: pa.array([row[name] for row in cells], pa.string()) for name in names}), "line", numbers
    )


def _lines(source: str, content: bytes) -> list[str]:
    try:
        return content.decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{source}: not UTF-8 text. Save it as UTF-8.") from None


def _microrts(source: str, lines: Sequence[str], separator: str) -> Iterator[Row]:
    """Lists of agents and maps, then the matches, which name them by number, and at the end a summary."""
    rows = [[cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])] for line in lines]
    top = next(number for number, row in enumerate(rows) if row[:2] == ["iteration", "map"])

    def listed_under(title: str) -> list[str]:
        start = next((number for number, row in enumerate(rows[:top]) if row[:1] == [title]), top)
        entries = takewhile(lambda row: not row[0], filter(any, rows[start + 1 : top + 1]))
        return distinct((row[1] for row in entries), " #")

    agents, maps = listed_under("AIs"), listed_under("maps")
    lists = {"ai1": agents, "ai2": listed_under("opponent AIs") or agents, "map": maps}
    for number, row in enumerate(rows[top + 1 :], top + 2):
        if row and row[0].endswith(":"):
            return
        if any(row):
            cells = dict(zip(rows[top], row, strict=False))
            try:
                first, second, scenario = (
                    {str(n): name for n, name in enumerate(names)}[cells[key]] for key, names in lists.items()
                )
                score = _MICRORTS_WINNERS[cells["winner"]]
            except KeyError:
                raise InputError(
                    f"{source}, line {number}: not a whole match between the agents listed above."
                ) from None
            ended = "forfeit" if {cells.get("crashed"), cells.get("timedout")} & {"0", "1"} else ""
            yield number, {"agent0": first, "agent1": second, "score": score, "scenario": scenario, "ended": ended}


def _pgn(source: str, text: str) -> Iterator[Row]:
    games = [*_pgn_games(text)]
    for number, tags in games:
        if missing := [name for name in ("White", "Black", "Result") if tags.get(name, "?") in ("", "?")]:
            raise InputError(f"{source}, line {number}: this game does not give its {missing[0]}.")
    # Engine testers play each opening from both sides, and those two games are one observation.
    openings = Counter((tags.get("FEN"), *sorted((tags["White"], tags["Black"]))) for _, tags in games)
    is_paired = all(opening and times <= 2 for (opening, *_), times in openings.items())
    for number, tags in games:
        cells = {"agent0": tags["White"], "agent1": tags["Black"], "winner": tags["Result"]}
        yield number, cells | ({"pair": tags["FEN"]} if is_paired else {})


def _pgn_games(text: str) -> Iterator[Row]:
    """Each game's tags. Those within a comment do not count."""
    tags: dict[str, str] = {}
    line, position, has_moves = 1, 0, False
    for token in _PGN_TOKEN.finditer(text):
        if name := token["name"]:
            if tags and (has_moves or name in tags):
                yield line, tags
                tags = {}
            if not tags:
                line, position = line + text.count("\n", position, token.start()), token.start()
            tags[name], has_moves = re.sub(r'\\([\\"])', r"\1", token["value"]), False
        elif token["moves"]:
            has_moves = True
    if tags:
        yield line, tags


def _psyleague(source: str, lines: Sequence[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            game = json.loads(line)
            answer = read_answer({"ranks": game["ranks"], "errors": game.get("errors")}, is_solo=False)
            first, second = map(str, game["players"])
        except NonsenseError as error:
            raise InputError(f"{source}, line {number}: {error}") from None
        except ValueError, KeyError, TypeError:
            raise InputError(
                f"{source}, line {number}: {quoted(line)} is not a whole line of psyleague's, with players and ranks. "
                "Save other JSON as CSV or Parquet."
            ) from None
        yield (
            number,
            {
                "agent0": first,
                "agent1": second,
                "score": str(answer.score),
                "ended": "forfeit" if answer.reason else "",
            },
        )
