"""The thesis's answers to its nine questions (sections 7.3 and 7.5), each tested by the cases that are worst for it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import product

from scipy.special import stdtrit

from ....jobs.studies import Findings, verdict
from ....report.blocks import Answer, Cell, Table
from ....report.cells import estimate_cell
from ....stats.intervals import Estimate, mean_of
from .margins import (
    AS_WRITTEN,
    BUILT_IN,
    GROUPS,
    LONG_LOOKAHEAD,
    RATINGS,
    SCENARIOS,
    SEQUENCES,
    USUAL_LOOKAHEAD,
    VARIANTS,
    Margins,
    Samples,
    variants_with,
)

_FAVOURITE, _RUNNER_UP = f"sum children {AS_WRITTEN}", f"net children {AS_WRITTEN}"
_BEST_AGAINST = {
    ("attack-move", "all"): "knn children ranged-assist",
    ("attack-move", "fair"): _FAVOURITE,
    ("attack-move", "unfair"): "knn children ranged-assist",
    ("attack-nearest", "all"): _RUNNER_UP,
    ("attack-nearest", "fair"): _RUNNER_UP,
    ("attack-nearest", "unfair"): "knn average ranged-assist",
}
_NEAR_ZERO = 0.1  # a tenth of one unit


@dataclass(frozen=True)
class Judgement:
    claim: str
    verdict: str
    case: str  # the worst of those that decide the verdict
    room: Estimate


def _claims(margins: Margins) -> Iterator[tuple[str, Mapping[str, Samples]]]:
    """Each with the samples of its cases. It holds if all their means are above zero."""

    def each_pairing(scenario: str, side: int) -> dict[str, Samples]:
        return {
            f"{agent} v {other}": margins.samples([agent], [scenario], [other], [side])
            for agent, other in product((*VARIANTS, *BUILT_IN), BUILT_IN)
        }

    def lead(best: str, field: Collection[str], group: str, opponents: Sequence[str] = BUILT_IN) -> dict[str, Samples]:
        samples = {name: margins.samples(variants_with(name), GROUPS[group], opponents) for name in field}
        return {f"lead over {name}": samples[best] - samples[name] for name in field if name != best}

    duels = {f"{name}, side {side}": one for side in range(2) for name, one in each_pairing("1v1", side).items()}
    yield f"1. Nobody loses 1v1 by more than {_NEAR_ZERO}", {name: one + _NEAR_ZERO for name, one in duels.items()}
    yield f"1. Nobody wins 1v1 by more than {_NEAR_ZERO}", {name: -one + _NEAR_ZERO for name, one in duels.items()}
    for number, scenario in ((2, "3v2"), (4, "captured")):
        yield f"{number}. Everybody wins {scenario} as the stronger side", each_pairing(scenario, 0)
        losses = {name: -one for name, one in each_pairing(scenario, 1).items()}
        yield f"{number + 1}. Everybody loses {scenario} as the weaker side", losses
    for group, (agent, other) in (("all", BUILT_IN[::-1]), ("fair", BUILT_IN[::-1]), ("unfair", BUILT_IN)):
        yield f"6. {agent} beats {other} on {group} scenarios", {"": margins.samples([agent], GROUPS[group], [other])}
    for other in BUILT_IN:
        yield f"7. {_FAVOURITE} beats {other}", {"": margins.samples([_FAVOURITE], SCENARIOS, [other])}
    for variant in (_FAVOURITE, _RUNNER_UP):
        yield f"7. {variant} beats the two on average", {"": margins.samples([variant], SCENARIOS)}
    yield f"7. {_FAVOURITE} is the best variant", lead(_FAVOURITE, VARIANTS, "all")
    for (other, group), best in _BEST_AGAINST.items():
        yield f"7. {best} is the best against {other} on {group} scenarios", lead(best, VARIANTS, group, [other])
    over_ratings = margins.samples(variants_with(AS_WRITTEN), SCENARIOS, ["attack-nearest"])
    yield f"7. {AS_WRITTEN} beats attack-nearest, averaged over the raters", {"": over_ratings}
    for group, best in (("all", AS_WRITTEN), ("fair", AS_WRITTEN), ("unfair", "ranged-assist")):
        yield f"8. {best} is the best sequence on {group} scenarios", lead(best, SEQUENCES, group)
    for group, best in (("all", "sum children"), ("fair", "sum children"), ("unfair", "knn average")):
        yield f"9. {best} rates best on {group} scenarios", lead(best, RATINGS, group)


def judge_claim(claim: str, cases: Mapping[str, Samples]) -> Judgement:
    """On a claim that every case's mean is above zero."""
    rooms = {case: samples.mean() for case, samples in cases.items()}
    refuting = [case for case, samples in cases.items() if _refutes(samples, len(cases))]
    doubtful = [case for case, room in rooms.items() if verdict(room) != "holds"]
    worst = min(refuting or doubtful or rooms, key=lambda case: rooms[case].value)
    return Judgement(claim, "fails" if refuting else "undecided" if doubtful else "holds", worst, rooms[worst])


def _refutes(case: Samples, cases: int) -> bool:
    """Among 17 equal rivals, one often leads by more than its 95% interval.

    So an interval must stay below zero when it is widened for the number of cases (Bonferroni's correction).
    """
    room, degrees_of_freedom = mean_of(case.values), case.values.size - len(case.values)
    widening = stdtrit(degrees_of_freedom, 1 - 0.025 / cases) / stdtrit(degrees_of_freedom, 0.975)
    return bool(room.value + widening * room.half_width < 0)


def judge_findings(by_lookahead: Mapping[int, Margins]) -> Findings:
    """At the long lookahead, only the claims whose verdict changes are shown."""
    usual, long = (
        [judge_claim(claim, cases) for claim, cases in _claims(by_lookahead[lookahead])]
        for lookahead in (USUAL_LOOKAHEAD, LONG_LOOKAHEAD)
    )
    changed = [after for before, after in zip(usual, long, strict=True) if before.verdict != after.verdict]
    caption = (
        "Room is the margin by which the worst case meets the claim. Differences are taken on shared seeds. A claim "
        "holds if every case's interval is above zero, and fails if one is below it when widened for their number."
    )
    tables = [_table(f"The thesis's findings, with a lookahead of {USUAL_LOOKAHEAD} cycles", usual, caption)]
    if changed:
        tables.append(_table(f"Verdicts that change with a lookahead of {LONG_LOOKAHEAD} cycles", changed))
    figures = {"findings": [*map(asdict, usual)], "findings_at_long_lookahead": [*map(asdict, long)]}
    held = sum(one.verdict == "holds" for one in usual)
    failed = sum(one.verdict == "fails" for one in usual)
    answer = Answer(
        f"Of the thesis's {len(usual)} findings, {held} hold here, {failed} fail, "
        f"and {len(usual) - held - failed} are undecided."
    )
    return Findings([answer, *tables], figures, {"findings_held": held, "findings_tested": len(usual)})


def _table(title: str, judgements: Sequence[Judgement], caption: str = "") -> Table:
    rows: list[list[Cell | str]] = [
        [one.claim, one.verdict, one.case, estimate_cell(one.room, "+z.3f")] for one in judgements
    ]
    return Table(title, ["claim", "verdict", "worst case", "room"], rows, caption, text_columns=3)
