from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from ...agents.model_files import FILE_NAME, SavedModel
from ...sim.kernel import Record
from ...sim.notation import format_call
from ..files import write_whole
from ..job import Job, start_job
from ..options import Options
from ..ranking import RankingResult, publish_ranking
from ..report.blocks import Block, Cell, Plot, Table, Text
from ..report.cells import estimate_cell, score_cell
from ..report.page import picture
from ..round_robin import RoundRobin
from ..run import all_but
from ..spec import AgentEntry, Entrant, Spec, SpecSource, Venue, entrant
from ..stats.intervals import mean_of, score_of
from ..training.accuracy import Accuracy, measure_accuracy
from ..training.examples import choose_neighbours, load_examples
from ..training.generation import generate
from ..training.registry import MODEL_FOLDER, register
from ..training.settings import USUAL_AGENTS, USUAL_OPPONENTS, TrainSpec

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LABEL = "new model"


class TrainResult(RankingResult):
    model: str  # usable as tree(rater=net, model=…)
    model_uri: str | None = None  # the same in MLflow's registry, if that could be reached
    positions: int
    rmse: dict[str, float]
    epochs: int


def train(
    spec: SpecSource = None,
    *,
    game: str | None = None,
    kind: str | None = None,
    agents: Sequence[str | Mapping[str, Any]] | None = None,
    scenarios: Sequence[str | Mapping[str, str]] | None = None,
    matches: int | None = None,
    epochs: int | None = None,
    pairs: int | None = None,
    timeout: float | None = None,
    **options: Unpack[Options],
) -> TrainResult:
    """Label positions by rollouts, train a rater on them, and play it in a gauntlet. Arguments override the spec."""
    flags = {"game": game, "kind": kind, "agents": agents, "scenarios": scenarios, "matches": matches, "epochs": epochs}
    source = Spec(spec, options.get("home"), **flags, pairs=pairs, timeout=timeout, seed=options.get("seed"))
    given = source.validate(TrainSpec).with_defaults()
    played = source.game(given.game)
    entrants = source.entrants(played, "agents", given.agents or USUAL_AGENTS)
    opponents = source.entrants(played, "opponents", given.opponents or USUAL_OPPONENTS)
    if _LABEL in (opponent.label for opponent in opponents):
        raise source.document.error(f"the name {_LABEL!r} is kept for what this job trains.", "opponents")
    venues = source.venues(played, given.scenarios)
    worlds = {venue.label: venue.scenario.world() for venue in venues}
    with source.blaming("matches"):
        given.check_size(worlds.values())
    named: dict[str, Sequence[Entrant | Venue]] = {"agents": entrants, "opponents": opponents, "scenarios": venues}
    resolved = given.model_dump(mode="json") | {key: [one.resolved() for one in some] for key, some in named.items()}
    with start_job("train", resolved, options, played, source.copies, all_but("pairs")) as job:
        generate(job, given, venues, entrants)
        model, curves = _learn(job, given, worlds, use_gpu=options.get("device") != "cpu")
        accuracy = measure_accuracy(job.run, [*worlds.values()], model)
        params, trained = _keep(job, given, model)
        gauntlet = RoundRobin([trained, *opponents], venues, given.pairs, given.seed, {_LABEL})
        result = _try_out(job, given, gauntlet, params, accuracy, curves)
        if result.mlflow_run_id and given.registered_as:
            result.model_uri = register(job.run, result.mlflow_run_id, given.registered_as, curves)
        if result.model_uri:
            result.summary.append(Text(f"MLflow has it as {result.model_uri}."))
        return result


def _learn(
    job: Job, given: TrainSpec, worlds: Mapping[str, Record], use_gpu: bool
) -> tuple[SavedModel, dict[str, list[float]]]:
    training, validation = load_examples(job.run, worlds, given.kind)
    if given.kind == "knn":
        return choose_neighbours(training, given.examples, given.seed), {}
    from ..training.fitting import fit

    return fit(job.run, given, training, validation, use_gpu)


def _keep(job: Job, given: TrainSpec, model: SavedModel) -> tuple[dict[str, str], Entrant]:
    """Write the model to the run. Returns the parameters with which `tree` plays it, and that player."""
    path = job.run.folder / MODEL_FOLDER / FILE_NAME
    # Matches already stored were played by these very bytes.
    if not path.exists():
        write_whole(path, model.to_bytes())
    params = {"rater": "knn" if given.kind == "knn" else "net", "model": str(path)}
    trained = entrant(given.game, AgentEntry(name=_LABEL, agent="tree", params=params))
    assert trained.copy
    trained.copy.write(job.run.folder)
    job.copies.append(trained.copy)
    return params, trained


def _try_out(
    job: Job,
    given: TrainSpec,
    gauntlet: RoundRobin,
    params: Mapping[str, str],
    accuracy: Accuracy,
    curves: Mapping[str, Sequence[float]],
) -> TrainResult:
    board = gauntlet.play(job.schedule)
    rmse = {name: error.value for name, error in accuracy.rmse().items()}
    epochs = len(curves.get("training", ()))
    result = TrainResult(**dict(board), model=params["model"], positions=accuracy.positions, rmse=rmse, epochs=epochs)
    calibration = Plot("Calibration", accuracy.draw_calibration, "Held-out positions in twenty bins.", (9, 3.2))
    job.run.write("calibration.png", picture(calibration, "png"))
    plots: list[Block] = [calibration, *[Plot("Learning curves", partial(_draw_curves, curves))] * bool(curves)]
    headline: list[Block] = [
        _gauntlet_table(job, gauntlet),
        accuracy.table(),
        Text(f"To play it: {format_call('tree', params)}"),
    ]
    scenarios = ", ".join(venue.label for venue in gauntlet.venues)
    subtitle = (
        f"A {given.kind} model from {result.positions:,} positions on {scenarios}, "
        f"from seed {given.seed}. Its gauntlet has {given.pairs:,} side-swapped pairs for each opponent and scenario."
    )
    players = {one.label: str(one.player) for one in gauntlet.entrants}
    metrics = {f"rmse_{name}": value for name, value in rmse.items()}
    return publish_ranking(job, result, subtitle, players=players, extras=plots, findings=headline, metrics=metrics)


def _gauntlet_table(job: Job, gauntlet: RoundRobin) -> Table:
    rows: list[list[Cell | str]] = []
    for venue in gauntlet.venues:
        for fixture in gauntlet.fixtures(venue):
            series = fixture.series
            scores, margins = (job.schedule.log.for_first(series, key, gauntlet.pairs) for key in ("score", "margin"))
            opponent = series.second or ""
            if opponent == _LABEL:
                opponent, scores, margins = series.first, 1 - scores, -margins
            cells = score_cell(score_of(scores), shaded=True), estimate_cell(mean_of(margins), "+z.2f")
            rows.append([venue.label, opponent, *cells])
    return Table("The new model's gauntlet", ["scenario", "opponent", "score", "margin"], rows, text_columns=2)


def _draw_curves(curves: Mapping[str, Sequence[float]], figure: "Figure") -> None:
    axes = figure.subplots()
    for name, values in curves.items():
        axes.plot(range(1, len(values) + 1), values, ".-", label=f"{name} matches")
    axes.set(xlabel="epoch", ylabel="RMSE", ylim=0)
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.legend()
