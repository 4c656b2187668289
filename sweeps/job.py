"""What every job does around its own work: hold a run, a pool and a schedule, and publish the result."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, Field

from ..cluster import GPU, Pool, can_have, would_start_ray
from ..sim.errors import InputError
from ..sim.game import Game
from ..sim.gpu.device import count_gpus, simulated
from .files import Copy, write_whole
from .match_log import MatchLog
from .options import Options, Settings
from .progress import console, progress_bar
from .remote import Handover
from .report.blocks import Block
from .report.exports import escape_markdown
from .report.forfeits import forfeits_table, tracebacks
from .report.page import render_page
from .run import RESULT, Change, Run, all_but, open_run
from .schedule import Schedule
from .spec import USUAL_TIMEOUT
from .tracking import Entry, Tracker


class JobResult(BaseModel):
    """Its fields, but for `summary`, are what `--json` prints."""

    run: str = ""
    folder: Path = Path()
    mlflow_run_id: str | None = None  # None if MLflow could not be reached
    summary: list[Any] = Field(default=[], exclude=True, repr=False)  # the blocks that the terminal shows


Result = TypeVar("Result", bound=JobResult)


class Job:
    def __init__(self, run: Run, pool: Pool, copies: Sequence[Copy], use_gpus: bool) -> None:
        self.run, self.pool, self.tracker = run, pool, Tracker(run)
        self.copies = list(copies)  # for the workers; a job may add its own before it plays
        self.use_gpus = use_gpus

    @cached_property
    def schedule(self) -> Schedule:
        timeout = self.run.record.spec.get("timeout", USUAL_TIMEOUT)
        return Schedule(MatchLog(self.run.folder / "matches"), self.pool, timeout, self.copies, self.use_gpus)

    def run_all(self, title: str, tasks: Mapping[Any, Callable[[], Any]]) -> dict[Any, Any]:
        """The tasks' results from the pool, as JSON reads them back. Each is kept, so resuming does only the rest."""
        folder = self.run.folder / "steps" / title.lower().replace(" ", "-")
        paths = {key: folder / f"{number}.json" for number, key in enumerate(tasks)}
        if missing := [key for key in tasks if not paths[key].exists()]:
            if self.use_gpus:
                console.print(f"{title}: this step does not run on a GPU, so it goes to CPU workers.")
            with progress_bar(title, len(missing), "tasks") as show:
                for done, result in enumerate(self.pool.map([tasks[key] for key in missing])):
                    write_whole(paths[missing[done]], json.dumps(result))
                    show(done + 1)
        return {key: json.loads(path.read_bytes()) for key, path in paths.items()}

    def publish(
        self,
        result: Result,
        subtitle: str,
        details: Sequence[Block] = (),
        metrics: dict[str, float | None] | None = None,
        children: Sequence[Entry] = (),
        sort_by: str = "",
    ) -> Result:
        """Write the report, which is the result's summary and then `details`, and log the run to MLflow."""
        run = self.run
        result = result.model_copy(update={"run": run.name, "folder": run.folder})
        if "schedule" in vars(self):
            self.schedule.tell_devices()
        if "schedule" in vars(self) and (forfeits := self.schedule.log.forfeits()):
            result.summary = [*result.summary, forfeits_table(forfeits)]
            details = [*details, *tracebacks(forfeits)]
        run.write("report.html", render_page(run.name, subtitle, [*result.summary, *details]))
        run.write(RESULT, result.model_dump_json(indent=1, exclude={"run", "folder", "mlflow_run_id"}))
        params = {key: value for key, value in run.record.spec.items() if key in ("game", "seed")}
        parent = Entry(run.name, params, metrics or {}, {"mlflow.note.content": escape_markdown(subtitle)})
        return result.model_copy(update={"mlflow_run_id": self.tracker.finish(parent, children, sort_by)})


@contextmanager
def start_job(
    name: str,
    spec: dict[str, Any],
    options: Options,
    game: Game | None = None,
    copies: Iterable[Copy | None] = (),
    change: Change | None = None,
) -> Iterator[Job]:
    """Call this once all input is checked. `spec` is resolved: given it again, the job does the same."""
    settings, pinned = Settings.read(options), list(dict.fromkeys(filter(None, copies)))
    if settings.is_remote:
        raise Handover(name, spec, pinned, settings)
    use_gpus = settings.device == "cuda"
    gpus = _own_gpus(settings.address) if use_gpus else 0
    with (
        open_run(name, spec, settings, game.rules_version if game else None, pinned, change or all_but()) as run,
        Pool(settings.address, settings.workers, spec.get("runtime_env"), console.print, gpus) as pool,
    ):
        job = Job(run, pool, pinned, use_gpus)
        try:
            yield job
        except BaseException:
            job.tracker.abandon()
            raise


def _own_gpus(address: str | None) -> int:
    """How many of this machine's GPUs a private Ray is to have. Refuses the job if it would find no GPU at all."""
    if simulated():
        console.print("NUMBA_ENABLE_CUDASIM is set, so Numba's simulator stands in for a GPU.")
    if would_start_ray(address):
        return count_gpus()
    if not can_have(GPU.resource, address):
        raise InputError("device: 'cuda' needs a GPU, and no node of this Ray cluster has one. Allowed here: 'cpu'.")
    return 0
