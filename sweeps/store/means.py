"""The means of a game's statistics, by agent."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from .layout import Series, lay_out
from .match_log import MatchLog


def stem_and_sides(column: str, columns: Collection[str]) -> tuple[str, list[int]]:
    """`hp0` beside `hp1` is side 0's `hp`. Any other statistic belongs to both sides."""
    stem = column[:-1]
    is_sided = column[-1] in "01" and f"{stem}0" in columns and f"{stem}1" in columns
    return (stem, [int(column[-1])]) if is_sided else (column, [0, 1])


def means_by_agent(log: MatchLog, pairs: Mapping[Series, int]) -> dict[str, dict[str, float]]:
    """Over so many pairs of each of these series, leaving out matches that lack the statistic."""
    labels = dict.fromkeys(label for series in pairs for label in (series.first, series.second))
    numbers = {label: number for number, label in enumerate(labels)}
    parts = [part for part in log.parts if any(series in pairs for series, _ in part.spans) and part.statistics]
    columns = {name for part in parts for name in part.statistics}
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((2, len(numbers))))  # sums and counts
    for part in parts:
        # A matchup is one row of a span's pairs, so its matches have the same agent on side 0.
        span_of_row, pair_of_row, row_in_pair = lay_out(part.spans)
        two = np.array([[numbers.get(label, 0) for label in series[2:4]] for series, _ in part.spans])
        agents = np.stack([two.ravel(), two[:, ::-1].ravel()])  # [side, matchup]
        matchup = 2 * span_of_row + row_in_pair
        is_wanted = pair_of_row < np.array([pairs.get(series, 0) for series, _ in part.spans])[span_of_row]
        for column, values in part.columns(*part.statistics).items():
            rows = slice(None) if (counts := is_wanted & ~np.isnan(values)).all() else counts
            stem, sides = stem_and_sides(column, columns)
            for total, weights in zip(totals[stem], (values[rows], None), strict=True):
                by_matchup = np.bincount(matchup[rows], weights, agents.shape[1])
                for side in sides:
                    np.add.at(total, agents[side], by_matchup)
    return {
        label: {
            stem: float(f"{sums[number] / counts[number]:.6g}")
            for stem, (sums, counts) in totals.items()
            if counts[number]
        }
        for label, number in numbers.items()
        if label and totals
    }
