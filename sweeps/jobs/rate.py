from pathlib import Path
from typing import Unpack

from pydantic import Field

from ...sim.documents import Model
from ..job import start_job
from ..options import Options
from ..ranking import RankingResult, publish_ranking
from ..results_table import rank_results, read_files
from ..spec import Spec, is_yaml


class RateSpec(Model):
    results: Path
    prior: float = Field(1, ge=0, le=1000)


def rate(file: str | Path, *, prior: float | None = None, **options: Unpack[Options]) -> RankingResult:
    """Rank agents by results played elsewhere: a CSV or Parquet table, a folder of Parquet files, or a spec naming one.

    `prior` is the number of virtual draws for each agent: 1 by default, and 0 for the plain maximum-likelihood fit.
    """
    source = Spec(file, prior=prior) if is_yaml(str(file)) else Spec(None, results=file, prior=prior)
    given = source.document.validate(RateSpec)
    path = source.folder("results") / given.results
    files = read_files(path)
    board, known = rank_results(str(path), files, given.prior)
    name = "matches" if path.is_dir() else path.name
    resolved = {"results": f"{files.folder}/{name}", "prior": given.prior}
    with start_job("rate", resolved, options, copies=[files]) as job:
        subtitle = f"{board.matches:,} matches from {name}, with a prior of {given.prior:g}."
        return publish_ranking(job, RankingResult(**dict(board)), subtitle, known.pairs)
