"""Fit a policy to the output of `tiltyard export`: python examples/imitate.py decisions.parquet clone.npz"""

import json
import sys

import pyarrow.parquet as pq
import torch
from torch import nn

from tiltyard.agents.envs import Encoder, save_policy

table = pq.read_table(sys.argv[1], columns=["observation", "action_mask", "action"])
about = json.loads(table.schema.metadata[b"tiltyard"])
observations, masks = (
    torch.tensor(table[name].combine_chunks().flatten().to_numpy()).view(len(table), -1)
    for name in ("observation", "action_mask")
)
actions = torch.tensor(table["action"].to_numpy())

torch.manual_seed(0)
net = nn.Sequential(
    nn.Linear(about["features"], 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, about["actions"])
)
optimiser = torch.optim.Adam(net.parameters(), lr=3e-3)
for epoch in range(10):
    for batch in torch.randperm(len(table)).split(256):
        logits = net(observations[batch]).masked_fill(masks[batch] == 0, -torch.inf)
        loss = nn.functional.cross_entropy(logits, actions[batch])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    print(f"epoch {epoch}: loss {loss.item():.3f}")
save_policy(net, Encoder(about["game"], friends=about["friends"], enemies=about["enemies"]), sys.argv[2])
