from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ....agents.agent import load_game, player
from ....agents.model_files import FILE_NAME, SavedModel, load_model
from ....agents.skirmish.own_inputs import load_inputs
from ....agents.skirmish.raters import SHIPPED, model_bytes
from ....agents.skirmish.relational_net import Shape, upgraded
from ....agents.skirmish.relations import INPUT_COUNT
from ....agents.skirmish.rollouts import SCRIPTS
from ....sim.kernel import cache_root
from ....sim.notation import format_call
from ...jobs.job import Job
from ...jobs.launch import JobType, launch, with_options
from ...jobs.ranking import RankingResult, children_of, publish_ranking
from ...jobs.reader import SpecReader
from ...play.entrants import entrant, pin_function
from ...play.fixture import Entrant, NamedScenario
from ...play.runners import runner_of
from ...ratings.round_robin import RoundRobin
from ...report.blocks import Answer, Block, Plot, Text
from ...report.cells import score_cell
from ...report.figures import picture
from ...report.standings import score_of_row
from ...search.objective import Objective
from ...search.space import build_space
from ...specs.settings import Settings
from ...specs.source import SpecSource
from ...store.changes import only_growing
from ...store.files import write_whole
from ...tracking.models import register
from ...tracking.versions import MODEL_FOLDER
from .specs import (
    RELATIONAL_SCENARIOS,
    USUAL_AGENTS,
    USUAL_ARMY_LAYERS,
    USUAL_OPPONENTS,
    USUAL_SCRIPTS,
    USUAL_UNIT_LAYERS,
    TrainSpec,
)
from .training.accuracy import measure_accuracy
from .training.lessons import Curves, Lesson
from .training.position_log import count_positions
from .training.report import curves_plot, elo_cell, elo_plot, gauntlet_table, generations_table
from .training.self_play import Generation, SelfPlay
from .training.trainer import POSITIONS, Trained, Trainer, Training

_LABEL, _BEST = "new model", "best"
_OWN_LABELS = (_LABEL, "generation ", "exploiter ")


class TrainResult(RankingResult):
    model: str  # usable as tree(rater=net, model=…); after self-play, the best generation
    model_uri: str | None = None  # the same in MLflow's registry, if that could be reached
    positions: int
    rmse: dict[str, float] = {}  # not after self-play, whose labels rest on the nets' own forecasts
    epochs: int
    generations: list[Generation] = []


@with_options(TrainSpec, Settings)
def train(spec: SpecSource = None, **options: Any) -> TrainResult:
    """Label positions by rollouts, train a rating net on them, play it in a gauntlet, and register it in MLflow.

    With `generations`, the net then improves by playing against itself.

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
    reader.use_agents(game, ["tree", *["tactics"] * bool(given.generations)])
    entrants = reader.entrants(game, "agents", given.agents or USUAL_AGENTS)
    scripts = reader.entrants(game, "scripts", given.scripts or USUAL_SCRIPTS)
    opponents = reader.entrants(game, "opponents", given.opponents or USUAL_OPPONENTS)
    if taken := [opponent.label for opponent in opponents if opponent.label.startswith(_OWN_LABELS)]:
        raise reader.error(f"the name {taken[0]!r} is kept for what this job trains.", "opponents")
    # The threat matrix knows nothing of a unit's type, so it cannot learn from armies that are drawn.
    usual = RELATIONAL_SCENARIOS if given.kind == "relational" else game.default_scenarios
    scenarios = reader.scenarios(game, given.scenarios or usual)
    if given.self_play:
        with reader.blaming("self_play", "rules"):
            player(game.name, "tree", {"rules": given.self_play.rules})
    given = given.model_copy(
        update={"inputs": _pin_inputs(reader, given, scenarios), "start_from": _pin_start(reader, given)}
    )
    exploiter = entrant(game.name, "tactics")
    space = build_space(reader, Objective(exploiter.player, opponents, scenarios, "margin", given.seed), None)
    spec = reader.resolved(
        agents=entrants,
        scripts=[one.label if one.label == str(one.player) in SCRIPTS else one for one in scripts],
        opponents=opponents,
        scenarios=scenarios,
        **given.model_dump(
            mode="json", include={"epochs", "pairs", "registered_as", "self_play", "inputs", "start_from"}
        ),
    )
    lesson = _lesson(reader, given)
    return spec, Training(given, spec["pairs"], lesson, entrants, scripts, opponents, scenarios, exploiter, space)


def _pin_inputs(reader: SpecReader, given: TrainSpec, scenarios: Sequence[NamedScenario]) -> str | None:
    if not given.inputs:
        return None
    with reader.blaming("inputs"):
        files, written = pin_function(given.inputs, reader.folder("inputs"))
        if own := load_inputs(written):
            # One match on each scenario finds most faults now, and not after all the labelling.
            script = player(given.game, "focus-fire")
            for scenario in scenarios:
                played = runner_of(scenario).record(script.bind(), script.bind(), 0)
                own.try_on(played.states[:: len(played.states) // 100 + 1], played.world)
    reader.pin(files)
    return written


def _pin_start(reader: SpecReader, given: TrainSpec) -> str | None:
    """A shipped model is copied too, since a later Tiltyard may ship another."""
    if not given.start_from:
        return None
    with reader.blaming("start_from"):
        files = reader.finder.pin_model(
            str(SHIPPED.get(given.start_from, given.start_from)), reader.folder("start_from")
        )
    reader.pin(files)
    return files.written(FILE_NAME)


def _lesson(reader: SpecReader, given: TrainSpec) -> Lesson:
    shape = Shape(tuple(given.unit_layers or USUAL_UNIT_LAYERS), tuple(given.army_layers or USUAL_ARMY_LAYERS))
    start: SavedModel | None = None
    if given.start_from:
        with reader.blaming("start_from"):
            start = load_model(str(cache_root() / given.start_from), {}, [given.kind])
            shape = Shape.of(upgraded(start)) if given.kind == "relational" else shape
            model_bytes(start, load_inputs(given.inputs or "") if shape.inputs > INPUT_COUNT else None)
    for key, widths in (("unit_layers", shape.unit), ("army_layers", shape.army)):
        if getattr(given, key) not in (None, [*widths]):
            raise reader.error(f"a net keeps its shape, and the one in `start_from` has {[*widths]}.", key)
    assert given.epochs
    fitting = given.optimiser, given.learning_rate, given.epochs, given.patience
    return Lesson("Training", given.kind, shape.unit, shape.army, start, *fitting, given.seed)


def run(job: Job, training: Training) -> TrainResult:
    if training.spec.generations:
        return _run_self_play(job, training, training.spec.generations)
    trainer, path = Trainer(job, training), job.run.folder / MODEL_FOLDER / FILE_NAME
    model, curves = trainer.learn_from_scripts(path)
    trained = trainer.keep(model, path, _LABEL)
    worlds = [*training.worlds.values()]
    accuracy = measure_accuracy(job.run.folder / POSITIONS, worlds, model_bytes(model, trainer.inputs))
    rmse = {name: error.value for name, error in accuracy.rmse().items()}
    caption = (
        "Forecasts against what happened, on positions that training never saw. A perfect rater follows the grey line."
    )
    calibration = Plot("Calibration", accuracy.draw_calibration, caption, (9, 3.2))
    job.run.write("calibration.png", picture(calibration, "png"))
    finding = (
        f"The model typically misses a match's final margin by {rmse['net']:.2f}. Going by the margin so far misses "
        f"it by {rmse['margin']:.2f}."
    )
    result = _try_out(job, training, trained, [], curves, finding, [accuracy.table(), calibration], rmse=rmse)
    _register(job, training, result, {f"{name}_rmse": values for name, values in curves.items()})
    return result


def _run_self_play(job: Job, training: Training, generations: int) -> TrainResult:
    lineage = SelfPlay(job, training).run(generations)
    write_whole(job.run.folder / MODEL_FOLDER / FILE_NAME, lineage.best.path.read_bytes())
    rows = lineage.generations
    best = [row for row in rows if row.kept][-1]
    finding = f"It is generation {best.number} of {len(rows)}, and {elo_cell(best)} Elo stronger than the first."
    finding = finding if best.verdict else "It is the first generation, since no later one was shown to be stronger."
    blocks = generations_table(rows, training.pairs * len(training.scenarios)), elo_plot(rows)
    result = _try_out(job, training, lineage.best, lineage.rivals, lineage.curves, finding, blocks, generations=rows)
    _register(
        job, training, result, {key: [getattr(row, key) for row in rows] for key in ("elo", "elo_low", "elo_high")}
    )
    return result


def _try_out(
    job: Job,
    training: Training,
    trained: Trained,
    rivals: Sequence[Entrant],
    curves: Curves,
    finding: str,
    blocks: Sequence[Block],
    **fields: Any,
) -> TrainResult:
    """Play the gauntlet, and publish the run. Of the blocks, the first goes into the summary."""
    given, label, scenarios = training.spec, trained.entrant.label, training.scenarios
    gauntlet = RoundRobin(
        [trained.entrant, *training.opponents, *rivals], scenarios, training.pairs, given.seed, {label}
    )
    board = gauntlet.play(job.schedule, job.live.offer_board)
    positions, epochs = count_positions(job.run.folder), len(curves.get("training", ()))
    result = TrainResult(**dict(board), model=str(trained.path), positions=positions, epochs=epochs, **fields)
    subtitle = (
        f"A {given.kind} model from {result.positions:,} positions on {', '.join(one.label for one in scenarios)}, "
        f"from seed {given.seed}. Its gauntlet has {training.pairs:,} pairs for each opponent and scenario."
    )
    score = score_cell(score_of_row(next(row for row in board.leaderboard if row.agent == label)))
    table = gauntlet_table(job, gauntlet, label, board.withdrawn)
    return publish_ranking(
        job,
        result,
        subtitle,
        answer=Answer(f"With the new model, the tree search scores {score} against its opponents. {finding}"),
        margin=load_game(given.game).margin,
        children=children_of(board, {one.label: str(one.player) for one in gauntlet.entrants}),
        findings=[blocks[0], table, Text(f"To play the new model: {format_call('tree', trained.params)}")],
        extras=[*blocks[1:], *([curves_plot(curves)] if curves else [])],
        metrics={f"rmse_{name}": value for name, value in result.rmse.items()},
    )


def _register(job: Job, training: Training, result: TrainResult, curves: Curves) -> None:
    if not (result.mlflow_run_id and (name := training.spec.registered_as)):
        return
    models = [Path(one.model).parent.name for one in result.generations] or [MODEL_FOLDER]
    chosen, alias = Path(result.model).parent.name, _BEST if result.generations else None
    if uris := register(job.run, result.mlflow_run_id, name, curves, models, chosen, alias):
        result.model_uri = uris[chosen]
        for generation, uri in zip(result.generations, uris.values(), strict=False):
            generation.model_uri = uri
        also = f" and as models:/{name}@{alias}" if alias else ""
        numbers = ", ".join(uri.rpartition("/")[2] for uri in uris.values())
        versions = f" The generations are the versions {numbers}." if alias else ""
        result.summary.append(registered := Text(f"MLflow has it as {result.model_uri}{also}.{versions}"))
        job.add_to_report(registered)


def _change(old: Mapping[str, Any], new: Mapping[str, Any]) -> str | None:
    if "generations" in new and "generations" not in old:
        return "it began without generations. To go on from its net, give that as --start-from"
    return only_growing("pairs", "generations")(old, new)


JOB = JobType("train", TrainSpec, resolve, run, TrainResult, _change)
