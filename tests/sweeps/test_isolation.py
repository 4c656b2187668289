"""A result depends only on the two agents, the scenario and the seed, whatever else an agent does."""

import os
import pickle
import sys
import types
import uuid
from contextlib import suppress
from pathlib import Path
from textwrap import dedent

import numpy as np
import psutil
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import ROOT, launched, match_log

from tiltyard import sweeps
from tiltyard.agents.agent import load_game
from tiltyard.sim.errors import AgentError
from tiltyard.sim.match import FORFEIT
from tiltyard.sweeps.play import compiled, schedule
from tiltyard.sweeps.play.compiled import CompiledEngine
from tiltyard.sweeps.play.engine import WithdrawnError
from tiltyard.sweeps.play.entrants import entrant
from tiltyard.sweeps.play.fixture import Matchup, named_scenario
from tiltyard.sweeps.play.own import agent as own_agent
from tiltyard.sweeps.play.own.process import close_supervisor

BOTS = ROOT / "tests" / "sweeps" / "bots"
SEEDS = np.arange(12)


def unruly(name):
    return f"{BOTS}/unruly.py:{name}"


def play(first, second="attack-nearest", seeds=SEEDS, engine=None):
    players = tuple(entrant("skirmish", name).player for name in (first, second))
    matchup = Matchup(named_scenario(load_game("skirmish"), "7v7"), players)
    outcome = (engine or CompiledEngine(60)).play(matchup, seeds)
    return outcome.results.tolist(), outcome.reasons


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(compiled, "LOADING_SECONDS", 0.2)


@pytest.mark.parametrize(
    ("victim", "culprit"),
    [("underflows", "tightens_numpy"), ("opens_a_file", "leaks_files"), ("gambles", "wastes_dice")],
)
def test_one_agent_does_not_change_anothers_play(victim, culprit):
    for sides in (slice(None), slice(None, None, -1)):
        expected = play(*[unruly(victim), "attack-nearest"][sides])
        assert play(*[unruly(victim), unruly(culprit)][sides]) == expected
        assert expected[1] == {}


def test_two_compiled_agents_whose_imports_interfere_play_as_each_does_alone(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "knob.py").write_text("CHARGE = True\n")
    for name, prelude in (("meddler", "knob.CHARGE = False"), ("charger", "")):
        write_charger(tmp_path / name, f"import knob\n{prelude}", "knob.CHARGE")
    agents = [f"{tmp_path}/{name}/bot.py:bot" for name in ("meddler", "charger")]
    assert play(*agents) != play(agents[0], agents[0])
    assert play(*agents) == play(agents[0], f"{BOTS}/sound.py:nearest_in_python")


def test_an_import_does_not_touch_the_callers_process(tmp_path):
    write_charger(tmp_path / "strict", "import os, numpy\nnumpy.seterr(all='raise')\nos.chdir('/')", "True")
    before = np.geterr(), Path.cwd()
    assert sweeps.check(f"{tmp_path}/strict/bot.py:bot", scenarios=["1v1"]).ok
    assert (np.geterr(), Path.cwd()) == before


def test_what_a_leak_costs_does_not_depend_on_the_matches_before():
    assert play(unruly("leaks_files")) == play("attack-nearest")


@pytest.mark.parametrize("name", ["dies_sometimes", "raises_sometimes"])
def test_an_agent_that_fails_sometimes_loses_those_matches_and_no_others(name):
    seeds, (honest, _) = np.arange(60), play("attack-nearest", seeds=np.arange(60))
    results, reasons = play(unruly(name), seeds=seeds)
    assert 3 < len(reasons) < 15
    assert results == [(0, -7, 0, FORFEIT, 0, 0, 0, 0) if index in reasons else honest[index] for index in seeds]


def test_an_agent_that_hangs_sometimes_keeps_its_other_matches(impatient):
    results, reasons = play(unruly("hangs_sometimes"), engine=CompiledEngine(0.2))
    assert results == play(unruly("raises_sometimes"))[0]
    assert set(reasons.values()) == {"At tick 0:\nIt took over 0.2 s for one decision."}


@pytest.mark.parametrize("name", ["spins", "sleeps", "dies"])
def test_an_agent_that_always_hangs_or_dies_is_withdrawn_and_leaves_no_process(name, impatient):
    close_supervisor()
    before = set(psutil.Process().children(recursive=True))
    with pytest.raises(WithdrawnError, match=f"faulty.py:{name} is withdrawn"):
        play(f"{BOTS}/faulty.py:{name}", engine=CompiledEngine(0.1))
    new = set(psutil.Process().children(recursive=True)) - before
    lines = [" ".join(process.info["cmdline"] or ()) for process in psutil.process_iter(["cmdline"]) if process in new]
    assert len([line for line in lines if "import serve" in line]) == 1  # the server


def test_a_withdrawn_agent_changes_nothing_for_the_others(home):
    spec = {"agents": ["random", "focus-fire", unruly("dies_sometimes")], "scenarios": ["3v2"], "pairs": 6}
    alone = sweeps.tournament(spec)
    for workers in (1, 2):
        result = sweeps.tournament(spec, agents=[*spec["agents"], f"{BOTS}/faulty.py:dies"], workers=workers)
        assert (result.leaderboard, result.withdrawn) == (alone.leaderboard, [f"{BOTS}/faulty.py:dies"])
        assert "is withdrawn" in result.notes[-1]
    with pytest.raises(AgentError, match="dies is withdrawn"):
        sweeps.duel(f"{BOTS}/faulty.py:dies", "random", scenarios=["1v1"])


def test_being_slow_once_is_free_but_not_in_every_match():
    engine, seeds = CompiledEngine(0.3), SEEDS[:2]
    assert play(unruly("loads_late"), seeds=seeds, engine=engine) == play("attack-nearest", seeds=seeds)
    with pytest.raises(WithdrawnError):
        play(unruly("dawdles_in_every_match"), seeds=seeds[:1], engine=engine)


def test_a_set_has_the_same_order_in_every_run():
    first = play(unruly("walks_a_set"))
    close_supervisor()
    assert play(unruly("walks_a_set")) == first
    assert len({result[2] for result in first[0]}) > 1


def test_check_compares_separate_processes():
    assert sweeps.check(unruly("knows_its_birthday"), scenarios=["7v7"]).deterministic is False


@pytest.mark.parametrize(
    ("name", "tick", "function"),
    [("orders_unit_32", 0, "attack"), ("orders_unit_minus_40", 1, "attack"), ("overruns_in_helper", 0, "item")],
)
def test_an_overrun_is_caught_wherever_it_is_with_its_tick_and_function(name, tick, function):
    (error,) = sweeps.check(unruly(name), scenarios=["1v1"]).errors
    assert f"At tick {tick}:" in error
    assert f"in {function}\n" in error
    assert error.endswith("IndexError: index is out of bounds")


def test_any_text_of_an_exception_can_be_stored_and_shown(home, tiltyard):
    outcome = tiltyard("duel", unruly("raises_odd_text"), "random", "--scenario", "1v1")
    assert outcome.status == 0
    assert r"caf\udce9.txt\x1b[2J" in next(home.glob("runs/*/report.html")).read_text()


def test_a_file_that_loops_on_import_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(own_agent, "LOADING_SECONDS", 0)
    (tmp_path / "bot.py").write_text("while True: pass\n")
    with pytest.raises(sweeps.InputError, match=r"bot.py cannot be imported:\nIt took over 0.5 s"):
        sweeps.check(f"{tmp_path}/bot.py:bot", timeout=0.5)


def test_an_agent_can_unpickle_a_class_from_its_folder(tmp_path, monkeypatch):
    source = "class Policy:\n    charge = True\n"
    monkeypatch.setitem(sys.modules, "policies", module := types.ModuleType("policies"))
    exec(source, vars(module))
    prelude = "import pickle, pathlib, policies\nFILES = ['policy.pickle']\n"
    prelude += "POLICY = pickle.loads(pathlib.Path(__file__).with_name('policy.pickle').read_bytes())\n"
    write_charger(tmp_path / "bot", prelude + "CHARGE = isinstance(POLICY, policies.Policy)", "CHARGE")
    (tmp_path / "bot/policies.py").write_text(source)
    (tmp_path / "bot/policy.pickle").write_bytes(pickle.dumps(module.Policy()))
    assert play(f"{tmp_path}/bot/bot.py:bot") == play("attack-nearest")


def write_charger(folder, prelude, condition, form="compiled_agent"):
    """An agent that plays as attack-nearest if the condition holds, and otherwise gives no orders."""
    folder.mkdir(exist_ok=True)
    body = f"""
        from tiltyard.agents.own import {form}, members, roll
        from tiltyard.agents.skirmish.targets import nearest
        from tiltyard.sim.grid.state import attack

        @{form}("skirmish")
        def bot(turn):
            state, side = turn.state, turn.side
            if {condition}:
                for unit in members(state.ready[side]):
                    rolled = roll(turn.key, state.tick, unit, 0)
                    attack(turn.orders, unit, nearest(state, side, unit, state.alive[1 - side], rolled))
    """
    (folder / "bot.py").write_text(f"{prelude}\n{dedent(body)}")


@pytest.mark.parametrize("form", ["compiled_agent", "python_agent"])
def test_an_edit_to_a_library_plays_at_once_and_a_run_notices_it(home, tmp_path, form):
    (tmp_path / "lib").mkdir()
    library = f"lib_{uuid.uuid4().hex}"
    write_charger(tmp_path / "bot", f"import {library}", f"{library}.charge()", form)
    spec = {"agents": ["bot/bot.py:bot", "stand-ground"], "scenarios": ["1v1(side1.melee.hp=1)"], "pairs": 2}
    spec["runtime_env"] = {"env_vars": {"PYTHONPATH": str(tmp_path / "lib")}}

    def draws(answer, **options):
        source = f"from numba import njit\n@njit(cache=True)\ndef charge():\n    return {answer}\n"
        (tmp_path / "lib" / f"{library}.py").write_text(source)
        return sweeps.tournament(spec, **options).leaderboard[0].draws

    assert draws(True, name="first") == 0
    assert draws(False) == 4
    with pytest.raises(sweeps.InputError, match=f"the library {library}, which .*bot.py:bot uses has changed"):
        draws(False, name="first", pairs=3)
    with pytest.raises(sweeps.InputError, match=f"the library {library}"):
        sweeps.replay("first")


def test_a_value_read_at_import_is_not_frozen_and_a_run_notices_it(home, tmp_path):
    write_charger(tmp_path / "bot", f"CHARGE = open('{tmp_path}/mood').read() == 'angry'", "CHARGE")
    spec = {"agents": ["bot/bot.py:bot", "stand-ground"], "scenarios": ["1v1(side1.melee.hp=1)"], "pairs": 2}
    draws = []
    for mood in ("angry", "calm"):
        (tmp_path / "mood").write_text(mood)
        draws.append(sweeps.tournament(spec, name=mood).leaderboard[0].draws)
    assert draws == [0, 4]
    with pytest.raises(sweeps.InputError, match=r"a value that .* reads when it is imported has changed"):
        sweeps.tournament(spec, name="angry", pairs=3)


def test_a_run_notices_an_edit_to_an_agent_from_a_package(home, tmp_path):
    write_charger(tmp_path / "site", "", "True", "python_agent")
    (info := tmp_path / "site/bots-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: bots\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[tiltyard.agents]\ntheirs = bot:bot\n")
    outcomes = []
    for pairs, condition in ((1, "True"), (2, "False")):
        write_charger(tmp_path / "site", "", condition, "python_agent")
        arguments = ("--agent", "theirs", "--agent", "random", "--scenario", "1v1", "--pairs", pairs, "--name", "run")
        with launched("tournament", *arguments, PYTHONPATH=str(tmp_path / "site")) as process:
            outcomes.append((process.communicate()[1], process.returncode))
    assert [status for _, status in outcomes] == [0, 2]
    assert "the library bot, which theirs uses has changed" in outcomes[1][0]


def test_a_local_run_gives_agents_the_specs_variables(home):
    spec = {"agents": [unruly("reads_a_variable"), "stand-ground"], "scenarios": ["1v1"], "pairs": 2}
    assert sweeps.tournament(spec).leaderboard[0].draws == 4
    assert sweeps.tournament(spec | {"runtime_env": {"env_vars": {"TEMPER": "angry"}}}).leaderboard[0].draws < 4
    assert "TEMPER" not in os.environ


FIELD = [
    "random",
    "focus-fire",
    f"{BOTS}/sound.py:nearest",
    *(f"{BOTS}/faulty.py:{name}" for name in ("dies", "raises", "illegal", "reads_out_of_bounds")),
    *map(unruly, ("dies_sometimes(one_in=5)", "hangs_sometimes(one_in=12)", "leaks_files", "tightens_numpy")),
    *map(unruly, ("underflows", "gambles", "walks_a_set")),
]


@settings(max_examples=5, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    others=st.lists(st.sampled_from(FIELD), min_size=3, max_size=4, unique=True),
    seed=st.integers(0, 1000),
    interruptions=st.lists(st.integers(1, 4), min_size=1, max_size=2),
)
def test_any_field_interrupted_anywhere_ranks_the_same_on_one_and_two_workers(
    home, impatient, others, seed, interruptions
):
    spec = {"agents": ["attack-nearest", *others], "scenarios": ["3v2"], "pairs": 3, "seed": seed, "timeout": 1}
    whole, name, commit = sweeps.tournament(spec, workers=2), uuid.uuid4().hex, schedule.Schedule._commit
    for parts in interruptions:
        left = iter(range(parts - 1))

        def commit_and_interrupt(self, encoded, left=left):
            commit(self, encoded)
            if next(left, None) is None:
                raise KeyboardInterrupt

        with pytest.MonkeyPatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(schedule.Schedule, "_commit", commit_and_interrupt)
            patch.setattr(schedule, "_BATCH_SECONDS", (0.001, 0.001))
            sweeps.tournament(spec, name=name, workers=1)
    broken = sweeps.resume(name, workers=1)
    keys = {"leaderboard", "pairings", "by_scenario", "notes", "withdrawn"}
    assert broken.model_dump(include=keys) == whole.model_dump(include=keys)
    assert match_log(broken.folder) == match_log(whole.folder)


def test_compiled_agents_do_not_share_numbas_dice(tmp_path):
    (tmp_path / "dice.py").write_text("""
import numpy as np
from tiltyard.agents.own import compiled_agent

@compiled_agent("skirmish")
def seeder(turn):
    np.random.seed(1)

@compiled_agent("skirmish")
def quiet(turn):
    pass
""")
    agents = (entrant("skirmish", f"{tmp_path}/dice.py:{name}").player.own for name in ("seeder", "quiet"))
    assert [own.can_share_process for own in agents] == [False, True]
