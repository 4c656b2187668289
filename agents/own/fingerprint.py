"""What a user's agent depends on beyond its own files: libraries, and the values that compiling it freezes."""

import dis
import hashlib
import sys
from collections.abc import Iterator
from enum import Enum
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.extending import is_jitted

from .declaration import Declaration

# The compile cache already follows changes to these.
_KNOWN_LIBRARIES = {"tiltyard", "numba", "numpy", *sys.stdlib_module_names}


def library_files(name: str) -> list[Path]:
    """The source files of a top-level module or package, found without importing it."""
    try:
        spec = None if name in _KNOWN_LIBRARIES or name.startswith("tiltyard_") else find_spec(name)
    except ImportError, ValueError:
        return []
    if spec and spec.submodule_search_locations:
        return [path for folder in spec.submodule_search_locations for path in sorted(Path(folder).rglob("*.py"))]
    return [Path(spec.origin)] if spec and spec.origin and Path(spec.origin).is_file() else []


def library_digest(name: str) -> str:
    digest = hashlib.sha256()
    for path in library_files(name):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


class FrozenValues:
    """The global values that a compiled function and its helpers read, which Numba turns into constants.

    `is_complete` is False if it uses something that cannot be looked into, such as a jitclass or object mode.
    """

    def __init__(self, declaration: Declaration) -> None:
        self.is_complete, self.calls_python, self.uses_global_dice = True, False, False
        self._hash, self._seen = hashlib.sha256(), set[object]()
        self._add_function(declaration.function)
        self._add((declaration.memory, *map(declaration.parameters.kind, declaration.parameters.model_fields)), set())
        self.digest = self._hash.hexdigest()[:16]

    def _add_function(self, function: Any) -> None:
        if function in self._seen:
            return
        self._seen.add(function)
        codes = [*_nested_codes(function.__code__)]
        names = {name for code in codes for name in code.co_names}
        self.calls_python |= "objmode" in names
        self.uses_global_dice |= "random" in names
        self.is_complete &= Path(function.__code__.co_filename).is_file() and not self.calls_python
        read = {step.argval for code in codes for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
        for name in sorted(read & function.__globals__.keys()):
            self._add(function.__globals__[name], names)
        self._add((function.__defaults__, *(cell.cell_contents for cell in function.__closure__ or ())), names)

    def _add(self, value: Any, names: set[str]) -> None:
        """`names` are those that the function at hand may read from a module."""
        dice = value.__name__ if isinstance(value, ModuleType) else type(getattr(value, "__self__", None)).__module__
        self.uses_global_dice |= "random" in f"{dice} {getattr(value, '__module__', '')}"
        if value is None or isinstance(value, int | float | complex | str | bytes | np.generic | np.dtype | Enum):
            self._hash.update(repr(value).encode())
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            self._hash.update(repr((value.dtype, value.shape)).encode() + value.tobytes())
        elif isinstance(value, tuple):
            self._hash.update(f"({len(value)})".encode())
            for item in value:
                self._add(item, names)
        elif isinstance(value, ModuleType):
            self._add_module(value, names)
        elif _library_of(value) in _KNOWN_LIBRARIES and hasattr(value, "__name__"):
            self._hash.update(value.__name__.encode())
        elif is_jitted(value):
            self._hash.update(value.__name__.encode())
            self._add_function(value.py_func)
        elif isinstance(value, type) and issubclass(value, Enum):
            self._add(tuple(value), names)
        elif isinstance(value, type) and issubclass(value, tuple | Exception):  # the source says all about these
            self._hash.update(value.__name__.encode())
        else:
            self.is_complete = False
            if isinstance(value, FunctionType):
                self._add_function(value)

    def _add_module(self, module: ModuleType, names: set[str]) -> None:
        if module.__name__.startswith("tiltyard.") and not module.__spec__:  # a bundle's name stands for its content
            self._hash.update(module.__name__.encode())
        if module.__name__.partition(".")[0] in _KNOWN_LIBRARIES:
            return
        for name in sorted(names & vars(module).keys()):
            if (module, name, frozenset(names)) not in self._seen:
                self._seen.add((module, name, frozenset(names)))
                self._add(vars(module)[name], names)


def _library_of(value: Any) -> str:
    return str(getattr(value, "__module__", "")).partition(".")[0]


def _nested_codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_codes(constant)
