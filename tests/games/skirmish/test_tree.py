"""Threat values, pruning rules and the search, against the thesis's formulas and examples."""

from itertools import product

import numpy as np
import pytest
from games.skirmish.boards import bound_agents, fights, recording, results, runner, slot_at
from hypothesis import given, settings
from hypothesis import strategies as st

from tiltyard.agents.agent import player
from tiltyard.agents.skirmish import influence, threat, tree
from tiltyard.agents.skirmish.actions import STAND
from tiltyard.agents.skirmish.pruning import RULES
from tiltyard.sim.bits import members
from tiltyard.sim.errors import InputError
from tiltyard.sim.grid.skirmish import GAME
from tiltyard.sim.grid.state import ATTACK, MAX_UNITS, MOVE, ORDERS
from tiltyard.sim.match import FORFEIT, new_record

COMPASS = ["nw", "n", "ne", "w", "stand", "e", "sw", "s", "se"]


def snapshot_of(state, world, side=0, rolled=0):
    snapshot = new_record(threat.SNAPSHOT)
    threat.tabulate(world, snapshot)
    threat.centre(state, snapshot, side, rolled)
    threat.measure(state, world, snapshot)
    return snapshot


def opening(text, hp=None, **values):
    """The first state, with the hit points of the units on some tiles changed."""
    laid_out = runner(text, **values)
    state = laid_out.states(*bound_agents("stand-ground", "stand-ground"), 0)[0]
    for side, unit in product(range(2), range(MAX_UNITS)):
        if state.hp[side, unit]:
            state.hp[side, unit] = (hp or {}).get((state.x[side, unit], state.y[side, unit]), state.hp[side, unit])
    return state, laid_out.world


def decide(state, world, agent, bound=None, key=0):
    bound, orders = bound or bound_agents(agent)[0], new_record(ORDERS)
    bound.decide(state, world, orders, 0, key, bound.params, bound.data, bound.memory)
    return orders, bound.memory.view(tree.SEARCH)[0]


def kept(state, world, rules, tile, bound=None, key=0, more=""):
    """The actions left to the unit on a tile: steps by direction, and blows by the enemy's tile."""
    root = decide(state, world, f"tree(rules={rules}, nodes=50000{more})", bound, key)[1]["path"][0]
    rank = root["unit"][: root["ranked"]].tolist().index(slot_at(state, 0, *tile))
    return {
        COMPASS[action - MAX_UNITS] if action >= MAX_UNITS else (state.x[1, action], state.y[1, action])
        for action in members(root["actions"][rank])
    }


def test_threat_values_follow_the_mended_formulas():
    for state, world in fights(30):
        snapshot = snapshot_of(state, world)
        types = [[world.types[side, kind] for kind in state.kind[side]] for side in range(2)]

        def worth(kind):
            strike = kind["range"] * (kind["damage"] + kind["piercing"]) / kind["attack_cycles"]
            return strike * (kind["armour"] + 1) * 160 / kind["step_cycles"] * kind["hp"]

        most = worth(world.types[0, 2]) ** 2  # the knight
        for side in range(2):
            for unit in members(snapshot.inside[side]):
                kind, x, y = types[side][unit], int(state.x[side, unit]), int(state.y[side, unit])
                enemies = members(state.alive[1 - side])
                nearest = min(int(np.hypot(x - state.x[1 - side, e] + 0.0, y - state.y[1 - side, e])) for e in enemies)
                wait = 0 if state.holding[side] >> unit & 1 else state.ready_at[side, unit] - state.tick
                value = worth(kind) ** (state.hp[side, unit] / kind["hp"] + 1)
                value /= max(nearest - kind["range"] + 1, 1) ** 0.5 * (wait + 1) ** (1 / 3) * most
                assert snapshot.threat[side, unit] == pytest.approx(value, rel=3e-3)
                assert 0 < snapshot.threat[side, unit] <= 1


def test_the_strongest_unit_that_is_fielded_sets_the_scale():
    assert snapshot_of(*opening("R..r")).threat[0, 0] == pytest.approx(1)


def test_the_snapshot_is_20_tiles_wide_and_leans_to_neither_side():
    state, world = opening("m" + "." * 9 + "M" + "." * 9 + "m")
    seen = [{state.x[1, unit] for unit in members(snapshot_of(state, world, 0, lot).inside[1])} for lot in (0, 1)]
    assert seen == [{20}, {0}]


def test_influence_falls_with_the_distance_between_cells():
    state, world = opening("M......m")
    snapshot, cells = snapshot_of(state, world), new_record(influence.INFLUENCE)
    influence.set_decay(cells, 0.25)
    influence.spread(state, snapshot, cells)
    rows, columns = np.indices((4, 4))
    expected = snapshot.threat[1, 0] * 0.25 ** np.maximum(abs(rows - 1), abs(columns - 3))
    assert cells.value[1].reshape(4, 4) == pytest.approx(expected)


ARCHER = "R.m../...../.r.mM"  # enemies at (2, 0), (1, 2) and, beside a friend, (3, 2)
BRAWL = "mr./.M./..m"
STEPS_OF_ARCHER = {"e", "s", "se", "stand"}


@pytest.mark.parametrize(
    ("rules", "text", "hp", "tile", "expected"),
    [
        ("ranged-lowest-hp", ARCHER, {(3, 2): 30}, (0, 0), {(3, 2)}),
        ("ranged-lowest-threat", ARCHER, {(3, 2): 59}, (0, 0), {(1, 2)}),
        ("ranged-support", ARCHER, {}, (0, 0), {(3, 2)}),
        ("ranged-nearest", "R.m.m", {(4, 0): 1}, (0, 0), {(2, 0)}),
        ("melee-lowest-hp", BRAWL, {(2, 2): 39}, (1, 1), {(2, 2)}),
        ("melee-lowest-threat", BRAWL, {(2, 2): 59, (1, 0): 40}, (1, 1), {(1, 0)}),
        ("k-lowest-hp", BRAWL, {(2, 2): 50}, (1, 1), {(1, 0), (2, 2)}),
        ("k-lowest-hp", "m...M..m.m", {(0, 0): 1, (9, 0): 2}, (4, 0), {"w", "e"}),
        ("k-nearest", "m..m.Mm", {(0, 0): 1}, (5, 0), {"w", (6, 0)}),
        ("remove-stand-ground", "M.m", {}, (0, 0), {"e"}),
        ("no-enemy-in-cell", "........./M.......m/.........", {}, (0, 1), {"ne", "e", "se"}),
        ("flee", ".......mM.......", {(8, 0): 5}, (8, 0), {"e"}),
        # A rule whose precondition fails, or that would leave nothing, changes nothing.
        ("melee-lowest-hp", "R.m", {}, (0, 0), {"e", "stand", (2, 0)}),
        ("ranged-lowest-hp", ".Mm", {}, (1, 0), {"w", "stand", (2, 0)}),
        ("ranged-support", "R.m", {}, (0, 0), {"e", "stand", (2, 0)}),
        ("no-enemy-in-cell", "mM.", {}, (1, 0), {"e", "stand", (0, 0)}),
        ("flee", "mM.", {}, (1, 0), {"e", "stand", (0, 0)}),
        ("remove-stand-ground", "M#m", {}, (0, 0), {"stand"}),
        ("[remove-stand-ground, k-lowest-hp]", ".M#m", {}, (1, 0), {"w"}),
        # The sequence takes the nearest, as its name says, and not the weakest.
        ("attack-k-nearest", "m......M.m.m", {(0, 0): 1}, (7, 0), {"e"}),
    ],
)
def test_each_rule_keeps_the_actions_that_the_thesis_describes(rules, text, hp, tile, expected):
    assert kept(*opening(text, hp), rules, tile) == expected


def test_ranged_any_k_draws_that_many_of_the_enemies_in_range():
    drawn = [kept(*opening(ARCHER), "ranged-any-k", (0, 0), key=key) for key in range(20)]
    assert {len(some) for some in drawn} == {2}
    assert set().union(*drawn) == {(2, 0), (1, 2), (3, 2)}


def test_a_unit_keeps_attacking_and_then_follows_the_same_enemy():
    state, world = opening("m.M.../..m...", {(2, 1): 50})
    (bound,) = bound_agents("tree(rules=[keep-attacking-same, melee-lowest-hp])")
    assert kept(state, world, "", (2, 0), bound) == {(2, 1)}
    state, _ = opening(".mM.../....m.")
    struck, far = bound.memory.view(tree.SEARCH)[0]["path"][0]["target"], slot_at(state, 1, 4, 1)
    assert struck[0] == slot_at(opening("m.M.../..m...")[0], 1, 2, 1)
    struck[0] = far
    assert kept(state, world, "", (2, 0), bound) == {"se"}


def test_children_are_the_joint_actions_in_which_no_two_units_share_a_tile():
    # Each has four actions, standing included, and they share two tiles.
    state, world = opening("M.M#m/...#.")
    assert decide(state, world, "tree(rules=flee)")[1]["rated"] == 4 * 4 - 2


def test_a_unit_whose_only_step_is_taken_stands():
    state, world = opening("M###/#..m/M###")
    orders, search = decide(state, world, "tree")
    assert sorted(search["best"][:2] == STAND) == [False, True]
    assert (orders.verb == MOVE).sum() == 1


@pytest.mark.parametrize(("lookahead", "leaves"), [(25, 2), (26, 4), (52, 8)])
def test_the_tree_ends_at_the_lookahead_in_cycles(lookahead, leaves):
    agent = f"tree(rules=k-nearest, backup=average, lookahead={lookahead})"
    assert decide(*opening("mMm"), agent)[1]["rated"] == leaves


def test_the_tree_ends_at_the_time_limit():
    assert (
        decide(*opening("mMm", time_limit=52), "tree(rules=k-nearest, backup=average, lookahead=99)")[1]["rated"] == 4
    )


def test_backups_give_the_average_and_the_minimum_of_the_leaves():
    # With fixed damage, the leaves are the four ways to deal two blows to two enemies.
    state, world = opening("mMm", {(0, 0): 30}, units={"melee": {"damage": 1, "piercing": 0}})
    leaves = {}
    for targets in product(range(2), repeat=2):
        after = state.copy()
        after.tick, after.ready_at[0, 0], after.ready_at[1, :2] = 27, 52, 27
        for target in targets:
            after.hp[1, target] -= 1
        leaves[targets] = threat.threat_sum(snapshot_of(after, world), 0)
    for backup, combine in (("average", np.mean), ("minimum", min)):
        orders, search = decide(state, world, f"tree(rules=k-nearest, backup={backup}, lookahead=26)")
        children = [combine([leaves[first, second] for second in range(2)]) for first in range(2)]
        assert search["path"][0]["total"] == pytest.approx(sum(children))
        assert (orders.verb[0], orders.target[0]) == (ATTACK, np.argmax(children))


@pytest.mark.parametrize("backup", ["children", "average"])
def test_the_budget_bounds_the_largest_armies(backup):
    state, world = next(fights(1, "random(min_units=32, max_units=32, width=12)"))
    rated = decide(state, world, f"tree(rules=flee, nodes=100, lookahead=300, backup={backup})")[1]["rated"]
    assert 0 < rated <= 100


@pytest.mark.parametrize("rules", ["focus-fire", "attack-k-nearest", "ranged-assist"])
def test_units_do_not_queue_behind_a_friend(rules):
    frames = recording("......./MMM...m/.......", f"tree(rules={rules})", "stand-ground", side1={"melee": {"hp": 200}})
    assert (np.abs(frames.x[-1, 0] - 6) <= 1).sum() == 3


def test_enemies_outside_the_snapshot_are_approached():
    (result,) = results("K" + "." * 40 + "r", "tree", "stand-ground")
    assert result["score"] == 1


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from(RULES), min_size=1, max_size=5),
    st.sampled_from(["sum", "knn", "net", "net, model=paper"]),
    st.sampled_from(["children", "average", "minimum"]),
    st.integers(0, 2**32),
)
def test_any_sequence_gives_legal_orders(rules, rater, backup, seed):
    agent = f"tree(rules=[{', '.join(rules)}], rater={rater}, backup={backup}, nodes=8)"
    (result,) = GAME.runner("random(time_limit=400)").play(*bound_agents(agent, "attack-move"), np.array([seed]))
    assert result["ended"] != FORFEIT


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ("tree(rules=[fle, k-nearest])", "unknown sequence or rule 'fle'. Did you mean 'flee'?"),
        ("tree(rules=[])", "unknown sequence or rule ''"),
        ("tree(rater=net, model=knn)", "unknown net model 'knn'"),
        ("tree(model=paper)", "takes no model"),
        (f"tree(rules=[{'flee, ' * 33}])", "limit of 32 rules"),
    ],
)
def test_bad_settings_are_named(agent, message):
    with pytest.raises(InputError, match=message):
        player("skirmish", agent)


def test_a_list_of_rules_is_written_back_as_it_can_be_read():
    listed = player("skirmish", "tree(rules=[flee, focus-fire])")
    assert player("skirmish", str(listed)) == listed
