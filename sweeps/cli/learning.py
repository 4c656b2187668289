"""The commands that make models."""

from typing import Annotated, Any

from typer import Option

from .app import Agents, Game, Scenarios, SpecFile, Timeout, job_command, jobs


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


@job_command
def train(
    spec: SpecFile = None,
    game: Game = None,
    kind: Annotated[str | None, Option(help="relational (default), paper for the 400-400-1 net, or knn.")] = None,
    agents: Agents = None,
    scenarios: Scenarios = None,
    matches: Annotated[int | None, Option(help="Matches to learn from, for each scenario.")] = None,
    epochs: Annotated[int | None, Option(help="The most passes over the positions.")] = None,
    pairs: Annotated[int | None, Option(help="Seeds for each opponent and scenario of the gauntlet.")] = None,
    timeout: Timeout = None,
    **options: Any,
) -> Any:
    """Generate positions, train a rating net, play it and register it."""
    sizes = {"matches": matches, "epochs": epochs, "pairs": pairs}
    return jobs.train(
        spec, game=game, kind=kind, agents=agents, scenarios=scenarios, timeout=timeout, **sizes, **options
    )
