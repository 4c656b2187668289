"""A user's agent as the match loop takes it: behind a kernel that hands it copies of all that it sees."""

import random
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from types import ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic

from ...sim.game import load_game
from ...sim.kernel import Record, kernel
from ...sim.match import Bytes, Decide, Params, Seat
from ..agent import Agent, Parameters
from .declaration import FIELD_TYPES, Declaration, Turn
from .views import view, widen

# A helper such as `attack` checks no bounds, so a wrong unit number writes past the orders, into this.
_SPARE_BYTES = 1024
_NOTHING = np.dtype([("unused", "i8")], align=True)
# Unlike a kernel, a user's function may allocate and raise.
_USERS_OPTIONS = {"_nrt": True, "boundscheck": True, "error_model": "python", "forceinline": True}
_HANDLE = np.dtype([("handle", "i8")], align=True)

_python_seats: list[Callable[[int, int, bool], None]] = []


@dataclass(frozen=True, kw_only=True)
class OwnAgent(Agent):
    declaration: Declaration
    private: np.dtype[np.void]

    def seat(self, parameters: Parameters) -> Seat:
        memory = np.zeros(self.private.itemsize, np.uint8)
        if self.declaration.compiled:
            values = tuple(parameters.model_dump().values()) or (0,)
            data = np.array([values], _typed_record(self.parameters))
        else:
            private = memory.view(self.private)[0]
            _python_seats.append(_python_caller(self.declaration, parameters, private))
            data = np.array([len(_python_seats) - 1], _HANDLE)
        return Seat(self.decide, np.zeros(0), np.frombuffer(data.tobytes(), np.uint8), memory)

    def last_orders(self, seat: Seat) -> Record:
        return seat.memory.view(self.private)[0]["orders"][0]


def own_agent(declaration: Declaration, name: str, digest: str) -> OwnAgent:
    """`digest` stands for all the code behind the agent: compiled code is cached under it."""
    rules = load_game(declaration.game).rules
    parts = {
        "state": rules.STATE,
        "world": rules.WORLD,
        "memory": declaration.memory or _NOTHING,
        "orders": rules.ORDERS,
    }
    fields: list[Any] = [("calls", "i8"), *((key, kind, (1,)) for key, kind in parts.items())]
    private = np.dtype([*fields, ("spare", "u1", _SPARE_BYTES)], align=True)
    # Numba's cache knows a closure by its pickle, which only for a module is the same in every process.
    holder: Any = ModuleType(f"tiltyard_agent_{digest}")
    sys.modules[holder.__name__] = holder
    holder.PRIVATE = private
    if declaration.compiled:
        holder.PARAMS = _typed_record(declaration.parameters)
        user = numba.njit(**_USERS_OPTIONS)(declaration.function)
        holder.call = numba.njit(forceinline=True)(lambda turn, first: user(turn))
    else:
        holder.PARAMS, holder.call = _HANDLE, _python_adapter()
    return OwnAgent(
        name, declaration.summary, _decide(holder), declaration.parameters, declaration=declaration, private=private
    )


def _typed_record(parameters: type[Parameters]) -> np.dtype[np.void]:
    fields = [(name, FIELD_TYPES[parameters.kind(name)]) for name in parameters.model_fields]
    return np.dtype(fields, align=True) if fields else _NOTHING


@intrinsic  # type: ignore[untyped-decorator]
def _overwrite(typing: Any, target: Any, source: Any) -> Any:
    """Copy one record over another, for which Numba has no syntax."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cgutils.raw_memcpy(builder, *arguments, context.get_constant(numba.types.intp, target.size), 1)

    return numba.types.none(target, source), generate


def _decide(holder: Any) -> Decide:
    def decide(
        state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
    ) -> None:
        private: Record = memory.view(holder.PRIVATE)[0]
        if private.calls == 0:
            _overwrite(private.world[0], world)
        private.calls += 1
        _overwrite(private.state[0], state)
        _overwrite(private.orders[0], orders)
        settings = data.view(holder.PARAMS)[0]
        turn = Turn(private.state[0], private.world[0], private.orders[0], side, key, settings, private.memory[0])
        holder.call(turn, private.calls == 1)
        _overwrite(orders, private.orders[0])

    decide.__qualname__ = holder.__name__
    return kernel(decide)


@cache
def _python_adapter() -> Any:
    def call(turn: Turn, first: bool) -> None:
        handle, side, key = turn.params.handle, turn.side, turn.key
        with numba.objmode():
            _call_python(handle, side, key, first)

    return numba.njit(_nrt=True)(call)


def _call_python(handle: int, side: int, key: int, first: bool) -> None:
    _python_seats[handle](side, key, first)


def _python_caller(
    declaration: Declaration, parameters: Parameters, private: Record
) -> Callable[[int, int, bool], None]:
    state, world, orders = (view(private[part]) for part in ("state", "world", "orders"))
    refresh_state, refresh_world = widen(state), widen(world)
    memory = {} if declaration.memory is None else private["memory"].view(np.recarray)[0]

    def call(side: int, key: int, first: bool) -> None:
        refresh_state()
        if first:
            refresh_world()
            random.seed(key)
            np.random.seed(key)
            if torch := sys.modules.get("torch"):
                torch.default_generator.manual_seed(key)
            if isinstance(memory, dict):
                memory.clear()
        declaration.function(Turn(state, world, orders, side, key, parameters, memory))

    return call
