"""From a torch net to a model file that the agent `policy` plays."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from ...sim.errors import InputError
from .. import mlp
from ..mlp import Layer
from ..model_files import MAX_BYTES
from ..policy import policy_model

_WITHOUT_EFFECT = (nn.Identity, nn.Dropout, nn.Flatten)  # on one observation, outside training
_SETTINGS = {mlp.LAYER_NORM: "eps", mlp.LEAKY_RELU: "negative_slope", mlp.ELU: "alpha"}


def save_policy(net: nn.Module, env: Any, path: str | Path) -> Path:
    """Write a net that maps one unit's observation to a value for each action, so that `policy(model=…)` can play it.

    Args:
        net: An `nn.Sequential`, which may be nested, of Linear, LayerNorm, ReLU, LeakyReLU, ELU, Tanh, Sigmoid and
            SiLU layers. Identity, Dropout, Flatten and a final Softmax or LogSoftmax are left out.
        env: The environment or the `Encoder` whose observations the net takes.
        path: The file to write, such as `policy.npz`.

    Returns:
        The path.

    Raises:
        InputError: A layer is not supported, or the net does not fit the observations and actions.

    Example:
        >>> from torch import nn
        >>> from tiltyard.agents.envs import Encoder
        >>> encoder = Encoder("skirmish", "7v7")
        >>> net = nn.Sequential(nn.Linear(encoder.sizes.features, 8), nn.ReLU(), nn.Linear(8, encoder.sizes.actions))
        >>> save_policy(net, encoder, "policy.npz").name
        'policy.npz'
    """
    if not hasattr(env, "sizes") and not hasattr(env := getattr(env, "unwrapped", None), "sizes"):
        raise InputError("env: give the environment or the Encoder whose observations the net takes.")
    modules = [(name, module) for name, module in _flattened(net, "net") if type(module) not in _WITHOUT_EFFECT]
    if modules and type(modules[-1][1]) in (nn.Softmax, nn.LogSoftmax):
        modules.pop()
    model = policy_model(env.game, env.sizes, [_layer(name, module) for name, module in modules])
    if sum(array.nbytes for array in model.arrays.values()) > 0.99 * MAX_BYTES:
        raise InputError(f"the net is too large: a model file holds up to {MAX_BYTES:,} bytes.")
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(model.to_bytes())
    return path


def _flattened(module: nn.Module, name: str) -> Iterator[tuple[str, nn.Module]]:
    if isinstance(module, nn.Sequential) and type(module).forward is nn.Sequential.forward:
        for index, child in enumerate(module):
            yield from _flattened(child, f"{name}[{index}]")
    else:
        yield name, module


def _layer(name: str, module: Any) -> Layer:
    """A subclass is refused too, since it may compute anything."""
    kind_name = type(module).__name__
    if kind_name not in mlp.KINDS or type(module) is not getattr(nn, kind_name):
        raise InputError(
            f"{name} is a {kind_name}, which `policy` cannot run. It runs an nn.Sequential of {', '.join(mlp.KINDS)}. "
            "Any other module can play in a plain-Python agent: see `Encoder`."
        )
    if not isinstance(getattr(module, "weight", None), nn.Parameter | None):
        raise InputError(f"{name} works its weights out anew for each call, as `weight_norm` does. Remove that first.")
    kind = mlp.KINDS.index(kind_name)
    setting = float(getattr(module, _SETTINGS[kind])) if kind in _SETTINGS else 0.0
    if kind not in (mlp.LINEAR, mlp.LAYER_NORM):
        return Layer(kind, setting)
    weight = torch.ones(module.normalized_shape) if module.weight is None else module.weight
    bias = torch.zeros(len(weight)) if module.bias is None else module.bias
    weights, biases = (np.array(values.detach().cpu().float().numpy()) for values in (weight, bias))
    return Layer(kind, setting, weights, biases)
