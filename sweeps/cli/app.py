"""Building the application from its commands, and printing a job's result."""

import inspect
import pkgutil
import sys
from collections.abc import Callable, Collection, Sequence
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer
from typer import Argument, Option

from ...cluster import is_jobs_address

if TYPE_CHECKING:
    from pydantic import BaseModel

    from ..jobs.job import JobResult

# Each job is imported when a command first asks for it.
jobs: Any = import_module("..", __package__)

Home = Annotated[Path | None, Option(help="Where runs are kept. Default: $TILTYARD_HOME, or ./tiltyard-runs.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
RunName = Annotated[str, Argument(help="A run's name or folder.")]

type Command = Callable[..., Any]


class _Registered(NamedTuple):
    function: Command
    models: Sequence[str]  # as `module:Class`, within sweeps. Their flags stand for the function's `**options`
    settings: dict[str, Any]  # Typer's


_commands: dict[str, _Registered] = {}
_job_names: set[str] = set()


def command(*models: str, name: str = "", **settings: Any) -> Callable[[Command], None]:
    def register(function: Command) -> None:
        _commands[name or function.__name__] = _Registered(function, models, settings)

    return register


def job_command(*models: str) -> Callable[[Callable[..., JobResult]], None]:
    """For a function that returns a job's result. It also gets the flags of every job, and its result is printed."""

    def register(function: Callable[..., JobResult]) -> None:
        @wraps(function)
        def run(*, as_json: Json = False, **arguments: Any) -> None:
            from ..jobs.job import ResultListener, result_listener
            from .printer import Printer

            printer = Printer()
            try:
                with result_listener.set(ResultListener() if as_json else printer):
                    result = function(**arguments)
            except KeyboardInterrupt as error:
                print("interrupted", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
                raise typer.Exit(130) from None
            if as_json:
                print_json(result)
            else:
                printer.print_rest(result)

        _job_names.add(function.__name__)
        command(*models, "specs.settings:Settings", "specs.entries:Seeded")(run)

    return register


def runs_a_job_here(arguments: Sequence[str]) -> bool:
    """A guess from the command line, before it is parsed."""
    is_submitted = any(is_jobs_address(argument.removeprefix("--address=")) for argument in arguments)
    return bool(_job_names.intersection(arguments[:1])) and "--help" not in arguments and not is_submitted


def build_app(wanted: Collection[str]) -> typer.Typer:
    """Only the `wanted` commands get their flags, since reading the models takes a while."""
    app = typer.Typer(
        help="Tournaments and parameter sweeps for real-time-strategy AI.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.callback()(_global_flags)
    for name, (function, models, settings) in _commands.items():
        app.command(name, **settings)(_with_flags(function, models if name in wanted else ()) if models else function)
    return app


def _with_flags(function: Command, models: Sequence[str]) -> Command:
    parameters = {name: one for name, one in inspect.signature(function).parameters.items() if name != "options"}
    annotations: dict[str, Any] = {}
    for model in models:
        from ..specs.flags import flags_of

        for name, flag in flags_of(pkgutil.resolve_name(f"{jobs.__name__}.{model}")).items():
            spelling = flag.spelling or f"--{name.replace('_', '-')}"
            annotations[name] = Annotated[flag.kind | None, Option(spelling, help=flag.help)]
    for name, annotation in (annotations | {"as_json": Json}).items():
        default = False if name == "as_json" else None
        parameters[name] = inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
        )

    def call(**arguments: Any) -> Any:
        return function(**arguments)

    call.__doc__, call.__annotations__ = function.__doc__, {name: one.annotation for name, one in parameters.items()}
    call.__signature__ = inspect.Signature([*parameters.values()])  # type: ignore[attr-defined]
    return call


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("tiltyard"))
        raise typer.Exit


def _global_flags(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def print_json(result: BaseModel) -> None:
    print(result.model_dump_json(ensure_ascii=True))  # valid in any locale
