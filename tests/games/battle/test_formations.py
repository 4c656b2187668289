import numpy as np
import pytest
from games.battle.field import Field, seat_of
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.cluster import KMeans

from tiltyard.agents.agent import player
from tiltyard.agents.battle.clusters import CLUSTERS, find_clusters
from tiltyard.agents.battle.slots import SLOTS, assign_slots, fill_gap, leader_of
from tiltyard.sim.battle import GAME
from tiltyard.sim.battle.state import POINT
from tiltyard.sim.bits import members
from tiltyard.sim.errors import InputError
from tiltyard.sim.match import new_record

# Two lines of three that face along x: units 0 to 2 in front.
BLOCK = [(x, y) for x in (120, 100) for y in (280, 300, 320)]


def slots_of(field, groups, per_line):
    slots = new_record(SLOTS)
    assign_slots(field.state, 0, 1 + 0j, groups, per_line, slots)
    return slots


def layout(slots, group=0):
    return {unit: (slots.line[unit], slots.file[unit]) for unit in members(slots.groups[group])}


def test_slots_follow_where_the_marines_stand():
    slots = slots_of(Field(BLOCK, []), 1, 3)
    assert layout(slots) == {0: (0, -1), 1: (0, 0), 2: (0, 1), 3: (1, -1), 4: (1, 0), 5: (1, 1)}
    slots = slots_of(Field(BLOCK, []), 3, 1)
    assert [layout(slots, group) for group in range(3)] == [{k: (0, 0), k + 3: (1, 0)} for k in range(3)]


def test_a_gap_is_filled_from_behind_and_then_from_the_side():
    slots = slots_of(Field(BLOCK, []), 1, 3)
    fill_gap(slots, 0, 1)
    assert layout(slots) == {0: (0, -1), 4: (0, 0), 2: (0, 1), 3: (1, -1), 5: (1, 1)}
    fill_gap(slots, 0, 4)
    assert layout(slots) == {0: (0, -1), 2: (0, 0), 3: (1, -1), 5: (1, 0)}


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(1, 10), st.integers(1, 50), st.permutations(range(50)))
def test_slots_stay_distinct_and_led_whoever_falls(groups, per_line, deaths):
    slots = slots_of(Field(), groups, per_line)
    assert {len(layout(slots, group)) for group in range(groups)} <= {50 // groups, 50 // groups + 1}
    for fallen in deaths:
        group = next(group for group in range(groups) if fallen in members(slots.groups[group]))
        assert layout(slots, group)[leader_of(slots, group)] == (0, 0)
        fill_gap(slots, group, fallen)
        taken = list(layout(slots, group).values())
        assert len(set(taken)) == len(taken)
        assert all(line == 0 or (line - 1, file) in taken for line, file in taken)


def test_a_formation_takes_its_shape_and_marches_at_its_speed():
    field = Field(BLOCK, [(1000, 300)])
    field.run("formation(groups=1, per_line=3, spacing=25, line_gap=15, wedge=-6, speed=2)", 40)
    offsets = [np.subtract(field.place(0, unit), field.place(0, 1)) for unit in range(6)]
    assert np.allclose(offsets, [(-6, -25), (0, 0), (-6, 25), (-21, -25), (-15, 0), (-21, 25)], atol=0.2)
    assert field.place(0, 1) == (200, 300)


def test_the_leader_waits_while_a_straggler_catches_up():
    field = Field([(300, 300), (100, 300)], [(1000, 300)])
    field.run("formation(groups=1, per_line=1, speed=2)", 10)
    assert field.place(0, 0) == (310, 300)
    assert field.place(0, 1)[0] == pytest.approx(130, abs=1)


@pytest.mark.parametrize(
    ("selection", "targets"),
    [("relative", [0, 1, 2]), ("leader", [1, 1, 1]), ("centre", [1, 1, 1]), ("nearby", [3] * 3)],
)
def test_selection_schemes(selection, targets):
    field = Field(BLOCK[:3], [(175, 280), (175, 300), (175, 320), (150, 300)])
    assert field.ask(seat_of(f"formation(groups=1, selection={selection})")).target[:3].tolist() == targets


@pytest.mark.parametrize(("selection", "target"), [("leader", 0), ("centre", 1)])
def test_a_leader_ahead_of_its_formation_picks_the_enemys_front(selection, target):
    field = Field([(120, 300), (110, 300), (100, 300)], [(150, 300), (160, 300), (170, 300)])
    orders = field.ask(seat_of(f"formation(groups=1, per_line=1, selection={selection})"))
    assert orders.target[:3].tolist() == [target] * 3


@pytest.mark.parametrize(
    ("combat", "steps"),
    [
        ("overrun", [2, 2, 2, 2, 2, 2, 2, 2]),
        ("hold", [0, 0, 0, 0, 0, 0, 0, 0]),
        ("retreat", [-3, -3, -3, -3, -3, -3, -3, -3]),
        ("bounce", [-3, -3, -3, -3, 2, 2, 2, 2]),
        ("border", [-3, -3, -3, 0, 0, 0, 0, 0]),
    ],
)
def test_combat_behaviours_over_one_cooldown(combat, steps):
    field, bound, xs = Field([(300, 300)], [(368, 300)]), seat_of(f"formation(speed=2, combat={combat})"), [300]
    for _ in steps:
        field.ask(bound)
        field.advance()
        xs.append(field.place(0, 0)[0])
    assert np.allclose(np.diff(xs), steps, atol=1 / POINT)


def test_separate_bodies_of_marines_are_separate_clusters():
    army = [(x + dx, y + dy) for x, y in ((100, 100), (100, 600), (500, 300)) for dx in (0, 20) for dy in (0, 20)]
    clusters = new_record(CLUSTERS)
    find_clusters(Field(army, []).state, 0, clusters, 1)
    assert set(clusters.units[: clusters.count]) == {0xF, 0xF0, 0xF00}
    assert set(clusters.centre[: clusters.count] / POINT) == {110 + 110j, 110 + 610j, 510 + 310j}


def test_k_means_settles_where_scikit_learns_does():
    grid, unsettled = [(x, y) for x in range(50, 400, 10) for y in range(50, 600, 10)], 0
    for seed in range(4):
        places = np.random.default_rng(seed).permutation(grid)[:50]
        state, first, last = Field(places.tolist(), []).state, new_record(CLUSTERS), new_record(CLUSTERS)
        find_clusters(state, 0, first, 1)
        find_clusters(state, 0, last, 100)
        start, end = (np.c_[found.centre.real, found.centre.imag][: found.count] / POINT for found in (first, last))
        assert end == pytest.approx(KMeans(len(start), init=start, tol=0).fit(places).cluster_centers_)
        unsettled += not np.allclose(start, end)
    assert unsettled > 0


def test_a_formation_plays_by_its_rounds_of_k_means():
    def margins(agent):
        return GAME.runner("50v50").play(seat_of(agent), seat_of("line"), np.arange(10))["margin"].tolist()

    assert margins("formation") == margins("formation(kmeans_rounds=1)") != margins("formation(kmeans_rounds=100)")


def test_a_preset_fills_in_what_is_not_given():
    written = (
        "formation(spacing=25, line_gap=20, wedge=8, speed=3, groups=8, per_line=25, selection=centre, combat=bounce)"
    )
    assert player("battle", "formation(preset=ubc, speed=3)") == player("battle", written)
    with pytest.raises(InputError, match=r"preset: unknown preset 'usb'.* Allowed: blekinge, ubc, warsaw-b"):
        player("battle", "formation(preset=usb)")
