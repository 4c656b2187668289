from pathlib import Path

import numpy as np
import pytest

from tiltyard.agents.agent import player
from tiltyard.sweeps import study
from tiltyard.sweeps.games.skirmish.study.findings import judge_claim
from tiltyard.sweeps.games.skirmish.study.margins import AS_WRITTEN, SEQUENCES, Margins, Samples


def test_the_study_plays_attack_k_nearest_as_the_thesis_lists_it() -> None:
    rules = player("skirmish", "tree", {"rules": SEQUENCES[AS_WRITTEN]}).parameters.sequence()
    assert rules == ["keep-attacking-same", "k-lowest-hp", "remove-stand-ground"]


def test_the_thesis_best_sequence_has_its_margin_and_the_threat_sum_loses_to_no_search(home: Path) -> None:
    figures = study("game-trees(pairs=12)", workers=1).figures
    by_rules = {rules: row["all"]["value"] for rules, row in figures["tables"]["7.10"].items()}
    assert by_rules[AS_WRITTEN] == pytest.approx(-0.043, abs=0.03)  # the thesis's; with `k-nearest` it is -0.17
    assert max(by_rules, key=by_rules.__getitem__) == AS_WRITTEN
    controls = {name: row["focus-fire"] for name, row in figures["controls"].items()}
    assert controls["gain from sum children"]["high"] < 0
    assert controls["gain from sum average, lookahead 150"]["value"] > (
        controls["gain from sum average, lookahead 32"]["value"] + 0.05
    )


def test_intervals_stay_within_the_margins_that_the_armies_allow() -> None:
    margins = Margins({("3v2", "one", "other"): np.array([2.0, -1.0])}, {"3v2": [3, 2]})
    stronger, weaker = (
        margins.samples(["one"], ["3v2"], ["other"], [0]),
        margins.samples(["other"], ["3v2"], ["one"], [1]),
    )
    estimates = [samples.mean() for samples in (stronger, weaker, -stronger + 0.5, stronger - weaker)]
    assert [(one.low, one.value, one.high) for one in estimates] == [
        (-2, 0.5, 3),
        (-3, -0.5, 2),
        (-2.5, 0, 2.5),
        (-4, 1, 6),
    ]


def case(mean: float, standard_error: float) -> Samples:
    return Samples(mean + standard_error * np.sqrt(99) * np.array([[1.0, -1.0] * 50]), -100, 100)


def test_a_narrow_loss_to_one_of_many_rivals_does_not_refute_a_claim() -> None:
    others = {f"rival {number}": case(5, 1) for number in range(16)}
    assert judge_claim("", others).verdict == "holds"
    assert judge_claim("", {"narrow": case(-2.5, 1)}).verdict == "fails"
    assert judge_claim("", others | {"narrow": case(-2.5, 1)}).verdict == "undecided"
    assert judge_claim("", others | {"clear": case(-3.5, 1)}).verdict == "fails"


def test_the_case_that_decides_a_verdict_need_not_have_the_lowest_mean() -> None:
    doubted = judge_claim("", {"lowest": case(1, 0.1), "noisy": case(2, 2)})
    refuted = judge_claim("", {"noisy": case(-2, 2), "sure": case(-1, 0.1)})
    assert [(one.verdict, one.case) for one in (doubted, refuted)] == [("undecided", "noisy"), ("fails", "sure")]
