"""The paper's findings put to the test, and our filter against its best model."""

from dataclasses import asdict
from typing import Any

from ....jobs.studies import Findings, verdict
from ....report.blocks import Answer, Block, Cell, Table
from ....report.cells import estimate_cell
from ....stats.intervals import Estimate, mean_of
from ....stats.tally import Floats
from .marking import FILTER, NAIVES, WEATHERS, Candidate, Marks, grid, grids

_USUAL_SIZE, _USUAL_STATES = 11, 9
_TERMS = {
    "identifier": "A way to tell the enemy's strategy from the units that are seen. The filter is Tiltyard's own.",
    "penalty": "What wrong or vague answers cost. Lower is better.",
}


def ratio_of(top: Floats, bottom: Floats) -> Estimate:
    """Of the means of paired samples, by the delta method."""
    ratio = top.mean() / bottom.mean()
    return mean_of(ratio + (top - ratio * bottom) / bottom.mean()).within(0)


def against_ours(marks: Marks) -> Findings:
    rivals = {"naive": NAIVES, "paper": grids(marks.settings), "paper_drilled": grids(marks.settings, drilled=True)}
    rows: list[list[Cell | str]] = []
    figures: dict[str, Any] = {}
    metrics: dict[str, float | None] = {}
    for weather in WEATHERS:
        ours, figures[weather] = marks.penalty(FILTER, weather), {}
        for role, candidates in (rivals | {"filter": [FILTER]}).items():
            best = marks.best(candidates, weather)
            penalty, share = marks.mean("penalty", best, weather), ratio_of(ours, marks.penalty(best, weather))
            compared = "" if best == FILTER else estimate_cell(share, ".2f")
            rows.append([weather, str(best), estimate_cell(penalty, ".2f"), compared])
            figures[weather][role] = {"name": str(best), "penalty": asdict(penalty), "filter_share": asdict(share)}
            metrics[f"penalty_{weather}_{role}"] = penalty.value
    caption = (
        f"The mean penalty of Table 5.1 for each second of {marks.settings.trials} unseen matches, with 95% intervals. "
        "The zones' radius and the best grid models are chosen on those very matches. A drilled model has also learned "
        "from the filter's matches between switchers."
    )
    header = ["", "identifier", "penalty", "the filter's, as a share"]
    return Findings([Table("The best of each kind", header, rows, caption, 2, _TERMS)], {"best": figures}, metrics)


def judge_findings(marks: Marks) -> Findings:
    sizes, counts = sorted(marks.settings.grids), sorted(marks.settings.states)
    size = min(sizes, key=lambda size: abs(size - _USUAL_SIZE))
    states = min(counts, key=lambda count: abs(count - _USUAL_STATES))
    usual = grid(size, states)
    rows: list[list[Cell | str]] = []
    figures: dict[str, Any] = {}
    for weather in WEATHERS:
        naive, figures[weather] = marks.best(NAIVES, weather), {}
        models = [grid(size, count) for size in sizes for count in counts]
        # Each claim says that the second has the lower penalty or, where it is False, the higher.
        claims = {
            "finer grids help": (grid(sizes[0], states), usual, True),
            "but only up to a point": (usual, grid(sizes[-1], states), False),
            "more states help": (grid(size, counts[0]), grid(size, counts[-1]), True),
            "a model beats the naive identifier": (naive, usual, True),
        }
        for claim, (first, second, lower) in claims.items():
            gain = _gain(marks, first, second, weather)
            found = verdict(gain if lower else _gain(marks, second, first, weather))
            rows.append([weather, claim, found, f"{first} to {second}", estimate_cell(gain, "+.2f")])
            figures[weather][claim] = {"holds": found == "holds", "gain": asdict(gain)}
        wins = sum(verdict(_gain(marks, naive, model, weather)) == "holds" for model in models)
        found = "holds" if wins == len(models) else "fails"
        rows.append([weather, "all models do", found, f"{wins} of {len(models)} do", ""])
        figures[weather]["all models do"] = {"holds": wins == len(models), "models": len(models), "better": wins}
    header = ["", "the paper finds", "here", "from", "penalty saved"]
    caption = "Differences on the same matches. One counts if its 95% interval leaves out zero."
    held = sum(claim["holds"] for claims in figures.values() for claim in claims.values())
    answer = Answer(
        f"The paper's findings hold in {held} of {len(rows)} tests: each is tested in the open and under fog."
    )
    blocks: list[Block] = [answer, Table("The paper's findings", header, rows, caption, text_columns=4)]
    return Findings(blocks, {"findings": figures})


def _gain(marks: Marks, first: Candidate, second: Candidate, weather: str) -> Estimate:
    most = marks.most["penalty"]
    return mean_of(marks.penalty(first, weather) - marks.penalty(second, weather)).within(-most, most)
