from dataclasses import replace

import numpy as np
import pytest
from sklearn.naive_bayes import CategoricalNB
from support import ROOT

from tiltyard.agents.agent import player
from tiltyard.agents.minirts.answers import ATTACKING, DEFENDING, UNIDENTIFIED, penalties
from tiltyard.agents.minirts.experience import Experience, Sightings, load_experience
from tiltyard.agents.minirts.identifiers import IDENTIFIER_MEMORY, Identifier, identify
from tiltyard.agents.minirts.learning import Course
from tiltyard.agents.minirts.odds import ONE
from tiltyard.agents.minirts.trials import Trials
from tiltyard.agents.model_files import SavedModel, load_model
from tiltyard.sim.bits import members
from tiltyard.sim.errors import InputError
from tiltyard.sim.grid.minirts import GAME
from tiltyard.sim.grid.minirts.state import STATE
from tiltyard.sim.match import new_record
from tiltyard.sweeps.games.minirts.study.marking import delays
from tiltyard.sweeps.play.fixture import named_scenario

SHIPPED = load_experience()
WORLD = SHIPPED.scenario.world()
WIDTH, HEIGHT = 44, 39


def view_of(places, side=1, lit_columns=range(WIDTH), hidden=0):
    """What `side` sees of an army at these places, which are as side 0 would have them."""
    view, other = new_record(STATE), 1 - side
    mirrored = [WIDTH - 1 - x if other else x for x in range(WIDTH)]
    view.visible[1 : HEIGHT + 1] = sum(1 << mirrored[x] for x in lit_columns)
    view.army_size[other] = len(places) + hidden
    for unit, (x, y) in enumerate(places):
        if x in lit_columns:
            view.x[other, unit], view.y[other, unit] = mirrored[x], y
            view.army[other] |= 1 << unit
    return view


def ask(data, view, side=1, memory=None):
    memory = np.zeros(1, IDENTIFIER_MEMORY)[0] if memory is None else memory
    return identify(view, WORLD, side, np.frombuffer(data, np.uint8), memory), memory


def features(places, shape):
    cells = np.zeros((shape.rows, shape.columns), int)
    for x, y in places:
        cells[int((y + 0.5) * shape.rows / HEIGHT), int((x + 0.5) * shape.columns / WIDTH)] += 1
    states = cells * shape.states // len(places) if shape.measure == "percent" else cells
    return np.minimum(states, shape.states - 1)


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize(
    ("values", "columns_seen"),
    [({}, 11), ({"m": 7}, 5), ({"columns": 4, "rows": 3, "states": 5, "measure": "count", "m": 0.1}, 2)],
)
def test_the_strategy_tree_agrees_with_scikit_learn(values, columns_seen, side):
    shape = Identifier(identifier="grid", confidence=0.9, **values)
    few = Sightings(*(part[::23] for part in vars(SHIPPED.sightings).values()))
    armies = [
        [(x, y) for x, y in zip(*army, strict=True) if x >= 0]
        for army in zip(few.x.tolist(), few.y.tolist(), strict=True)
    ]
    seen = np.array([features(army, shape)[:, :columns_seen].ravel() for army in armies])
    stances = np.where(few.strategies < 3, ATTACKING, DEFENDING)

    def probabilities(rows, labels):
        model = CategoricalNB(alpha=shape.m / shape.states, min_categories=shape.states).fit(seen[rows], labels[rows])
        return model.classes_, model.predict_proba(seen[::9])

    tree = {UNIDENTIFIED: probabilities(slice(None), stances)}
    tree |= {stance: probabilities(stances == stance, few.strategies) for stance in (ATTACKING, DEFENDING)}
    data, lit = shape.fit(replace(SHIPPED, sightings=few)), range(columns_seen * WIDTH // shape.columns)
    for index, army in enumerate(armies[::9]):
        answer, memory = ask(data, view_of(army, side, lit), side)
        for nodes, expected in tree.values():
            scores = memory["grid"]["scores"][0, nodes] / ONE
            odds = 2 ** (scores - scores.max())
            assert odds / odds.sum() == pytest.approx(expected[index], abs=0.005)
        node = UNIDENTIFIED
        while node in tree and tree[node][1][index].max() >= 0.9:
            node = tree[node][0][tree[node][1][index].argmax()]
        assert answer == node


def test_with_nothing_in_view_the_tree_falls_back_as_far_as_it_must():
    blind = view_of([], lit_columns=(), hidden=23)
    answers = [ask(Identifier(identifier="grid", confidence=need).fit(SHIPPED), blind)[0] for need in (0, 0.5, 0.9)]
    assert answers[0] in (0, 1, 2)
    assert answers[1:] == [ATTACKING, UNIDENTIFIED]


@pytest.mark.parametrize(
    ("places", "answer"),
    [
        ([], UNIDENTIFIED),
        ([(30, 12), (30, 0), (30, 13)], 0),
        ([(30, 26)], 2),
        ([(13, 19)] * 4 + [(30, 19)], 4),  # 4 at the post outweigh three quarters of 5 in the band
        ([(13, 19)] * 4 + [(30, 19)] * 2, 1),
        ([(13, 34)], 5),
    ],
)
def test_the_naive_identifier_counts_zones(places, answer):
    data = Identifier(identifier="naive").fit(SHIPPED)
    assert [ask(data, view_of(places, side), side)[0] for side in range(2)] == [answer, answer]


def test_penalties_follow_the_papers_table_and_a_general_answer_costs_its_mean():
    runner = penalties(WORLD)
    assert runner[0, [0, 1, 2, 3, 4, 5, UNIDENTIFIED]].tolist() == [0, 1, 2, 10, 15, 15, 20]
    assert runner[4, [0, 1, 2, 3, 4, 5, ATTACKING, DEFENDING]] == pytest.approx([15, 10, 15, 1, 0, 1, 40 / 3, 2 / 3])


@pytest.mark.parametrize(("start", "stride", "answer"), [(24, 2, 0), (32, -2, 3)])
def test_the_filter_tells_an_attack_from_a_retreat_on_the_same_ground_and_remembers(start, stride, answer):
    data, memory = Identifier().fit(SHIPPED), np.zeros(1, IDENTIFIER_MEMORY)[0]
    for look in range(3):
        seen = ask(data, view_of([(start + stride * look, y) for y in (3, 4, 5, 6)], hidden=19), memory=memory)[0]
    assert seen == ask(data, view_of([], lit_columns=(), hidden=23), memory=memory)[0] == answer


def test_the_filter_halves_the_penalty_of_the_grid_model():
    trials = Trials.play(SHIPPED.scenario, np.arange(12))
    in_view = np.array([[len([*members(army)]) for army in match] for match in trials.views[1]["army"][..., 0]])
    assert in_view[:, ::5].min() >= 1
    assert in_view.mean() < 23 * 0.75
    for fog in (False, True):
        ours, papers = (
            penalties(WORLD)[trials.truth, trials.answers(Identifier(identifier=kind).fit(SHIPPED), fog)].mean()
            for kind in ("filter", "grid")
        )
        assert 0 < ours < papers / 2


def test_a_delay_runs_to_the_first_right_answer_or_the_next_change():
    assert delays(np.array([[0, 0, 0, 1, 1, 2, 2]]), np.array([[5, 0, 5, 0, 0, 2, 5]])).tolist() == [(1 + 2 + 0) / 3]


def test_the_shipped_model_is_what_learning_gives_in_any_number_of_parts():
    parts = [Course(GAME.load_scenario("open"), 0, numbers)() for numbers in (range(7), range(7, 500))]
    learned = Experience.joined(parts)
    assert (learned.matches, learned.scenario) == (SHIPPED.matches, SHIPPED.scenario), "see docs/games/grid-models.md"
    assert np.array_equal(learned.moves, SHIPPED.moves)
    assert all(map(np.array_equal, vars(learned.sightings).values(), vars(SHIPPED.sightings).values(), strict=True))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": SHIPPED.sightings.x + 9}, "'x' must be numbers from -1 to 43"),
        ({"strategies": SHIPPED.sightings.strategies + 1}, "'strategies' must be numbers from 0 to 5"),
        ({"moves": SHIPPED.moves[:5]}, "'moves' has the shape"),
        ({"scenario": np.zeros(4, np.uint8)}, "which scenario"),
    ],
)
def test_a_model_with_impossible_content_is_refused(change, message, tmp_path):
    (path := tmp_path / "model.npz").write_bytes(SHIPPED.to_bytes())
    saved = load_model(str(path), {}, ["strategy"])
    path.write_bytes(SavedModel(saved.kind, {**saved.arrays, **change}).to_bytes())
    with pytest.raises(InputError, match=message):
        load_experience(path)


@pytest.mark.parametrize(
    ("scenario", "refused", "difference"),
    [
        ("fog(decision_cycles=2)", [], ""),
        ("fog(decision_cycles=3)", ["filter"], "cycles between looks"),
        ("fog(decision_cycles=12)", ["filter"], "cycles between looks"),
        ("examples/pincer.yaml", ["filter", "grid"], "lanes and strategies"),
    ],
)
def test_counter_is_refused_where_what_it_reads_of_its_model_does_not_fit(scenario, refused, difference):
    place, errors = named_scenario(GAME, scenario, ROOT), {}
    for identifier in Identifier.choices("identifier"):
        try:
            player("minirts", f"counter(identifier={identifier})").check(place.definition)
        except InputError as error:
            errors[identifier] = str(error)
    assert [*errors] == refused
    assert all(f"learned with other {difference} than" in message for message in errors.values())


def test_counter_needs_the_name_of_a_model():
    with pytest.raises(InputError, match="counter: model: String should have at least 1 character"):
        player("minirts", 'counter(model="")')
