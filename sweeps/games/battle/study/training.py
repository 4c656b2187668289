"""The work that the actors do: whole runs of a learner, and matches in which the enemy is observed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import optuna
from numpy.typing import NDArray

from .....agents.agent import Player, player
from .....agents.battle.adaptive import bind_adaptive, sightings
from .....agents.battle.formation import LEARNED, FormationParameters
from .....agents.battle.learner import LEAST_WEIGHT, NORMAL_RATE, Rate, WeightLearner, values_of
from .....agents.battle.models import Models, OpponentModel
from .....sim.battle import GAME
from .....sim.dice import match_seeds, seed_stream
from .....sim.match import BoundAgent, MatchRunner
from .settings import SCENARIO, SETTLED

type Outcome = dict[str, Any]


def settled(formation: FormationParameters) -> FormationParameters:
    return formation.model_copy(update=SETTLED)


def one_model(opening: FormationParameters, response: FormationParameters) -> Models:
    """Models with which `adaptive` switches to the same response against anyone."""
    return Models(
        opening=opening, opponents={"": OpponentModel(mean=(0, 0, 0), deviation=(1, 1, 1), formation=response)}
    )


@dataclass(frozen=True)
class Arena:
    """An opponent and a stream of seeds. With an `opening`, formations are switched to, as `adaptive` does."""

    opponent: str
    seed: int
    purpose: str
    opening: FormationParameters | None = None

    @cached_property
    def runner(self) -> MatchRunner:
        return GAME.runner(SCENARIO)

    @cached_property
    def opposing_seat(self) -> BoundAgent:
        return player(GAME.name, self.opponent).bind()

    def seeds(self, games: range) -> NDArray[np.int64]:
        return match_seeds(seed_stream(self.seed, self.purpose, SCENARIO), games)

    def own_seed(self) -> int:
        return seed_stream(self.seed, self.purpose, "learner") % 2**32

    def fitness(self, formation: FormationParameters, games: range) -> float:
        """The mean margin. Sides alternate from game to game."""
        if self.opening:
            bound = bind_adaptive(one_model(self.opening, formation))
        else:
            bound = Player(GAME.name, "formation", formation).bind()
        seeds, second = self.seeds(games), np.array(games) % 2 == 1
        total = self.runner.play(bound, self.opposing_seat, seeds[~second])["margin"].sum()
        return float(total - self.runner.play(self.opposing_seat, bound, seeds[second])["margin"].sum()) / len(games)


@dataclass(frozen=True)
class WeightRun:
    arena: Arena
    games: int
    rate: Rate = NORMAL_RATE
    weights: Mapping[str, list[float]] | None = None  # to start from
    floor: float = LEAST_WEIGHT

    def __call__(self) -> Outcome:
        learner, history = WeightLearner(self.rate, np.random.default_rng(self.arena.own_seed()), self.floor), []
        learner.weights |= {name: np.array(weights) for name, weights in (self.weights or {}).items()}
        for game in range(self.games):
            formation = settled(learner.propose())
            history.append(self.arena.fitness(formation, range(game, game + 1)))
            learner.learn(formation, history[-1])
        weights = {name: weights.tolist() for name, weights in learner.weights.items()}
        return {"formation": settled(learner.favourite()).model_dump(), "fitness": history, "weights": weights}


def matches_per_trial(budget: int) -> int:
    """A larger budget buys both more trials and surer ones: 4, 12 and 40 matches at 200, 2,000 and 20,000."""
    return 2 * max(round(math.sqrt(budget / 50)), 1)


@dataclass(frozen=True)
class SamplerRun:
    """Optuna with no pruning, so that it plays no more than the budget. All trials meet the same seeds."""

    arena: Arena
    budget: int
    sampler: Literal["random", "tpe"]

    def __call__(self) -> Outcome:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler if self.sampler == "tpe" else optuna.samplers.RandomSampler
        study = optuna.create_study(direction="maximize", sampler=sampler(seed=self.arena.own_seed()))
        if self.arena.opening:
            study.enqueue_trial(self.arena.opening.model_dump(include=set(LEARNED)))
        games = range(matches_per_trial(self.budget))
        study.optimize(lambda trial: self.arena.fitness(_suggest(trial), games), self.budget // len(games))
        return {"formation": study.best_params | SETTLED}


def _suggest(trial: optuna.Trial) -> FormationParameters:
    for name in LEARNED:
        if isinstance(values := values_of(name), range):
            trial.suggest_int(name, values[0], values[-1])
        else:
            trial.suggest_categorical(name, values)
    return settled(FormationParameters(**trial.params))


@dataclass(frozen=True)
class Watch:
    arena: Arena
    models: Models
    games: int

    def __call__(self) -> Outcome:
        seen = sightings(self.arena.runner, self.models, self.arena.opposing_seat, self.arena.seeds(range(self.games)))
        return {"features": seen["features"].tolist(), "models": seen["model"].tolist()}
