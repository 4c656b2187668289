"""Scenarios in which an override has several values, as in `7v7(ranged.hp=30..60:5)` or `7v7(ranged.hp=[30, 45])`."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from ...sim.errors import InputError
from ...sim.notation import format_call, parse_call
from ...sim.numerals import has_thousands_point, whole_number
from ..play.fixture import NamedScenario
from ..play.games import AnyGame, scenario_of
from ..report.fairness import Curve
from ..specs.entries import ScenarioEntry
from .reader import SpecReader

MAX_POINTS = 1024
_USUAL_POINTS = 9
_NUMBER = r"(-?\d+(?:\.\d+)?)"
_RANGE = re.compile(rf"{_NUMBER}\.\.{_NUMBER}(?::{_NUMBER})?")


@dataclass(frozen=True)
class Ranges:
    scenarios: list[NamedScenario]  # the distinct ones
    curves: list[Curve]  # one for each range of numbers
    resolved: list[dict[str, str]]  # the scenarios as given, for the run's spec


def read_ranges(reader: SpecReader, game: AnyGame, given: Sequence[ScenarioEntry], shared_seeds: str) -> Ranges:
    entries: dict[str, ScenarioEntry] = {}
    curves, first_points = [], []
    for index, entry in enumerate(given):
        with reader.blaming("scenarios", index):
            _refuse_thousands_points(game, entry, reader.folder("scenarios"))
            points, curve = _expand(entry)
        for point in points:
            entries.setdefault(point.scenario, point)
        first_points.append([*entries].index(points[0].scenario))
        curves += [curve] if curve else []
    if len(entries) > MAX_POINTS:
        raise reader.error(f"with their ranges these are over the limit of {MAX_POINTS:,}.", "scenarios")
    scenarios = reader.scenarios(game, [*entries.values()], shared_seeds)
    resolved = [_resolved(entry, scenarios[first]) for entry, first in zip(given, first_points, strict=True)]
    return Ranges(scenarios, curves, resolved)


def _refuse_thousands_points(game: AnyGame, entry: ScenarioEntry, folder: Path) -> None:
    """`1.000..3.000` is a fine range of floats, so the scenario must say what kind of number it takes."""
    name, overrides = parse_call(entry.scenario)
    lows = {
        key: value[0] if isinstance(value, list) and value else str(value).partition("..")[0]
        for key, value in overrides.items()
    }
    for key, value in overrides.items():
        if (match := _RANGE.fullmatch(str(value))) and (doubtful := [*filter(has_thousands_point, match.groups())]):
            lowest = ScenarioEntry(name="lowest", scenario=format_call(name, lows))
            if isinstance(scenario_of(game, lowest, folder).definition.value_of(key), int):
                try:
                    whole_number(doubtful[0])
                except InputError as error:
                    raise InputError(f"{key}: {error}") from None


def _expand(entry: ScenarioEntry) -> tuple[list[ScenarioEntry], Curve | None]:
    name, overrides = parse_call(entry.scenario)
    ranged = {key: values for key, value in overrides.items() if (values := _values(value))}
    if not ranged:
        return [entry], None
    if len(ranged) > 2 or math.prod(map(len, ranged.values())) > MAX_POINTS:
        raise InputError(f"at most two overrides of a scenario can have several values, {MAX_POINTS:,} together.")
    stem = parse_call(entry.name or entry.scenario)[0]
    changes = (dict(zip(ranged, values, strict=True)) for values in product(*ranged.values()))
    points = {format_call(stem, overrides | change): change for change in changes}
    entries = [ScenarioEntry(name=label, scenario=format_call(name, overrides | one)) for label, one in points.items()]
    if not all(re.fullmatch(_NUMBER, str(value)) for values in ranged.values() for value in values):
        return entries, None
    shared = format_call(stem, {key: value for key, value in overrides.items() if key not in ranged})
    return entries, Curve(
        shared, tuple(ranged), {label: tuple(map(float, one.values())) for label, one in points.items()}
    )


def _values(written: Any) -> list[str]:
    if isinstance(written, list):
        return written
    if not (match := _RANGE.fullmatch(written)):
        return []
    low, high = float(match[1]), float(match[2])
    usual = (high - low) / (_USUAL_POINTS - 1)
    step = float(match[3]) if match[3] else usual if "." in match[1] + match[2] else math.ceil(usual)
    if not (low < high and step > 0 and (high - low) / step < MAX_POINTS):
        raise InputError(f"{written}: write LOW..HIGH or LOW..HIGH:STEP, for at most {MAX_POINTS:,} rising values.")
    return [f"{value:.10g}" for value in np.arange(low, high + step / 1e6, step)]


def _resolved(entry: ScenarioEntry, first: NamedScenario) -> dict[str, str]:
    """The entry with its range kept, naming the run's copy of its file."""
    written = format_call(parse_call(first.written)[0], parse_call(entry.scenario)[1])
    return {"name": entry.name or entry.scenario.strip(), "scenario": written}
