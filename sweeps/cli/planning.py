"""Commands for build orders."""

from typing import Annotated, Any

from typer import Option

from .app import SpecFile, job_command, jobs

_RACE = "terran, protoss, zerg or a file, with overrides: terran(marine.minerals=60)."
Income = Annotated[str | None, Option(help="saturating (the default) or linear.")]
Objective = Annotated[str | None, Option(help="What strength is: attack (the default), dps or mix.")]
Bases = Annotated[int | None, Option(help="Allow expansions, up to this many bases. Default: 1.")]
Walk = Annotated[int | None, Option(help="Frames that a builder walks to its site. Default: 0.")]


@job_command
def plan(
    spec: SpecFile = None,
    race: Annotated[str | None, Option(help=f"{_RACE} Default: terran.")] = None,
    seconds: Annotated[int | None, Option(help="The deadline. Default: 450, or with --army 1800.")] = None,
    income: Income = None,
    objective: Objective = None,
    bases: Bases = None,
    walk: Walk = None,
    army: Annotated[str | None, Option(help='Find the quickest way to this army: "6 dragoon 2 zealot".')] = None,
    order: Annotated[str | None, Option(help='Time this order in place of searching: "4 probe pylon".')] = None,
    draft: Annotated[str | None, Option(help="Search from this order.")] = None,
    agent: Annotated[str | None, Option(help="annealer (the default) or paper-annealer, with any parameters.")] = None,
    restarts: Annotated[int | None, Option(help="Searches, of which the best is shown. Default: 4.")] = None,
    **options: Any,
) -> Any:
    """Find the build order for the strongest army, or time a given one."""
    conditions = {"seconds": seconds, "income": income, "objective": objective, "bases": bases, "walk": walk}
    return jobs.plan(
        spec, race=race, army=army, order=order, draft=draft, agent=agent, restarts=restarts, **conditions, **options
    )


@job_command
def balance(
    spec: SpecFile = None,
    races: Annotated[list[str] | None, Option("--race", help=f"{_RACE} Repeatable. Default: all three.")] = None,
    seconds: Annotated[list[int] | None, Option(help="A deadline. Repeatable. Default: 300, 450, 600, 800.")] = None,
    income: Income = None,
    objective: Objective = None,
    bases: Bases = None,
    walk: Walk = None,
    agent: Annotated[
        str | None, Option(help="An annealer, or your own bot.py:name. Default: annealer(evaluations=100000).")
    ] = None,
    runs: Annotated[int | None, Option(help="Searches for each race and deadline. Default: 10.")] = None,
    trials: Annotated[int | None, Option(help="Trials of the values that a spec frees. Default: 40.")] = None,
    **options: Any,
) -> Any:
    """Compare the races' strength over time, and find the smallest change that evens it."""
    conditions = {"seconds": seconds, "income": income, "objective": objective, "bases": bases, "walk": walk}
    return jobs.balance(spec, races=races, agent=agent, runs=runs, trials=trials, **conditions, **options)
