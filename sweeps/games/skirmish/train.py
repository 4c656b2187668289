from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from ....agents.agent import load_game
from ....agents.model_files import FILE_NAME, SavedModel, load_model
from ....sim.errors import InputError
from ....sim.kernel import Record
from ....sim.notation import format_call
from ...jobs.job import Job
from ...jobs.launch import JobType, launch, with_options
from ...jobs.ranking import RankingResult, children_of, publish_ranking
from ...jobs.reader import SpecReader
from ...play.entrants import entrant
from ...play.fixture import Entrant, NamedScenario
from ...ratings.round_robin import RoundRobin
from ...report.blocks import Answer, Block, Cell, Plot, Table, Text
from ...report.cells import estimate_cell, score_cell
from ...report.figures import picture
from ...report.standings import score_of_row
from ...specs.entries import AgentEntry
from ...specs.settings import Settings
from ...specs.source import SpecSource
from ...stats.intervals import mean_of, score_of
from ...store.changes import only_growing
from ...store.files import write_whole
from ...tracking.models import register
from ...tracking.versions import MODEL_FOLDER
from .specs import USUAL_AGENTS, USUAL_OPPONENTS, TrainSpec
from .training.accuracy import Accuracy, measure_accuracy
from .training.examples import choose_neighbours, load_examples
from .training.generation import generate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LABEL = "new model"


class TrainResult(RankingResult):
    model: str  # usable as tree(rater=net, model=…)
    model_uri: str | None = None  # the same in MLflow's registry, if that could be reached
    positions: int
    rmse: dict[str, float]
    epochs: int


class Training(NamedTuple):
    spec: TrainSpec
    entrants: list[Entrant]  # whose matches give the positions
    opponents: list[Entrant]
    scenarios: list[NamedScenario]


@with_options(TrainSpec, Settings)
def train(spec: SpecSource = None, **options: Any) -> TrainResult:
    """Label positions by rollouts, train a rating net on them, play it in a gauntlet, and register it in MLflow.

    Args:
        spec: A YAML file or a dictionary. The other arguments override it.
        **options: The flags of the command.

    Returns:
        The model's path and URI, its error on unseen matches, and the gauntlet's leaderboard.

    Raises:
        InputError: The input is wrong. Nothing has been played or written.

    Example:
        >>> train({"opponents": ["random"]}, scenarios=["3v2"], matches=20, epochs=1, pairs=1).model_uri
        'models:/skirmish-relational/1'
    """
    return launch(JOB, spec, options)


def resolve(reader: SpecReader, given: TrainSpec) -> tuple[dict[str, Any], Training]:
    game, given = reader.built_in_game(given.game), given.with_defaults()
    reader.use_agents(game, ["tree", *given.scripts])
    entrants = reader.entrants(game, "agents", given.agents or USUAL_AGENTS)
    opponents = reader.entrants(game, "opponents", given.opponents or USUAL_OPPONENTS)
    if _LABEL in (opponent.label for opponent in opponents):
        raise reader.error(f"the name {_LABEL!r} is kept for what this job trains.", "opponents")
    scenarios = reader.scenarios(game, given.scenarios)
    with reader.blaming("matches"):
        given.check_size(scenario.definition.world() for scenario in scenarios)
    spec = reader.resolved(
        agents=entrants,
        opponents=opponents,
        scenarios=scenarios,
        epochs=given.epochs,
        registered_as=given.registered_as,
    )
    return spec, Training(given, entrants, opponents, scenarios)


def run(job: Job, training: Training) -> TrainResult:
    given, entrants, opponents, scenarios = training
    worlds = {scenario.label: scenario.definition.world() for scenario in scenarios}
    generate(job, given, scenarios, entrants)
    model, curves = _learn(job, given, worlds, use_gpu=job.may_use_gpu)
    accuracy = measure_accuracy(job.run, [*worlds.values()], model)
    params, trained = _keep(job, given, model)
    gauntlet = RoundRobin([trained, *opponents], scenarios, given.pairs, given.seed, {_LABEL})
    result = _try_out(job, given, gauntlet, params, accuracy, curves)
    if result.mlflow_run_id and given.registered_as:
        errors = {f"{name}_rmse": values for name, values in curves.items()}
        result.model_uri = register(job.run, result.mlflow_run_id, given.registered_as, errors)
    if result.model_uri:
        result.summary.append(registered := Text(f"MLflow has it as {result.model_uri}."))
        job.add_to_report(registered)
    return result


def _learn(
    job: Job, given: TrainSpec, worlds: Mapping[str, Record], use_gpu: bool
) -> tuple[SavedModel, dict[str, list[float]]]:
    training, validation = load_examples(job.run, worlds, given.kind)
    if given.kind == "knn":
        return choose_neighbours(training, given.examples, given.seed), {}
    from .training.fitting import fit

    return fit(job.run, given, training, validation, use_gpu)


def _keep(job: Job, given: TrainSpec, model: SavedModel) -> tuple[dict[str, str], Entrant]:
    """Write the model to the run. Returns the parameters with which `tree` plays it, and that player."""
    path = job.run.folder / MODEL_FOLDER / FILE_NAME
    try:
        load_model(str(path), {}, [model.kind])  # the matches already stored were played by these very bytes
    except InputError:
        write_whole(path, model.to_bytes())
    params = {"rater": "knn" if given.kind == "knn" else "net", "model": str(path)}
    trained = entrant(given.game, AgentEntry(name=_LABEL, agent="tree", params=params))
    assert trained.files
    trained.files.write(job.run.folder)
    job.pinned.append(trained.files)
    return params, trained


def _try_out(
    job: Job,
    given: TrainSpec,
    gauntlet: RoundRobin,
    params: Mapping[str, str],
    accuracy: Accuracy,
    curves: Mapping[str, Sequence[float]],
) -> TrainResult:
    board = gauntlet.play(job.schedule, job.live.offer_board)
    rmse = {name: error.value for name, error in accuracy.rmse().items()}
    epochs = len(curves.get("training", ()))
    result = TrainResult(**dict(board), model=params["model"], positions=accuracy.positions, rmse=rmse, epochs=epochs)
    calibration = Plot(
        "Calibration",
        accuracy.draw_calibration,
        "Forecasts against what happened, on positions that training never saw. A perfect rater follows the grey line.",
        (9, 3.2),
    )
    job.run.write("calibration.png", picture(calibration, "png"))
    plots: list[Block] = [calibration]
    if curves:
        plots.append(
            Plot("Learning curves", partial(_draw_curves, curves), "The error after each pass over the positions.")
        )
    headline: list[Block] = [
        _gauntlet_table(job, gauntlet, board.withdrawn),
        accuracy.table(),
        Text(f"To play it: {format_call('tree', params)}"),
    ]
    scenarios = ", ".join(scenario.label for scenario in gauntlet.scenarios)
    subtitle = (
        f"A {given.kind} model from {result.positions:,} positions on {scenarios}, "
        f"from seed {given.seed}. Its gauntlet has {given.pairs:,} side-swapped pairs for each opponent and scenario."
    )
    own = next(row for row in board.leaderboard if row.agent == _LABEL)
    answer = Answer(
        f"With the new model, the tree search scores {score_cell(score_of_row(own))} against its opponents. The model "
        f"typically misses a match's final margin by {rmse['net']:.2f}. Going by the margin so far misses it by "
        f"{rmse['margin']:.2f}."
    )
    return publish_ranking(
        job,
        result,
        subtitle,
        answer=answer,
        margin=load_game(given.game).margin,
        children=children_of(board, {one.label: str(one.player) for one in gauntlet.entrants}),
        findings=headline,
        extras=plots,
        metrics={f"rmse_{name}": value for name, value in rmse.items()},
    )


def _gauntlet_table(job: Job, gauntlet: RoundRobin, withdrawn: Sequence[str]) -> Table:
    rows: list[list[Cell | str]] = []
    for scenario in gauntlet.scenarios:
        for fixture in gauntlet.fixtures(scenario):
            series = fixture.series
            scores, margins = (
                job.schedule.log.for_first(series, key, range(gauntlet.pairs)) for key in ("score", "margin")
            )
            opponent = series.second or ""
            if opponent == _LABEL:
                opponent, scores, margins = series.first, 1 - scores, -margins
            if opponent not in withdrawn:
                cells = score_cell(score_of(scores), shaded=True), estimate_cell(mean_of(margins), "+z.2f")
                rows.append([scenario.label, opponent, *cells])
    return Table("The new model's gauntlet", ["scenario", "opponent", "score", "margin"], rows, text_columns=2)


def _draw_curves(curves: Mapping[str, Sequence[float]], figure: Figure) -> None:
    axes = figure.subplots()
    for name, values in curves.items():
        axes.plot(range(1, len(values) + 1), values, ".-", label=f"{name} matches")
    axes.set(xlabel="epoch", ylabel="RMSE", ylim=0)
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]


JOB = JobType("train", TrainSpec, resolve, run, TrainResult, only_growing("pairs"))
