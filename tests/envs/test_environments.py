"""The environments: the libraries' own checks, what they show, and that they play the games' own matches."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo.test import parallel_api_test, parallel_seed_test
from support import ROOT

from tiltyard.agents.envs import parallel_env, single_env, vector_env
from tiltyard.sim.bits import members
from tiltyard.sim.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:a masked action", "ignore:.*Box observation space m")
SMALL = {
    "skirmish": ("random(time_limit=150)", "attack-nearest"),
    "minirts": ("fog(time_limit=100)", "attack-middle"),
    "battle": ("50v50(marines=6, sheep=2, width=256, height=128, time_limit=60)", "attack-nearest"),
}


def random_actions(observations, dice):
    masks = observations["action_mask"]
    return (masks * (1 + dice.random(masks.shape))).argmax(axis=-1)


def episode(env, seed, choose=None):
    """The steps of a `single_env`'s episode."""
    dice, (observation, _) = np.random.default_rng(seed), env.reset(seed=seed)
    while True:
        yield (step := env.step(choose(observation) if choose else random_actions(observation, dice)))
        observation = step[0]
        if step[2] or step[3]:
            return


@pytest.mark.parametrize("game", SMALL)
def test_the_libraries_own_checks_pass(game):
    scenario, opponent = SMALL[game]
    for other in (opponent, None):
        parallel_api_test(parallel_env(game, scenario, opponent=other), num_cycles=200)
        parallel_seed_test(lambda other=other: parallel_env(game, scenario, opponent=other))
    env = single_env(game, scenario, opponent=opponent, render_mode="rgb_array")
    env.spec = gymnasium.envs.registration.EnvSpec(
        "Tiltyard-v0", lambda **options: single_env(game, scenario, opponent=opponent, **options)
    )
    check_env(env)


@pytest.mark.parametrize("game", SMALL)
def test_the_vector_steps_as_gymnasiums_own_vector_of_single_matches(game):
    scenario, opponent = SMALL[game]
    options, dice = {"opponent": opponent, "reward": "shaped", "side": 1}, np.random.default_rng(0)
    ours = vector_env(game, scenario, num_envs=3, **options)
    theirs = gymnasium.vector.SyncVectorEnv(
        [lambda: single_env(game, scenario, **options)] * 3, autoreset_mode=ours.metadata["autoreset_mode"]
    )
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    observations, endings = ours.reset(seed=[4, 5, 6])[0], 0
    np.testing.assert_equal(observations, theirs.reset(seed=[4, 5, 6])[0])
    for _ in range(200):
        actions = random_actions(observations, dice)
        (*step, info), (*expected, expected_info) = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(step, expected)
        observations = step[0]
        assert observations in ours.observation_space
        for row in np.flatnonzero(info.get("_final_obs", [])):
            np.testing.assert_equal(info["final_obs"][row], expected_info["final_obs"][row])
            assert info["final_info"]["score"][row] == expected_info["final_info"]["score"][row]
            endings += 1
    assert endings >= 3


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.sampled_from([0, 1]), st.integers(0, 12), st.integers(1, 12))
def test_a_skirmish_observation_lists_the_nearest_units_by_their_values(seed, side, friends, enemies):
    env = vector_env("skirmish", "random", opponent="random", num_envs=1, side=side, friends=friends, enemies=enemies)
    observations, dice, turn = env.reset(seed=seed)[0], np.random.default_rng(seed), 1 - 2 * side
    for _ in range(seed % 150):
        observations = env.step(random_actions(observations, dice))[0]
    match = env.episodes.batch.matches[0]
    state, types = match["state"], match["world"]["types"]
    places = np.stack([state["x"], state["y"]], axis=-1).astype(int)
    for unit, (row, mask) in enumerate(
        zip(*(observations[key][0] for key in ("observation", "action_mask")), strict=True)
    ):
        is_ready, expected = unit in members(state["ready"][side]), np.zeros((enemies + friends, 10))
        assert mask.sum() > 2 if is_ready else mask.tolist() == [1] + [0] * (len(mask) - 1)
        if not state["hp"][side, unit]:
            assert not row.any()
            continue
        for owner, start, many in ((1 - side, 0, enemies), (side, enemies, friends)):
            others = [other for other in members(state["alive"][owner]) if (owner, other) != (side, unit)]
            offsets = turn * (places[owner] - places[side, unit])
            for rank, other in enumerate(sorted(others, key=lambda one: (offsets[one] ** 2).sum())[:many], start):
                kind, apart = types[owner, state["kind"][owner, other]], np.hypot(*offsets[other])
                in_range = int(apart) <= types[side, state["kind"][side, unit]]["range"]
                expected[rank, :5] = *offsets[other] / 8, apart / 8, in_range, state["hp"][owner, other] / 64
                expected[rank, 5:] = [kind[key] for key in ("range", "armour", "damage", "step_cycles", "piercing")]
                expected[rank, 5:] /= 8, 8, 16, 32, 16
        np.testing.assert_allclose(row[21:].reshape(-1, 12)[:, [0, 1, 2, 3, 4, 6, 7, 8, 9, 11]], expected, atol=1e-6)


@pytest.mark.parametrize("game", SMALL)
def test_mirrored_sides_start_with_the_same_view(game):
    env = vector_env(game, SMALL[game][0], num_envs=2, friends=0, enemies=1)
    first, second = env.reset(seed=3)[0]["observation"]
    places = slice(11, 13)  # of the unit itself
    assert first.any()
    assert sorted(first[:, places].tolist()) == sorted(second[:, places].tolist())


def test_the_fog_hides_the_enemy_from_observations_but_not_from_the_global_state():
    seen = []
    for opponent in ("defend-north", "defend-south"):
        env = single_env("minirts", "fog(time_limit=60)", opponent=opponent)
        steps = [*episode(env, 1, lambda observation: np.zeros(24, int))]
        seen.append((np.stack([step[0]["observation"] for step in steps]), env.state()))
    np.testing.assert_equal(seen[0][0], seen[1][0])
    assert (seen[0][1] != seen[1][1]).any()


def test_rewards_and_the_two_kinds_of_ending():
    charge = lambda observation: 10 * observation["action_mask"][:, 10]  # noqa: E731
    sparse, shaped = (
        [*episode(single_env("skirmish", "3v2", opponent="attack-nearest", side=1, reward=reward), 2, charge)]
        for reward in ("sparse", "shaped")
    )
    assert [step[1] for step in sparse] == [0] * (len(sparse) - 1) + [-1]
    *_, terminated, truncated, info = sparse[-1]
    assert (terminated, truncated, info["score"], info["ended"]) == (True, False, 0, "elimination")
    assert -2 < sum(step[1] for step in shaped) < -1
    assert len({step[1] for step in shaped}) > 5
    *_, (_, reward, terminated, truncated, info) = episode(
        single_env("skirmish", "7v7(time_limit=20)", opponent="random"), 0
    )
    assert (reward, terminated, truncated, info["ticks"]) == (0, False, True, 20)


def test_self_play_is_zero_sum_and_matches_do_not_depend_on_their_number():
    few, many = (vector_env("skirmish", "3v2", num_envs=count, reward="shaped") for count in (2, 6))
    observations, dice = many.reset(seed=8)[0], np.random.default_rng(0)
    few.reset(seed=8)
    rewards = []
    for _ in range(300):
        actions = np.where(observations["action_mask"][..., 10], 10, random_actions(observations, dice))
        observations, reward, *_ = many.step(actions)
        np.testing.assert_equal(few.step(actions[:2])[0]["observation"], observations["observation"][:2])
        rewards.append(reward)
    assert np.array_equal(np.array(rewards)[:, ::2], -np.array(rewards)[:, 1::2])
    assert np.sum(rewards, axis=0)[::2].min() > 2


def test_a_users_game_gets_environments_and_a_users_agent_can_be_the_opponent():
    folder = ROOT / "examples/games"
    env = parallel_env(f"{folder}/tug_env.py:GAME", "default(length=5)", opponent=f"{folder}/tug_env.py:saver", side=1)
    parallel_api_test(env, num_cycles=50)
    env.reset(seed=0)
    while env.agents:
        observations, rewards, *_ = env.step({"side1_0": 6})
    assert (rewards, observations["side1_0"]["observation"][0]) == ({"side1_0": 1}, 1)
    assert env.state().tolist()[:3:2] == [1, -5]


def test_a_masked_action_is_replaced_with_a_warning_or_refused():
    lenient, strict = (vector_env("skirmish", "3v2", opponent="random", num_envs=1, strict=on) for on in (False, True))
    for env in (lenient, strict):
        env.reset(seed=0)
    with pytest.warns(UserWarning, match="masked action"):
        masked = lenient.step([[12, 0, 0]])[0]
    with pytest.raises(InputError, match="unit 0 may take the actions"):
        strict.step([[12, 0, 0]])
    np.testing.assert_equal(masked, strict.step([[0, 0, 0]])[0])
    for actions, message in (
        ([[99] * 3], "not 99"),
        ([[-1] * 3], "not -1"),
        ([0] * 3, "shape"),
        ([[0.5] * 3], "whole"),
    ):
        with pytest.raises(InputError, match=message):
            lenient.step(actions)


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("skirmsh", {}, "Did you mean 'skirmish'"),
        ("empire", {}, "has no `encoding`"),
        ("skirmish", {"opponent": "focus-fier"}, "Did you mean 'focus-fire'"),
        ("skirmish", {"opponent": "attack-move(period=0)"}, "period"),
        ("skirmish", {"num_envs": 3}, "must be even"),
        ("skirmish", {"reward": "dense"}, "Allowed: sparse, shaped"),
        ("skirmish", {"enemies": 0}, "enemies: must be"),
        ("battle", {"opponent": f"{ROOT}/examples/bot.py:hunter"}, "plays skirmish"),
        ("skirmish", {"opponent": f"{ROOT}/tests/envs/bots/learners.py:plain"}, "not a compiled agent"),
    ],
)
def test_bad_input_is_refused_with_its_cause(game, options, message):
    with pytest.raises(InputError, match=message):
        vector_env(game, **options)


def test_a_reset_option_of_another_interface_is_refused():
    with pytest.raises(InputError, match="reset_mask is not taken here"):
        vector_env("skirmish", num_envs=2).reset(options={"reset_mask": np.array([True, False])})
    with pytest.raises(InputError, match="match_seeds is not taken here"):
        parallel_env("skirmish").reset(options={"match_seeds": [1]})
