import numpy as np
import pytest
from games.battle.conformance import check_invariants, give_random_orders
from games.battle.field import Field
from games.battle.reference import Reference
from hypothesis import given, settings
from hypothesis import strategies as st

from tiltyard.agents.battle.spots import SPOTS, find_nearest, found
from tiltyard.sim.battle import GAME, bodies, rules
from tiltyard.sim.battle.state import POINT, SHEEP, attack, distance, fire, flagged, move, nearest, step
from tiltyard.sim.bits import members
from tiltyard.sim.errors import InputError
from tiltyard.sim.match import ELIMINATION, TIME, new_record


def test_starts_are_mirrored_in_each_sides_own_quarter():
    field = Field()
    x, y = field.state.x, field.state.y
    assert x[0, :50].max() <= 256 * POINT
    assert set(x[0, :50] + x[1, :50]) == set(x[SHEEP, 0:20:2] + x[SHEEP, 1:20:2]) == {1024 * POINT}
    assert set(y[0, :50] + y[1, :50]) == {768 * POINT}
    assert (x[0] != Field(seed=2).state.x[0]).any()


@pytest.mark.parametrize(("gap", "hits"), [(72, True), (72 + 1 / POINT, False)])
def test_range_is_measured_between_the_edges_of_the_bodies(gap, hits):
    field = Field([(100, 100)], [(100 + gap, 100)])
    fire(field.orders[0], 0, 0)
    field.advance()
    assert (field.state.hp[1, 0] < 80) == (field.state.reload[0, 0] > 0) == hits


def test_a_marine_fires_every_eighth_tick_for_five_to_seven():
    field, hp = Field([(100, 100)], [(150, 100)], scenario="50v50(hp=1000)"), [1000]
    for _ in range(240):
        fire(field.orders[0], 0, 0)
        field.advance()
        hp.append(field.state.hp[1, 0])
    damage = -np.diff(hp)
    assert damage.nonzero()[0].tolist() == list(range(0, 240, 8))
    assert set(damage) == {0, 5, 6, 7}


def test_two_marines_can_kill_each_other_in_one_tick():
    field = Field([(100, 100)], [(150, 100)], scenario="50v50(hp=5)")
    for side in range(2):
        fire(field.orders[side], 0, 0)
    field.advance()
    assert rules.over(field.state, field.world)
    assert field.result().tolist()[:4] == (0.5, 0, 1, ELIMINATION)


def test_at_the_time_limit_more_survivors_win_whatever_their_health():
    field = Field([(100, 100)], [(900, 100), (900, 200)], scenario="50v50(time_limit=1)")
    field.state.hp[1, :2] = 1
    field.advance()
    assert rules.over(field.state, field.world)
    assert field.result().tolist()[:6] == (0, -1, 1, TIME, 1, 2)


def test_steps_are_cut_to_top_speed_and_to_the_field():
    field = Field([(100, 100), (200, 100), (5, 100)], [(900, 100)])
    move(field.state, field.orders[0], 0, 0, 100 * POINT, 356 * POINT)
    step(field.orders[0], 1, POINT, -POINT)
    step(field.orders[0], 2, -3 * POINT, 0)
    field.advance()
    assert [field.place(0, unit) for unit in range(3)] == [(100, 103), (201, 99), (4, 100)]


def test_a_blocked_marine_steps_aside_and_a_boxed_in_one_jams():
    field = Field([(100, 100), (300, 100), (308, 100), (300, 92)], [(108, 100)])
    for unit in range(2):
        step(field.orders[0], unit, 3 * POINT, 0)
    field.state.tick = 1
    field.advance()
    assert (field.place(0, 0), field.place(0, 1)) == ((100, 103), (300, 100))
    assert list(members(field.state.jammed[0])) == [1]


def test_attack_closes_in_and_then_stands_and_fires():
    field = Field([(100, 100)], [(228, 100)])
    for _ in range(25):
        attack(field.state, field.world, field.orders[0], 0, 0, 0)
        field.advance()
    assert 69 * POINT < distance(field.state, 0, 0, 0) <= 72 * POINT
    assert 73 <= field.state.hp[1, 0] <= 75


@pytest.mark.parametrize(("order", "value"), [("target", 50), ("target", -2), ("dx", 2**15), ("dy", -(2**31))])
def test_an_order_out_of_bounds_is_illegal(order, value):
    field = Field()
    assert rules.legal(field.state, field.world, field.orders[0], 0)
    field.orders[0][order][7] = value
    assert not rules.legal(field.state, field.world, field.orders[0], 0)


def test_nearest_finds_the_living_from_the_furthest_corner():
    field = Field([(4, 4)], [(1020, 764), (1000, 764)])
    assert (nearest(field.state, 1, 0, 0), nearest(field.state, 1, 0, 0, 1)) == (1, 0)


def test_many_places_at_once_have_the_nearest_units_of_one_at_a_time():
    field, spots, dice = Field(), new_record(SPOTS), np.random.default_rng(0)
    field.run("attack-nearest", 330)
    assert 0 < field.state.alive[1].bit_count() < 50
    spots.x, spots.y = dice.integers(field.world.width, size=64), dice.integers(field.world.height, size=64)
    find_nearest(field.state, 1, spots)
    expected = [nearest(field.state, 1, x, y) for x, y in zip(spots.x, spots.y, strict=True)]
    assert [found(spots, spot) for spot in range(64)] == expected


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.sets(st.integers(0, 63)))
def test_flags_become_a_set(units):
    assert set(members(flagged(np.isin(range(64), list(units)).astype(np.uint8)))) == units


@settings(derandomize=True, deadline=None, max_examples=15)
@given(
    seed=st.integers(0, 2**62),
    crowd=st.sampled_from([(64, 1), (30, 2.5), (12, 4), (4, 6.5)]),
    speed=st.sampled_from([0.5, 3, 8]),
    armour=st.integers(0, 6),
    cooldown=st.integers(1, 9),
)
def test_the_kernel_matches_the_reference(seed, crowd, speed, armour, cooldown):
    sizes = f"width=128, height=160, marines={crowd[0]}, sheep={crowd[0] - 1}, radius={crowd[1]}, sheep_turn=5"
    values = f"hp=12, range=30, sheep_speed=2, speed={speed}, armour={armour}, cooldown={cooldown}"
    field, dice = Field(scenario=f"50v50({sizes}, {values})", seed=seed), np.random.default_rng(seed)
    reference, state = Reference(field.state, field.world, seed), field.state
    for _ in range(40):
        for side in range(2):
            give_random_orders(state, field.world, field.orders[side], side, dice)
        reference.advance(field.orders)
        field.advance()
    living = [(side, unit) for side in range(3) for unit in members(state.alive[side])]
    assert {key: (state.x[key], state.y[key], state.hp[key] if key[0] < SHEEP else 0) for key in living} == {
        key: (body.x, body.y, body.hp) for key, body in reference.bodies.items()
    }
    check_invariants(state, field.world)
    rebuilt = new_record(rules.SCRATCH)
    bodies.index_all(state, field.world, rebuilt)
    assert np.array_equal(rebuilt.columns, field.scratch.columns) and np.array_equal(rebuilt.rows, field.scratch.rows)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("marines=65", "marines: .* 64"),
        ("min_damage=8", "min_damage: 8 is above max_damage, 7"),
        ("width=128, height=64", "marines: .* room for 5"),
        ("marines=5, width=128, height=64", "sheep: .* room for 5"),
        ("shep=1", "Did you mean 'sheep'"),
    ],
)
def test_a_bad_scenario_is_refused_by_its_key(overrides, message):
    with pytest.raises(InputError, match=message):
        GAME.load_scenario(f"50v50({overrides})")
