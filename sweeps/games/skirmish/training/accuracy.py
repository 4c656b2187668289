"""How well a model and two baselines foretell the labels of matches that none of them has seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.optimize import isotonic_regression

from .....agents.skirmish.inputs import margins, ratings
from .....agents.skirmish.raters import rater_bytes
from .....sim.kernel import Record
from ....report.blocks import Cell, Table
from ....report.cells import estimate_cell
from ....report.figures import panels
from ....stats.intervals import Estimate, mean_interval
from ....stats.tally import Floats
from .position_log import TEST, TRAINING, part_paths, read_part

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_RATERS = {"net": "the model", "sum": "threat sum, calibrated", "margin": "the position's margin, calibrated"}
_TERMS = {
    "RMSE": "How far a rater's forecast of the final margin is typically off (root mean square). Lower is better.",
    "labels": "The margins that the forecasts are checked against: means of several playouts from each position.",
    "calibrated": "A simple rule to compare with, given its best scale.",
}
_BINS = 20
_MOST_PARTS = 200  # of a scenario: more would change little, and need more memory


@dataclass(frozen=True)
class Accuracy:
    """The arrays are by test position."""

    match: Floats  # numbered across scenarios
    label: Floats
    noise: Floats
    foretold: dict[str, Floats]

    def rmse(self) -> dict[str, Estimate]:
        errors = {name: values - self.label for name, values in self.foretold.items()} | {"noise": self.noise}
        return {name: self._root_mean(error**2) for name, error in errors.items()}

    def table(self) -> Table:
        names = _RATERS | {"noise": "the labels' own noise"}
        rows: list[list[Cell | str]] = [
            [names[name], estimate_cell(error, ".3f")] for name, error in self.rmse().items()
        ]
        caption = f"{len(self.label):,} positions, in units of margin. Intervals take a match as one observation."
        return Table("Error on unseen matches", ["rater", "RMSE"], rows, caption, terms=_TERMS)

    def draw_calibration(self, figure: Figure) -> None:
        raters = len(self.foretold)
        for axes, (name, values) in zip(
            panels(figure, raters, raters, sharex=True, sharey=True), self.foretold.items(), strict=True
        ):
            bins = np.array_split(np.argsort(values), min(_BINS, len(values)))
            middles = [values[some].mean() for some in bins]
            low, high = np.transpose([np.quantile(self.label[some], [0.1, 0.9]) for some in bins])
            axes.axline((0, 0), slope=1, color="grey", linewidth=0.8)
            axes.fill_between(middles, low, high, alpha=0.2, label="80% of labels")
            axes.plot(middles, [self.label[some].mean() for some in bins], ".-", label="mean label")
            axes.set(title=_RATERS[name], xlabel="foretold margin", ylabel="margin in rollouts")

    def _root_mean(self, squares: Floats) -> Estimate:
        mean = float(squares.mean())
        by_match = np.bincount(np.unique(self.match, return_inverse=True)[1], squares - mean)
        found = mean_interval(mean, float((by_match**2).sum()) / len(squares) ** 2, len(by_match) - 1)
        low, high = (None if end is None else max(end, 0) ** 0.5 for end in (found.low, found.high))
        return Estimate(mean**0.5, low, high)


def measure_accuracy(folder: Path, worlds: Sequence[Record], rater: bytes) -> Accuracy:
    """The model is rated by the kernel that plays. Each baseline gets its best rising curve for each scenario."""
    scenarios = []
    for number, world in enumerate(worlds):
        seen: list[Any] = []
        unseen: list[Any] = []
        for part in map(read_part, part_paths(folder, number)[:_MOST_PARTS]):
            training, test = part.of(TRAINING), part.of(TEST)
            seen.append([training.label, *_baselines(training.states, training.worlds(world))])
            own = test.worlds(world)
            facts = test.match * len(worlds) + number, test.label, test.noise, ratings(test.states, own, rater)
            unseen.append([*facts, *_baselines(test.states, own)])
        (labels, *baselines), columns = np.concatenate(seen, axis=1), np.concatenate(unseen, axis=1)
        for values, tested in zip(baselines, columns[-2:], strict=True):
            levels, level_of, counts = np.unique(values, return_inverse=True, return_counts=True)
            means = np.bincount(level_of, labels) / counts
            tested[:] = np.interp(tested, levels, isotonic_regression(means, weights=counts).x)
        scenarios.append(columns)
    match, label, noise, *foretold = np.concatenate(scenarios, axis=1)
    return Accuracy(match, label, noise, dict(zip(_RATERS, foretold, strict=True)))


def _baselines(states: Record, world: Record) -> tuple[Floats, Floats]:
    return ratings(states, world, rater_bytes("sum")), margins(states)
