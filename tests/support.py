"""Helpers for tests of whole jobs."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest

from tiltyard.sweeps.tracking.client import open_client

ROOT = Path(__file__).parents[1]


def match_log(folder, columns=None):
    table = pq.read_table(Path(folder) / "matches", columns=columns)
    return table.sort_by(
        [(key, "ascending") for key in ("purpose", "scenario", "pair", "agent0", "agent1")]
    ).to_pylist()


def mlflow_runs(home, name):
    """The status, params and metrics of a run and of its children, by name."""
    client = open_client(Path(home))
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    (parent,) = client.search_runs(experiments, f"attributes.run_name = '{name}'")
    children = client.search_runs(experiments, f"tags.mlflow.parentRunId = '{parent.info.run_id}'")
    runs = {"": parent} | {child.info.run_name: child for child in children}
    assert len(runs) == len(children) + 1
    return {key: (run.info.status, run.data.params, run.data.metrics) for key, run in runs.items()}


@contextmanager
def launched(*arguments, prefix=(), **environment):
    """The command line as a process of its own, which does not outlive the block."""
    command = [*prefix, sys.executable, "-m", "tiltyard.sweeps", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | environment, text=True, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def all_ended(processes):
    def running(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(map(running, processes))


@contextmanager
def browser_page():
    """A page in Chromium, which reaches nothing but loopback. Outside CI, the test is skipped without one."""
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None and not os.environ.get("CI"):
        pytest.skip("needs Chromium on the PATH")
    flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=flags) as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(90_000)
        yield page


def other_sources(folder):
    """The variables under which Python finds a Tiltyard with another version of the skirmish rules."""
    for package in ("sim", "agents", "cluster", "sweeps"):
        shutil.copytree(ROOT / package, folder / "tiltyard" / package)
    game = folder / "tiltyard/sim/grid/skirmish/__init__.py"
    game.write_text(game.read_text().replace("rules_version=", "rules_version=1 + "))
    return {"PYTHONPATH": str(folder)}
