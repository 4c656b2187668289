"""The thesis's answers to its nine questions (section 7.3), each tested by the case that is worst for it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import product

from .....agents.skirmish.pruning import SEQUENCES
from ....jobs.studies import Findings, verdict
from ....report.blocks import Cell, Table
from ....report.cells import estimate_cell
from ....stats.intervals import mean_of
from ....stats.tally import Floats
from .margins import BUILT_IN, GROUPS, RATINGS, VARIANTS, Margins, variants_with

_FAVOURITE = "sum children attack-k-nearest"
_NEAR_ZERO = 0.1  # a tenth of one unit


def _claims(margins: Margins) -> Iterator[tuple[str, Mapping[str, Floats]]]:
    """Each with the samples of its cases. It holds if all their means are above zero."""

    def each_pairing(scenario: str, side: int, sign: int, offset: float = 0) -> dict[str, Floats]:
        return {
            f"{agent} v {other}": offset + sign * margins.samples([agent], [scenario], [other], [side])
            for agent, other in product((*VARIANTS, *BUILT_IN), BUILT_IN)
        }

    def lead(best: str, field: Sequence[str], group: str) -> dict[str, Floats]:
        samples = {name: margins.samples(variants_with(name), GROUPS[group]) for name in field}
        return {f"lead over {name}": samples[best] - samples[name] for name in field if name != best}

    for sign, word in ((1, "loses"), (-1, "wins")):
        cases = {
            f"{name}, side {side}": one
            for side in range(2)
            for name, one in each_pairing("1v1", side, sign, _NEAR_ZERO).items()
        }
        yield f"1. Nobody {word} 1v1 by more than {_NEAR_ZERO}", cases
    for number, scenario in ((2, "3v2"), (4, "captured")):
        yield f"{number}. Everybody wins {scenario} as the stronger side", each_pairing(scenario, 0, 1)
        yield f"{number + 1}. Everybody loses {scenario} as the weaker side", each_pairing(scenario, 1, -1)
    for group, (agent, other) in (("all", BUILT_IN[::-1]), ("fair", BUILT_IN[::-1]), ("unfair", BUILT_IN)):
        yield f"6. {agent} beats {other} on {group} scenarios", {"": margins.samples([agent], GROUPS[group], [other])}
    for other in BUILT_IN:
        yield f"7. {_FAVOURITE} beats {other}", {"": margins.samples([_FAVOURITE], GROUPS["all"], [other])}
    yield f"7. {_FAVOURITE} is the best variant", lead(_FAVOURITE, VARIANTS, "all")
    for group, best in (("all", "attack-k-nearest"), ("fair", "attack-k-nearest"), ("unfair", "ranged-assist")):
        yield f"8. {best} is the best sequence on {group} scenarios", lead(best, [*SEQUENCES], group)
    for group, best in (("all", "sum children"), ("fair", "sum children"), ("unfair", "knn average")):
        yield f"9. {best} rates best on {group} scenarios", lead(best, RATINGS, group)


def judge_findings(margins: Margins) -> Findings:
    rows: list[list[Cell | str]] = []
    figures = []
    for claim, cases in _claims(margins):
        case, worst = min(((case, mean_of(samples)) for case, samples in cases.items()), key=lambda one: one[1].value)
        rows.append([claim, verdict(worst), case, estimate_cell(worst, "+z.3f")])
        figures.append({"claim": claim, "verdict": verdict(worst), "case": case, "room": asdict(worst)})
    caption = "Room is the margin by which the worst case meets the claim. Differences are taken on shared seeds."
    table = Table("The thesis's findings", ["claim", "verdict", "worst case", "room"], rows, caption, text_columns=3)
    held = sum(figure["verdict"] == "holds" for figure in figures)
    return Findings([table], {"findings": figures}, {"findings_held": held, "findings_tested": len(figures)})
