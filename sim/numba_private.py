"""Every private name of Numba that Tiltyard uses, each with its reason. Check them all when Numba is upgraded."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import cache
from typing import Any

import numba
from numba.core import cgutils
from numba.core.caching import IndexDataCacheFile
from numba.core.callconv import CPUCallConv
from numba.core.dispatcher import Dispatcher
from numba.core.lowering import Lower
from numba.extending import intrinsic

# Without the runtime, kernels count no references to arrays. That takes most of a short match's time.
WITHOUT_RUNTIME = {"_nrt": False}
WITH_RUNTIME = {"_nrt": True}
# The wrappers through which Python and C call a kernel take over a quarter of the time to compile a game.
WITHOUT_WRAPPERS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}

_line_being_compiled: ContextVar[Any] = ContextVar("line_being_compiled", default=None)


def by_types_alone(resolve: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps `get_call_template`. Left alone, Numba compiles a function again for each constant that it is given."""
    return lambda dispatcher, args, keywords: resolve(dispatcher, tuple(map(numba.types.unliteral, args)), keywords)


def redirect_compiled_callers(dispatcher: Any, make_callee: Callable[[], Any]) -> None:
    """Other kernels call what `make_callee` gives, which is made when it is first needed. Python's calls stay."""
    callee, resolve = cache(make_callee), by_types_alone(type(dispatcher).get_call_template)
    dispatcher.get_call_template = lambda args, keywords: resolve(callee(), args, keywords)
    dispatcher.get_overload = lambda signature: type(dispatcher).get_overload(callee(), signature)


class _CheckedCacheFile(IndexDataCacheFile):  # type: ignore[misc]
    """Numba's cache ends in a traceback on a truncated file, and runs whatever machine code a damaged one holds."""

    def _load_index(self) -> Any:
        try:
            return super()._load_index()
        except Exception:  # a damaged pickle can raise anything
            return {}

    def _save_data(self, name: str, data: Any) -> None:
        super()._save_data(name, zlib.compress(self._dump(data), level=0))  # for zlib's checksum

    def _load_data(self, name: str) -> Any:
        try:
            return pickle.loads(zlib.decompress(super()._load_data(name)))
        except Exception:
            return None


def make_cache_safe(dispatcher: Any, new_lock: Callable[[], AbstractContextManager[Any]]) -> None:
    """Compile again what is damaged, and save under a lock.

    Without the lock, two processes that save one function for different types would give both the same file.
    """
    disk_cache = dispatcher._cache
    disk_cache._cache_file.__class__ = _CheckedCacheFile
    save = disk_cache.save_overload

    def save_under_lock(signature: Any, compiled: Any) -> None:
        with new_lock():
            save(signature, compiled)

    disk_cache.save_overload = save_under_lock


def remember_address(dispatcher: Any, signature: Any) -> None:
    """Numba looks up a function argument's address at each call, which takes as long as twenty short matches."""
    dispatcher.get_compile_result = cache(dispatcher.get_compile_result)
    library = dispatcher.get_compile_result(signature).library
    library.get_pointer_to_function = cache(library.get_pointer_to_function)


def calling_python(function: Callable[..., None]) -> Any:
    """What a kernel calls, with a tuple of numbers, to run a module's function. `objmode` takes 10 µs for each call."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        python = context.get_python_api(builder)
        lock = python.gil_ensure()
        callee = python.unserialize(python.serialize_object(function))
        values = python.from_native_value(signature.args[0], arguments[0])
        answer = python.call(callee, values)
        for reference in (callee, values, answer):
            python.decref(reference)
        python.gil_release(lock)
        with builder.if_then(cgutils.is_null(builder, answer), likely=False):
            context.call_conv.return_exc(builder)
        return context.get_dummy_value()

    return intrinsic(lambda _, values: (numba.types.none(values), generate))


@cache
def locate_exceptions() -> None:
    """Make a failed bounds check or division name its function and line, as Numba does only for `raise`."""
    lower, build = Lower.lower_inst, CPUCallConv.build_excinfo_struct

    def lower_and_note_line(self: Any, instruction: Any) -> Any:
        token = _line_being_compiled.set(instruction.loc)
        try:
            return lower(self, instruction)
        finally:
            _line_being_compiled.reset(token)

    def build_with_line(self: Any, error: Any, arguments: Any, line: Any, function: Any) -> Any:
        return build(self, error, arguments, line or _line_being_compiled.get(), function)

    Lower.lower_inst, CPUCallConv.build_excinfo_struct = lower_and_note_line, build_with_line


def cache_only_our_kernels() -> None:
    """Ignore `cache=True` on users' helpers. Numba would load code that is stale, or that has no bounds checks."""
    enable = Dispatcher.enable_caching

    def enable_if_ours(dispatcher: Any) -> None:
        if dispatcher.py_func.__module__.startswith("tiltyard."):
            enable(dispatcher)

    Dispatcher.enable_caching = enable_if_ours  # type: ignore[method-assign, assignment]
