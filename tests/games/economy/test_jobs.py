"""`plan`, `balance` and the study, as users call them."""

import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from tiltyard.sim.documents import read_document
from tiltyard.sweeps.games.economy.curves import average, gap, gap_interval
from tiltyard.sweeps.games.economy.specs import BalanceSpec, PlanSpec
from tiltyard.sweeps.games.economy.study import best_known
from tiltyard.sweeps.specs.jobs import SweepSpec

EXAMPLES = Path(__file__).parents[3] / "examples"
QUICK = "--agent=annealer(evaluations=2000)"
# Its strength is the number of soldiers that 100 minerals buy.
PRICED = """
minerals: 100
mineral_rate: 0.001
worker: worker
base: hall
start: {hall: 1, worker: 1}
actions:
  worker: {minerals: 999, frames: 1, by: hall}
  hall: {minerals: 999, frames: 1, by: worker}
  soldier: {minerals: 25, frames: 10, by: hall, weapon: {damage: 1, cooldown: 1}}
"""
REBALANCE = """
races: [{name: cheap, scenario: priced.yaml}, {name: dear, scenario: priced.yaml(soldier.minerals=50)}]
seconds: 20
agent: annealer(evaluations=300)
runs: 2
trials: 8
free:
  cheap:
    soldier.minerals: {low: 25, high: 60}
    soldier.frames: [10, 20]
"""


def test_a_given_order_is_timed(tiltyard, home):
    result = tiltyard("plan", "--race=protoss", "--income=linear", "--order=4 probe pylon zealot probe", "--json").json
    assert [step["start_frame"] for step in result["steps"]] == [0, 300, 600, 900, 1051, 1209]
    assert result["steps"][4] == {
        "action": "pylon",
        "start_frame": 1051,
        "end_frame": 1501,
        "supply_used": 8,
        "supply": 9,
    }
    assert (result["skipped"], result["strength"]) == (["zealot"], 0)


def test_a_plan_for_a_users_race_grows_resumes_and_can_be_timed_again(tiltyard, home):
    shutil.copy(EXAMPLES / "frontier-race.yaml", "mine.yaml")
    command = ("plan", "--race=mine.yaml", "--seconds=300", QUICK, "--name=mine", "--json")
    first, grown = tiltyard(*command, "--restarts=1").json, tiltyard(*command, "--restarts=3").json
    assert grown["restarts"][:1] == first["restarts"]
    assert grown["strength"] == max(grown["restarts"]) > 0
    folder = Path(grown["folder"])
    assert sorted(pq.read_table(folder / "matches")["margin"].to_pylist()) == sorted(grown["restarts"])
    assert all(title in (folder / "report.html").read_text() for title in ("Timeline", "Convergence"))
    Path("mine.yaml").unlink()
    assert tiltyard("resume", "mine", "--json").json == grown
    assert tiltyard("plan", folder / "best.yaml", "--json").json["steps"] == grown["steps"]


def test_balance_finds_the_smallest_change(tiltyard, home):
    Path("priced.yaml").write_text(PRICED)
    Path("spec.yaml").write_text(REBALANCE)
    result = tiltyard("balance", "spec.yaml", "--name=even", "--json").json
    assert ([point["average"] for point in result["curves"]], result["gap"]) == ([4, 2], 0.5)
    after = result["rebalanced"]
    assert (after["changes"], after["gap"], after["closed"]) == ({"cheap": {"soldier.minerals": 34}}, 0, True)
    assert tiltyard("resume", "even", "--json").json == result
    assert tiltyard("balance", Path(result["folder"]) / "best.yaml", "--json").json["gap"] == 0


def test_balance_says_when_the_freed_values_cannot_close_the_gap(tiltyard, home):
    Path("priced.yaml").write_text(PRICED)
    Path("spec.yaml").write_text(REBALANCE.replace("high: 60", "high: 30"))
    assert "leaves a gap of 33.3%, measured on new searches. That misses" in tiltyard("balance", "spec.yaml").out


def test_balance_takes_a_users_agent_and_plan_refuses_it(tiltyard, home):
    agent = f"--agent={EXAMPLES / 'rush.py'}:rush"
    result = tiltyard("balance", agent, "--race=terran", "--seconds=200", "--runs=1", "--json").json
    assert result["curves"][0]["best"] == 3 * 6  # marines at frames 2,116, 2,476 and 2,836
    assert "plan takes annealer or paper-annealer" in tiltyard("plan", agent).err


def test_the_average_leaves_out_runs_below_90_percent_of_the_best():
    strengths = np.array([[[100.0, 90, 89], [0, 0, 0]], [[76, 76, 76], [0, 0, 0]]])
    assert average(strengths).tolist() == [[95, 0], [76, 0]]
    assert gap(strengths) == pytest.approx(0.2 / 2)
    interval = gap_interval(strengths)
    assert interval.low < 0.1 < interval.high


@pytest.mark.parametrize(
    ("arguments", "spec", "message"),
    [
        (["plan", "--order=scv marin"], None, "order: unknown action 'marin'. Did you mean 'marine'?"),
        (["plan", "--draft=probe"], None, "draft: unknown action 'probe'"),
        (["plan", "--race=elves"], None, "Allowed: protoss, terran, zerg"),
        (["plan", "--income=flat"], None, "income: Input should be 'saturating' or 'linear'"),
        (["plan", "--army=2 marine", "--objective=dps"], None, "an `army` goes with the objective `time`"),
        (["balance", "--race=zerg", "--race=zerg"], None, "given twice"),
        (["balance"], "races: [{name: a(1), scenario: zerg}, {name: a(2), scenario: terran}]", "before any bracket"),
        (["balance"], "free:\n  zerg: {gas_rate: {low: 0.1, high: 1, step: 1e-9}}", "over 100,000 steps"),
        (["balance"], "free:\n  teran: {scv.frames: [1]}", "line 2: free.teran: unknown race"),
        (["balance"], "free:\n  zerg: {drone.mineral: [1]}", "Did you mean 'drone.minerals'?"),
        (["balance"], "free:\n  zerg: {drone.frames: {low: 0, high: 9}}", "greater than or equal to 1"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tiltyard, arguments, spec, message):
    if spec:
        Path("spec.yaml").write_text(spec)
    outcome = tiltyard(*arguments, *["spec.yaml"] * bool(spec))
    assert (outcome.status, Path("tiltyard-runs").exists()) == (2, False)
    assert message in outcome.err


@pytest.mark.parametrize(
    ("name", "spec"), [("plan", PlanSpec), ("balance", BalanceSpec), ("annealing-sweep", SweepSpec)]
)
def test_the_example_specs_are_valid(name, spec):
    assert read_document(EXAMPLES / f"{name}.yaml").validate(spec).agent.agent.startswith("annealer")


def test_the_recorded_orders_can_be_carried_out():
    records = best_known()
    assert len(records) == 9
    assert not any(record.skipped for record in records.values())
    assert records["terran-1200"].strength > 1348


def test_the_study(tiltyard, home):
    result = tiltyard("study", "planner(runs=2, evaluations=100, curve_evaluations=100, tuning_runs=1)", "--json").json
    rows = result["figures"]["table"]
    assert len(rows) == 27
    assert all(row["mean"] <= row["best"] <= row["best_known"] for row in rows)
    assert all(row["over_95_of_own"] >= max(row["over_95"], 0.5) for row in rows)
    matches = pq.read_table(Path(result["folder"], "matches")).to_pylist()
    tuning, table = ([row for row in matches if row["purpose"] == purpose] for purpose in ("table tuning", "table"))
    assert not {row["seed"] for row in tuning} & {row["seed"] for row in table}
    trials = {row["agent0"]: row["margin"] for row in tuning if row["scenario"] == "terran(seconds=800)"}
    assert trials[result["figures"]["tuned"]["terran-800"]] == max(trials.values())
    curve = result["figures"]["curves"]["protoss"]["annealer"]["best"]
    assert curve[0] < curve[-1]
    assert "cost 3,925 gas, and a geyser worked from the first frame gives 3,780" in (
        Path(result["folder"], "report.html").read_text()
    )
