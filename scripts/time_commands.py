"""Time the commands on small and large inputs: `python scripts/time_commands.py [WORD]` prints a Markdown table.

With a WORD, only the commands that hold it are run. A command's first run after an install also compiles.
The word `waits` prints a short table of the commonest waits instead, and `envs` one of the environments.
"""

import io
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, redirect_stderr, redirect_stdout
from itertools import takewhile
from pathlib import Path

from tiltyard.sweeps import cli
from tiltyard.sweeps.tracking.client import load_mlflow

_ROOT = Path(__file__).resolve().parents[1]
_TILTYARD = [sys.executable, "-m", "tiltyard.sweeps"]
_DUO = "tournament --agent attack-nearest --agent focus-fire"
_NEWCOMER = "--agent focus-fire"
_AB = "tournament --agent a --agent b"
# Games that do no work.
_IDLE_GAMES = {
    "idle.py": "def play(match): return match.seed % 2\n"
    "def near(match): return int(sum(abs(a.params.get('x0', .5) - .3) * s for a, s in zip(match.agents, (-1, 1))) "
    "+ match.seed / 2**31 > .5)\n"
    "def fifty(match): return {'score': match.seed % 2, 'stats': {f's{n}x': match.seed % (n + 2) for n in range(50)}}\n"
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
    *(f"sweep forty.yaml --matches {matches}" for matches in (1000, 100_000)),
    *(f"ladder {added} --name ladder-{size}" for size in (3, 200) for added in (f"ladder-{size}.yaml", _NEWCOMER)),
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
    *(f"{_AB} --game idle.py:fifty --pairs {pairs}" for pairs in (100, 100_000)),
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
    Path("examples").symlink_to(_ROOT / "examples")
    Path("plain.py").write_text(Path("examples/bot.py").read_text().replace("compiled_agent", "python_agent"))
    for name, text in _IDLE_GAMES.items():
        Path(name).write_text(text)
    for name, size in (("ten", 10), ("forty", 40)):
        space = {f"x{index}": {"low": 0, "high": 1} for index in range(size)}
        spec = {"game": "idle.py:near", "agent": "a", "opponents": "b", "space": space}
        Path(f"{name}.yaml").write_text(json.dumps(spec))
    scripts = [f"attack-move(period={n + 1})" for n in range(200)]
    for size in (3, 100):
        spec = {"agents": scripts[:size], "scenarios": "7v7", "pairs": 100}
        Path(f"agents-{size}.yaml").write_text(json.dumps(spec))
    for size in (3, 200):
        Path(f"ladder-{size}.yaml").write_text(json.dumps({"agents": scripts[:size], "scenarios": "7v7"}))
    for units in (2, 32):
        for name, size, walls in (("open", 24, False), ("maze", 24, True), ("wide-maze", 64, True)):
            Path(f"{name}-{units}.yaml").write_text(scenario(units, size, walls))


def as_command(arguments: list[str]) -> tuple[float, int, dict[str, float]]:
    """Its seconds, the driver's peak memory in MB, and what it printed."""
    start, command = time.perf_counter(), [*_TILTYARD, *arguments, "--json"]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=output, stderr=errors).pid, 0)
        seconds = time.perf_counter() - start
        output.seek(errors.seek(0))
        if status:
            sys.exit(errors.read().decode())
        return seconds, usage.ru_maxrss // 1024, json.load(output)


def from_python(arguments: list[str]) -> float:
    """The seconds that the command's function takes in a process that has called it before."""
    load_mlflow()  # so that it is used in this process, as it is from Python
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


def until_answer_and_end(command: list[str], **variables: str) -> tuple[float, float]:
    """The seconds until a command prints its leaderboard, and until it ends."""
    start, pipes = time.perf_counter(), {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=os.environ | variables, **pipes) as process:
        lines = {line: time.perf_counter() - start for line in process.stdout}
    if process.returncode:
        sys.exit("".join(lines))
    return lines["Leaderboard\n"], time.perf_counter() - start


def waits() -> Iterator[tuple[str, str]]:
    def row(command: str, runs: int = 1, **variables: str) -> str:
        times = [until_answer_and_end([*_TILTYARD, *command.split()], **variables) for _ in range(runs)]
        return "results in {:.1f} s, done in {:.1f} s".format(*min(times))

    row("tournament --pairs 5")  # which compiles, and makes MLflow's database
    yield "600 matches, best of 3", row("tournament agents-3.yaml", runs=3)
    yield "`tiltyard tournament`, best of 2", row("tournament", runs=2)
    yield "the same with an empty cache and home", row("tournament --home new", TILTYARD_CACHE=f"{Path.cwd()}/cache")
    subprocess.run(["git", "clone", "--quiet", _ROOT, "clone"], check=True)
    caches = {name: f"{Path.cwd()}/{name}" for name in ("TILTYARD_CACHE", "UV_CACHE_DIR", "PIP_CACHE_DIR")}
    yield "`make demo` in a new clone", f"{until_answer_and_end(['make', '-C', 'clone', 'demo'], **caches)[1]:.0f} s"
    checked = as_command(["check", "plain.py:hunter", "--scenario", "7v7"])[2]
    yield "`examples/bot.py` in plain Python", f"{checked['rate']:,.0f} matches a second"
    as_command([*_DUO.split(), "--scenario", "3v2", "--pairs", "5000000", "--name", "large"])
    seconds, megabytes, _ = as_command(["rate", "tiltyard-runs/runs/large"])
    yield "`rate` on ten million rows", f"{megabytes:,} MB, {seconds:.1f} s"


def environments() -> Iterator[tuple[str, str]]:
    from tiltyard.agents.envs import vector_env

    vector_env("skirmish", "7v7", opponent="attack-nearest", num_envs=1).reset(seed=0)  # which loads the kernels
    for count, steps in ((1, 20_000), (4096, 100)):
        start = time.process_time()
        env = vector_env("skirmish", "7v7", opponent="attack-nearest", num_envs=count)
        observations, making, stepping = env.reset(seed=0)[0], time.process_time() - start, []
        for _ in range(steps + 1):
            masks = observations["action_mask"]
            last_legal, start = masks.shape[2] - 1 - masks[..., ::-1].argmax(axis=2), time.process_time()
            observations = env.step(last_legal)[0]
            stepping.append(time.process_time() - start)
        rate = count * steps / sum(stepping[1:])
        yield f"{count:,} of `7v7`", f"made in {making:.2f} s, {rate:,.0f} steps a CPU-second"


def main(word: str = "") -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_inputs()
        for name in ("TILTYARD_HOME", "MLFLOW_TRACKING_URI", "PYTHONDONTWRITEBYTECODE"):
            os.environ.pop(name, None)
        if rows := {"waits": waits, "envs": environments}.get(word):
            print("| What | Measured |\n|---|---|")
            for what, measured in rows():
                print(f"| {what} | {measured} |", flush=True)
            return
        # All commands go first, since a child's peak memory starts from this process's.
        timed = {command: as_command(command.split()) for command in COMMANDS if word in command}
        print("| `tiltyard …` | Playing or searching | In all | From Python | Memory |\n|---|--:|--:|--:|--:|")
        for command, (seconds, megabytes, result) in timed.items():
            work = result.get("play_seconds") or result.get("search_seconds")
            again = (
                from_python(command.split())
                if seconds < _LONGEST_TO_REPEAT and not command.startswith("ladder --")
                else None
            )
            times = " | ".join(f"{value:.1f} s" if value else "" for value in (work, seconds, again))
            print(f"| `{command}` | {times} | {megabytes:,} MB |", flush=True)
        print(f"\nA plain loop starts command.sh {plain_loop_rate():,.0f} times a second.")


if __name__ == "__main__":
    main(*sys.argv[1:])
