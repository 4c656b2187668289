"""Finding a job or a study by its name. A module is imported only when it is asked for, which takes seconds."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType

_SWEEPS = Path(__file__).parents[1]


def job_module(name: str) -> ModuleType:
    """The module is in jobs/ or in one game's folder, and holds the function of its name."""
    path = next(path for place in ("jobs", "games/*") for path in _SWEEPS.glob(f"{place}/{name}.py"))
    return import_module("..{}".format(".".join(path.relative_to(_SWEEPS).with_suffix("").parts)), __package__)


def study_modules() -> Iterator[ModuleType]:
    """Each game's folder may have a module or package `study`, which defines STUDY."""
    games = sorted({path.parent.name for path in _SWEEPS.glob("games/*/study*")})
    return (import_module(f"..games.{game}.study", __package__) for game in games)
