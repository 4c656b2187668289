"""Commands for clusters, and for runs that go on elsewhere."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from .app import Home, Json, RunName, command, jobs, print_json

if TYPE_CHECKING:
    from ..store.run import Status

Address = Annotated[str | None, Option(help="http://HEAD:8265, for a run on a cluster's head.")]


def _show(found: Status, as_json: bool) -> None:
    if as_json:
        print_json(found)
    else:
        lines = (f"{found.run}: {found.status}", found.progress, found.folder and f"Folder: {found.folder}")
        print(*filter(None, lines), sep="\n")


@command()
def status(run: RunName, address: Address = None, home: Home = None, as_json: Json = False) -> None:
    """Show how far a run has come."""
    _show(jobs.status(run, address=address, home=home), as_json)


@command()
def stop(run: RunName, address: Address = None, home: Home = None, as_json: Json = False) -> None:
    """Interrupt a run. What it has stored is kept for `resume`."""
    _show(jobs.stop(run, address=address, home=home), as_json)


@command()
def fetch(run: RunName, address: Address = None, home: Home = None, as_json: Json = False) -> None:
    """Copy a run's folder into the home, or update the copy there."""
    _show(jobs.fetch(run, address=address, home=home), as_json)


@command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def node(context: typer.Context) -> None:
    """Be a node of a Ray cluster until stopped, contacting nothing outside it.

    Takes the flags of `ray start`: --head --node-ip-address=IP for the head, --address=HEAD:6379 for a worker.
    """
    from ...cluster.node import run_node

    run_node(context.args)
