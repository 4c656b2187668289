from pathlib import Path
from typing import Any, NamedTuple

from ..ratings.results_table import rank_results, read_files
from ..specs.entries import is_yaml
from ..specs.jobs import RateSpec
from ..specs.settings import Settings
from ..stats.leaderboard import Known, Leaderboard
from ..store.run import MATCHES, RECORD, RESULT
from .job import Job
from .launch import JobType, launch, with_options
from .ranking import RankingResult, publish_ranking
from .reader import SpecReader


class Rated(NamedTuple):
    board: Leaderboard
    known: Known
    subtitle: str


@with_options(RateSpec, Settings)
def rate(file: str | Path, **options: Any) -> RankingResult:
    """Rank agents by results that were played elsewhere.

    Args:
        file: A CSV or Parquet table, a folder of Parquet files, or a spec that names one.
        **options: The flags of the command.

    Returns:
        The leaderboard, as a tournament gives it.

    Raises:
        InputError: The input is wrong. Nothing has been played or written.

    Example:
        >>> _ = Path("results.csv").write_text("agent0,agent1,wins,draws,losses\\na,b,7,1,2")
        >>> rate("results.csv").leaderboard[0].score
        0.75
    """
    return launch(JOB, file, options) if is_yaml(str(file)) else launch(JOB, None, options | {"results": file})


def resolve(reader: SpecReader, given: RateSpec) -> tuple[dict[str, Any], Rated]:
    """The table is ranked here, since only that shows whether it is sound."""
    path = reader.folder("results") / given.results
    reader.pin(files := read_files(path))
    board, known = rank_results(str(path), files, given.prior)
    run_folder = path.parent if path.name == MATCHES else path
    if (run_folder / RECORD).is_file() and not (run_folder / RESULT).is_file():
        board.notes.append("This run is unfinished, so only the matches that it has played so far are rated.")
    name = "matches" if path.is_dir() else path.name
    subtitle = f"{board.matches:,} matches from {name}, with a prior of {given.prior:g}."
    return reader.resolved(results=files.written(name)), Rated(board, known, subtitle)


def run(job: Job, rated: Rated) -> RankingResult:
    return publish_ranking(job, RankingResult(**dict(rated.board)), rated.subtitle, rated.known.pairs)


JOB = JobType("rate", RateSpec, resolve, run, RankingResult)
