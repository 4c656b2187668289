"""Commands for work on one agent or scenario."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from .app import Agents, Game, Home, Json, Scenarios, Timeout, app, job_command, jobs, print_json


@job_command
def duel(
    first: Annotated[str, Argument(metavar="A", help="An agent; alone, a spec.")],
    second: Annotated[str | None, Argument(metavar="B", help="Its opponent.")] = None,
    game: Game = None,
    scenarios: Scenarios = None,
    pairs: Annotated[int | None, Option(help="The cap, over all scenarios. Default: 20000.")] = None,
    model: Annotated[str | None, Option(help="The unit of the bounds: logistic (default) or normalized.")] = None,
    elo0: Annotated[float | None, Option(help="A lead that is not worth having. Default: 0.")] = None,
    elo1: Annotated[float | None, Option(help="A lead that should be found. Default: 10.")] = None,
    alpha: Annotated[float | None, Option(help="The chance of `stronger` at elo0. Default: 0.05.")] = None,
    beta: Annotated[float | None, Option(help="The chance of `not-stronger` at elo1. Default: 0.05.")] = None,
    timeout: Timeout = None,
    **options: Any,
) -> Any:
    """Is A stronger than B? Stops as soon as a sequential test knows."""
    test = {"pairs": pairs, "model": model, "elo0": elo0, "elo1": elo1, "alpha": alpha, "beta": beta}
    return jobs.duel(first, second, game=game, scenarios=scenarios, timeout=timeout, **test, **options)


@job_command
def compare(
    scenarios: Annotated[
        list[str],
        Argument(help="The first is the baseline. An override may be a range: '7v7(ranged.hp=30..60:5)'."),
    ],
    game: Game = None,
    agents: Agents = None,
    pairs: Annotated[int | None, Option(help="Seeds for each scenario and agent; self-play needs no swap.")] = None,
    timeout: Timeout = None,
    **options: Any,
) -> Any:
    """How fair is each scenario, and what did my change do?"""
    return jobs.compare(scenarios, game=game, agents=agents, pairs=pairs, timeout=timeout, **options)


@app.command()
def check(
    agent: Annotated[str, Argument(help="For example bot.py:name.")],
    game: Annotated[str | None, Option(help="Default: the game of your own agent, or else skirmish.")] = None,
    scenarios: Scenarios = None,
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Does my agent work? Reports errors, nondeterminism and speed."""
    result = jobs.check(agent, game=game, scenarios=scenarios, timeout=timeout)
    if as_json:
        print_json(result)
    elif result.errors:
        print(f"{result.agent} forfeits.", *result.errors, sep="\n\n")
    else:
        print(f"{result.agent} played {result.matches} matches against {result.opponent} without an error.")
        repeats = "It repeats itself on the same seed."
        print(
            repeats if result.deterministic else "It does NOT repeat itself: keep state in turn.memory, and use `roll`."
        )
        print(f"It plays {result.rate:,.0f} matches a second on one core.")
    raise typer.Exit(0 if result.ok else 1)


@app.command()
def replay(
    run: Annotated[str, Argument(help="A run's name or folder.")],
    scenario: Annotated[str | None, Option(help="A label, as in the match log.")] = None,
    agent0: Annotated[str | None, Option(help="The label of the agent on side 0.")] = None,
    agent1: Annotated[str | None, Option(help="The label of the agent on side 1.")] = None,
    pair: Annotated[int, Option(help="The pair's number.")] = 0,
    purpose: Annotated[str | None, Option(help="In a sweep: search, pick or holdout.")] = None,
    output: Annotated[Path | None, Option(help="The page. Default: in the run's folder, under replays/.")] = None,
    gif: Annotated[Path | None, Option(help="Also write an animation to this file.")] = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Play a stored match again, as a web page."""
    columns = {"scenario": scenario, "agent0": agent0, "agent1": agent1, "pair": pair, "purpose": purpose}
    result = jobs.replay(run, **columns, output=output, gif=gif, home=home)
    if as_json:
        print_json(result)
    else:
        print(f"{result.match}: {result.outcome}", *filter(None, [result.page, result.gif]), sep="\n")
