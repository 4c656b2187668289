"""What the search adds to the pruning rules. The thesis has no such control."""

from collections.abc import Mapping
from dataclasses import asdict
from itertools import product

from ....jobs.studies import Findings
from ....report.blocks import Cell, Table
from ....report.cells import estimate_cell
from .margins import CONTROLS, RATINGS, SCENARIOS, USUAL_LOOKAHEAD, Margins


def compare_with_no_search(by_lookahead: Mapping[int, Margins]) -> Findings:
    alone = {rules: by_lookahead[USUAL_LOOKAHEAD].samples([control], SCENARIOS) for rules, control in CONTROLS.items()}
    results = {"margin without search": {rules: samples.mean() for rules, samples in alone.items()}}
    for (lookahead, margins), rating in product(by_lookahead.items(), RATINGS):
        name = f"{rating}, lookahead {lookahead}" if rating.endswith("average") else rating
        results[f"gain from {name}"] = {
            rules: (margins.samples([f"{rating} {rules}"], SCENARIOS) - samples).mean()
            for rules, samples in alone.items()
        }
    rows: list[list[Cell | str]] = [
        [name, *(estimate_cell(result, "+z.3f") for result in row.values())] for name, row in results.items()
    ]
    caption = (
        "On all scenarios, against both built-in agents. The control is tree(nodes=1): each unit takes one of the "
        "actions that the rules leave, by lot. Gains are taken on shared seeds."
    )
    figures = {name: {rules: asdict(result) for rules, result in row.items()} for name, row in results.items()}
    return Findings([Table("What the search adds", ["", *CONTROLS], rows, caption)], {"controls": figures})
