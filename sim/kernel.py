"""The one way to compile: Numba's options, and a disk cache that cannot go stale."""

import hashlib
import math
import os
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any, cast

import numba
import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from .numba_private import (
    WITHOUT_RUNTIME,
    WITHOUT_WRAPPERS,
    locate_exceptions,
    make_cache_safe,
    redirect_compiled_callers,
)

# A NumPy record. Its fields are attributes, which no type checker can see.
type Record = Any

# Numba widens integer arithmetic to 64 bits. These casts narrow it again, and to a type checker they give plain ints.
int16, int32, int64, uint32 = cast(tuple[Callable[[Any], int], ...], (np.int16, np.int32, np.int64, np.uint32))
_jit = partial(numba.njit, error_model="numpy", **WITHOUT_RUNTIME)

TRUSTED_CACHE = "TILTYARD_TRUSTED_CACHE"  # the variable that `trusted` reads

if numba.config.BOUNDSCHECK:
    locate_exceptions()


@cache
def source_digest() -> str:
    """A hash of every file that can hold a kernel, as Numba misses edits to a callee in another file."""
    root = Path(__file__).parents[1]
    digest = hashlib.sha256()
    for path in sorted([*root.glob("sim/**/*.py"), *root.glob("agents/**/*.py")]):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def cache_root() -> Path:
    return Path(os.environ.get("TILTYARD_CACHE") or user_cache_path("tiltyard")).absolute()


def cache_folder() -> Path:
    # A warm cache would ignore NUMBA_BOUNDSCHECK.
    return cache_root() / f"{source_digest()}{'-checked' if numba.config.BOUNDSCHECK else ''}"


def compile_lock(name: str = "compile") -> FileLock:
    """Hold this while compiling, so that one process on a machine does the work and the others load it."""
    return FileLock(cache_folder() / f"{name}.lock", is_singleton=True)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that allocates nothing, raises nothing and calls no Python."""
    return _compile(function, forceinline=False)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that is merged into each of its callers."""
    return _compile(function, forceinline=True)


def spliced[Function: Callable[..., Any]](function: Function) -> Function:
    """A thin layer over large kernels, whose source is merged into its callers.

    Numba optimises a kernel again with all that it calls, so each further layer of kernels takes seconds to compile.
    """
    return cast(Function, _jit(inline="always")(function))


def glue[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that closes over other kernels or is handed them, and so cannot be kept in the disk cache."""
    return cast(Function, _jit(function))


def is_ours(module: str) -> bool:
    """Users' kernels stay out of the disk cache, which cannot tell when something that they read has changed."""
    return module.startswith("tiltyard.")


def bundle(name: str, **members: Any) -> Any:
    """Kernels and constants for a closure to use, as a module under a name that must stand for them all.

    Numba's cache knows a closure by its pickle, which only for a module is the same in every process.
    """
    sys.modules[name] = module = ModuleType(name)
    vars(module).update(members)
    return module


def bundle_name(purpose: str, parts: object, is_cached: bool) -> str:
    """`parts` tell one bundle from another. One with users' kernels gets a name of its own, outside the disk cache."""
    digest = hashlib.sha256(repr(parts).encode()).hexdigest()[:12]
    return f"tiltyard.{purpose}_{digest}" if is_cached else f"tiltyard_{purpose}_{digest}_{uuid.uuid4().hex}"


def specialised[Function: Callable[..., Any]](module: ModuleType) -> Callable[[Function], Function]:
    """`kernel` for a function that closes over a bundle. Machine code is looked up by name, so each gets its own."""

    def decorate(function: Function) -> Function:
        function.__qualname__ = f"{function.__name__}_{module.__name__.replace('.', '_')}"
        if not is_ours(module.__name__):
            function.__module__ = module.__name__
        return kernel(function)

    return decorate


@cache
def trusted[Function: Callable[..., Any]](compiled: Function) -> Function:
    """In a process that checks bounds for a user's code, the same kernel without checks. Elsewhere, the kernel itself.

    It is loaded from the cache of the process that started this one, which must have compiled it.
    """
    if (folder := os.environ.get(TRUSTED_CACHE)) and is_ours(compiled.__module__):
        return cast(Function, _compile(cast(Any, compiled).py_func, forceinline=False, folder=Path(folder)))
    return compiled


@contextmanager
def caching_in(folder: Path) -> Iterator[None]:
    """What is decorated within this block is cached in the folder."""
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder)
    try:
        yield
    finally:
        numba.config.CACHE_DIR = users_folder


def _compile[Function: Callable[..., Any]](
    function: Function, *, forceinline: bool, folder: Path | None = None
) -> Function:
    if not is_ours(function.__module__):
        return cast(Function, _jit(forceinline=forceinline, error_model="python")(function))
    folder, code = folder or cache_folder(), function.__code__
    # A kernel that is given seeds plays whole matches, so other threads may run meanwhile.
    compiled = _cached(function, folder, forceinline=forceinline, nogil="seeds" in code.co_varnames[: code.co_argcount])
    if function.__name__ in code.co_names + code.co_freevars:  # Numba knows a recursive call by its dispatcher
        redirect_compiled_callers(compiled, lambda: compiled)
    else:
        bare = partial(_cached, function, folder / "bare", forceinline=forceinline, **WITHOUT_WRAPPERS)
        redirect_compiled_callers(compiled, bare)
    return cast(Function, compiled)


def _cached(function: Callable[..., Any], folder: Path, **options: bool) -> Any:
    folder.mkdir(parents=True, exist_ok=True)  # if it cannot be made, Numba's own error would not name it
    # `boundscheck` is part of the machine code's name, which keeps a checked kernel apart from its unchecked twin.
    with caching_in(folder):
        compiled = _jit(cache=True, boundscheck=bool(numba.config.BOUNDSCHECK), **options)(function)
    make_cache_safe(compiled, partial(FileLock, folder / "save.lock"))
    return compiled


# Most of NumPy's ufuncs, such as `np.sign` and `np.sqrt`, do not compile for a GPU.
@inline
def sign(value: int) -> int:
    return int(value > 0) - int(value < 0)


@inline
def root32(value: float) -> np.float32:
    """The square root in single precision."""
    return np.float32(math.sqrt(np.float32(value)))
