"""The application, and the flags and output that all jobs share."""

import inspect
import shlex
import sys
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from pydantic import BaseModel

    from ..job import JobResult

app = typer.Typer(
    help="Tournaments and parameter sweeps for real-time-strategy AI.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
# Each job is imported when a command first asks for it.
jobs: Any = import_module("..", __package__)

SpecFile = Annotated[Path | None, Argument(help="A YAML spec. Flags override it.")]
Game = Annotated[str | None, Option(help="See `tiltyard list games`. Default: skirmish.")]
Agents = Annotated[
    list[str] | None, Option("--agent", help="name, name(key=value, …), bot.py:name or a best.yaml. Repeatable.")
]
Scenarios = Annotated[list[str] | None, Option("--scenario", help="A name or a file, with overrides. Repeatable.")]
Pairs = Annotated[int | None, Option(help="Seeds for each pairing and scenario, each played from both sides.")]
Timeout = Annotated[float | None, Option(help="Seconds that your own agent may take for a decision. Default: 10.")]
Home = Annotated[Path | None, Option(help="Where runs are kept. Default: $TILTYARD_HOME, or ./tiltyard-runs.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]

_JOB_FLAGS = {
    "name": Annotated[str | None, Option(help="The run's name. Giving it again resumes or extends the run.")],
    "seed": Annotated[int | None, Option(help="The seed from which all others derive. Default: 0.")],
    "workers": Annotated[int | None, Option(help="Use at most this many. Default: one for each CPU.")],
    "device": Annotated[
        str | None, Option(help="Where matches are played: cpu (the default), or cuda. cpu also keeps torch off a GPU.")
    ],
    "experiment": Annotated[str | None, Option(help="The MLflow experiment. Default: tiltyard.")],
    "address": Annotated[
        str | None,
        Option(help="A Ray cluster: http://HEAD:8265 or, on one of its nodes, auto. Default: a private local one."),
    ],
    "home": Home,
    "as_json": Json,
}


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("tiltyard"))
        raise typer.Exit


@app.callback()
def _global_flags(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def job_command(command: Callable[..., "JobResult"]) -> None:
    """Add a command that takes `**options`, which stands for the flags of every job, and print what it returns."""

    @wraps(command)
    def run(*, as_json: bool, **arguments: Any) -> None:
        try:
            result = command(**arguments)
        except KeyboardInterrupt as error:
            print("interrupted", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
            raise typer.Exit(130) from None
        if as_json:
            print_json(result)
        else:
            _print_summary(result)

    own = [flag for flag in inspect.signature(command).parameters.values() if flag.kind != flag.VAR_KEYWORD]
    shared = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=False if name == "as_json" else None, annotation=kind
        )
        for name, kind in _JOB_FLAGS.items()
    ]
    run.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    run.__annotations__ = {flag.name: flag.annotation for flag in (*own, *shared)}
    app.command()(run)


def print_json(result: "BaseModel") -> None:
    print(result.model_dump_json(ensure_ascii=True))  # valid in any locale


def _print_summary(result: "JobResult") -> None:
    from ..options import find_home
    from ..report.terminal import print_blocks

    print_blocks(result.summary)
    print(f"Report: {result.folder / 'report.html'}")
    if result.mlflow_run_id:
        in_usual_home = result.folder.parents[1] == find_home(None)
        print(f"MLflow: tiltyard ui {shlex.quote(result.run if in_usual_home else str(result.folder))}")
