import re

import numpy as np
import pytest
from games.skirmish.boards import bound_agents
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.sim.documents import parse_document
from tiltyard.sim.errors import InputError
from tiltyard.sim.grid.skirmish import GAME


def read(text):
    return GAME.scenario.read(parse_document(text.encode(), "arena.yaml"), {})


def test_an_override_reaches_both_sides_or_one():
    hp = GAME.runner("7v7(ranged.hp=45, side1.ranged.hp=50, side0.melee.hp=7)").world.types["hp"][:, :3]
    assert hp.tolist() == [[7, 45, 90], [60, 50, 90]]


@pytest.mark.parametrize("name", GAME.scenario_files)
def test_every_listed_value_can_be_overridden(name):
    scenario = GAME.load_scenario(name)
    for key, value in scenario.overridable().items():
        assert GAME.load_scenario(f"{name}({key}={value})").world().tobytes() == scenario.world().tobytes()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("7v8", "Did you mean '7v7'?"),
        ("7v7(rangd.hp=4)", "unknown unit type 'rangd'. Did you mean 'ranged'?"),
        ("7v7(side0.ranged.hpp=4)", "Did you mean 'hp'?"),
        ("7v7(ranged.hp=0)", "ranged.hp: Input should be greater than or equal to 1"),
        ("7v7(ranged.hp=40000)", "less than or equal to 10000"),
        ("7v7(time_limt=5)", "Did you mean 'time_limit'?"),
        ("7v7(width=5)", "only a scenario without a `map`"),
        ("7v7(side0=5)", "side0"),
        ("7v7(units=5)", "units"),
        ("7v7(melee.symbol=r)", "two unit types have the symbol 'r'"),
        ("random(width=65)", "less than or equal to 64"),
        ("random(min_units=11)", "11 is above max_units"),
        ("random(width=4, height=4)", "room for 4 units"),
        ("random(shares.melee=0, shares.ranged=0, shares.knight=0)", "shares"),
    ],
)
def test_a_bad_override_is_named(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        GAME.load_scenario(text)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["M..", "..", "..m"], "arena.yaml, line 4: map: this line has 2 tiles, but the first has 3"),
        (["M..", "...", ".?m"], "line 5: map: unknown symbol '?'"),
        (["M.."], "each side needs a unit"),
        ([], "each side needs a unit"),
        (["M" * 32 + "m", "M" + "." * 32], "line 4: map: side 0 has over 32 units"),
        (["Mm" + "." * 63], "65 x 1 is over the limit of 64 x 64"),
        (["Mm"] + [".."] * 64, "2 x 65 is over the limit"),
    ],
)
def test_a_bad_map_is_refused_with_its_line(lines, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read("time_limit: 100\nmap: |\n" + "".join(f"  {line}\n" for line in lines))


def test_a_file_saved_on_windows_gives_the_same_world():
    text = GAME.scenario_files["archer-ambush"].read_text()
    saved = "\N{BOM}" + text.replace(".\n", ".  \n").replace("\n", "\r\n")
    assert read(saved).world().tobytes() == read(text).world().tobytes()


@given(st.integers(0, 2**62))
def test_menagerie_draws_the_same_types_for_both_sides_within_their_ranges(seed):
    scenario, laid_out = GAME.load_scenario("menagerie"), GAME.runner("menagerie")
    both = bound_agents("attack-nearest", "attack-nearest")
    types = laid_out.record(*both, seed).world["types"]
    assert types[0].tolist() == types[1].tolist()
    for kind, name in zip(types[0], scenario.units, strict=False):
        for value, (low, high) in scenario.ranges.get(name, {}).items():
            assert low <= kind[value] <= high
    assert types.tolist() != laid_out.record(*both, seed + 1).world["types"].tolist()
    assert types.tolist() == laid_out.record(*both, seed).world["types"].tolist()


def test_drawn_values_spread_evenly_by_ratio_and_an_override_fixes_one():
    laid_out, both = GAME.runner("menagerie(ranged.hp=33, time_limit=1)"), bound_agents("random", "random")
    hp = np.array([laid_out.record(*both, seed).world["types"]["hp"][0] for seed in range(400)])
    assert set(hp[:, 1]) == {33}
    assert np.median(hp[:, 0]) == pytest.approx((30 * 250) ** 0.5, rel=0.12)


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ("{melee: {hp: [9, 3]}}", "the lower end first"),
        ("{melee: {hp: [0, 3]}}", "greater than or equal to 1"),
        ("{melee: {range: [1, 65]}}", "less than or equal to 64"),
        ("{melee: {hp: [1, 2, 3]}}", "at most 2"),
        ("{meele: {hp: [1, 2]}}", "Did you mean 'melee'"),
        ("{melee: {speed: [1, 2]}}", "speed"),
    ],
)
def test_a_wrong_range_is_named(ranges, message):
    with pytest.raises(InputError, match=message):
        read(f"shares: {{melee: 1}}\nranges: {ranges}")
