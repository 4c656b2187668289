from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from optuna.trial import TrialState
from pydantic import BaseModel

from ...agents.agent import with_params
from ...sim.errors import InputError, unknown
from ...sim.notation import format_call, parse_call
from ..play.fixture import Entrant
from ..play.games import AnyGame
from ..play.progress import progress_bar
from ..report.exports import from_csv, to_csv
from ..report.search import finalists_table, holdout_details, holdout_summary, search_plots
from ..report.standings import means_tables
from ..search.holdout import Finalist, Holdout, hold_out, pick
from ..search.objective import SCENARIO_PREFIX, Aim, Objective, value_name
from ..search.optimiser import Optimiser
from ..search.space import Space, build_space
from ..search.trials import Search, Trial
from ..specs.entries import AgentEntry, ScenarioEntry
from ..specs.jobs import MAX_TRIALS, SweepSpec
from ..specs.settings import Settings
from ..specs.source import SpecSource
from ..store.changes import only_growing
from ..store.files import to_yaml
from ..store.means import means_by_agent, stem_and_sides
from ..tracking.tracker import Entry
from .job import Job, JobResult
from .launch import JobType, launch, with_options
from .reader import SpecReader

_USUAL_TRIALS = 100
_TRIALS_FILE = "trials.csv"


class Sweep(NamedTuple):
    spec: SweepSpec
    objective: Objective
    space: Space


class Best(BaseModel):
    agent: str  # usable as written
    params: dict[str, Any]
    trial: int
    scenarios: list[str]


class HoldoutResult(BaseModel):
    best: float
    default: float | None  # None, like the gain, if the defaults always fail
    gain: float | None
    gain_low: float | None  # None if every seed gave the same gain
    gain_high: float | None


class SweepResult(JobResult):
    objective: str
    trials: int
    pruned: int
    search_seconds: float  # from the first batch sent to the last trial told
    busy: float | None  # the share of this call's search in which the workers had a batch to play
    best: Best
    holdout: HoldoutResult
    statistics: dict[str, dict[str, float]] = {}  # the holdout's means, for `best` and `default`

    def stored_children(self) -> tuple[list[Entry], str]:
        name = value_name(self.objective)
        return [_entry(name, row) for row in from_csv(self.folder / _TRIALS_FILE)], name


@with_options(SweepSpec, Settings)
def sweep(spec: SpecSource = None, **options: Any) -> SweepResult:
    """Search an agent's parameters, and measure the gain on seeds that the search never saw.

    Args:
        spec: A YAML file or a dictionary. The other arguments override it.
        **options: The flags of the command.

    Returns:
        The chosen values, and their result on the holdout beside that of the defaults.

    Raises:
        InputError: The input is wrong. Nothing has been played or written.

    Example:
        >>> result = sweep(agent="attack-move", opponents=["random"], scenarios=["3v2"], trials=4, pairs=4)
        >>> result.trials, [*result.best.params]
        (4, ['period'])
    """
    return launch(JOB, spec, options)


def resolve(reader: SpecReader, given: SweepSpec) -> tuple[dict[str, Any], Sweep]:
    objective = _objective(reader, given, reader.game(given.game))
    space = build_space(reader, objective, given.space)
    with reader.blaming("space"):
        if len({one.label for one in objective.candidate("", space.start).scenarios}) < len(objective.scenarios):
            raise InputError("with the searched values, two of the scenarios become the same.")
        most = min(len(space.grid(given.seed)) + 1, MAX_TRIALS) if given.sampler == "grid" else None
    sizes = {
        "trials": min(given.trials or most or _USUAL_TRIALS, most or MAX_TRIALS),
        "pick_pairs": given.pick_pairs or max(given.holdout_pairs // 4, 1),
    }
    spec = reader.resolved(
        agent=Entrant("agent", objective.player),
        opponents=objective.opponents,
        scenarios=objective.scenarios,
        space=space.resolved(),
        objective=objective.measure,
        **sizes,
    )
    return spec, Sweep(given.model_copy(update=sizes), objective, space)


def _objective(reader: SpecReader, given: SweepSpec, game: AnyGame) -> Objective:
    with reader.blaming("objective"):
        is_own_result = Aim.read(given.objective or "score").statistic in ("score", "margin")
    # A game that does not say how many play gets one agent, if its own result is sought and it has no opponent.
    is_solo = game.players == 1 or (game.players is None and is_own_result and not given.opponents)
    measure = given.objective or ("margin" if is_solo else "score")
    with reader.blaming("objective"):
        _check_measure(measure, game, is_solo)
    if given.opponents and (is_solo or measure == "fairness"):
        raise reader.error("a one-player game, or a search for fairness, has none.", "opponents")
    if not (given.opponents or is_solo) and measure in ("score", "margin"):
        raise reader.error("name at least one.", "opponents")
    agent, scenarios = _with_starts(given, game)
    (entrant,) = reader.entrants(game, "agent", [agent])
    opponents = reader.entrants(game, "opponents", given.opponents)
    return Objective(entrant.player, opponents, reader.scenarios(game, scenarios), measure, given.seed, is_solo=is_solo)


def _check_measure(measure: str, game: AnyGame, is_solo: bool) -> None:
    aim = Aim.read(measure)
    if is_solo and (measure == "fairness" or (measure == "score" and game.statistics is not None)):
        raise InputError(f"{game.name} has one player, so only margin or a statistic is allowed.")
    if game.statistics is not None and measure != "fairness":
        stems = [stem_and_sides(name, game.statistics)[0] for name in game.statistics]
        if aim.statistic not in (known := [*dict.fromkeys(["score", "margin", "ticks", *stems, *game.statistics])]):
            raise InputError(unknown("objective", aim.statistic, ["fairness", *known]))


def _with_starts(given: SweepSpec, game: AnyGame) -> tuple[AgentEntry, list[ScenarioEntry]]:
    """The agent and the scenarios, with a value for each searched parameter that is not declared."""
    agent = given.agent
    scenarios = given.scenarios or [ScenarioEntry(scenario=name) for name in game.default_scenarios]
    for key, dimension in (given.space or {}).items():
        if not key.startswith(SCENARIO_PREFIX):
            name, params = with_params(agent.agent, agent.params)
            if game.takes_any_parameter("agents", name):
                agent = AgentEntry(agent=name, params=params | {key: dimension.start_of_undeclared(params.get(key))})
            continue
        for index, entry in enumerate(scenarios):
            (name, params), own = parse_call(entry.scenario), key.removeprefix(SCENARIO_PREFIX)
            if game.takes_any_parameter("scenarios", name):
                written = format_call(name, params | {own: dimension.start_of_undeclared(params.get(own))})
                scenarios = [
                    *scenarios[:index],
                    ScenarioEntry(name=entry.name, scenario=written),
                    *scenarios[index + 1 :],
                ]
    return agent, scenarios


def run(job: Job, inputs: Sweep) -> SweepResult:
    given, objective, space = inputs
    assert given.pick_pairs
    schedule, measure = job.schedule, value_name(objective.measure)
    optimiser = Optimiser(space, given.sampler, given.seed, job.run.folder / "journal.log")
    trials = _search(job, given, objective, optimiser)
    seconds, busy = (
        schedule.play_seconds,
        schedule.worker_seconds / schedule.pool_seconds if schedule.pool_seconds else None,
    )
    finalists = pick(schedule, objective, trials, given.finalists, given.pick_pairs)
    holdout = hold_out(schedule, objective, finalists[0].candidate, given.holdout_pairs)
    best = _save_best(job, objective, finalists[0])
    job.run.write(_TRIALS_FILE, to_csv([_row(measure, trial) for trial in trials]))
    result = SweepResult(
        objective=objective.measure,
        statistics=_holdout_means(job, objective, holdout, given.holdout_pairs),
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
        *means_tables(result.statistics, ""),
        finalists_table(objective, finalists),
        *search_plots(measure, space, trials, optimiser.journal),
    ]
    agent = Path(objective.player.agent).name
    subtitle = (
        f"{len(trials):,} trials of {agent} by {given.sampler}, {result.pruned:,} of them pruned, "
        f"on up to {given.pairs:,} seeds a scenario, from seed {given.seed}. Intervals are 95%."
    )
    metrics = {f"holdout_{key}": value for key, value in result.holdout}
    return job.publish(
        result, subtitle, details, metrics, [_entry(measure, _row(measure, trial)) for trial in trials], measure
    )


def _search(job: Job, given: SweepSpec, objective: Objective, optimiser: Optimiser) -> list[Trial]:
    assert given.trials
    schedule, measure = job.schedule, value_name(objective.measure)
    search = Search(schedule, objective, optimiser, given.pairs, given.in_flight, given.prune)
    job.tracker.start()
    with progress_bar("Searching", total := given.trials, "trials") as show:

        def report(trial: Trial) -> None:
            job.tracker.log_child(_entry(measure, _row(measure, trial)))
            show(done := trial.number + 1)
            schedule.seconds_to_come = schedule.worker_seconds * (total / done - 1)

        return search.run(given.trials, report)


def _holdout_means(job: Job, objective: Objective, holdout: Holdout, pairs: int) -> dict[str, dict[str, float]]:
    means = {}
    for title, candidate in {"best": holdout.chosen, "default": holdout.default}.items():
        series = {fixture.series: pairs for fixture in objective.fixtures(candidate, "holdout")}
        means[title] = means_by_agent(job.schedule.log, series).get(candidate.entrant.label, {})
    return {title: own for title, own in means.items() if own}


def _holdout_result(holdout: Holdout) -> HoldoutResult:
    default, gain = holdout.default_value, holdout.gain
    return HoldoutResult(
        best=holdout.chosen_value.value,
        default=default.value if default else None,
        gain=gain.value if gain else None,
        gain_low=gain.low if gain else None,
        gain_high=gain.high if gain else None,
    )


def _row(measure: str, trial: Trial) -> dict[str, Any]:
    row = {"trial": trial.number, "state": trial.state.name.lower(), "pairs": trial.pairs, measure: trial.value}
    return row | {f"params.{key}": value for key, value in trial.params.items()}


def _entry(measure: str, row: Mapping[str, Any]) -> Entry:
    """From a row of trials.csv, which may have been read back as text."""
    params = {key.removeprefix("params."): value for key, value in row.items() if key.startswith("params.")}
    key = measure if row["state"] == "complete" else f"{measure}_when_pruned"
    value = None if row[measure] in (None, "") else float(row[measure])
    return Entry(f"trial {row['trial']}", params, {key: value, "pairs": float(row["pairs"])}, {"state": row["state"]})


def _save_best(job: Job, objective: Objective, chosen: Finalist) -> Best:
    player, scenarios = chosen.candidate.entrant.player, chosen.candidate.scenarios
    written = [scenario.written for scenario in scenarios]
    saved = {"game": player.game, "agent": player.agent, "params": player.values}
    job.run.write("best.yaml", to_yaml(saved | ({"scenarios": written} if scenarios != objective.scenarios else {})))
    return Best(
        agent=_usable(job, str(player)),
        params=chosen.trial.params,
        trial=chosen.trial.number,
        scenarios=[_usable(job, one) for one in written],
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
    return only_growing("trials", "pick_pairs", "holdout_pairs")(old, new) or reordered


JOB = JobType("sweep", SweepSpec, resolve, run, SweepResult, _change)
