"""`policy`: a net that chooses each unit's action from the observations of the game's environments."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from ..sim.agent import Agent, Parameters
from ..sim.bits import members
from ..sim.dice import roll
from ..sim.encoding import ROSTER, Floats, Mask, Sizes, kernels_of
from ..sim.errors import InputError
from ..sim.game import Game
from ..sim.kernel import Record, inline, specialised
from ..sim.match import Bytes, Decide, Params
from ..sim.scenario import Scenario
from . import mlp
from .mlp import Layer
from .model_files import SavedModel, load_model, shipped_models

KIND = "policy"
UNTRAINED = "untrained"  # takes each legal action with the same chance

_CHOICE = 0  # what the dice are rolled for
_HEADER = np.dtype({"names": ["features", "actions", "friends", "enemies"], "formats": ["i8"] * 4, "itemsize": 64})
_HEADER_BYTES = _HEADER.itemsize
_MEMORY = np.dtype(
    [("buffers", mlp.BUFFERS), ("mask", "i1", mlp.MAX_WIDTH), ("decisions", "i8"), ("roster", ROSTER)], align=True
)


class PolicyParameters(Parameters):
    model: str = Field(UNTRAINED, min_length=1)
    """A shipped model, a file from `save_policy` or an MLflow URI. `untrained` takes legal actions at random."""
    temperature: float = Field(0, ge=0, le=2)
    """With 0 a unit takes its best action. With 1 it draws from the softmax of the net's outputs, as in training."""

    def pack(self) -> Params:
        return np.array([1.0 if self.model == UNTRAINED else self.temperature])


def with_policy(game: Game, name: str = "") -> Game:
    """The game with the agent `policy`, if it has an encoding. `name` is its own, where a run calls it otherwise."""
    if not game.encoding or KIND in game.agents:
        return game
    shipped = {} if name else shipped_models(Path(__file__).with_name(game.name) / "policies")
    models = _Models(game, name or game.name, shipped)
    agent = Agent(
        KIND,
        "Each unit takes the action that a trained net gives it.",
        _decide(kernels_of(game.rules, game.encoding)),
        PolicyParameters,
        memory=_MEMORY.itemsize,
        data=models.data,
        models=(UNTRAINED, *shipped),
        check=models.check,
    )
    return replace(game, agents={**game.agents, KIND: agent})


def policy_model(game: Game, sizes: Sizes, layers: Sequence[Layer]) -> SavedModel:
    """Raises InputError if the layers do not fit the sizes."""
    assert game.encoding
    mlp.packed(layers, sizes.features, sizes.actions)
    arrays = {
        "game": np.array(game.name),
        "encoding": np.array(game.encoding.version),
        "sizes": np.array([getattr(sizes, name) for name in _HEADER.names or ()]),
        "layers": np.array([layer[:2] for layer in layers], np.float64),
    }
    for number, (_, _, weight, bias) in enumerate(layers):
        if weight is not None and bias is not None:
            arrays |= {f"weight{number}": weight, f"bias{number}": bias}
    _layers(model := SavedModel(KIND, arrays))
    return model


def _layers(model: SavedModel) -> list[Layer]:
    layers = []
    for number, (kind, setting) in enumerate(model.array("layers", None, 2).tolist()):
        if kind not in range(len(mlp.KINDS)):
            raise InputError(f"its layer {number} is of a kind that this Tiltyard does not know.")
        layers.append(Layer(int(kind), setting))
        if kind in (mlp.LINEAR, mlp.LAYER_NORM):
            bias = model.array(f"bias{number}", None)
            shape = (len(bias), None) if kind == mlp.LINEAR else (len(bias),)
            layers[-1] = Layer(int(kind), setting, model.array(f"weight{number}", *shape), bias)
    return layers


class _Models:
    """Loads one game's policies."""

    def __init__(self, game: Game, name: str, shipped: dict[str, Path]) -> None:
        assert game.encoding
        self._game, self._encoding, self._name = game, game.encoding, name
        self._load = partial(load_model, shipped=shipped, kinds=[KIND])

    def data(self, parameters: PolicyParameters) -> memoryview:
        sizes, layers = self._read(parameters.model)
        header = np.zeros(1, _HEADER)
        header[0] = sizes.features, sizes.actions, sizes.friends, sizes.enemies
        return mlp.aligned(header.tobytes() + mlp.packed(layers, sizes.features, sizes.actions))

    def check(self, parameters: PolicyParameters, scenario: Scenario) -> None:
        own, _ = self._read(parameters.model)
        options = {"friends": own.friends, "enemies": own.enemies} if own.enemies else {}
        needed = self._encoding.sizes(scenario.world(), **options)
        if (own.features, own.actions) != (needed.features, needed.actions):
            raise InputError(
                f"the policy has {own.features} features and {own.actions} actions, "
                f"and this scenario has {needed.features} and {needed.actions}."
            )

    def _read(self, name: str) -> tuple[Sizes, list[Layer]]:
        if name == UNTRAINED:
            sizes = self._encoding.sizes(self._game.load_scenario(self._game.default_scenarios[0]).world())
            return sizes, [Layer(mlp.LINEAR, 0, np.zeros((sizes.actions, sizes.features)), np.zeros(sizes.actions))]
        model = self._load(name)
        if (game := str(model.arrays.get("game"))) != self._name:
            raise InputError(f"this policy plays {game[:40]}, not {self._name}.")
        if (version := int(model.array("encoding"))) != self._encoding.version:
            raise InputError(f"it learned version {version} of the observations, not {self._encoding.version}.")
        features, actions, friends, enemies = map(int, model.array("sizes", 4))
        if not (layers := _layers(model)):
            raise InputError("this policy has no layers.")
        return Sizes(features, actions, friends=friends, enemies=enemies), layers


def _decide(game: Any) -> Decide:
    @specialised(game)
    def policy(
        state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
    ) -> None:
        mind: Record = memory.view(_MEMORY)[0]
        sizes: Record = data[:_HEADER_BYTES].view(_HEADER)[0]
        observation, mask = mind.buffers.values[0, : sizes.features], mind.mask[: sizes.actions]
        mind.roster.friends, mind.roster.enemies = sizes.friends, sizes.enemies
        game.prepare(state, world, side, mind.roster)
        mind.decisions += 1
        for unit in members(game.units(state, side)[1]):
            observation.fill(0)
            mask.fill(0)
            game.observe(state, world, side, unit, mind.roster, observation)
            game.allow(state, world, side, unit, mask)
            logits = mind.buffers.values[mlp.forward(data[_HEADER_BYTES:], mind.buffers)]
            action = _best(logits, mask)
            if params[0]:
                action = _drawn(logits, mask, action, params[0], roll(key, mind.decisions, unit, _CHOICE))
            game.act(state, world, orders, side, unit, action)

    return policy


@inline
def _best(logits: Floats, mask: Mask) -> int:
    best = -1
    for action in range(len(mask)):
        if mask[action] and (best < 0 or logits[action] > logits[best]):
            best = action
    return max(best, 0)


@inline
def _drawn(logits: Floats, mask: Mask, best: int, temperature: float, rolled: int) -> int:
    highest, total = logits[best], 0.0
    for action in range(len(mask)):
        logits[action] = mlp.exp((logits[action] - highest) / temperature) * mask[action]
        total += logits[action]
    ticket = total * rolled / 2**32
    for action in range(len(mask)):
        ticket -= logits[action]
        if ticket < 0:
            return action
    return best
