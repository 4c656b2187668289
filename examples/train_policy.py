"""Train one policy for all units with sb3-contrib, and save it for tournaments. See docs/tutorials/policy.md."""

import argparse

import torch
from sb3_contrib import MaskablePPO

from tiltyard.agents.envs import save_policy, sb3_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--game", default="skirmish")
parser.add_argument("--scenario", default="7v7")
parser.add_argument("--opponent", default="attack-nearest")
parser.add_argument("--decisions", type=int, default=5_000_000)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--output", default="policy.npz")
args = parser.parse_args()

torch.set_num_threads(1)  # a net this small gains little from more
torch.distributions.Distribution.set_default_validate_args(False)
env = sb3_env(
    args.game,
    args.scenario,
    opponent=args.opponent,
    num_envs=256,
    reward="shaped",
    decision_cost=0.002,
    friends=2,
    enemies=5,
)
model = MaskablePPO(
    "MlpPolicy",
    env,
    n_steps=64,
    batch_size=1024,
    n_epochs=3,
    learning_rate=lambda share_left: 2e-3 * share_left,
    gamma=1.0,  # with a discount, a losing policy learns to put its loss off
    gae_lambda=0.9,
    ent_coef=0.015,
    policy_kwargs={"net_arch": [64, 64], "activation_fn": torch.nn.ReLU},
    seed=args.seed,
    device="cpu",
    verbose=1,
)
model.policy.action_net.bias.data[0] = -10  # action 0 stands for just one cycle, which wastes decisions
model.learn(args.decisions, log_interval=10)
actor = torch.nn.Sequential(model.policy.mlp_extractor.policy_net, model.policy.action_net)
print("Saved", save_policy(actor, env, args.output))
