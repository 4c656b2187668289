import time
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Unpack

from optuna.trial import TrialState
from pydantic import BaseModel, Field

from ...sim.documents import Model
from ...sim.errors import InputError
from ...sim.game import Game
from ...sim.notation import format_call, parse_call
from ..files import to_yaml
from ..job import Job, JobResult, start_job
from ..options import Options
from ..progress import progress_bar
from ..report.exports import to_csv
from ..report.search import finalists_table, holdout_details, holdout_summary, search_plots
from ..run import all_but
from ..runtime_env import RuntimeEnv
from ..schedule import Schedule
from ..search.holdout import Finalist, Holdout, hold_out, pick
from ..search.objective import Measure, Objective
from ..search.optimiser import Optimiser, Sampler
from ..search.space import Space, WrittenDimension, build_space
from ..search.trials import Search, Trial
from ..spec import (
    MAX_AGENTS,
    USUAL_TIMEOUT,
    Entrant,
    OneOrMore,
    Scenarios,
    Seed,
    Spec,
    SpecSource,
    Timeout,
    WrittenAgent,
)
from ..tracking import Entry

MAX_TRIALS = 50_000
_USUAL_TRIALS = 100

Pairs = Annotated[int, Field(ge=1, le=1_000_000)]


class SweepSpec(Model):
    game: str = "skirmish"
    agent: WrittenAgent
    opponents: Annotated[list[WrittenAgent], OneOrMore, Field(max_length=MAX_AGENTS)] = []
    scenarios: Scenarios | None = None
    space: dict[str, WrittenDimension] | None = None
    objective: Measure | None = None
    sampler: Sampler = "tpe"
    trials: int | None = Field(None, ge=1, le=MAX_TRIALS)
    pairs: Pairs = 16
    in_flight: int = Field(8, ge=1, le=10_000)
    prune: bool = True
    finalists: int = Field(5, ge=1, le=100)
    pick_pairs: Pairs | None = None
    holdout_pairs: Pairs = Field(500, ge=2)
    seed: Seed = 0
    timeout: Timeout = USUAL_TIMEOUT
    runtime_env: RuntimeEnv = None


class Best(BaseModel):
    agent: str  # usable as written
    params: dict[str, Any]
    trial: int
    scenarios: list[str]


class HoldoutResult(BaseModel):
    best: float
    default: float
    gain: float
    gain_low: float | None  # None if every seed gave the same gain
    gain_high: float | None


class SweepResult(JobResult):
    objective: Measure
    trials: int
    pruned: int
    search_seconds: float  # from the first batch sent to the last trial logged
    busy: float | None  # the share of this call's search in which the workers had a batch to play
    best: Best
    holdout: HoldoutResult


def sweep(
    spec: SpecSource = None,
    *,
    game: str | None = None,
    agent: str | Mapping[str, Any] | None = None,
    opponents: Sequence[str | Mapping[str, Any]] | None = None,
    scenarios: Sequence[str | Mapping[str, str]] | None = None,
    trials: int | None = None,
    pairs: int | None = None,
    timeout: float | None = None,
    **options: Unpack[Options],
) -> SweepResult:
    """Search an agent's parameters, and measure the gain on seeds the search never saw. Arguments override the spec."""
    flags = {"game": game, "agent": agent, "opponents": opponents, "scenarios": scenarios, "trials": trials}
    source = Spec(spec, options.get("home"), **flags, pairs=pairs, timeout=timeout, seed=options.get("seed"))
    given = source.validate(SweepSpec)
    played = source.game(given.game)
    objective = _objective(source, given, played)
    space = build_space(source, objective, given.space)
    with source.blaming("space"):
        if len({venue.label for venue in objective.candidate("", space.start).venues}) < len(objective.venues):
            raise InputError("with the searched values, two of the scenarios become the same.")
        most = min(len(space.grid(given.seed)) + 1, MAX_TRIALS) if given.sampler == "grid" else None
    given = given.model_copy(
        update={
            "trials": min(given.trials or most or _USUAL_TRIALS, most or MAX_TRIALS),
            "pick_pairs": given.pick_pairs or max(given.holdout_pairs // 4, 1),
        }
    )
    resolved = given.model_dump(mode="json") | {
        "agent": Entrant("agent", objective.player).resolved(),
        "opponents": [opponent.resolved() for opponent in objective.opponents],
        "scenarios": [venue.resolved() for venue in objective.venues],
        "space": space.resolved(),
        "objective": objective.measure,
    }
    with start_job("sweep", resolved, options, played, source.copies, _change) as job:
        return _run(job, given, objective, space)


def _objective(source: Spec, given: SweepSpec, game: Game) -> Objective:
    measure = given.objective or ("score" if game.players == 2 else "margin")
    if game.players == 1 and measure != "margin":
        raise source.document.error(f"{game.name} has one player, so only margin is allowed.", "objective")
    if game.players == 2 and measure != "fairness":
        if not given.opponents:
            raise source.document.error("name at least one.", "opponents")
    elif given.opponents:
        raise source.document.error("a one-player game, or a search for fairness, has none.", "opponents")
    (entrant,) = source.entrants(game, "agent", [given.agent])
    opponents = source.entrants(game, "opponents", given.opponents)
    return Objective(entrant.player, opponents, source.venues(game, given.scenarios), measure, given.seed)


def _run(job: Job, given: SweepSpec, objective: Objective, space: Space) -> SweepResult:
    assert given.pick_pairs
    schedule, measure = job.schedule, objective.measure
    optimiser = Optimiser(space, given.sampler, given.seed, job.run.folder / "journal.log")
    trials = _search(job, given, objective, optimiser)
    seconds, busy = _time_taken(schedule)
    finalists = pick(schedule, objective, trials, given.finalists, given.pick_pairs)
    holdout = hold_out(schedule, objective, finalists[0].candidate, given.holdout_pairs)
    best = _save_best(job, objective, finalists[0])
    _save_trials(job, measure, trials)
    result = SweepResult(
        objective=measure,
        trials=len(trials),
        pruned=sum(trial.state == TrialState.PRUNED for trial in trials),
        search_seconds=seconds,
        busy=busy,
        best=best,
        holdout=_holdout_result(holdout),
        summary=holdout_summary(objective, holdout, given.holdout_pairs, best.agent),
    )
    details = [
        holdout_details(objective, holdout, schedule.log, given.holdout_pairs),
        finalists_table(measure, finalists),
        *search_plots(measure, space, trials, optimiser.journal),
    ]
    subtitle = (
        f"{len(trials):,} trials of {objective.player.agent} by {given.sampler}, {result.pruned:,} of them pruned, "
        f"on up to {given.pairs:,} seeds a scenario, from seed {given.seed}. Intervals are 95%."
    )
    metrics = {f"holdout_{key}": value for key, value in result.holdout}
    return job.publish(result, subtitle, details, metrics, [_entry(measure, trial) for trial in trials], measure)


def _search(job: Job, given: SweepSpec, objective: Objective, optimiser: Optimiser) -> list[Trial]:
    assert given.trials
    schedule = job.schedule
    search = Search(schedule, objective, optimiser, given.pairs, given.in_flight, given.prune)
    job.tracker.start()
    with progress_bar("Searching", total := given.trials, "trials") as show:

        def report(trial: Trial) -> None:
            job.tracker.log_child(_entry(objective.measure, trial))
            show(done := trial.number + 1)
            schedule.seconds_to_come = schedule.worker_seconds * (total / done - 1)

        return search.run(given.trials, report)


def _time_taken(schedule: Schedule) -> tuple[float, float | None]:
    """The seconds so far, and the share of them in which the workers were busy."""
    seconds = time.perf_counter() - schedule.started if schedule.started else 0
    mean_workers = schedule.pool_seconds / schedule.play_seconds if seconds else 0
    return seconds, schedule.worker_seconds / (seconds * mean_workers) if seconds else None


def _holdout_result(holdout: Holdout) -> HoldoutResult:
    return HoldoutResult(
        best=holdout.chosen_value.value,
        default=holdout.default_value.value,
        gain=holdout.gain.value,
        gain_low=holdout.gain.low,
        gain_high=holdout.gain.high,
    )


def _save_trials(job: Job, measure: str, trials: Sequence[Trial]) -> None:
    rows = [
        {"trial": t.number, "state": t.state.name.lower(), "pairs": t.pairs, measure: t.value}
        | {f"params.{key}": value for key, value in t.params.items()}
        for t in trials
    ]
    job.run.write("trials.csv", to_csv(rows))


def _entry(measure: str, trial: Trial) -> Entry:
    key = measure if trial.state == TrialState.COMPLETE else f"{measure}_when_pruned"
    return Entry(
        f"trial {trial.number}",
        trial.params,
        {key: trial.value, "pairs": trial.pairs},
        {"state": trial.state.name.lower()},
    )


def _save_best(job: Job, objective: Objective, chosen: Finalist) -> Best:
    player, venues = chosen.candidate.entrant.player, chosen.candidate.venues
    scenarios = [venue.written for venue in venues]
    saved = {"game": player.game, "agent": player.agent, "params": player.parameters.model_dump(mode="json")}
    job.run.write("best.yaml", to_yaml(saved | ({"scenarios": scenarios} if venues != objective.venues else {})))
    return Best(
        agent=_usable(job, str(player)),
        params=chosen.trial.params,
        trial=chosen.trial.number,
        scenarios=[_usable(job, written) for written in scenarios],
    )


def _usable(job: Job, written: str) -> str:
    """From any working folder, also where it names one of the run's files."""
    name, arguments = parse_call(written)
    if arguments.get("model", "").startswith("files/"):
        return format_call(name, arguments | {"model": f"{job.run.folder}/{arguments['model']}"})
    return f"{job.run.folder}/{written}" if written.startswith("files/") else written


def _change(old: Mapping[str, Any], new: Mapping[str, Any]) -> str | None:
    # The samplers draw in the order of the space.
    reordered = "space: its keys are in another order" if [*old["space"]] != [*new["space"]] else None
    return all_but("trials", "pick_pairs", "holdout_pairs")(old, new) or reordered
