import numpy as np
import pytest
from games.battle.field import Field, seat_of
from sklearn.naive_bayes import GaussianNB

from tiltyard.agents.battle.adaptive import bind_adaptive, sightings
from tiltyard.agents.battle.clusters import CLUSTERS
from tiltyard.agents.battle.formation import FormationParameters
from tiltyard.agents.battle.learner import LEAST_WEIGHT, WeightLearner, turning_point
from tiltyard.agents.battle.models import MODEL, Models, OpponentModel, classify, observe, shipped_models
from tiltyard.sim.battle import GAME
from tiltyard.sim.match import new_record


def test_an_update_is_the_number_of_values_times_fitness_over_the_rate():
    learner = WeightLearner(200, np.random.default_rng(0))
    learner.learn(FormationParameters(spacing=7, combat="hold"), 20)
    assert learner.weights["combat"].tolist() == [1, 1.5, 1, 1, 1]
    assert learner.weights["spacing"][:4].tolist() == [1, 1, 5.6, 1]
    learner.learn(FormationParameters(spacing=7, combat="hold"), -50)
    assert (learner.weights["combat"][1], learner.weights["spacing"][2]) == (0.25, LEAST_WEIGHT)


def test_values_are_drawn_in_proportion_to_their_weights():
    learner = WeightLearner(200, np.random.default_rng(0))
    learner.weights["speed"][2] = 6
    speeds = np.bincount([learner.propose().speed for _ in range(2000)])[1:]
    assert speeds / 2000 == pytest.approx([1 / 8, 1 / 8, 6 / 8], abs=0.03)


@pytest.mark.parametrize("rate", [200, 500, "variable"])
def test_the_learner_finds_the_value_that_wins(rate):
    learner = WeightLearner(rate, np.random.default_rng(0))
    for _ in range(200):
        played = learner.propose()
        learner.learn(played, 10 if played.combat == "bounce" else -10)
    assert learner.favourite().combat == "bounce"


def test_the_variable_rate_slows_as_the_weights_converge():
    fresh, settled = (WeightLearner("variable", np.random.default_rng(0)) for _ in range(2))
    for weights in settled.weights.values():
        weights[0] = 1e6
    for learner in (fresh, settled):
        learner.learn(FormationParameters(combat="hold"), 50)
    assert fresh.weights["combat"][1] > 2
    assert settled.weights["combat"][1] == pytest.approx(1.5, abs=1e-3)


@pytest.mark.parametrize(
    ("fitness", "game"), [([1] * 30, 20), ([-1] * 30 + [1] * 30, 45), ([1, 1, 0] * 30, None), ([1] * 19, None)]
)
def test_the_turning_point_ends_the_first_twenty_games_with_fifteen_wins(fitness, game):
    assert turning_point(np.array(fitness)) == game


def test_features_of_two_small_columns():
    field, features = Field([], [(x, y) for x in (800, 820) for y in (100, 110, 590, 600)]), np.zeros(3)
    observe(field.state, 1, new_record(CLUSTERS), 1, features)
    assert features == pytest.approx([2, 10 / (10 + 245), 10])


def test_the_classifier_agrees_with_scikit_learn():
    dice = np.random.default_rng(0)
    samples = dice.normal(dice.normal(size=(3, 1, 3)), dice.uniform(0.5, 3, (3, 1, 3)), (3, 100, 3))
    fitted = {str(name): OpponentModel.fit(rows, FormationParameters()) for name, rows in enumerate(samples)}
    records = np.frombuffer(Models(opening=FormationParameters(), opponents=fitted).pack(), MODEL)[1:]
    oracle = GaussianNB().fit(samples.reshape(-1, 3), np.repeat(range(3), 100))
    points = dice.normal(0, 2, (300, 3))
    assert [classify(records, point) for point in points] == oracle.predict(points).tolist()


def test_adaptive_plays_its_opening_until_just_before_contact_and_then_the_models_formation():
    opening, runner = shipped_models().opening, GAME.runner("50v50")
    model = OpponentModel(mean=(0, 0, 0), deviation=(1, 1, 1), formation=FormationParameters(groups=9))
    switched = runner.states(bind_adaptive(Models(opening=opening, opponents={"any": model})), seat_of("line"), 1)
    steady = runner.states(seat_of(f"formation({str(opening).replace(' ', ', ')})"), seat_of("line"), 1)
    parting = next(frame for frame, other in zip(switched, steady, strict=False) if (frame.x != other.x).any())
    places = parting.x[:2, :50] + 1j * parting.y[:2, :50]
    assert 2.5 < np.abs(places[0, :, None] - places[1]).min() / runner.world.reach <= 3


def test_the_shipped_models_know_their_opponents():
    models, runner = shipped_models(), GAME.runner("50v50")
    for index, opponent in enumerate(models.opponents):
        assert (sightings(runner, models, seat_of(opponent), np.arange(40))["model"] == index).mean() >= 0.95
