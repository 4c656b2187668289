"""The papers' experiments. Each module or package here defines STUDY; `grid_models` is the study `grid-models`."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from ...sim.documents import Model
from ...sim.errors import InputError, unknown
from ..job import Job
from ..report.blocks import Block

STUDIES = [module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__)]


@dataclass(frozen=True)
class Findings:
    blocks: Sequence[Block]  # the terminal shows the tables and text, and the report shows all
    figures: dict[str, Any]  # the same numbers, for `--json`
    metrics: dict[str, float | None] = field(default_factory=dict)  # the main ones, for MLflow


@dataclass(frozen=True)
class Study:
    summary: str
    game: str
    settings: type[Model]  # what `name(key=value)` may set; every field has a default
    run: Callable[[Job, Any, int], Findings]  # takes the job, the settings and the seed


def load_study(name: str) -> Study:
    if name not in STUDIES:
        raise InputError(unknown("study", name, STUDIES))
    study: Study = import_module(f".{name.replace('-', '_')}", __name__).STUDY
    return study
