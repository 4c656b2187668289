"""Both annealers, against exhaustive search and against evaluation from the start."""

import math
from collections import Counter

import numba
import numpy as np
import pytest

from tiltyard.agents.agent import player
from tiltyard.agents.economy import BENCHMARKS
from tiltyard.agents.economy.paper import accepts
from tiltyard.agents.economy.search import SEARCH, accept, adopt, evaluate, open_search
from tiltyard.sim.economy import GAME
from tiltyard.sim.economy.events import start
from tiltyard.sim.economy.state import ECONOMY, SKIPPED, settled, value
from tiltyard.sim.economy.timing import time_order
from tiltyard.sim.match import new_record
from tiltyard.sim.notation import format_call, parse_call
from tiltyard.sweeps.games.economy.study import SEARCHES


def search(scenario, agent, seed=1):
    """The margin, the order by name, and the agent's memory."""
    scenario = GAME.load_scenario(scenario) if isinstance(scenario, str) else scenario
    runner, bound = GAME.runner(scenario), player("economy", agent).bind()
    margin = runner.play(bound, bound, np.array([seed]))["margin"][0]
    order = [list(scenario.actions)[index] for index in runner.state.order.actions[: runner.state.order.length]]
    return margin, order, bound.memory.view(SEARCH)[0]


@numba.njit
def best_of_all_orders(world, choices, stack):
    tried = [0]
    stack[0] = world.opening
    best = value(stack[0], world)
    while tried:
        depth = len(tried) - 1
        if tried[depth] == len(choices) or settled(stack[depth], world):
            tried.pop()
            continue
        tried[depth] += 1
        stack[depth + 1] = stack[depth]
        if start(stack[depth + 1], world, choices[tried[depth] - 1]) != SKIPPED:
            best = max(best, value(stack[depth + 1], world))
            tried.append(0)
    return best


@pytest.mark.parametrize(
    ("text", "actions"),
    [
        ("terran(seconds=220", "scv supply-depot barracks marine"),
        ("protoss(seconds=220", "probe pylon gateway zealot"),
        ("zerg(seconds=220", "drone overlord spawning-pool zergling"),
        ("protoss(seconds=220, army=3 zealot", "probe pylon gateway zealot"),
    ],
)
def test_tiny_cases_match_exhaustive_search(text, actions):
    others = GAME.load_scenario(text + ")").actions.keys() - set(actions.split())
    scenario = GAME.load_scenario(f"{text}, without={' '.join(others)})")
    choices = np.array([list(scenario.actions).index(name) for name in actions.split()])
    best = best_of_all_orders(scenario.world(), choices, np.zeros(100, ECONOMY))
    assert best != value(scenario.world().opening, scenario.world())
    assert [search(scenario, "annealer(evaluations=20000)", seed)[0] for seed in range(3)] == [best] * 3


@pytest.mark.parametrize("prune", [True, False])
def test_evaluating_from_the_first_change_equals_evaluating_from_the_start(prune):
    scenario, dice = GAME.load_scenario("zerg-800"), np.random.default_rng(1)
    names, world, memory = list(scenario.actions), scenario.world(), new_record(SEARCH)
    order = [names.index(name) for name in search(scenario, "annealer(evaluations=2000)")[1]]
    memory.trial.length, memory.trial.actions[: len(order)] = len(order), order
    open_search(memory, world)
    adopt(memory, world, memory.trial, prune)
    values = set()
    for _ in range(60):
        memory.trial, place = memory.order, dice.integers(memory.order.length)
        memory.trial.actions[place] = dice.choice(order)
        changed = [names[index] for index in memory.trial.actions[: memory.trial.length]]
        evaluate(memory, world, place, prune)
        assert memory.trial_value == time_order(scenario, changed).strength
        values.add(memory.trial_value)
        if dice.random() < 0.5:
            accept(memory)
    assert len(values) > 5


@pytest.mark.parametrize(("seconds", "least"), [(450, 320), (800, 1180), (1200, 2360)])
def test_terran_strength(seconds, least):
    margin, order, memory = search(f"terran-{seconds}", "annealer(evaluations=100000)")
    timing = time_order(GAME.load_scenario(f"terran-{seconds}"), order)
    assert margin == timing.strength >= least
    assert not timing.skipped
    path = memory["path"][: memory["path_length"]]
    assert (np.diff(path["best"]) >= 0).all()
    assert path[-1]["best"] == margin
    assert path[-1]["evaluations"] == memory["evaluations"] == 100_000


def test_an_army_of_morphs_and_their_sources():
    scenario = GAME.load_scenario("zerg-1200(army=3 lurker 4 hydralisk)")
    margin, order, _ = search(scenario, "annealer(evaluations=20000)")
    assert (Counter(order)["lurker"], Counter(order)["hydralisk"]) == (3, 7)
    assert -margin * 15 == pytest.approx(max(step.end_frame for step in time_order(scenario, order).steps))


def test_expansions_are_taken_when_allowed():
    one, two = (search(f"protoss-1200(bases={bases})", "annealer(evaluations=20000)") for bases in (1, 2))
    assert two[0] > one[0]
    assert "nexus" in two[1]


@pytest.mark.parametrize("loss", [-3, 0, 1, 2, 3, 6])
def test_the_papers_chance_of_acceptance(loss):
    rolls = range(2**19, 2**32, 2**20)
    chance = np.mean([accepts(float(loss), 2.0, 0.7, rolled) for rolled in rolls])
    assert chance == pytest.approx(0.5 - 0.5 * math.tanh(2 * 0.7 / 2 * (loss - 2)), abs=1e-3)


def test_the_papers_neighbourhoods():
    draft = "marine " * 12 + "supply-depot " * 2 + "barracks scv scv"

    def actions_at_the_end(neighbourhood):
        agent = f"paper-annealer(neighbourhood={neighbourhood}, evaluations=20000)"
        margin, order, _ = search(f"terran(draft={draft})", agent)
        return margin, Counter(order)

    margin, swapped = actions_at_the_end("swap")
    assert margin == 12 * 6
    assert swapped <= Counter(draft.split())
    assert actions_at_the_end("inside")[1].keys() <= set(draft.split())
    assert actions_at_the_end("mixed")[0] > 12 * 6
    assert actions_at_the_end("replace")[0] > 12 * 6


def test_the_papers_cooling_and_stopping_rules():
    def ending(settings):
        memory = search("terran-450", f"paper-annealer({settings})")[2]
        return memory["evaluations"], memory["temperature"] / memory["path"][0]["temperature"]

    assert ending("evaluations=3000, plateau=5000") == (3000, 1)
    evaluations, cooled = ending("evaluations=3000, plateau=8, cooling=0.9")
    assert cooled < 1
    assert math.log(cooled, 0.9) == pytest.approx(round(math.log(cooled, 0.9)))
    assert 500 <= ending("patience=500")[0] < evaluations * 3


def test_the_benchmark_starts_all_28_actions_each_time():
    assert BENCHMARKS[0].prepare()(range(10)) == {"evaluations": 10, "actions": 280}


def study_search(name, scenario, seed=1, **changes):
    agent, params = parse_call(SEARCHES[name])
    return search(scenario, format_call(agent, params | changes), seed)


@pytest.mark.parametrize("name", SEARCHES)
def test_every_search_of_the_study_spends_the_whole_budget(name):
    assert study_search(name, "terran-300", evaluations=250_000)[2]["evaluations"] == 250_000


def test_the_papers_annealer_would_stop_early_at_its_own_patience():
    assert search("terran-300", "paper-annealer(evaluations=250000)")[2]["evaluations"] < 250_000


@pytest.mark.parametrize("seed", range(3))
def test_the_tuned_paper_annealer_beats_its_defaults_and_needs_its_room(seed):
    tuned = study_search("warm", "terran-800", seed, evaluations=60_000)[0]
    assert tuned > 824  # the paper's best
    assert tuned > study_search("warm", "terran-800", seed, evaluations=60_000, room=1)[0]
    assert tuned > study_search("paper-defaults", "terran-800", seed, evaluations=60_000)[0]


def test_the_cooling_candidate_cools_and_passes_the_papers_best():
    runs = [study_search("cooling", "terran-450", seed) for seed in range(3)]
    assert all(memory["temperature"] < 0.9 * memory["path"][0]["temperature"] for _, _, memory in runs)
    assert np.mean([margin for margin, _, _ in runs]) > 224
