"""Commands that make no run."""

import json
import os
import signal
import sys
from collections import Counter
from typing import Annotated, Any

from typer import Argument, Option

from ..report.blocks import Block, Table, Text
from .app import Home, Json, app, jobs


def _show(values: Any, blocks: list[Block], as_json: bool) -> None:
    from ..report.terminal import print_blocks

    if as_json:
        print(json.dumps(values))
    else:
        print_blocks(blocks)


@app.command("list")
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
    _show({what: rows}, blocks or [Text(f"There are no {what}.")], as_json)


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
    """Values that all of a game's scenarios share are given once."""
    times = Counter(item for row in rows for item in row["values"].items())

    def written(row: dict[str, Any], shared: bool) -> str:
        return ", ".join(
            f"{key}={value}" for key, value in row["values"].items() if (times[key, value] == len(rows)) == shared
        )

    lines = [[row["scenario"], f"{row['summary']} {written(row, shared=False)}".strip()] for row in rows]
    return [Table(game, ["scenario", ""], [*lines, ["(all)", written(rows[0], shared=True)]], text_columns=2)]


@app.command()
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


@app.command()
def ui(
    run: Annotated[str | None, Argument(help="A run's name or folder. Default: the latest.")] = None,
    port: Annotated[int | None, Option(help="Default: 5000, or any free one.")] = None,
    home: Home = None,
) -> None:
    """Start MLflow and print the link to a run's leaderboard."""
    from ..tracking import is_server

    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)  # so that the server is stopped too
    with jobs.ui(run, port=port, home=home) as link:
        print(link, flush=True)
        if not is_server(os.environ.get("MLFLOW_TRACKING_URI", "")):
            print("Press Ctrl-C to stop.", file=sys.stderr)
            while True:
                signal.pause()
