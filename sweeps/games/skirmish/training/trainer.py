"""The steps that make one model, each of which keeps what the run's folder has already."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from .....agents.model_files import FILE_NAME, SavedModel, load_model
from .....agents.skirmish.own_inputs import load_inputs
from .....agents.skirmish.relational_net import INPUTS_NAME
from .....sim.errors import InputError
from .....sim.kernel import Record
from ....jobs.job import Job
from ....play.entrants import entrant
from ....play.fixture import Entrant, NamedScenario
from ....search.space import Space
from ....specs.entries import AgentEntry
from ....store.files import write_whole
from ..specs import TrainSpec
from .examples import Examples, choose_neighbours, describer
from .labelling import Recipe, label_positions
from .lessons import Curves, Lesson
from .rollouts import Rollouts

POSITIONS, CHECKPOINT = "positions", "checkpoint.pt"


@dataclass(frozen=True)
class Training:
    """A resolved spec."""

    spec: TrainSpec
    pairs: int  # of the gauntlet
    lesson: Lesson  # of the first model
    entrants: list[Entrant]  # whose matches give its positions
    scripts: list[Entrant]  # who play its rollouts
    opponents: list[Entrant]
    scenarios: list[NamedScenario]
    exploiter: Entrant  # the script that self-play tunes against its nets
    exploiter_space: Space

    @property
    def worlds(self) -> dict[str, Record]:
        return {scenario.label: scenario.definition.world() for scenario in self.scenarios}


@dataclass(frozen=True)
class Trained:
    model: SavedModel
    path: Path
    entrant: Entrant  # `tree` with the model
    params: dict[str, str]  # with which a user plays it


class Trainer:
    def __init__(self, job: Job, training: Training) -> None:
        self._job, self._training, self._spec = job, training, training.spec
        self.inputs = load_inputs(training.spec.inputs or "")

    def learn_from_scripts(self, path: Path) -> tuple[SavedModel, Curves]:
        spec, training, folder = self._spec, self._training, self._job.run.folder
        rollouts = Rollouts([*product(training.scripts, training.scripts)], spec.rollouts)
        players = training.entrants, training.entrants
        recipe = Recipe("train", spec.seed, spec.matches, spec.moments, spec.variants, players, rollouts)
        label_positions(self._job, recipe, training.scenarios, folder / POSITIONS, "Labelling")
        return self.learn(training.lesson, [folder / POSITIONS], folder / CHECKPOINT, path)

    def learn(
        self, lesson: Lesson, positions: Sequence[Path], checkpoint: Path, path: Path
    ) -> tuple[SavedModel, Curves]:
        """A model that is at `path` already stays, since stored matches were played by those very bytes."""
        stored = self._stored(path)

        def examples() -> Examples:
            return Examples(positions, self._training.worlds, describer(lesson.kind, self.inputs, lesson.is_relative))

        if lesson.kind == "knn":
            return stored or choose_neighbours(examples(), self._spec.examples, lesson.seed), {}
        from .fitting import fit, stored_curves

        if stored and (curves := stored_curves(checkpoint)):
            return stored, curves
        model, curves = fit(lesson, examples(), checkpoint, self._job.may_use_gpu)
        if self.inputs:
            model = replace(model, arrays={**model.arrays, INPUTS_NAME: np.array(self.inputs.name)})
        return stored or model, curves

    def keep(self, model: SavedModel, path: Path, label: str) -> Trained:
        """Write the model to the run, and hand it to the workers."""
        spec, run = self._spec, self._job.run
        if not self._read(path):
            write_whole(path, model.to_bytes())
        params = {"rater": "knn" if spec.kind == "knn" else "net", "model": str(path)}
        params |= {"inputs": str(run.folder / spec.inputs)} if spec.inputs else {}
        params |= {"rules": spec.self_play.rules} if spec.self_play else {}
        player = entrant(spec.game, AgentEntry(name=label, agent="tree", params=params))
        assert player.files
        player.files.write(run.folder)
        self._job.pinned.append(player.files)
        return Trained(model, path, player, params)

    def _stored(self, path: Path) -> SavedModel | None:
        """Today's fit cannot make a model of format 1 again, so a damaged one is taken from the gauntlet's copy."""
        given = {files.folder for files in self._job.pinned}
        for copy in sorted(self._job.run.folder.glob(f"files/*/{FILE_NAME}")) if not self._read(path) else ():
            if f"files/{copy.parent.name}" not in given and (model := self._read(copy)) and model.format == 1:
                write_whole(path, copy.read_bytes())
        return self._read(path)

    def _read(self, path: Path) -> SavedModel | None:
        with suppress(InputError):
            return load_model(str(path), {}, [self._spec.kind])
        return None
