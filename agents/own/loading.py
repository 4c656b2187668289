"""Importing a user's agent, from a file or an installed package."""

import builtins
import sys
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from importlib.metadata import EntryPoints, entry_points
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any


@cache
def registered() -> EntryPoints:
    """The agents that installed packages offer."""
    return entry_points(group="tiltyard.agents")


def import_apart(file: Path) -> ModuleType:
    """Import a file and those beside it within a package of their own, as two agents may both have a helper.py."""
    folder, package = file.parent, f"tiltyard_files_{file.parent.name}"
    beside = {path.stem for path in folder.iterdir() if path.is_dir() or path.suffix == ".py"}

    def redirect(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> ModuleType:
        top = name.partition(".")[0]
        if level or top not in beside:
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(f"{package}.{name}", globals, locals, fromlist)
        if top not in sys.stdlib_module_names:  # pickle's C code imports through this, and then looks for the name
            sys.modules.setdefault(name, sys.modules[f"{package}.{name}"])
        return module if fromlist else sys.modules[f"{package}.{top}"]

    class Loader(SourceFileLoader):
        def exec_module(self, module: ModuleType) -> None:
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": redirect}
            super().exec_module(module)

    if package not in sys.modules:
        for inner in (folder, *filter(Path.is_dir, folder.rglob("*"))):
            sys.path_importer_cache[str(inner)] = FileFinder(str(inner), (Loader, [".py"]))
        sys.modules[package] = module_from_spec(ModuleSpec(package, None, is_package=True))
        sys.modules[package].__path__ = [str(folder)]
        sys.meta_path.insert(0, _PlainNames(package, beside - sys.stdlib_module_names))
    return import_module(f"{package}.{file.stem}")


@dataclass
class _PlainNames:
    """Lets pickle, torch and importlib find an agent's modules by their plain names, such as `helper`."""

    package: str
    modules: set[str]

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader) if name.partition(".")[0] in self.modules else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(f"{self.package}.{module.__name__}")
