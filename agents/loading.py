"""Importing a user's agent or game, from pinned files or an installed package."""

import builtins
import sys
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from ..sim.kernel import cache_root

_PACKAGE_PREFIX = "tiltyard_files_"


@cache
def registered(kind: str = "agents") -> EntryPoints:
    """The `agents` or `games` that installed packages offer."""
    return entry_points(group=f"tiltyard.{kind}")


def import_pinned(path: str) -> ModuleType:
    """Import `files/HASH/name.py` from this machine's cache."""
    return import_module(f"{_PACKAGE_PREFIX}{Path(path).parent.name}.{Path(path).stem}")


def game_object(name: str) -> Any:
    """What `files/HASH/name.py:NAME` or the name of a package's game stands for. None if the file has no such thing."""
    path, _, attribute = name.rpartition(":")
    return getattr(import_pinned(path), attribute, None) if path else registered("games")[name].load()


class _PinnedPackages:
    """Makes each pinned folder a package of its own, as two agents may both have a helper.py."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not name.startswith(_PACKAGE_PREFIX) or "." in name:
            return None
        folder = cache_root() / "files" / name.removeprefix(_PACKAGE_PREFIX)
        _redirect_imports(folder, name)
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [str(folder)]
        return spec


# A finder, so that a worker can also unpickle the scenarios and parameters of a user's game.
sys.meta_path.append(_PinnedPackages())


def _redirect_imports(folder: Path, package: str) -> None:
    """Within the folder, `import helper` is to mean the package's."""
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

    for inner in (folder, *filter(Path.is_dir, folder.rglob("*"))):
        sys.path_importer_cache[str(inner)] = FileFinder(str(inner), (Loader, [".py"]))
    sys.meta_path.insert(0, _PlainNames(package, beside - sys.stdlib_module_names))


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
