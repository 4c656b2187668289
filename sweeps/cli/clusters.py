"""Commands for clusters, and for runs that go on elsewhere."""

import typer

from .app import app


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def node(context: typer.Context) -> None:
    """Be a node of a Ray cluster until stopped, contacting nothing outside it.

    Takes the flags of `ray start`: --head --node-ip-address=IP for the head, --address=HEAD:6379 for a worker.
    """
    from ...cluster.node import run_node

    run_node(context.args)
