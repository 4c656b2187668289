"""Commands that play or rate matches."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from .app import Agents, Game, Pairs, Scenarios, SpecFile, Timeout, job_command, jobs


@job_command
def tournament(
    spec: SpecFile = None,
    game: Game = None,
    agents: Agents = None,
    scenarios: Scenarios = None,
    challengers: Annotated[
        list[str] | None, Option("--challenger", help="Play only these agents against the rest. Repeatable.")
    ] = None,
    pairs: Pairs = None,
    timeout: Timeout = None,
    **options: Any,
) -> Any:
    """Play a round-robin and rank the agents."""
    return jobs.tournament(
        spec,
        game=game,
        agents=agents,
        scenarios=scenarios,
        challengers=challengers,
        pairs=pairs,
        timeout=timeout,
        **options,
    )


@job_command
def rate(
    file: Annotated[Path, Argument(help="CSV or Parquet with agent0, agent1, and score or wins, draws, losses.")],
    prior: Annotated[
        float | None, Option(help="Virtual draws for each agent. Default: 1. With 0, the plain fit.")
    ] = None,
    **options: Any,
) -> Any:
    """Rank agents by results played elsewhere."""
    return jobs.rate(file, prior=prior, **options)


@job_command
def resume(run: Annotated[str, Argument(help="A run's name or folder.")], **options: Any) -> Any:
    """Finish an interrupted run, or log one to MLflow."""
    return jobs.resume(run, **options)


@job_command
def sweep(
    spec: SpecFile = None,
    game: Game = None,
    agent: Annotated[str | None, Option(help="The agent whose parameters are searched.")] = None,
    opponents: Annotated[list[str] | None, Option("--opponent", help="An agent to play against. Repeatable.")] = None,
    scenarios: Scenarios = None,
    trials: Annotated[int | None, Option(help="Sets of values to try. Default: 100, or the whole grid.")] = None,
    pairs: Annotated[int | None, Option(help="Seeds for each trial, opponent and scenario. Default: 16.")] = None,
    timeout: Timeout = None,
    **options: Any,
) -> Any:
    """Search an agent's parameters, and confirm the gain on unseen seeds."""
    return jobs.sweep(
        spec,
        game=game,
        agent=agent,
        opponents=opponents,
        scenarios=scenarios,
        trials=trials,
        pairs=pairs,
        timeout=timeout,
        **options,
    )


@job_command
def study(
    which: Annotated[str, Argument(metavar="STUDY", help="name, or name(key=value, …); see `tiltyard list studies`.")],
    **options: Any,
) -> Any:
    """Rerun a paper's experiment, and print its figures beside ours."""
    return jobs.study(which, **options)
