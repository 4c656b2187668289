"""The learned raters against torch and scikit-learn, their files, and the strength of the shipped ones."""

import hashlib
import io
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from games.skirmish.boards import bound_agents, fights
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsRegressor
from support import ROOT

from tiltyard.agents.agent import player
from tiltyard.agents.model_files import SavedModel, load_model
from tiltyard.agents.skirmish.inputs import army_sizes, margins, ratings, relational_inputs, threat_inputs
from tiltyard.agents.skirmish.raters import SHIPPED, model_bytes, rater_bytes
from tiltyard.agents.skirmish.relational_net import Shape
from tiltyard.sim.bits import members
from tiltyard.sim.dice import match_seeds, seed_stream
from tiltyard.sim.errors import InputError
from tiltyard.sim.grid.skirmish import GAME
from tiltyard.sweeps.games.skirmish.training.examples import Batch
from tiltyard.sweeps.games.skirmish.training.nets import PaperNet, RelationalNet
from tiltyard.sweeps.play.entrants import entrant

FORMAT_1 = ROOT / "tests/stored/relational-format-1.npz"


@pytest.fixture(scope="module")
def positions():
    found = list(fights(40))
    return np.array([state for state, _ in found]), found[0][1]


def batch_of(states, units, extras=None):
    return Batch(units, army_sizes(states), extras, np.zeros(len(states), np.float32), np.arange(len(states)))


def dense(batch, dice=None):
    tiles, values, signs = batch.matrices(dice)
    matrices = np.zeros((len(signs), 400))
    np.add.at(matrices, (np.repeat(np.arange(len(signs)), batch.sizes.sum(axis=1)), tiles), values)
    return matrices, signs


WIDTHS = st.lists(st.sampled_from([1, 7, 32, 33, 70]), min_size=1, max_size=4).map(tuple)


@settings(max_examples=25)
@given(WIDTHS, WIDTHS)
def test_a_compiled_net_of_any_shape_agrees_with_torch(unit, army):
    states, worlds = map(np.array, zip(*fights(15, "menagerie"), strict=True))
    batch = batch_of(states, *relational_inputs(states, worlds))
    torch.manual_seed(0)
    net, again = (RelationalNet(Shape(unit, army), units) for units in (batch.units, batch.units[:20]))
    for layer in net.layers.values():
        layer.bias.data.abs_().add_(3)  # so that no narrow layer is dead
    expected = net(batch).detach().numpy()
    assert ratings(states, worlds, model_bytes(net.saved())) == pytest.approx(expected, abs=2e-5)
    again.start_from(net.saved())
    assert again(batch).detach().numpy() == pytest.approx(expected, abs=2e-5)
    assert expected.any() or 1 in unit + army


@pytest.mark.parametrize("kind", ["paper", "paper-margin"])
def test_the_compiled_threat_nets_agree_with_torch(positions, kind):
    torch.manual_seed(0)
    batch = batch_of(positions[0], threat_inputs(*positions), margins(positions[0]).astype(np.float32))
    net, again = PaperNet(kind, batch.units), PaperNet(kind, batch.units[:20])
    expected = net(batch).detach().numpy()
    assert expected.std() > 0.005
    assert ratings(*positions, model_bytes(net.saved())) == pytest.approx(expected, abs=1e-5)
    again.start_from(net.saved())
    assert again(batch).detach().numpy() == pytest.approx(expected, abs=1e-5)


@given(st.integers(1, 4), st.integers(1, 4))
def test_the_inputs_mean_the_same_for_tougher_or_slower_types(tougher, slower):
    # With an odd D the least blow is rounded up, and so does not grow in proportion.
    states, worlds = map(np.array, zip(*fights(7, "7v7(melee.piercing=4, ranged.damage=4)"), strict=True))
    scaled, their_worlds = states.copy(), worlds.copy()
    for values, names, factor in (
        (scaled, ("hp", "start_hp"), tougher),
        (scaled, ("tick", "ready_at"), slower),
        (their_worlds, ("time_limit",), slower),
        (their_worlds["types"], ("hp", "armour", "damage", "piercing"), tougher),
        (their_worlds["types"], ("step_cycles", "attack_cycles"), slower),
    ):
        for name in names:
            values[name] *= factor
    assert relational_inputs(scaled, their_worlds)[0] == pytest.approx(relational_inputs(states, worlds)[0], rel=0.01)


def test_a_model_of_format_1_plays_the_matches_that_it_always_did():
    seeds = match_seeds(seed_stream(0, "dev", ""), range(100))
    both, play = bound_agents(f"tree(rater=net, model={FORMAT_1})", "focus-fire"), GAME.runner("7v7").play
    leads = (play(*both, seeds)["margin"] - play(*both[::-1], seeds)["margin"]) / 2
    assert hashlib.md5(leads.tobytes()).hexdigest() == "5540b8058c60d705f8a47cc9a7a89335"


def test_knn_agrees_with_scikit_learn(positions):
    model = load_model("knn", SHIPPED, ["knn"])
    oracle = KNeighborsRegressor(5).fit(model.arrays["matrices"].astype(float), model.arrays["labels"])
    matrices, _ = dense(batch_of(positions[0], threat_inputs(*positions)))
    distances, _ = oracle.kneighbors(matrices, 6)
    untied = distances[:, 5] > distances[:, 4] * (1 + 1e-6)
    assert untied.mean() > 0.8
    assert ratings(*positions, rater_bytes("knn"))[untied] == pytest.approx(oracle.predict(matrices[untied]), abs=1e-5)
    assert ratings(*positions, rater_bytes("sum")) == pytest.approx(matrices.sum(axis=1), abs=1e-5)


def test_training_sees_a_position_from_both_sides_in_eight_symmetries(positions):
    state = positions[0][3:4]
    batch, dice = batch_of(state, threat_inputs(state, positions[1])), np.random.default_rng(0)
    seen = {(matrix.tobytes(), sign) for _ in range(200) for matrix, sign in zip(*dense(batch, dice), strict=True)}
    plain = dense(batch)[0].reshape(20, 20)
    turned = {np.rot90(side, turns).tobytes() for side in (plain, plain.T) for turns in range(4)}
    assert {matrix for matrix, sign in seen if sign == 1} == turned
    assert len(seen) == 16


def test_the_default_net_has_the_symmetries_of_the_board(positions):
    states, world = positions
    turned, swapped = states.copy(), states.copy()
    turned["x"], turned["y"], turned["free"] = states["y"], 19 - states["x"], 0
    for state, new in zip(states, turned, strict=True):
        for row, tiles in enumerate(state["free"]):
            for x in members(tiles):
                new["free"][20 - x] |= 1 << row - 1
    for name in set(states.dtype.names) - {"tick", "free"}:
        swapped[name] = states[name][:, ::-1]
    values = ratings(states, world, rater_bytes("net"))
    assert ratings(turned, world, rater_bytes("net")).tolist() == values.tolist()
    assert ratings(swapped, world, rater_bytes("net")).tolist() == (-values).tolist()


@given(st.data())
def test_a_damaged_model_is_refused_or_unchanged(tmp_path_factory, data):
    content = bytearray(SHIPPED["relational"].read_bytes())
    place = data.draw(st.integers(0, len(content) - 1) | st.integers(len(content) - 600, len(content) - 1))
    content[place:] = data.draw(st.sampled_from([b"", bytes([content[place] ^ 255]) + content[place + 1 :]]))
    path = tmp_path_factory.mktemp("model") / "damaged.npz"
    path.write_bytes(content)
    try:
        assert rater_bytes("net", str(path)) == rater_bytes("net")
    except InputError as error:
        assert "damaged" in str(error) or "lacks" in str(error)


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def archive(**arrays):
    np.savez(content := io.BytesIO(), **arrays)
    return content.getvalue()


def changed(**arrays):
    return SavedModel("relational", load_model("relational", SHIPPED, ["relational"]).arrays | arrays).to_bytes()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: pickle.dumps(Trap()), "not a model that Tiltyard wrote"),
        (lambda: archive(format=1, kind="paper", hidden=np.array([Trap()])), "not a model that Tiltyard wrote"),
        (lambda: archive(format=3, kind="paper"), "format 3 by a later Tiltyard"),
        (lambda: SHIPPED["knn"].read_bytes(), "this is a 'knn' model"),
        (lambda: changed(unit1=np.zeros((3, 3))), r"'unit1' has the shape \(3, 3\), not \(32, 32\)"),
        (lambda: changed(unit_widths=np.array([32, 300])), "with 1 to 256 outputs"),
        (lambda: changed(unit0=np.zeros((38, 32))), "trained with 2 inputs of your own"),
        (lambda: changed(value=np.full(32, np.nan)), "lacks finite numbers for 'value'"),
        (lambda: changed(value=np.full(32, 1e300)), "lacks finite numbers for 'value'"),
    ],
)
def test_a_wrong_model_is_named_and_runs_no_code(tmp_path, monkeypatch, content, message):
    monkeypatch.chdir(tmp_path)
    Path("mine.npz").write_bytes(content())
    with pytest.raises(InputError, match=f"tree: model 'mine.npz': .*{message}"):
        entrant("skirmish", "tree(rater=net, model=mine.npz)")
    assert not Path("sprung").exists()


def score(agent, opponent, pairs):
    seeds, both = match_seeds(seed_stream(0, "strength", ""), range(pairs)), bound_agents(agent, opponent)
    play = GAME.runner("7v7").play
    return (play(*both, seeds)["score"].mean() + 1 - play(*both[::-1], seeds)["score"].mean()) / 2


def test_the_shipped_net_makes_the_tree_strong():
    assert score("tree(rater=net)", "attack-nearest", 50) > 0.85
    assert score("tree(rater=net)", "tree(rater=sum)", 50) > 0.9
    assert score("tree(rater=net)", "focus-fire", 50) > 0.7


@pytest.mark.parametrize(
    ("written", "rules"),
    [
        ("tree", "attack-k-nearest"),
        ("tree(rater=net)", "none"),
        ("tree(rater=net, rules=attack-k-nearest)", "attack-k-nearest"),
        ("tree(rater=net, backup=average)", "attack-k-nearest"),
        ("tree(rater=net, model=paper)", "attack-k-nearest"),
        ("tree(rater=net, model=paper, rules=none)", "none"),
    ],
)
def test_only_the_plain_tree_with_the_shipped_net_has_no_rules(written, rules):
    found = player("skirmish", written)
    assert (found.parameters.rules, str(found)) == (rules, written)
