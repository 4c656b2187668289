"""Generations of nets: each learns from the play of the best so far, and replaces it only if a test shows a gain."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from .....agents.model_files import FILE_NAME, SavedModel
from .....agents.skirmish.relational_net import Shape, upgraded
from .....agents.skirmish.relations import INPUT_COUNT
from ....jobs.duel import SequentialTest, play_until_decided
from ....jobs.job import Job
from ....play.fixture import Entrant, Fixture
from ....play.progress import console
from ....report.duel import Verdict
from ....search.objective import Objective
from ....search.stages import find_best
from ....specs.jobs import DuelSpec, SweepSpec
from ....stats.intervals import score_of
from ....stats.ratings import elo_of
from ....tracking.versions import MODEL_FOLDER
from .labelling import Recipe, label_positions
from .lessons import Curves
from .rollouts import Rollouts
from .trainer import CHECKPOINT, POSITIONS, Trained, Trainer, Training

GAIN_TO_FIND = 30  # in Elo, by the sequential test
OUTCOMES = {
    None: "the start",
    "stronger": "kept",
    "not-stronger": "dropped as no stronger",
    "undecided": "dropped as undecided",
}
_REMEMBERED = 3  # generations whose positions a fit uses


class Generation(BaseModel):
    number: int
    model: str
    model_uri: str | None = None
    kept: bool = True  # whether it became the best
    verdict: Verdict | None = None  # of its test against the best before it
    test_pairs: int = 0
    elo: float = 0  # over the first generation, on seeds that no test has used
    elo_low: float = 0
    elo_high: float = 0


@dataclass
class Lineage:
    best: Trained
    curves: Curves  # of the best one's fit
    rivals: list[Entrant]  # earlier bests and exploiters
    generations: list[Generation]


def positions_of(run_folder: Path, number: int) -> Path:
    return run_folder / "generations" / str(number) / POSITIONS


def model_of(run_folder: Path, number: int) -> Path:
    return run_folder / f"{MODEL_FOLDER}-{number}" / FILE_NAME


def _in_equal_shares(*groups: list[Entrant]) -> list[Entrant]:
    """Entrants to draw from, so that each group comes up equally often."""
    size = math.lcm(*filter(None, map(len, groups)))
    return [entrant for group in groups for entrant in group for _ in range(size // len(group))]


class SelfPlay:
    def __init__(self, job: Job, training: Training) -> None:
        assert training.spec.self_play
        self._job, self._training, self._trainer = job, training, Trainer(job, training)
        self._spec, self._settings = training.spec, training.spec.self_play

    def run(self, generations: int) -> Lineage:
        """Every step finds what it has stored, so a resumed run comes quickly to where it stopped."""
        path, start = model_of(self._job.run.folder, 1), self._training.lesson.start
        model, curves = (start, {}) if start and self._plays(start) else self._trainer.learn_from_scripts(path)
        first = self._trainer.keep(model, path, "generation 1")
        lineage = Lineage(first, curves, [], [Generation(number=1, model=str(path))])
        for number in range(2, generations + 1):
            if lineage.generations[-1].kept and self._settings.exploiter_matches:
                lineage.rivals.append(self._tune_exploiter(lineage.best.entrant, number - 1))
            new, curves = self._learn(lineage, number)
            lineage.generations.append(row := self._judge(new, lineage.best, first, number))
            console.print(f"Generation {number} is {OUTCOMES[row.verdict]}, after {row.test_pairs:,} pairs.")
            if row.kept:
                lineage.rivals.append(lineage.best.entrant)
                lineage.best, lineage.curves = new, curves
        return lineage

    def _plays(self, start: SavedModel) -> bool:
        """A model that is to gain inputs has to learn them first."""
        return not self._trainer.inputs or Shape.of(upgraded(start)).inputs > INPUT_COUNT

    def _tune_exploiter(self, target: Entrant, number: int) -> Entrant:
        training, label = self._training, f"exploiter {number}"
        objective = Objective(
            training.exploiter.player, [target], training.scenarios, "margin", self._spec.seed, f"{label} "
        )
        matches = max(self._settings.exploiter_matches, objective.matches_per_seed)
        search = SweepSpec.model_construct(sampler="auto", matches=matches, seed=self._spec.seed)
        (folder := positions_of(self._job.run.folder, number).parent).mkdir(parents=True, exist_ok=True)
        journal = folder / "exploiter.log"
        found = find_best(self._job.schedule, objective, training.exploiter_space, search, journal, lambda trial: None)
        return Entrant(label, found.candidate.entrant.player)

    def _learn(self, lineage: Lineage, number: int) -> tuple[Trained, Curves]:
        """The best and its opponent play on for a while from each position, and then the best forecasts the rest."""
        spec, settings, best, run = self._spec, self._settings, lineage.best.entrant, self._job.run
        rollouts = Rollouts([], 1, settings.horizon, judge=best)
        players = [best], _in_equal_shares([best], lineage.rivals, self._training.scripts)
        recipe = Recipe(
            f"generation {number}", spec.seed, settings.matches, settings.moments, spec.variants, players, rollouts
        )
        folders = [positions_of(run.folder, one) for one in range(2, number + 1)[-_REMEMBERED:]]
        label_positions(self._job, recipe, self._training.scenarios, folders[-1], f"Labelling for generation {number}")
        lesson = replace(
            self._training.lesson,
            title=f"Training generation {number}",
            start=lineage.best.model,
            epochs=settings.epochs,
            learning_rate=settings.learning_rate,
            has_single_rollouts=True,
        )
        path = model_of(run.folder, number)
        model, curves = self._trainer.learn(lesson, folders, folders[-1].with_name(CHECKPOINT), path)
        return self._trainer.keep(model, path, f"generation {number}"), curves

    def _judge(self, new: Trained, best: Trained, first: Trained, number: int) -> Generation:
        spec, scenarios, schedule = self._spec, self._training.scenarios, self._job.schedule

        def against(other: Trained, purpose: str) -> list[Fixture]:
            return [Fixture(scenario, new.entrant, other.entrant, spec.seed, purpose) for scenario in scenarios]

        pairs = range(self._training.pairs)
        most = max(self._settings.test_pairs, len(scenarios))
        test = SequentialTest(DuelSpec.model_construct(elo1=GAIN_TO_FIND, pairs=most))
        play_until_decided(self._job, against(best, f"test {number}"), test)
        self._job.live.clear()
        for fixture in (fixtures := against(first, "elo")):
            schedule.add(fixture, pairs)
        schedule.play_all(f"Rating generation {number}")
        scores = [schedule.log.for_first(fixture.series, "score", pairs) for fixture in fixtures]
        elo = elo_of(score_of(np.array(scores)), 2 * len(pairs) * len(scenarios))
        assert elo.low is not None and elo.high is not None
        return Generation(
            number=number,
            model=str(new.path),
            kept=test.verdict == "stronger",
            verdict=test.verdict,
            test_pairs=sum(test.counts),
            elo=elo.value,
            elo_low=elo.low,
            elo_high=elo.high,
        )
