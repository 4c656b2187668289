"""The learned raters against torch and scikit-learn, their files, and the strength of the shipped ones."""

import io
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from games.skirmish.boards import bound_agents, fights, results, runner
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsRegressor

from tiltyard.agents.model_files import SavedModel, load_model
from tiltyard.agents.skirmish import champion
from tiltyard.agents.skirmish.inputs import army_sizes, ratings, relational_inputs, threat_inputs
from tiltyard.agents.skirmish.raters import SHIPPED, model_bytes, rater_bytes
from tiltyard.agents.skirmish.rollouts import SCRIPTS
from tiltyard.sim.bits import members
from tiltyard.sim.dice import match_seeds, seed_stream
from tiltyard.sim.errors import InputError
from tiltyard.sim.grid.skirmish import GAME
from tiltyard.sim.kernel import kernel
from tiltyard.sweeps.games.skirmish.training.examples import Batch
from tiltyard.sweeps.games.skirmish.training.nets import PaperNet, RelationalNet
from tiltyard.sweeps.play.entrants import entrant


@pytest.fixture(scope="module")
def positions():
    found = list(fights(40))
    return np.array([state for state, _ in found]), found[0][1]


def batch_of(states, units):
    return Batch(units, army_sizes(states), np.zeros(len(states), np.float32), np.arange(len(states)))


def dense(batch, dice=None):
    tiles, values, signs = batch.matrices(dice)
    matrices = np.zeros((len(signs), 400))
    np.add.at(matrices, (np.repeat(np.arange(len(signs)), batch.sizes.sum(axis=1)), tiles), values)
    return matrices, signs


@pytest.mark.parametrize(("kind", "inputs"), [(RelationalNet, relational_inputs), (PaperNet, threat_inputs)])
def test_the_compiled_nets_agree_with_torch(positions, kind, inputs):
    torch.manual_seed(0)
    batch = batch_of(positions[0], inputs(*positions))
    net = kind(batch.units)
    expected = net(batch).detach().numpy()
    assert expected.std() > 0.005
    assert ratings(*positions, model_bytes(net.saved())) == pytest.approx(expected, abs=1e-5)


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
        (lambda: archive(format=2, kind="paper"), "format 2 by a later Tiltyard"),
        (lambda: SHIPPED["knn"].read_bytes(), "this is a 'knn' model"),
        (lambda: changed(role=np.zeros((3, 3))), r"'role' has the shape \(3, 3\), not \(32, 32\)"),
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


@pytest.mark.parametrize("opponent", SCRIPTS)
def test_champion_recognises_each_script_and_beats_it(opponent):
    both = bound_agents("champion(budget=2000)", opponent)
    expected, offset = [], champion.MEMORY.fields["foe"][1]
    for seed in range(5):
        played = GAME.runner("7v7").record(*both, seed, offset + 1)
        assert played.final["score"] == 1
        expected += played.memories[:-1, 0, offset].tolist()
    assert SCRIPTS[np.bincount(expected).argmax()] == opponent


def test_champion_lets_the_enemy_walk_into_the_first_blow():
    exact = {"units": {"melee": {"damage": 12, "piercing": 0, "armour": 11, "hp": 5}}}
    assert results("M....m", "champion(budget=0)", "attack-nearest", 10, **exact)["score"].tolist() == [1] * 10


@kernel
def idle(state, world, orders, side, key, params, data, memory):
    pass


@pytest.mark.parametrize("budget", [0, 500])
def test_champion_does_not_wait_for_ever(budget):
    (bound,) = bound_agents(f"champion(budget={budget})")
    played = runner("M......m").play(bound, replace(bound, decide=idle, memory=bound.memory[:0]), np.arange(3))
    assert played["score"].tolist() == [1] * 3
