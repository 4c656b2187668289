import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from pydantic import BaseModel

from ...agents.agent import load_game
from ...agents.naming import find_sizes
from ...sim.encoding import Sizes
from ...sim.errors import InputError, unknown
from ...sim.game import Game
from ...sim.match import ENDINGS, FORFEIT
from ...sim.transcripts import Decisions, Transcriber
from ..play.compiled import CompiledEngine
from ..play.engine import Engine
from ..play.fixture import Matchup
from ..play.own.process import end_processes
from ..report.replays.stored import StoredMatch, matches_of
from ..specs.settings import find_home
from ..store.files import open_whole
from ..store.layout import Series
from ..store.match_log import MatchLog
from ..store.run import MATCHES, Run, find_run
from .replay import matchup_of

_GROUP_BYTES = 2**26  # of a row group, before it is compressed
_ALL_PAIRS = 2**62


class ExportResult(BaseModel):
    path: Path
    matches: int = 0
    rows: int = 0
    exact: int = 0  # rows whose action gives the very order that was given
    left_out: int = 0  # forfeited matches
    features: int
    actions: int
    friends: int
    enemies: int


@dataclass(frozen=True)
class _Choice:
    """Which matches, and which sides of them."""

    series: list[Series]
    pairs: range
    agents: Sequence[str] | None
    opponent: str | None

    def sides(self, labels: tuple[str, str | None]) -> list[int]:
        return [
            side
            for side in range(2)
            if (not self.agents or labels[side] in self.agents) and self.opponent in (None, labels[1 - side])
        ]


def export(
    run: str | Path,
    output: str | Path | None = None,
    *,
    agents: Sequence[str] | str | None = None,
    opponent: str | None = None,
    scenario: str | None = None,
    purpose: str | None = None,
    pairs: int | None = None,
    friends: int | None = None,
    enemies: int | None = None,
    home: str | Path | None = None,
) -> ExportResult:
    """Play stored matches again, and write each unit's decisions as Parquet, in the terms of the game's environments.

    Args:
        run: The run's name in the home, or its folder.
        output: The file. By default `decisions.parquet`.
        agents: Only the decisions of the agents with these labels.
        opponent: Only those against the agent with this label.
        scenario: Only those on the scenario with this label.
        purpose: In a sweep: `search`, `pick` or `holdout`.
        pairs: Only the first so many pairs of each pairing.
        friends: How many of the nearest friends an observation lists. By default, the most that a scenario would.
        enemies: The same for enemies.
        home: Where runs are kept.

    Returns:
        The file, its counts, and the sizes of its observations.

    Raises:
        InputError: The log has no such matches, their game has no observations, or its rules or agents have changed.
        ReplayError: A match ends otherwise than stored.

    Example:
        >>> from tiltyard.sweeps import tournament
        >>> run = tournament(agents=["focus-fire", "attack-nearest"], scenarios=["7v7"], pairs=2)
        >>> export(run.run, agents=["focus-fire"]).matches
        4
    """
    if pairs is not None and pairs < 1:
        raise InputError(f"pairs: must be at least 1, not {pairs}.")
    if output and Path(output).is_dir():
        raise InputError(f"output: {output} is a folder. Name a file, such as decisions.parquet.")
    found = find_run(run, find_home(home))
    log, agents = MatchLog(found.folder / MATCHES), [agents] if isinstance(agents, str) else agents
    choice = _Choice(
        _series(log, agents or (), opponent, scenario, purpose), range(pairs or _ALL_PAIRS), agents, opponent
    )
    try:
        firsts = {series: next(matches_of(log, series, choice.pairs), None) for series in choice.series}
        by_scenario = {
            match.scenario: match for series, match in firsts.items() if match and choice.sides(match.labels)
        }
        if not by_scenario:
            raise InputError("the log holds no match with all of these values.")
        game, sizes = _game_and_sizes(found, [*by_scenario.values()], friends, enemies)
        own = next(iter(sizes.values()))
        counts = {key: getattr(own, key) for key in ("features", "actions", "friends", "enemies")}
        result = ExportResult(path=Path(output or "decisions.parquet"), **counts)
        assert game.encoding
        metadata = {"game": game.name.rpartition("/")[2], "encoding": game.encoding.version, **counts}
        _write(result.path, _tables(found, log, choice, game, sizes, result), metadata)
    finally:
        end_processes()
    return result


def _series(
    log: MatchLog, agents: Sequence[str], opponent: str | None, scenario: str | None, purpose: str | None
) -> list[Series]:
    found = sorted((series for series in log.series if series.second), key=str)
    if not found:
        raise InputError("this run holds no match between two players.")
    labels = {label for series in found for label in (series.first, series.second or "")}
    for kind, value, allowed in (
        *(("agent", agent, labels) for agent in agents),
        ("opponent", opponent, labels),
        ("scenario", scenario, {series.scenario for series in found}),
        ("purpose", purpose, {series.purpose for series in found}),
    ):
        if value is not None and value not in allowed:
            raise InputError(unknown(kind, value, sorted(allowed)))
    return [series for series in found if scenario in (None, series.scenario) and purpose in (None, series.purpose)]


def _game_and_sizes(
    run: Run, matches: Sequence[StoredMatch], friends: int | None, enemies: int | None
) -> tuple[Game, dict[str, Sizes]]:
    """From a match on each scenario. All rows of a file must have observations of one length."""
    worlds = {}
    for match in matches:
        matchup, engine = matchup_of(match, run)
        game = load_game(matchup.scenario.game) if isinstance(engine, CompiledEngine) else None
        if not (game and game.encoding and game.encoding.action_of):
            name = matchup.scenario.game.rpartition("/")[2]
            raise InputError(f"{name} cannot be exported: it needs compiled rules, and an `encoding` with `action_of`.")
        worlds[match.scenario] = matchup.scenario.definition.world()
    assert game
    usual = [find_sizes(game, world, friends, enemies) for world in worlds.values()]
    if usual[0].enemies:
        friends, enemies = max(one.friends for one in usual), max(one.enemies for one in usual)
    sizes = {label: find_sizes(game, world, friends, enemies) for label, world in worlds.items()}
    if len({(one.features, one.actions) for one in sizes.values()}) > 1:
        raise InputError(f"the observations of {', '.join(sizes)} differ in size. Export one scenario at a time.")
    return game, sizes


def _tables(
    run: Run, log: MatchLog, choice: _Choice, game: Game, sizes: dict[str, Sizes], result: ExportResult
) -> Iterator[pa.Table]:
    """It keeps the counts of the result."""
    assert game.encoding
    transcribers = {label: Transcriber(game.rules, game.encoding, own) for label, own in sizes.items()}
    for series in (series for series in choice.series if choice.sides((series.first, series.second))):
        matchups: dict[tuple[str, str], tuple[Matchup, Engine]] = {}
        for match in matches_of(log, series, choice.pairs):
            if match.ended == FORFEIT:
                result.left_out += 1
                continue
            if not matchups:  # both sides share an engine, since each new one starts users' code again
                matchup, engine = matchup_of(match, run)
                matchups[match.labels[::-1]] = Matchup(matchup.scenario, matchup.players[::-1]), engine
                matchups[match.labels] = matchup, engine
            recording = match.play_again(*matchups[match.labels])
            result.matches += 1
            for side in choice.sides(match.labels):
                for decisions in transcribers[match.scenario].decisions(recording, match.seed, side):
                    result.rows += len(decisions.exact)
                    result.exact += int(decisions.exact.sum())
                    yield _table(match, side, decisions)


def _table(match: StoredMatch, side: int, decisions: Decisions) -> pa.Table:
    rows = len(decisions.unit)
    labels = {"agent": match.labels[side], "opponent": match.labels[1 - side]}
    where = {"purpose": match.purpose, "scenario": match.scenario, **labels, "pair": match.pair, "seed": match.seed}
    score, margin = match.result_on(side)
    ending = {"score": score, "margin": margin, "ticks": match.ticks, "ended": ENDINGS[match.ended]}
    columns = {key: pa.repeat(value, rows) for key, value in (where | {"side": side}).items()}
    *arrays, orders = decisions
    columns |= {name: _column(np.asarray(values)) for name, values in zip(Decisions._fields, arrays, strict=False)}
    for name in orders.dtype.names:  # a field with an entry for each unit gives the row's own
        field = orders[name]
        is_by_unit = field.ndim > 1 and field.shape[1] > decisions.unit.max(initial=0)
        columns[f"order_{name}"] = _column(field[np.arange(rows), decisions.unit] if is_by_unit else field)
    return pa.table(columns | {key: pa.repeat(value, rows) for key, value in ending.items()})


def _column(values: NDArray[Any]) -> pa.Array:
    flat = pa.array(values.ravel())
    return flat if values.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, int(np.prod(values.shape[1:])))


def _write(path: Path, tables: Iterator[pa.Table], metadata: dict[str, Any]) -> None:
    """A group of rows at a time, so that memory does not bound the file. It appears whole or not at all."""
    if (first := next(tables, None)) is None:
        raise InputError("every one of these matches was forfeited, so there is nothing to export.")
    path.parent.mkdir(parents=True, exist_ok=True)
    group, size = [first], 0
    schema = first.schema.with_metadata({"tiltyard": json.dumps(metadata)})
    with open_whole(path) as file, pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for table in tables:
            if (size := size + table.nbytes) > _GROUP_BYTES:
                writer.write_table(pa.concat_tables(group))
                group, size = [], 0
            group.append(table)
        writer.write_table(pa.concat_tables(group))
