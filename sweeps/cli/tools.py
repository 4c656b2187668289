"""Commands that make no run."""

import json
import os
import signal
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ..report.blocks import Block, Table, Text
from .app import Home, Json, RunName, command, jobs, print_json

_PROSE_WIDTH = 120
_ACTIONS = "actions."


def _show(values: Any, blocks: list[Block], as_json: bool, **layout: int) -> None:
    from ..report.terminal import print_blocks

    if as_json:
        print(json.dumps(values))
    else:
        print_blocks(blocks, **layout)


@command(name="list")
def list_command(
    what: Annotated[str, Argument(help="games, agents, scenarios, studies or runs.")],
    game: Annotated[str | None, Option(help="Only this game's agents or scenarios.")] = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Show what there is, with parameters and ranges."""
    rows = jobs.list(what, game=game, home=home)
    blocks: list[Block] = []
    if what in ("agents", "scenarios"):
        for name in dict.fromkeys(row["game"] for row in rows):
            own = [row for row in rows if row["game"] == name]
            blocks += _agent_blocks(name, own) if what == "agents" else _scenario_blocks(name, own)
    elif rows:
        blocks.append(Table(what, [*rows[0]], [[*map(str, row.values())] for row in rows], text_columns=len(rows[0])))
    layout = {} if what == "runs" else {"pipe_width": _PROSE_WIDTH}  # a script may read the runs line by line
    _show({what: rows}, blocks or [Text(f"There are no {what}.")], as_json, **layout)


def _agent_blocks(game: str, rows: list[dict[str, Any]]) -> list[Block]:
    lines = []
    for row in rows:
        lines.append([row["agent"], "", row["summary"]])
        for name, parameter in row["parameters"].items():
            allowed = (
                f"{parameter['low']:g} to {parameter['high']:g}"
                if "low" in parameter
                else ", ".join(map(str, parameter["choices"]))
            )
            lines.append([f"  {name}={parameter['default']}", allowed, " ".join(parameter["description"].split())])
    return [Table(game, ["agent", "range", ""], lines, text_columns=3)]


def _scenario_blocks(game: str, rows: list[dict[str, Any]]) -> list[Block]:
    """Values that all of a game's scenarios share are given once. A race's actions are only named."""
    values = [{key: value for key, value in row["values"].items() if not key.startswith(_ACTIONS)} for row in rows]
    times = Counter(item for own in values for item in own.items())
    lines = []
    for row, own in zip(rows, values, strict=True):
        special = ", ".join(f"{key}={value}" for key, value in own.items() if times[key, value] < len(rows))
        actions = ", ".join(dict.fromkeys(key.split(".")[1] for key in row["values"] if key not in own))
        parts = (row["summary"], special, actions and f"Actions, whose values --json gives: {actions}")
        lines.append([row["scenario"], "\n".join(filter(None, parts))])
    shared = ", ".join(f"{key}={value}" for (key, value), count in times.items() if count == len(rows))
    return [Table(game, ["scenario", ""], [*lines, ["(all)", shared]], text_columns=2)]


@command()
def bench(
    cases: Annotated[list[str] | None, Argument(help="Default: all.")] = None,
    seconds: Annotated[float, Option(help="The length of each of a case's three runs.")] = 1.0,
    as_json: Json = False,
) -> None:
    """Measure speed on this machine."""
    results = jobs.bench(cases or (), seconds=seconds)
    rows = [
        [
            name,
            case["summary"],
            f"{case['rate']:,.0f} {case['unit']}",
            ", ".join(f"{n:,g} {what}" for what, n in case["each"].items()),
        ]
        for name, case in results.items()
    ]
    _show(results, [Table("One core", ["case", "work", "a CPU-second", "each"], rows, text_columns=2)], as_json)


@command()
def ui(
    run: Annotated[str | None, Argument(help="A run's name or folder. Default: the latest.")] = None,
    port: Annotated[int | None, Option(help="Default: 5000, or any free one.")] = None,
    home: Home = None,
) -> None:
    """Start MLflow and print the link to a run's leaderboard."""
    from ..tracking.client import is_server

    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)  # so that the server is stopped too
    with jobs.ui(run, port=port, home=home) as link:
        print(link, flush=True)
        if not is_server(os.environ.get("MLFLOW_TRACKING_URI", "")):
            print("Press Ctrl-C to stop.", file=sys.stderr)
            while True:
                signal.pause()


@command("specs.jobs:CheckSpec")
def check(agent: Annotated[str | None, Argument(help="For example bot.py:name.")] = None, **options: Any) -> None:
    """Does my agent or game work? Reports errors, nondeterminism, speed and an edge for one side."""
    as_json, result = options.pop("as_json"), jobs.check(agent, **options)
    if as_json:
        print_json(result)
    elif result.errors:
        verdict = " ".join(f"{label} forfeits." for label in result.forfeits) or "The game fails."
        print(verdict, *result.errors, sep="\n\n")
    else:
        against = f" against {result.opponent}" if result.opponent else ""
        print(f"{result.agent} played {result.matches} matches{against} without an error.")
        if result.deterministic:
            print("It repeats itself on the same seed, in a separate process.")
        elif result.ok:
            print("It does NOT repeat itself on the same seed. Intervals still hold, but need more matches.")
        else:
            print("It does NOT repeat itself: keep state in turn.memory, and use `roll`.")
        if result.rate:
            print(f"It plays {result.rate:,.{0 if result.rate >= 100 else 1}f} matches a second on one core.")
        for one in result.sides:
            verdict = (
                "no edge for either side is certain" if one.favours is None else f"the game FAVOURS side {one.favours}"
            )
            score = f"{one.score.value:.1%} ({one.score.low:.1%} to {one.score.high:.1%})"
            print(f"On {one.scenario}, {verdict}: side 0 scores {score} in {one.matches:,} matches of self-play.")
    raise typer.Exit(0 if result.ok else 1)


@command()
def export(
    run: RunName,
    output: Annotated[Path | None, Option(help="The Parquet file. Default: decisions.parquet.")] = None,
    agent: Annotated[list[str] | None, Option(help="Only this agent's decisions, by its label. Repeatable.")] = None,
    opponent: Annotated[str | None, Option(help="Only those against this agent.")] = None,
    scenario: Annotated[str | None, Option(help="A label, as in the match log.")] = None,
    purpose: Annotated[str | None, Option(help="In a sweep: search, pick or holdout.")] = None,
    pairs: Annotated[int | None, Option(help="Only the first so many pairs of each pairing. Default: all.")] = None,
    friends: Annotated[int | None, Option(help="How many of the nearest friends an observation lists.")] = None,
    enemies: Annotated[int | None, Option(help="How many of the nearest enemies it lists.")] = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Write stored matches' observations, masks, actions and results as Parquet, for imitation learning."""
    choice = {"agents": agent, "opponent": opponent, "scenario": scenario, "purpose": purpose, "pairs": pairs}
    result = jobs.export(run, output, **choice, friends=friends, enemies=enemies, home=home)
    if as_json:
        print_json(result)
    else:
        print(f"Wrote {result.rows:,} decisions of units from {result.matches:,} matches to {result.path}.")
        print(f"The actions give exactly the order that was given in {result.exact / max(result.rows, 1):.1%} of them.")
        if result.left_out:
            print(f"{result.left_out:,} forfeited matches are left out.")


@command("specs.jobs:OneMatchSpec")
def match(agents: Annotated[list[str], Argument(help="The agents, by side.")], **options: Any) -> None:
    """Play one match on one seed, and show its result and the game's output."""
    as_json, result = options.pop("as_json"), jobs.match(*agents, **options)
    if as_json:
        print_json(result)
    elif result.reason:
        print(f"Side {result.forfeit} forfeits.", result.reason, sep="\n")
    else:
        values = result.model_dump(include={"score", "margin", "ticks"}, exclude_none=True) | result.stats
        print(*filter(None, [result.output]), *(f"{name}: {value:.10g}" for name, value in values.items()), sep="\n")


@command()
def replay(
    run: RunName,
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
