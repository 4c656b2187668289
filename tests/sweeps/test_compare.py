from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, match_log

from tiltyard import sweeps
from tiltyard.sweeps.report.fairness import Balance, Curve, fair_values
from tiltyard.sweeps.stats.intervals import Estimate


def test_a_change_is_measured_on_shared_seeds(home):
    result = sweeps.compare(["7v7", "7v7(side0.ranged.hp=45)", "7v7(knight.hp=1)"], agents=["focus-fire"], pairs=3000)
    plain, tougher, irrelevant = result.balance
    assert plain.score.low < 0.5 < plain.score.high
    assert plain.score_change is None
    assert (
        0
        < tougher.score_change.low
        < tougher.score_change.value
        == pytest.approx(tougher.score.value - plain.score.value)
    )
    assert tougher.margin_change.low > 0
    assert irrelevant.score_change.low < irrelevant.score_change.value == 0 < irrelevant.score_change.high < 0.002
    rows = match_log(result.folder)
    assert (len(rows), len({row["seed"] for row in rows})) == (9000, 3000)


def test_a_baseline_may_lie_on_its_range_and_agents_can_be_added(home):
    scenarios = ["1v1(melee.hp=20)", "1v1(melee.hp=10..30:10)"]
    sweeps.compare(scenarios, agents=["focus-fire"], pairs=5, name="grown")
    assert sweeps.compare(scenarios, agents=["focus-fire", "attack-move"], pairs=6, name="grown").matches == 3 * 2 * 6


def test_a_range_over_a_file_gives_a_curve_and_resumes(home, tiltyard):
    Path("bridge.yaml").write_text((ROOT / "examples/bridge.yaml").read_text())
    result = tiltyard(
        "compare", "bridge.yaml(pikeman.hp=20..140:60)", "--agent", "focus-fire", "--pairs", 200, "--json"
    ).json
    assert [row["scenario"] for row in result["balance"]] == [f"bridge.yaml(pikeman.hp={hp})" for hp in (20, 80, 140)]
    margins = [row["margin"]["value"] for row in result["balance"]]
    assert margins == sorted(margins)
    assert 'alt="Side 0 in ' in Path(result["folder"], "report.html").read_text()
    assert ', by pikeman.hp"' in Path(result["folder"], "report.html").read_text()
    assert tiltyard("compare", "bridge.yaml", "--pairs", 2, "--json").json["matches"] == 6
    Path("bridge.yaml").unlink()
    assert tiltyard("resume", result["run"], "--json").json == result


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ("7v7(ranged.hp=9..3)", "rising values"),
        ("7v7(ranged.hp=1..1025:1)", "at most 1,024"),
        ("7v7(ranged.hp=1..3, melee.hp=[1, 2], melee.damage=[1, 2])", "at most two"),
    ],
)
def test_a_bad_range_is_refused(home, scenario, message):
    with pytest.raises(sweeps.InputError, match=message):
        sweeps.compare([scenario])


def test_two_ranges_give_a_heat_map_with_statistics(home):
    result = sweeps.compare(
        ["7v7(side0.melee.count=[2, 8], side1.ranged.count=1..3)"], agents=["focus-fire"], pairs=20, stats=["alive"]
    )
    assert [round(row.score.value) for row in result.balance] == [0, 0, 0, 1, 1, 1]
    assert result.balance[-1].statistics["alive0"].value > result.balance[-1].statistics["alive1"].value
    assert "by side0.melee.count and side1.ranged.count" in (result.folder / "report.html").read_text()


@given(st.lists(st.floats(0.01, 0.99), min_size=2, max_size=9), st.floats(0.001, 0.3))
def test_a_fair_value_lies_in_its_range_wherever_the_score_crosses_a_half(scores, half):
    rows = [
        Balance(
            scenario=str(x),
            agent="a",
            score=Estimate(y, y - half, y + half),
            margin=None,
            score_change=None,
            margin_change=None,
        )
        for x, y in enumerate(scores)
    ]
    found = fair_values(rows, [Curve("map", ("hp",), {str(x): (x,) for x in range(len(scores))})])
    assert bool(found) == (min(scores) <= 0.5 <= max(scores))
    for one in found:
        assert one.low <= one.value <= one.high
        assert np.interp([one.low, one.value, one.high], range(len(scores)), scores) == pytest.approx(
            0.5, abs=half + 1e-9
        )
