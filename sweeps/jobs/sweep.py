from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any, NamedTuple

from optuna.trial import TrialState
from pydantic import BaseModel

from ...agents.agent import with_params
from ...sim.errors import InputError, unknown
from ...sim.notation import format_call, parse_call
from ..play.fixture import Entrant
from ..play.games import AnyGame
from ..report.cells import listed
from ..report.effects import effects_plot, effects_table
from ..report.exports import from_csv, to_csv
from ..report.search import finalists_table, holdout_details, holdout_summary, search_plots, sweep_answer, trials_so_far
from ..report.standings import means_tables
from ..search.effects import Effect, effects_at
from ..search.holdout import Holdout, hold_out
from ..search.objective import SCENARIO_PREFIX, Aim, Objective, value_name
from ..search.space import Space, build_space
from ..search.stages import Found, find_best
from ..search.trials import Trial
from ..specs.entries import AgentEntry, ScenarioEntry
from ..specs.jobs import MAX_SEARCH_MATCHES, MAX_TRIALS, SweepSpec
from ..specs.settings import Settings
from ..specs.source import SpecSource
from ..store.changes import only_growing
from ..store.files import to_yaml
from ..store.layout import Span
from ..store.means import means_by_agent, stem_and_sides
from ..tracking.entries import RANK_TAG, Entry
from .job import Job, JobResult
from .launch import JobType, launch, with_options
from .live import Standings
from .reader import SpecReader

_USUAL_TRIALS = 100
_MOST_RANKED = 20  # trials in MLflow, each of which costs a request
_TRIALS_FILE = "trials.csv"


class Sweep(NamedTuple):
    spec: SweepSpec
    objective: Objective
    space: Space
    margin: str  # what it measures in the game


class Best(BaseModel):
    agent: str  # usable as written
    params: dict[str, Any]
    trial: int | None  # None for the sampler auto, whose choice need not have been a trial
    scenarios: list[str]


class HoldoutResult(BaseModel):
    best: float
    default: float | None  # None, like the gain, if the defaults always fail
    gain: float | None
    gain_low: float | None  # None if every seed gave the same gain
    gain_high: float | None


class EffectResult(BaseModel):
    """What a parameter's best value gains over its worst, while the others are as chosen."""

    effect: float
    low: float
    high: float
    alike: list[Any]  # what is not shown to be worse than the chosen value: the ends of a range, or choices


class SweepResult(JobResult):
    objective: str
    matches: int | None = None  # before the holdout. A result of format 1 lacks it
    trials: int
    pruned: int
    search_seconds: float  # from the first batch sent to the last trial told
    busy: float | None  # the share of this call's search in which the workers had a batch to play
    best: Best
    holdout: HoldoutResult
    effects: dict[str, EffectResult] = {}
    statistics: dict[str, dict[str, float]] = {}  # the holdout's means, for `best` and `default`

    def stored_children(self) -> list[Entry]:
        return _children(self, from_csv(self.folder / _TRIALS_FILE))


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
        >>> result = sweep(agent="attack-move", opponents=["random"], scenarios=["3v2"], matches=40)
        >>> result.matches, [*result.best.params]
        (40, ['period'])
    """
    return launch(JOB, spec, options)


def resolve(reader: SpecReader, given: SweepSpec) -> tuple[dict[str, Any], Sweep]:
    game = reader.game(given.game)
    objective = _objective(reader, given, game)
    space = build_space(reader, objective, given.space)
    with reader.blaming("space"):
        if len({one.label for one in objective.candidate("", space.start).scenarios}) < len(objective.scenarios):
            raise InputError("with the searched values, two of the scenarios become the same.")
        most = min(len(space.grid(given.seed)) + 1, MAX_TRIALS) if given.sampler == "grid" else None
    sizes = _sizes(reader, given, objective, most)
    spec = reader.resolved(
        agent=Entrant("agent", objective.player),
        opponents=objective.opponents,
        scenarios=objective.scenarios,
        space=space.resolved(),
        objective=objective.measure,
        **sizes,
    )
    return spec, Sweep(given.model_copy(update=sizes), objective, space, game.margin)


def _sizes(reader: SpecReader, given: SweepSpec, objective: Objective, grid_points: int | None) -> dict[str, Any]:
    """The sampler, and how much each stage before the holdout plays."""
    sampler, per_seed = given.sampler or ("tpe" if given.trials else "auto"), objective.matches_per_seed
    pick_pairs, trials = given.pick_pairs or max(given.holdout_pairs // 4, 1), given.trials
    if sampler == "auto":
        if trials:
            raise reader.error("the sampler auto chooses its own number of trials. Give `matches`.", "trials")
        if (matches := given.matches or min(_USUAL_TRIALS * given.pairs * per_seed, MAX_SEARCH_MATCHES)) < per_seed:
            raise reader.error(f"one seed against every opponent on every scenario takes {per_seed}.", "matches")
        return {"sampler": sampler, "matches": matches}
    if given.matches:
        seeds = given.matches // per_seed
        pick_pairs = given.pick_pairs or max(min(pick_pairs, seeds // (4 * given.finalists)), 1)
        if (room := (seeds - pick_pairs * given.finalists) // given.pairs) < 1:
            least = (given.pairs + pick_pairs * given.finalists) * per_seed
            raise reader.error(f"one trial and the finalists take {least:,}.", "matches")
        trials = min(trials or room, room)
    trials = min(trials or grid_points or _USUAL_TRIALS, grid_points or MAX_TRIALS)
    return {"sampler": sampler, "trials": trials, "pick_pairs": pick_pairs}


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
    (entrant,) = reader.entrants(game, "agent", [agent.model_copy(update={"name": "agent"})])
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
    given, objective, space, margin = inputs
    schedule, measure, pairs = job.schedule, value_name(objective.measure), range(given.holdout_pairs)
    found = _search(job, inputs)
    holdout = hold_out(schedule, objective, found.candidate, pairs)
    effects = effects_at(found.model, found.params)
    best, rows = _save_best(job, objective, found), [_row(measure, trial) for trial in found.trials]
    job.run.write(_TRIALS_FILE, to_csv(rows))
    result = SweepResult(
        objective=objective.measure,
        statistics=_holdout_means(job, objective, holdout, len(pairs)),
        matches=sum(span.matches for part in schedule.log.parts for span in part.spans if _is_before_holdout(span)),
        trials=len(found.trials),
        pruned=sum(trial.state == TrialState.PRUNED for trial in found.trials),
        search_seconds=found.seconds,
        busy=found.busy,
        best=best,
        holdout=_holdout_result(holdout),
        effects={name: _effect_result(effect) for name, effect in effects.items()},
        summary=[
            sweep_answer(objective, holdout, {name: found.params[name] for name in effects or found.params}),
            effects_table(objective, found.params, effects),
            *holdout_summary(objective, holdout, schedule.log, pairs, best.agent, margin),
        ],
    )
    details = [
        *([effects_plot(objective, space, found.params, effects)] if effects else []),
        holdout_details(objective, holdout, schedule.log, pairs),
        *means_tables(result.statistics, ""),
        *([finalists_table(objective, found.finalists)] if found.finalists else []),
        *search_plots(measure, space, found.trials, has_shared_seeds=given.sampler != "auto"),
    ]
    against = f" against {listed([one.label for one in objective.opponents])}" if objective.opponents else ""
    subtitle = (
        f"A search for the best values of {Path(objective.player.agent).name}{against} on "
        f"{listed([one.label for one in objective.scenarios])}. The sampler {given.sampler} tried {result.trials:,} "
        f"sets of values in {result.matches:,} matches. The seed is {given.seed}."
    )
    metrics = {f"holdout_{key}": value for key, value in result.holdout}
    return job.publish(result, subtitle, details, metrics, _children(result, rows))


def _search(job: Job, inputs: Sweep) -> Found:
    given, objective, space, _ = inputs
    measure, trials = value_name(objective.measure), list[Trial]()

    def report(trial: Trial) -> None:
        trials.append(trial)
        job.tracker.log_child(_entry(measure, _row(measure, trial)))
        job.live.offer(lambda: Standings(*trials_so_far(objective, trials)))

    return find_best(job.schedule, objective, space, given, job.run.folder / "journal.log", report)


def _is_before_holdout(span: Span) -> bool:
    return span.series.purpose != "holdout"


def _effect_result(effect: Effect) -> EffectResult:
    value, low, high = astuple(effect.effect)
    return EffectResult(effect=value, low=low, high=high, alike=effect.alike)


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
    return Entry(
        f"trial {row['trial']}",
        params,
        {key: value, "pairs": float(row["pairs"])},
        {"state": row["state"]},
        is_minor=True,
    )


def _children(result: SweepResult, rows: Sequence[Mapping[str, Any]]) -> list[Entry]:
    """The choice comes first, then the best of the other trials. The sampler auto's choice need not be a trial."""
    measure = value_name(result.objective)
    entries = {entry.name: entry for entry in (_entry(measure, row) for row in rows)}
    chosen = "chosen" if result.best.trial is None else f"trial {result.best.trial}"
    values = {name: value for name, entry in entries.items() if (value := entry.metrics.get(measure)) is not None}
    others = sorted(
        values.keys() - {chosen}, key=lambda name: (-(entries[name].metrics["pairs"] or 0), -values[name], name)
    )
    entries.setdefault(chosen, Entry(chosen, result.best.params, {measure: result.holdout.best}))
    for place, name in enumerate([chosen, *others[: _MOST_RANKED - 1]], 1):
        rank = f"{place:02}" + " chosen" * (name == chosen)
        entries[name] = replace(entries[name], tags={**entries[name].tags, RANK_TAG: rank})
    return [*entries.values()]


def _save_best(job: Job, objective: Objective, chosen: Found) -> Best:
    player, scenarios = chosen.candidate.entrant.player, chosen.candidate.scenarios
    written = [scenario.written for scenario in scenarios]
    saved = {"game": player.game, "agent": player.agent, "params": player.values}
    job.run.write("best.yaml", to_yaml(saved | ({"scenarios": written} if scenarios != objective.scenarios else {})))
    return Best(
        agent=_usable(job, str(player)),
        params=chosen.params,
        trial=chosen.finalists[0].trial.number if chosen.finalists else None,
        scenarios=[_usable(job, one) for one in written],
    )


def _usable(job: Job, written: str) -> str:
    """From any working folder, also where it names one of the run's files."""
    name, arguments = parse_call(written)
    if models := {key: f"{job.run.folder}/{value}" for key, value in arguments.items() if value.startswith("files/")}:
        written = format_call(name, arguments | models)
    return f"{job.run.folder}/{written}" if written.startswith("files/") else written


def _change(old: Mapping[str, Any], new: Mapping[str, Any]) -> str | None:
    # The samplers draw in the order of the space.
    reordered = "space: its keys are in another order" if [*old["space"]] != [*new["space"]] else None
    return only_growing("matches", "trials", "pick_pairs", "holdout_pairs")(old, new) or reordered


JOB = JobType("sweep", SweepSpec, resolve, run, SweepResult, _change)
