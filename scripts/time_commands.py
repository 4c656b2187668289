"""Time the commands on small and large inputs: `python scripts/time_commands.py [WORD]` prints a Markdown table.

With a WORD, only the commands that hold it are run. A command's first run after an install also compiles.
"""

import io
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from itertools import takewhile
from pathlib import Path

from tiltyard.sweeps import cli

_DUO = "tournament --agent attack-nearest --agent focus-fire"
_AB = "tournament --agent a --agent b"
# Games that do no work.
_IDLE_GAMES = {
    "idle.py": "def play(match): return match.seed % 2\n"
    "def near(match): return int(sum(abs(a.params.get('x0', .5) - .3) * s for a, s in zip(match.agents, (-1, 1))) "
    "+ match.seed / 2**31 > .5)\n"
    "def with_statistics(match): return {'score': match.seed % 2, 'margin': 3, 'stats': {'rounds': 4, 'hp': [12, 8]}}",
    "server.py": "import json, sys\nfor line in sys.stdin: print(json.loads(line)['seed'] % 2, flush=True)",
    "idle-server.yaml": "server: python3 server.py",
    "command.sh": "echo 1",
    "idle-command.yaml": "command: sh command.sh {agent0} {agent1} {seed}",
}
COMMANDS = [
    "tournament",
    "tournament agents-3.yaml --name small",
    "tournament agents-100.yaml",
    "tournament examples/throughput.yaml --pairs 500000",
    "tournament examples/throughput.yaml --name large",
    f"{_DUO} --scenario open-2.yaml --pairs 200000",
    f"{_DUO} --scenario maze-2.yaml --pairs 200000",
    f"{_DUO} --scenario open-32.yaml --pairs 10000",
    f"{_DUO} --scenario maze-32.yaml --pairs 2000",
    f"{_DUO} --scenario wide-maze-32.yaml --pairs 20",
    *(f"{command} {run}" for command in ("resume", "replay", "status") for run in ("small", "large")),
    *(f"{command} tiltyard-runs/runs/{run}" for command in ("rate", "fetch --home copy") for run in ("small", "large")),
    "sweep examples/trivial-sweep.yaml --trials 50",
    "sweep examples/trivial-sweep.yaml",
    "sweep examples/trivial-sweep.yaml --trials 3000",
    *(f"sweep ten.yaml --matches {matches}" for matches in (1000, 10_000, 1_000_000)),
    "duel examples/bot.py:hunter attack-nearest",
    "check examples/bot.py:hunter",
    "compare 7v7 --pairs 100",
    "compare 7v7(ranged.hp=10..109) --pairs 10000",
    "plan --restarts 1",
    "plan --race zerg --seconds 1200",
    "balance examples/balance.yaml",
    "learn",
    "list runs",
    *(f"{_AB} --game idle.py:play --pairs {pairs}" for pairs in (100, 2_000_000)),
    f"{_AB} --game idle.py:with_statistics --pairs 2000000",
    f"{_AB} --game idle-server.yaml --pairs 500000",
    f"{_AB} --game idle-command.yaml --pairs 20000",
]
_LONGEST_TO_REPEAT = 12  # seconds; a longer command gains no more from Python than a short one


def scenario(units: int, size: int, walls: bool) -> str:
    """Two blocks of units at the ends of a square map, which walls turn into one winding corridor."""
    tiles = [["."] * size for _ in range(size)]
    for number, x in enumerate(range(8, size - 8, 4) if walls else ()):
        for row in tiles[3:] if number % 2 else tiles[:-3]:
            row[x] = "#"
    for unit in range(units):
        row, x, symbol = tiles[size // 2 - 4 + unit % 8], unit // 8 + 1, "rmm"[unit % 3]
        row[x], row[-1 - x] = symbol.upper(), symbol
    return json.dumps({"time_limit": 30_000, "map": "\n".join(map("".join, tiles))})


def write_inputs() -> None:
    Path("examples").symlink_to(Path(__file__).parents[1] / "examples")
    for name, text in _IDLE_GAMES.items():
        Path(name).write_text(text)
    space = {f"x{index}": {"low": 0, "high": 1} for index in range(10)}
    Path("ten.yaml").write_text(json.dumps({"game": "idle.py:near", "agent": "a", "opponents": "b", "space": space}))
    for agents in (3, 100):
        spec = {"agents": [f"attack-move(period={n + 1})" for n in range(agents)], "scenarios": "7v7", "pairs": 100}
        Path(f"agents-{agents}.yaml").write_text(json.dumps(spec))
    for units in (2, 32):
        for name, size, walls in (("open", 24, False), ("maze", 24, True), ("wide-maze", 64, True)):
            Path(f"{name}-{units}.yaml").write_text(scenario(units, size, walls))


def as_command(arguments: list[str]) -> tuple[float, int, dict[str, float]]:
    """Its seconds, the driver's peak memory in MB, and what it printed."""
    start, command = time.perf_counter(), [sys.executable, "-m", "tiltyard.sweeps", *arguments, "--json"]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=output, stderr=errors).pid, 0)
        seconds = time.perf_counter() - start
        output.seek(errors.seek(0))
        if status:
            sys.exit(errors.read().decode())
        return seconds, usage.ru_maxrss // 1024, json.load(output)


def from_python(arguments: list[str]) -> float:
    """The seconds that the command's function takes in a process that has called it before."""
    sys.argv[1:] = [*takewhile(lambda argument: argument != "--name", arguments), "--json"]
    for _ in range(2):
        start = time.perf_counter()
        try:
            with redirect_stdout(io.StringIO()), redirect_stderr(errors := io.StringIO()):
                cli.main()
        except SystemExit as ending:
            if ending.code:
                sys.exit(errors.getvalue())
    return time.perf_counter() - start


def plain_loop_rate(starts: int = 5000) -> float:
    start = time.perf_counter()
    for seed in range(starts):
        subprocess.run(["sh", "command.sh", "a", "b", str(seed)], capture_output=True, check=True)
    return starts / (time.perf_counter() - start)


def main(word: str = "") -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_inputs()
        os.environ.pop("TILTYARD_HOME", None)
        os.environ.pop("MLFLOW_TRACKING_URI", None)
        # All commands go first, since a child's peak memory starts from this process's.
        timed = {command: as_command(command.split()) for command in COMMANDS if word in command}
        print("| `tiltyard …` | Playing or searching | In all | From Python | Memory |\n|---|--:|--:|--:|--:|")
        for command, (seconds, megabytes, result) in timed.items():
            work = result.get("play_seconds") or result.get("search_seconds")
            again = from_python(command.split()) if seconds < _LONGEST_TO_REPEAT else None
            times = " | ".join(f"{value:.1f} s" if value else "" for value in (work, seconds, again))
            print(f"| `{command}` | {times} | {megabytes:,} MB |", flush=True)
        print(f"\nA plain loop starts command.sh {plain_loop_rate():,.0f} times a second.")


if __name__ == "__main__":
    main(*sys.argv[1:])
