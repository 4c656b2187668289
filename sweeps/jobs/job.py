"""What a job has while it runs: its run, a pool, a schedule, and the way to publish its result."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from ...cluster import CPU, Kind, Pool
from ...cluster.pool import no_warm_up
from ...sim.errors import AgentError, InputError
from ..play.progress import console, progress_bar
from ..play.schedule import Schedule
from ..report.blocks import Answer, Block, Note, Text
from ..report.exports import escape_markdown
from ..report.forfeits import by_agent, forfeits_table, tracebacks
from ..report.page import Page
from ..report.papers import paper_files
from ..specs.settings import Settings
from ..store.files import PinnedFiles, write_whole
from ..store.run import REPORT, Run
from ..store.watch import poll
from ..tracking.entries import Entry
from ..tracking.logger import DESCRIPTION
from ..tracking.tracker import Tracker
from .live import Live, entry_of

_RESTARTED = "The game failed at times, and played those matches again after a restart. See the run's folder outputs/."


class JobResult(BaseModel):
    """Its fields, but for `summary`, are what `--json` prints."""

    run: str = ""
    folder: Path = Path()
    mlflow_run_id: str | None = None  # None if MLflow could not be reached
    forfeits: dict[str, int] = {}  # by agent, over all the run's matches
    summary: list[Any] = Field(default=[], exclude=True, repr=False)  # the blocks that the terminal shows

    def stored_children(self) -> list[Entry]:
        """MLflow's child runs, from what is stored alone."""
        return []


class ResultListener:
    """Is told of a result as soon as there is something to show. Logging it can take longer than the job did."""

    def show_summary(self, result: JobResult) -> None:
        pass

    def show_report(self, result: JobResult) -> None:
        pass


result_listener: ContextVar[ResultListener] = ContextVar("result_listener")


class Job:
    """What a job's `run` works with."""

    def __init__(self, run: Run, pool: Pool, schedule: Schedule, pinned: list[PinnedFiles], settings: Settings) -> None:
        self.run, self.pool, self.schedule, self.live = run, pool, schedule, Live(run)
        self.tracker = Tracker(run, self.live.snapshot)
        self.replays: dict[str, str] = {}  # the pages that the report links to, by path
        self._page = Page(run.name, "", [])
        self.pinned = pinned  # for the workers; a job may add its own before it plays
        self.use_gpus = settings.device == "cuda"
        self.may_use_gpu = self.use_gpus or "device" not in settings.model_fields_set  # for torch

    def map[Value](
        self,
        title: str,
        tasks: Sequence[Callable[[], Value]],
        warm_up: Callable[[], object] = no_warm_up,
        kind: Kind = CPU,
        stored: int = 0,
    ) -> Iterator[tuple[int, Value]]:
        """Each task's index and result from the pool, as they finish, with a progress bar that starts at `stored`."""
        done = stored
        with progress_bar(title, stored + len(tasks), "tasks", stored) as show:
            for finished in self.pool.map([partial(_returning_refusals, task) for task in tasks], warm_up, kind):
                poll()
                if finished:
                    index, result = finished
                    if isinstance(result, InputError | AgentError):
                        raise result
                    yield index, result
                    show(done := done + 1)

    def make_files(
        self,
        title: str,
        tasks: Mapping[Path, Callable[[], bytes]],
        read: Callable[[Path], object],
        warm_up: Callable[[], object] = no_warm_up,
        kind: Kind = CPU,
    ) -> None:
        """Write each task's result to its path. A file that is there already is kept, unless `read` refuses it."""
        missing = [path for path in tasks if not _is_readable(path, read)]
        stored = len(tasks) - len(missing)
        if missing and self.use_gpus and kind is CPU:
            console.print(f"{title}: this step does not run on a GPU, so it goes to CPU workers.")
        for index, content in self.map(title, [tasks[path] for path in missing], warm_up, kind, stored):
            write_whole(missing[index], content)

    def run_all(self, title: str, tasks: Mapping[Any, Callable[[], Any]]) -> dict[Any, Any]:
        """The tasks' results, as JSON reads them back. Each is kept, so resuming does only the rest."""
        folder = self.run.folder / "steps" / title.lower().replace(" ", "-")
        paths = {key: folder / f"{number}.json" for number, key in enumerate(tasks)}
        self.make_files(title, {path: partial(_as_json, tasks[key]) for key, path in paths.items()}, _read_json)
        return {key: _read_json(path) for key, path in paths.items()}

    def publish[Result: JobResult](
        self,
        result: Result,
        subtitle: str,
        details: Iterable[Block] = (),
        metrics: dict[str, float | None] | None = None,
        children: Sequence[Entry] = (),
        withdrawn: Sequence[str] = (),
    ) -> Result:
        """Write the report, which is the result's summary and then `details`, and log the run to MLflow.

        The summary is shown first, so `details` that take time to make should be a generator.
        """
        run, listener = self.run, result_listener.get(ResultListener())
        result = result.model_copy(update={"run": run.name, "folder": run.folder})
        self.schedule.print_gpu_share()
        if forfeits := self.schedule.log.forfeits(left_out=withdrawn):
            result.summary = [*result.summary, forfeits_table(forfeits)]
            result.forfeits = by_agent(forfeits)
        outputs = self.schedule.log.outputs
        if restarts := outputs.read("restart"):
            result.summary = [*result.summary, Note(_RESTARTED)]
        listener.show_summary(result)
        details = [*details, *(tracebacks(forfeits) if forfeits else ())]
        kept = [*restarts[:3], *outputs.read("sample")]
        details = [*details, *(Text(one.text, f"The game's output: {one.title}", verbatim=True) for one in kept)]
        self._page = Page(run.name, subtitle, [*result.summary, *details], self.replays)
        self._write_report()
        run.finish(result.model_dump_json(indent=1, exclude={"run", "folder", "mlflow_run_id"}))
        listener.show_report(result)
        description = " ".join([*(block.text for block in result.summary if isinstance(block, Answer)), subtitle])
        parent = entry_of(run, metrics or {}, {DESCRIPTION: escape_markdown(description)})
        return result.model_copy(update={"mlflow_run_id": self.tracker.finish(parent, children)})

    def add_to_report(self, block: Block) -> None:
        """For what is known only once the run is in MLflow. It goes at the top."""
        self._page.blocks = [block, *self._page.blocks]
        self.run.write(REPORT, self._page.html())
        self.tracker.log_report()

    def _write_report(self) -> None:
        for name, content in (*paper_files(self._page), *self.replays.items(), (REPORT, self._page.html())):
            self.run.write(name, content)


def _returning_refusals[Value](task: Callable[[], Value]) -> Value | InputError | AgentError:
    """Raised in a worker, these would reach the user as the cluster's fault, at the foot of Ray's traceback."""
    try:
        return task()
    except (InputError, AgentError) as error:
        return error


def _is_readable(path: Path, read: Callable[[Path], object]) -> bool:
    try:
        read(path)
    except OSError, ValueError:
        return False
    return True


def _as_json(task: Callable[[], Any]) -> bytes:
    return json.dumps(task()).encode()


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
