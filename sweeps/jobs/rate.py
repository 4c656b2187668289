from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from ..ratings.results_table import rank_results, read_files
from ..report.cells import listed
from ..specs.entries import is_yaml
from ..specs.jobs import RateSpec
from ..specs.settings import Settings
from ..stats.leaderboard import Known, Leaderboard
from ..store.files import PinnedFiles
from ..store.run import MATCHES, RECORD, RESULT
from .job import Job
from .launch import JobType, launch, with_options
from .ranking import MEAN_ZERO, RankingResult, publish_ranking
from .reader import SpecReader


class Rated(NamedTuple):
    board: Leaderboard
    known: Known
    subtitle: str


@with_options(RateSpec, Settings)
def rate(file: str | Path | Sequence[str | Path], *more: str | Path, **options: Any) -> RankingResult:
    """Rank agents by results that were played elsewhere.

    Args:
        file: A CSV or Parquet table, a folder of Parquet files, a run, a PGN file, or the results of microRTS or
            psyleague. Or a list of those, or a spec that has one.
        *more: Further files, all for one leaderboard.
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
    files = [*([file] if isinstance(file, str | Path) else file), *more]
    if len(files) == 1 and is_yaml(str(files[0])):
        return launch(JOB, files[0], options)
    return launch(JOB, None, options | {"results": files})


def resolve(reader: SpecReader, given: RateSpec) -> tuple[dict[str, Any], Rated]:
    """The tables are ranked here, since only that shows whether they are sound."""
    sources: dict[str, PinnedFiles] = {}
    first_with: dict[bytes, Path] = {}
    written, notes = [], []
    for index, name in enumerate(given.results):
        path = _find(reader, name)
        files = sources[str(path)] = read_files(path)
        contents = [content for _, content in files.contents]
        if same := _overlapping(contents, first_with):
            raise reader.error(f"{path} and {same} hold the same matches, which would count twice.", "results", index)
        first_with |= dict.fromkeys(contents, path)
        reader.pin(files)
        written.append(files.written(MATCHES if path.is_dir() else path.name))
        run_folder = path.parent if path.name == MATCHES else path
        if (run_folder / RECORD).is_file() and not (run_folder / RESULT).is_file():
            notes.append(f"The run {run_folder.name} is unfinished, so only its matches so far are rated.")
    board, known = rank_results(sources, given.prior, given.columns)
    board.notes += notes
    subtitle = f"{board.matches:,} matches from {listed([Path(name).name for name in written])}."
    return reader.resolved(results=written), Rated(board, known, subtitle)


def _overlapping(contents: Sequence[bytes], others: Mapping[bytes, Path]) -> Path | None:
    """Another file that is a copy of one of these, perhaps from before or after it grew."""
    pairs = product(contents, others)
    return next((others[other] for own, other in pairs if own.startswith(other) or other.startswith(own)), None)


def _find(reader: SpecReader, name: Path) -> Path:
    """A file or folder, or else the run of that name."""
    path, run = reader.folder("results") / name, reader.home / "runs" / name
    return run if not path.exists() and (run / RECORD).is_file() else path


def run(job: Job, rated: Rated) -> RankingResult:
    caption = MEAN_ZERO if rated.known.pairs else f"{MEAN_ZERO} The intervals take the matches as independent."
    return publish_ranking(job, RankingResult(**dict(rated.board)), rated.subtitle, caption=caption)


def _change(old: Mapping[str, Any], new: Mapping[str, Any]) -> str | None:
    """Files may grow and be added, since nothing is played. The run keeps its copies of their earlier states."""
    before, after = ({path.name for path in RateSpec(results=spec["results"]).results} for spec in (old, new))
    return f"results: {min(missing)!r} is missing" if (missing := before - after) else None


JOB = JobType("rate", RateSpec, resolve, run, RankingResult, _change)
