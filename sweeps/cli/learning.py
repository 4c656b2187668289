"""The command that makes models for `counter`."""

from typing import Annotated, Any

from typer import Option

from .app import SpecFile, job_command, jobs


@job_command
def learn(
    spec: SpecFile = None,
    scenario: Annotated[str | None, Option(help="A minirts scenario: a name or a file. Default: open.")] = None,
    matches: Annotated[int | None, Option(help="Matches to learn from. Default: 500.")] = None,
    model: Annotated[str | None, Option(help="A model to train further: default, a file or a run's folder.")] = None,
    **options: Any,
) -> Any:
    """Learn to identify the strategies of a minirts scenario."""
    return jobs.learn(spec, scenario=scenario, matches=matches, model=model, **options)
