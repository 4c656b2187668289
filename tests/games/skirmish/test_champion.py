"""What `champion` finds out about its enemy and its net, and how it plays."""

from dataclasses import replace

import numpy as np
import pytest
from games.skirmish.boards import bound_agents, results, runner

from tiltyard.agents.model_files import SavedModel, load_model
from tiltyard.agents.skirmish import champion
from tiltyard.agents.skirmish.raters import SHIPPED
from tiltyard.agents.skirmish.reliance import reliance
from tiltyard.agents.skirmish.rollouts import SCRIPTS
from tiltyard.sim.grid.skirmish import GAME
from tiltyard.sim.kernel import kernel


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


def test_champion_beats_its_script_on_drawn_armies():
    played = GAME.runner("menagerie").play(*bound_agents("champion(budget=2000)", "tactics"), np.arange(12))
    assert played["score"].mean() > 0.8


@pytest.mark.parametrize(("sign", "relies"), [(1, True), (-1, False)])
def test_champion_relies_on_a_net_only_if_it_proves_right(tmp_path, sign, relies):
    arrays = load_model("relational", SHIPPED, ["relational"]).arrays
    (path := tmp_path / "net.npz").write_bytes(
        SavedModel("relational", arrays | {"value": sign * arrays["value"]}).to_bytes()
    )
    both, scores, reliances = bound_agents(f"champion(budget=4000, model={path})", "tactics"), [], []
    for seed in range(6):
        scores += GAME.runner("7v7").play(*both, np.array([seed]))["score"].tolist()
        reliances.append(reliance(both[0].memory.view(champion.MEMORY)["errors"][0]))
    assert (np.mean(reliances) > 0.5) == relies
    assert np.mean(scores) > 0.6
