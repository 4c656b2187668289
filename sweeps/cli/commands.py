"""The commands that make a run. Their flags come from their specs."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from ...sim.errors import InputError
from .app import RunName, job_command, jobs

SpecFile = Annotated[Path | None, Argument(help="A YAML spec. Flags override it.")]


@job_command("specs.jobs:TournamentSpec")
def tournament(spec: SpecFile = None, **options: Any) -> Any:
    """Play a round-robin and rank the agents."""
    return jobs.tournament(spec, **options)


@job_command("specs.jobs:LadderSpec")
def ladder(spec: SpecFile = None, **options: Any) -> Any:
    """Keep a standing leaderboard. Under its --name, add agents, versions and scenarios at any time."""
    return jobs.ladder(spec, **options)


@job_command("specs.jobs:DuelSpec")
def duel(
    first: Annotated[str, Argument(metavar="A", help="An agent; alone, a spec.")],
    second: Annotated[str | None, Argument(metavar="B", help="Its opponent.")] = None,
    **options: Any,
) -> Any:
    """Is A stronger than B? Stops as soon as a sequential test knows."""
    return jobs.duel(first, second, **options)


@job_command("specs.jobs:CompareSpec")
def compare(
    scenarios: Annotated[
        list[str], Argument(help="The first is the baseline. An override may be a range: '7v7(ranged.hp=30..60:5)'.")
    ],
    **options: Any,
) -> Any:
    """How fair is each scenario, and what did my change do?"""
    return jobs.compare(scenarios, **options)


@job_command("specs.jobs:SweepSpec")
def sweep(spec: SpecFile = None, **options: Any) -> Any:
    """Search an agent's parameters, and confirm the gain on unseen seeds."""
    return jobs.sweep(spec, **options)


@job_command("specs.jobs:RateSpec")
def rate(
    files: Annotated[list[Path], Argument(help="CSV or Parquet tables, PGN, microRTS or psyleague results, or runs.")],
    **options: Any,
) -> Any:
    """Rank agents by results played elsewhere."""
    return jobs.rate(*files, **options)


@job_command("games.skirmish.specs:TrainSpec")
def train(spec: SpecFile = None, **options: Any) -> Any:
    """Generate positions, train a rating net, play it and register it."""
    if not options["address"] and not find_spec("torch"):
        raise InputError("training needs torch, which `make demo` leaves out. Run `make install` in the checkout.")
    return jobs.train(spec, **options)


@job_command("games.minirts.specs:LearnSpec")
def learn(spec: SpecFile = None, **options: Any) -> Any:
    """Learn to identify the strategies of a minirts scenario."""
    return jobs.learn(spec, **options)


@job_command("games.economy.specs:PlanSpec")
def plan(spec: SpecFile = None, **options: Any) -> Any:
    """Find the build order for the strongest army, or time a given one."""
    return jobs.plan(spec, **options)


@job_command("games.economy.specs:BalanceSpec")
def balance(spec: SpecFile = None, **options: Any) -> Any:
    """Compare the races' strength over time, and find the smallest change that evens it."""
    return jobs.balance(spec, **options)


@job_command()
def study(
    which: Annotated[str, Argument(metavar="STUDY", help="name, or name(key=value, …); see `tiltyard list studies`.")],
    **options: Any,
) -> Any:
    """Rerun a paper's experiment, and print its figures beside ours."""
    return jobs.study(which, **options)


@job_command()
def resume(run: RunName, **options: Any) -> Any:
    """Finish an interrupted run, or log one to MLflow."""
    return jobs.resume(run, **options)
