"""From a torch net to the leaderboard, and from stored matches back to training data."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, match_log
from torch import nn

from tiltyard import sweeps
from tiltyard.agents import mlp
from tiltyard.agents.agent import player
from tiltyard.agents.envs import Encoder, save_policy, single_env, vector_env
from tiltyard.sim.errors import InputError
from tiltyard.sim.match import new_record

ACTIVATIONS = [nn.ReLU(), nn.LeakyReLU(0.2), nn.ELU(0.7), nn.Tanh(), nn.Sigmoid(), nn.SiLU(), nn.Dropout()]
SMALL = {
    "skirmish": ("random(time_limit=400)", "attack-nearest"),
    "minirts": ("fog(time_limit=200)", "attack-middle"),
    "battle": ("50v50(marines=6, sheep=2, width=256, height=128, time_limit=200)", "attack-nearest"),
}


def random_net(sizes, seed=0):
    torch.manual_seed(seed)
    return nn.Sequential(nn.Linear(sizes.features, 40), nn.Tanh(), nn.Linear(40, sizes.actions))


def run_script(name, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(ROOT / "examples" / name))


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.integers(2, 70), st.sampled_from(ACTIVATIONS), st.booleans()), max_size=3), st.integers(0, 99)
)
def test_a_saved_net_computes_what_torch_does(tmp_path_factory, hidden, seed):
    torch.manual_seed(seed)
    encoder, layers = Encoder("skirmish", "1v1"), []
    width = encoder.sizes.features
    for size, activation, is_normalised in hidden:
        layers += [
            nn.Sequential(nn.Linear(width, size, bias=seed % 2), activation),
            *[nn.LayerNorm(size, eps=0.01)] * is_normalised,
        ]
        width = size
    net = nn.Sequential(*layers, nn.Linear(width, encoder.sizes.actions)).eval()
    for weights in net.parameters():
        nn.init.normal_(weights, std=0.4)
    path = save_policy(net, encoder, tmp_path_factory.mktemp("net") / "net.npz")
    buffers, inputs = new_record(mlp.BUFFERS), torch.randn(encoder.sizes.features)
    buffers.values[:], buffers.values[0, : len(inputs)] = np.nan, inputs
    row = mlp.forward(player("skirmish", "policy", {"model": str(path)}).bind().data[64:], buffers)
    np.testing.assert_allclose(buffers.values[row, : encoder.sizes.actions], net(inputs).detach(), atol=1e-4)


@pytest.mark.parametrize("game", SMALL)
def test_the_agent_plays_the_match_that_the_net_plays_in_the_environment(game, tmp_path):
    scenario, opponent = SMALL[game]
    for side in range(2):
        env = single_env(game, scenario, opponent=opponent, side=side, strict=True, enemies=5)
        net = random_net(env.sizes, side)
        (observation, info), is_over = env.reset(seed=side), False
        while not is_over:
            values = net(torch.from_numpy(observation["observation"])).detach().numpy()
            observation, _, *endings, info = env.step(np.where(observation["action_mask"], values, -np.inf).argmax(1))
            is_over = any(endings)
        agents = (
            player(game, "policy", {"model": str(save_policy(net, env, tmp_path / "net.npz"))}),
            player(game, opponent),
        )
        runner = env.game.runner(scenario)
        (result,) = runner.play(*(one.bind() for one in agents[:: 1 - 2 * side]), np.array([info["seed"]]))
        assert (result["ticks"], result["margin"] * (1 - 2 * side)) == (info["ticks"], info["margin"])
        final = env._match.vector.episodes.batch.finals["state"][0]
        assert [runner.state[key].tolist() for key in ("x", "y", "hp")] == [
            final[key].tolist() for key in ("x", "y", "hp")
        ]


def test_what_cannot_be_played_is_refused_by_name(tmp_path):
    class Skip(nn.Linear):
        pass

    encoder, path = Encoder("skirmish", "7v7"), tmp_path / "net.npz"
    broken = random_net(encoder.sizes)
    nn.init.constant_(broken[0].bias, np.nan)
    for net, message in (
        (nn.Sequential(nn.Linear(177, 8), nn.Sequential(nn.GELU())), r"net\[1\]\[0\] is a GELU"),
        (Skip(177, 17), "net is a Skip"),
        (nn.Linear(100, 17), "takes 100 values, and gets 177"),
        (nn.Linear(177, 5), "gives 5 values, but there are 17 actions"),
        (nn.utils.spectral_norm(nn.Linear(177, 17)), "works its weights out anew"),
        (broken, "lacks finite numbers"),
    ):
        with pytest.raises(InputError, match=message):
            save_policy(net, encoder, path)
    save_policy(random_net(encoder.sizes), encoder, path)
    with pytest.raises(InputError, match="plays skirmish, not battle"):
        vector_env("battle", opponent=f"policy(model={path})")


def test_the_tutorials_script_trains_a_policy_that_enters_a_tournament(home):
    run_script("train_policy.py", "--scenario", "1v1", "--opponent", "stand-ground", "--decisions", "1")
    result = sweeps.tournament(agents=["policy(model=policy.npz)", "attack-nearest"], scenarios=["3v2"], pairs=2)
    assert {row["ended"] for row in match_log(result.folder)} <= {"elimination", "time"}
    assert next(result.folder.glob("files/*/model.npz")).read_bytes() == Path("policy.npz").read_bytes()


def test_a_clone_of_a_script_beats_an_untrained_policy(home):
    run = sweeps.tournament(agents=["attack-nearest", "random"], scenarios=["3v2"], pairs=15)
    sweeps.export(run.run, agents="attack-nearest")
    run_script("imitate.py", "decisions.parquet", "clone.npz")
    board = sweeps.tournament(
        agents=["policy(model=clone.npz)", "policy(model=untrained)"], scenarios=["7v7"], pairs=10
    )
    assert {row["score"] == (row["agent0"] != "policy(model=untrained)") for row in match_log(board.folder)} == {True}


@pytest.mark.parametrize(
    ("game", "scenario", "agents", "are_exact"),
    [
        ("skirmish", "random", ["focus-fire", "random"], True),
        ("skirmish", "7v7", ["attack-move", "attack-nearest"], False),
        ("minirts", "fog", ["switcher", "attack-middle"], True),
        ("battle", SMALL["battle"][0], ["attack-nearest", "policy"], True),
    ],
)
def test_an_episode_with_a_stored_matchs_decisions_ends_as_that_match_did(game, scenario, agents, are_exact, home):
    run = sweeps.tournament(game=game, agents=agents, scenarios=[scenario], pairs=2)
    result, stored = sweeps.export(run.run, enemies=24), match_log(run.folder)
    table = pq.read_table(result.path).to_pandas()
    assert (result.matches, result.rows, table.exact.all()) == (4, len(table), are_exact)
    groups = table.groupby(["seed", "side", "agent", "opponent"])
    assert len(groups) == 8
    for (seed, side, agent, opponent), rows in groups:
        env = vector_env(game, scenario, opponent=opponent, num_envs=1, side=side, enemies=24, strict=True)
        observations, _ = env.reset(options={"match_seeds": [seed]})
        for _, step in rows.groupby("step"):
            for key in observations:
                np.testing.assert_equal(observations[key][0, step.unit], np.stack(step[key]))
            actions, orders = np.zeros((1, env.sizes.units), int), np.zeros(1, env.game.rules.ORDERS)
            actions[0, step.unit] = step.action
            for name in orders.dtype.names:
                orders[name][0, step.unit] = step[f"order_{name}"]
            observations, *_, info = env.step(actions) if are_exact else env.step_orders(orders)
        (match,) = (row for row in stored if row["seed"] == seed and row[f"agent{side}"] == agent)
        ending = {key: info["final_info"][key][0] for key in ("score", "margin", "ticks", "ended")}
        assert ending == {key: rows[key].iloc[0] for key in ending}
        assert (abs(side - ending["score"]), ending["ticks"]) == (match["score"], match["ticks"])
        assert ending["margin"] * (1 - 2 * side) == pytest.approx(match["margin"])


def test_export_refuses_what_it_cannot_write(home, tiltyard):
    sweeps.tournament(agents=["attack-nearest", "random"], scenarios=["1v1", "3v2"], pairs=2, name="two")
    assert tiltyard("export", "two", "--pairs", 1, "--json").json["matches"] == 4
    assert "Did you mean 'random'" in tiltyard("export", "two", "--agent", "randm").err
    assert "no match with all" in tiltyard("export", "two", "--agent", "random", "--opponent", "random").err
