"""Users' own races, and the refusal of bad ones."""

import pickle
from pathlib import Path

import pytest

from tiltyard.sim.documents import parse_document
from tiltyard.sim.economy import GAME
from tiltyard.sim.economy.timing import time_order
from tiltyard.sim.errors import InputError

FRONTIER = (Path(__file__).parents[3] / "examples" / "frontier-race.yaml").read_text()


def read(text, **overrides):
    return GAME.scenario.read(parse_document(text.encode(), "race.yaml"), overrides)


def test_a_race_of_another_game():
    timing = time_order(read(FRONTIER), ["cabin", "fort", "rider", "militia"])
    # 120 left, 40 more from two settlers while the cabin is built, and the last 40 from three.
    assert [(step.start_frame, step.end_frame) for step in timing.steps] == [(0, 250), (417, 1017), (1017, 1217)]
    assert (timing.skipped, timing.strength) == (("rider",), 8)


def test_a_file_may_extend_a_built_in_race():
    changed = read("extends: terran\nactions:\n  marine: {minerals: 60, weapon: {damage: 7}}")
    overridden = GAME.load_scenario("terran-450(marine.minerals=60, marine.weapon.damage=7)")
    assert changed.world().tobytes() == overridden.world().tobytes() != GAME.load_scenario("terran").world().tobytes()


def test_a_scenario_travels_whole():
    scenario = read(FRONTIER, seconds="600", **{"oil-well.frames": "7"})
    assert pickle.loads(pickle.dumps(scenario)).world().tobytes() == scenario.world().tobytes()
    assert scenario.world().deadline == 6000


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("needs: cabin", "needs: cabbin", "line 23: actions.fort.needs: unknown action 'cabbin'. Did you mean 'cabin'"),
        ("needs: cabin", "needs: foundry", "a cycle that can never be built: fort needs foundry needs fort"),
        ("needs: cabin", "needs: fort", "fort needs fort"),
        ("by: settler, needs: cabin", "by: militia", "fort needs militia needs fort"),
        ("minerals: 120,", "gas: 5,", "oil-well needs oil-well"),
        ("by: foundry\n", "by: larva\n", "add the key `larvae`"),
        ("[militia, rider]", "[militia, raider]", "actions.steel.improves: unknown action 'raider'"),
        ("worker: settler", "worker: peasant", "worker: unknown action 'peasant'"),
        ("town-hall: 1, ", "", "the start needs at least one town-hall"),
        ("settler: 3}", "settler: 3, stable: 1}", "an add-on can neither be in the start"),
        ("settler: 3}", "settler: 3, oil-well: 2}", "more refineries than bases"),
        ("refinery: oil-well", "", "actions.foundry.gas: this costs gas"),
        ("frames: 150", "frames: 0", "actions.settler.frames"),
        ("frames: 150", "frame: 150", "Did you mean 'frames'"),
        (", by: town-hall", "", "A new action needs `by`"),
        ("producer: extended", "takes: 2", "only with `producer: consumed`"),
        ("  steel:", "".join(f"  hut{n}: {{frames: 1, by: fort}}\n" for n in range(52)) + "  steel:", "limit of 63"),
    ],
)
def test_a_bad_file_is_refused_by_name(old, new, message):
    assert old in FRONTIER
    with pytest.raises(InputError, match=r"race\.yaml") as refusal:
        read(FRONTIER.replace(old, new))
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("teran-450", "Did you mean 'terran'"),
        ("terran-0", "seconds"),
        ("terran(marin.minerals=1)", "Did you mean 'marine'"),
        ("terran(income=flat)", "'saturating' or 'linear'"),
        ("terran(objective=time)", "an `army` goes with the objective `time`"),
        ("terran(army=marine 2)", "needs an action after it"),
        ("terran(draft=99999999999 scv)", "over the limit of 1,024"),
        ("terran(army=2 firebat, without=academy)", "firebat cannot be built without academy"),
        ("terran(without=barracks)", "every order is worth 0"),
        ("terran(draft=scv zealot)", "draft: unknown action 'zealot'"),
    ],
)
def test_a_bad_scenario_is_refused(text, message):
    with pytest.raises(InputError) as refusal:
        GAME.load_scenario(text)
    assert message in str(refusal.value)
