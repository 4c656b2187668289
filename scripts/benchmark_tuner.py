"""How good are the values that each method finds with a budget of matches? See docs/reference/performance.md.

The samplers are the sweep's own, and play in this process. A choice is judged by its formula, or on unseen seeds.
"""

import argparse
import math
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

import numpy as np
from ruamel.yaml import YAML
from tuning_problems import FORMULAS, Params, chance

from tiltyard.cluster import Pool
from tiltyard.sweeps.jobs.reader import SpecReader
from tiltyard.sweeps.jobs.sweep import JOB, Sweep
from tiltyard.sweeps.play.batch import play_pairs
from tiltyard.sweeps.play.engine import Engine
from tiltyard.sweeps.play.own.process import end_processes
from tiltyard.sweeps.play.progress import console
from tiltyard.sweeps.play.schedule import Schedule
from tiltyard.sweeps.search.cube import Cube
from tiltyard.sweeps.search.effects import effects_at
from tiltyard.sweeps.search.stages import Found, find_best
from tiltyard.sweeps.stats.intervals import mean_of
from tiltyard.sweeps.store.layout import from_first
from tiltyard.sweeps.store.match_log import MatchLog

ROOT = Path(__file__).resolve().parents[1]
COULOM = ["log", "rosenbrock", "correlated", "log5", "rosenbrock5"]
# 4,450 matches are the most that TPE's 100 trials of 32 matches and five finalists play.
METHODS = ["auto:1112", "auto:2225", "auto:4450", "tpe:4450", "spsa:4450"]
SPSA_SETTING = "0.1,0.02"  # the best of twelve on Coulom's problems


def _example(path: str, **changes: Any) -> dict[str, Any]:
    spec = YAML(typ="safe").load(ROOT / path)
    return {key: spec[key] for key in ("game", "agent", "opponents", "scenarios", "space") if key in spec} | changes


# The searches start from round first guesses, since the defaults are tuned already.
_GUESSES = "melee_wait=4, ranged_wait=1, melee_bias=-16, ranged_bias=30, melee_flee=0, ranged_flee=20, finish=15"
_SCRIPT = _example("agents/skirmish/tuning/script.yaml", agent=f"champion(budget=0, {_GUESSES}, relief=12, pull=1)")
_ANNEALER = _example("examples/annealing-sweep.yaml")
_ANNEALER["agent"]["params"]["evaluations"] = 2000
# Each with the number of unseen seeds that judge a choice.
GAMES = {
    "focus-fire": (_SCRIPT | {"opponents": ["focus-fire"], "scenarios": ["random"]}, 1000),
    "champion": (_SCRIPT | {"opponents": ["champion(budget=0)"], "scenarios": ["7v7"]}, 500),
    "formation": ({"game": "battle", "agent": "formation", "opponents": ["line"], "scenarios": ["50v50"]}, 200),
    "annealer": (_ANNEALER | {"scenarios": ["zerg-450"]}, 400),
    "counter": (_example("examples/counter-sweep.yaml"), 50),
}


class InProcess(Schedule):
    def _is_small(self) -> bool:
        return bool(self.matches_left)


@contextmanager
def resolved(problem: str, seed: int, **sizes: Any) -> Iterator[tuple[SpecReader, Sweep]]:
    if formula := FORMULAS.get(problem):
        spec = {"game": f"{ROOT}/scripts/tuning_problems.py:play", "opponents": ["fixed"], "scenarios": [problem]}
        spec |= {"agent": {"agent": "tuned", "params": formula.start}, "space": formula.space}
    else:
        spec = GAMES[problem][0]
    reader = SpecReader(JOB.spec, spec | sizes | {"seed": seed})
    try:
        yield reader, JOB.resolve(reader, reader.given)[1]
    finally:
        end_processes()


def by_sampler(reader: SpecReader, sweep: Sweep, folder: Path) -> Found:
    schedule = InProcess(MatchLog(folder / "matches"), Pool(None, 1), reader.engine, [*reader.pinned])
    return find_best(schedule, sweep.objective, sweep.space, sweep.spec, folder / "journal.log", lambda trial: None)


def measure(engine: Engine, sweep: Sweep, params: Params, purpose: str, pairs: range) -> float:
    objective, means = sweep.objective, []
    for fixture in objective.fixtures(objective.candidate("", params), purpose):
        values = play_pairs(engine, fixture, fixture.seeds(pairs))[0].results[objective.measure]
        means.append(from_first(objective.measure, values.reshape(len(pairs), -1)).mean())
    return fmean(means)


def by_spsa(problem: str, engine: Engine, sweep: Sweep, matches: int, c_end: float, r_end: float) -> Params:
    """With fishtest's schedule, where a range is 2 wide. Both perturbed agents play the opponents on one seed.

    A list of choices is taken as a range. Amounts are scaled so that their differences vary as those of scores do.
    """
    cube, objective, random = Cube(sweep.space), sweep.objective, np.random.default_rng(sweep.objective.seed)
    choices, steps = np.maximum(cube.choices, 1), matches // (2 * objective.matches_per_seed)

    def params(place: Any) -> Params:
        chosen = np.minimum((np.clip(place, -1, 1) + 1) * choices // 2, choices - 1)
        return cube.params(np.where(cube.is_range, place, chosen))

    def result(place: Any, step: int) -> float:
        if problem in FORMULAS:
            return random.binomial(2, chance(problem, params(place))) / 2
        return measure(engine, sweep, params(place), "search", range(step, step + 1))

    place, squares = np.where(cube.is_range, cube.start, (2 * cube.start + 1) / choices - 1), 0.0
    for step in range(1, steps + 1):
        c = c_end * (steps / step) ** 0.101
        a = r_end * c_end**2 * (1.1 * steps / (0.1 * steps + step)) ** 0.602
        flips = random.choice([-1, 1], len(place))
        lead = result(place + c * flips, step) - result(place - c * flips, step)
        if not objective.is_share:
            squares += lead**2
            lead *= 0.5 / (math.sqrt(squares / step) or 1)
        wins_less_losses = 2 * objective.matches_per_seed * lead
        place = np.clip(place + a / c * wins_less_losses * flips, -1, 1)
    return params(place)


def run(problem: str, method: str, seed: int) -> dict[str, float]:
    """`method` is NAME:MATCHES, and for SPSA it may go on with :C,R."""
    console.quiet = True
    name, budget, setting = (*method.split(":"), SPSA_SETTING)[:3]
    sizes = {"sampler": "auto" if name == "spsa" else name, "matches": int(budget)}
    figures = {}
    with resolved(problem, seed, **sizes) as (reader, sweep), tempfile.TemporaryDirectory() as folder:
        if name == "spsa":
            params = by_spsa(problem, reader.engine, sweep, int(budget), *map(float, setting.split(",")))
        else:
            params = (found := by_sampler(reader, sweep, Path(folder))).params
            if any(key.startswith("idle") for key in params):
                idle = [one.effect for key, one in effects_at(found.model, params).items() if key.startswith("idle")]
                figures["% of idle intervals that hold 0"] = 100 * fmean(one.low <= 0 <= one.high for one in idle)
        if problem in FORMULAS:
            return {"shortfall": 100 * (chance(problem, FORMULAS[problem].best) - chance(problem, params))} | figures
        value = measure(reader.engine, sweep, params, "holdout", range(GAMES[problem][1]))
        return {sweep.objective.measure: 100 * value if sweep.objective.is_share else value}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", nargs="+", choices=[*FORMULAS, *GAMES], default=[*FORMULAS, *GAMES])
    parser.add_argument("--methods", nargs="+", default=METHODS, help="such as auto:1112 or spsa:4450:0.2,0.02")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=1000, help="the tuner was developed on lower ones")
    parser.add_argument("--workers", type=int)
    given, shortfalls = parser.parse_args(), defaultdict(list)
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    with ProcessPoolExecutor(given.workers) as workers:
        for problem, method in product(given.problems, given.methods):
            start = time.perf_counter()
            runs = [*workers.map(run, *zip(*product([problem], [method], seeds), strict=True))]
            means = {key: mean_of(np.array([one[key] for one in runs])) for key in runs[0]}
            figures = ", ".join(f"{key} {mean.value:.2f} ± {mean.half_width:.2f}" for key, mean in means.items())
            print(f"{problem:12} {method:20} {figures} ({time.perf_counter() - start:.0f} s)", flush=True)
            if problem in COULOM:
                shortfalls[method].append(means["shortfall"].value)
    for method, values in shortfalls.items():
        if len(values) == len(COULOM):
            print(f"Coulom's five, {method}: geometric mean of the shortfalls {geometric_mean(values):.2f}")


if __name__ == "__main__":
    main()
