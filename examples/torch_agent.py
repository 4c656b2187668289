"""tiltyard duel 'examples/torch_agent.py:player(model=net.pt)' attack-nearest"""

from functools import cache

import torch

from tiltyard.agents.envs import Encoder
from tiltyard.agents.own import ModelFile, Parameters, python_agent

encoder = Encoder("skirmish", "7v7")


class Net(Parameters):
    model: ModelFile = "net.pt"  # from torch.save(net, "net.pt"). Loading it runs code, so use only files you trust


@cache
def load(path):
    return torch.load(path, weights_only=False).eval()


@python_agent("skirmish", Net)
def player(turn):
    """Any torch module that maps observations to a value for each action."""
    observations, masks = map(torch.from_numpy, encoder.observe(turn))
    with torch.inference_mode():
        values = load(turn.params.model)(observations)
    encoder.act(turn, values.masked_fill(masks == 0, -torch.inf).argmax(dim=1))
