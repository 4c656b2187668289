"""Printing a job's result, each part as soon as it is known."""

import shlex
from contextlib import suppress

from ..jobs.job import JobResult, ResultListener
from ..report.terminal import print_blocks
from ..specs.settings import find_home

# A closed pipe, on which Rich exits, must not cost the run its report or its place in MLflow.
_despite_closed_pipe = suppress(OSError, SystemExit)


class Printer(ResultListener):
    def __init__(self) -> None:
        self._blocks_printed, self._has_named_report = 0, False

    def show_summary(self, result: JobResult) -> None:
        with _despite_closed_pipe:
            self._print_new_blocks(result)

    def show_report(self, result: JobResult) -> None:
        with _despite_closed_pipe:
            self._name_report(result)

    def print_rest(self, result: JobResult) -> None:
        """For a job that ran on a cluster's head, that is everything."""
        self._print_new_blocks(result)
        self._name_report(result)
        if result.mlflow_run_id:
            in_usual_home = result.folder.parents[1] == find_home(None)
            print(f"MLflow: tiltyard ui {shlex.quote(result.run if in_usual_home else str(result.folder))}")

    def _print_new_blocks(self, result: JobResult) -> None:
        print_blocks(result.summary[self._blocks_printed :])
        self._blocks_printed = len(result.summary)

    def _name_report(self, result: JobResult) -> None:
        if not self._has_named_report:
            print(f"Report: {result.folder / 'report.html'}", flush=True)
            self._has_named_report = True
