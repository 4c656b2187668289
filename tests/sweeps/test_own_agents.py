import os
import re
import signal
from pathlib import Path
from textwrap import dedent

import numpy as np
import psutil
import pytest
from support import ROOT, all_ended, launched, match_log, wait_until

from tiltyard import sweeps
from tiltyard.agents.agent import load_game
from tiltyard.sim.kernel import cache_folder
from tiltyard.sim.match import FORFEIT
from tiltyard.sweeps.play.compiled import CompiledEngine
from tiltyard.sweeps.play.entrants import entrant
from tiltyard.sweeps.play.fixture import Matchup, named_scenario

BOTS = ROOT / "tests" / "sweeps" / "bots"
SEEDS = np.arange(5)


def matchup(first, second="attack-nearest", scenario="7v7", game="skirmish"):
    return Matchup(
        named_scenario(load_game(game), scenario), tuple(entrant(game, name, BOTS).player for name in (first, second))
    )


def play(first, second="attack-nearest", timeout=60, **where):
    return CompiledEngine(timeout).play(matchup(first, second, **where), SEEDS)[:2]


@pytest.mark.parametrize("name", ["nearest", "nearest_in_python", "vandal"])
def test_both_forms_play_as_the_same_logic_built_in_and_cannot_change_the_match(name):
    for sides in (slice(None), slice(None, None, -1)):
        expected, _ = play(*["attack-nearest", "focus-fire"][sides], scenario="random")
        results, reasons = play(*[f"sound.py:{name}", "focus-fire"][sides], scenario="random")
        assert (results.tolist(), reasons) == (expected.tolist(), {})


@pytest.mark.parametrize("name", ["typed", "typed_in_python"])
def test_parameters_keep_their_types_and_memory_lasts_one_match(name):
    results, _ = play(
        f"sound.py:{name}(mode=charge, patience=7, stride=2)", "stand-ground", scenario="1v1(side1.melee.hp=1)"
    )
    assert results["ticks"].tolist() == [7 + 4 * 16] * 5
    assert set(play(f"sound.py:{name}", "stand-ground", scenario="1v1(time_limit=200)")[0]["score"]) == {0.5}


def test_arithmetic_on_the_state_does_not_overflow_in_plain_python(tmp_path):
    (tmp_path / "wide.yaml").write_text(f"time_limit: 3\nmap: M{'.' * 39}m\n")
    assert play("sound.py:geometer", "stand-ground", scenario=str(tmp_path / "wide.yaml"))[1] == {}


@pytest.mark.parametrize(
    ("game", "scenario", "opponent"), [("battle", "50v50(time_limit=400)", "line"), ("empire", "4v4", "random")]
)
def test_the_other_games_take_own_agents(game, scenario, opponent):
    results, _ = play(f"sound.py:{game}_bot", opponent, scenario=scenario, game=game)
    assert FORFEIT not in results["ended"]
    assert results["margin"].any()


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("raises", r'File "faulty.py", line \d+, in raises.*ValueError: at tick 64'),
        ("exits", "SystemExit"),
        ("tells_its_threads", r"threads: \d"),
        ("reads_out_of_bounds", "IndexError"),
    ],
)
def test_a_failing_agent_forfeits_with_its_reason(name, reason):
    results, reasons, *_ = CompiledEngine(60).play(matchup("attack-nearest", f"faulty.py:{name}"), SEEDS[:1])
    assert results[["score", "ended"]].tolist() == [(1, FORFEIT)]
    assert re.search(reason, reasons[0], re.DOTALL)
    assert "tiltyard" not in reasons[0]


def test_one_death_costs_nothing_and_the_matches_around_it_stand(tmp_path):
    results, reasons = play(f"faulty.py:dies_once(mark='{tmp_path / 'died'}')")
    assert (tmp_path / "died").exists()
    assert (results.tolist(), reasons) == (play("attack-nearest")[0].tolist(), {})


def test_in_a_tournament_nobody_else_pays(home, tiltyard):
    sound = ["--agent", "attack-nearest", "--agent", "focus-fire", "--scenario", "7v7", "--pairs", 4]
    faulty = [word for name in ("raises", "illegal") for word in ("--agent", f"{BOTS}/faulty.py:{name}")]
    result = tiltyard("tournament", *sound, *faulty, "--json").json
    rows = match_log(result["folder"])
    assert [row for row in rows if row["ended"] != "forfeit"] == match_log(
        tiltyard("tournament", *sound, "--json").json["folder"]
    )
    assert [(row["forfeits"], row["draws"]) for row in result["leaderboard"][2:]] == [(16, 0), (24, 0)]
    assert {row["reason"].splitlines()[-1] for row in rows if row["reason"]} == {
        "ValueError: at tick 64",
        "It gave an illegal order.",
    }
    assert "in raises" in Path(result["folder"], "report.html").read_text()


def test_a_spinning_agent_dies_with_a_killed_driver():
    def spinning(process):
        children = psutil.Process(process.pid).children(recursive=True)
        return [child for child in children if child.name().startswith("python") and sum(child.cpu_times()[:2]) > 4]

    with launched("check", f"{BOTS}/faulty.py:spins", "--timeout", 600) as process:
        wait_until(lambda: spinning(process))
        children = spinning(process)
        process.send_signal(signal.SIGKILL)
        wait_until(lambda: all_ended(children), 20)


def write_bot(folder, order):
    (folder / "parts").mkdir(parents=True)
    (folder / "order.txt").write_text(order)
    (folder / "unrelated.py").write_text("")
    (folder / "parts" / "deep.py").write_text(
        "from pathlib import Path\nORDER = (Path(__file__).parents[1] / 'order.txt').read_text()\n"
    )
    (folder / "helper.py").write_text("import parts.deep\nCHARGE = parts.deep.ORDER == 'charge'\n")
    source = """
        from tiltyard.agents.own import python_agent
        from tiltyard.sim.grid.state import attack
        FILES: list[str] = ["*.txt"]
        print("loading")

        @python_agent("skirmish")
        def bot(turn):
            from helper import CHARGE
            if CHARGE:
                attack(turn.orders, 0, 0)
    """
    (folder / "bot.py").write_text(dedent(source), encoding="utf-8-sig", newline="\r\n")


def test_files_beside_an_agent_are_pinned_kept_apart_and_sent_to_workers(home, tmp_path):
    write_bot(tmp_path / "a", "charge")
    write_bot(tmp_path / "b", "idle")
    spec = {"agents": ["a/bot.py:bot", "b/bot.py:bot"], "scenarios": ["1v1"], "pairs": 2}
    result = sweeps.tournament(spec, name="pinned")
    assert [(row.agent, row.score) for row in result.leaderboard] == [("a/bot.py:bot", 1), ("b/bot.py:bot", 0)]
    assert {path.name for path in (result.folder / "files").rglob("*.*")} == {
        "bot.py",
        "helper.py",
        "deep.py",
        "order.txt",
    }

    (tmp_path / "b" / "order.txt").write_text("charge")
    with pytest.raises(sweeps.InputError, match="differs from the run's copy"):
        sweeps.tournament(spec, name="pinned")
    assert sweeps.resume("pinned").leaderboard == result.leaderboard
    assert "a/bot.py:bot (blue, side 0) won" in sweeps.replay("pinned").outcome


def test_workers_that_share_no_folder_with_the_driver_get_the_files(home, tmp_path, cluster_address):
    write_bot(tmp_path / "far", f"never seen before: {os.urandom(8).hex()}")
    arguments = (
        "--agent",
        "far/bot.py:bot",
        "--agent",
        "focus-fire",
        "--scenario",
        "1v1",
        "--pairs",
        1,
        "--workers",
        1,
    )
    # The driver's cache shares the compiled games with the workers', but none of the users' files.
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / cache_folder().name).symlink_to(cache_folder())
    environment = {"TILTYARD_CACHE": str(tmp_path / "cache"), "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with launched("tournament", *arguments, "--address", cluster_address, **environment) as process:
        output, errors = process.communicate()
    assert process.returncode == 0, errors
    assert "2-0-0" in output
    assert "Forfeits" not in output
    assert "loading" not in output


def test_a_package_can_register_an_agent(tmp_path):
    (tmp_path / "their_bots.py").write_text((BOTS / "sound.py").read_text())
    (info := tmp_path / "their_bots-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: their-bots\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[tiltyard.agents]\ntheirs = their_bots:nearest_in_python\n")
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    for arguments, expected in (
        (("list", "agents", "--game", "skirmish"), "theirs"),
        (("check", "theirs"), "without an error"),
    ):
        with launched(*arguments, PYTHONPATH=path) as process:
            assert expected in process.communicate()[0]


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        (None, "bot.py:bot", "bot.py: No such file"),
        ("", "bot.py", "name the function too"),
        ("def bot(:\n", "bot.py:bot", "bot.py, line 1"),
        ("import not_installed\n", "bot.py:bot", "No module named 'not_installed'"),
        ("def bot(turn): pass\n", "bot.py:bot", "Mark a function with"),
        ("FILES = ['../secret']\n", "bot.py:bot", "within this file's folder"),
        ("FILES = ['**.pt']\n", "bot.py:bot", "line 1: FILES"),
        (
            "@python_agent('skirmish', type('P', (Parameters,), {'__annotations__': {'a': list}}))\ndef bot(t): pass",
            "bot.py:bot",
            "must be a bool",
        ),
        ("FILES = ['model.pt']\n", "bot.py:bot", "no file matches 'model.pt'"),
        ("@python_agent('skirmish')\ndef bot(turn): pass\n", "bot.py:bott", "Did you mean 'bot'?"),
        ("@python_agent('empire')\ndef bot(turn): pass\n", "bot.py:bot", "plays empire, not skirmish"),
        ("@compiled_agent('skirmish')\ndef bot(turn):\n    turn.state.hq\n", "bot.py:bot", "a field 'hq'"),
        ("@compiled_agent('skirmish')\ndef bot(turn):\n    open('log')\n", "bot.py:bot", 'File "bot.py", line 4'),
    ],
)
def test_an_agent_that_cannot_start_is_refused_before_play(tiltyard, source, name, message):
    if source is not None:
        Path("bot.py").write_text("from tiltyard.agents.own import *\n" * source.startswith("@") + source)
    outcome = tiltyard("duel", name, "focus-fire")
    assert outcome.status == 2
    assert message in outcome.err
    assert not Path("tiltyard-runs").exists()


@pytest.mark.parametrize(
    ("name", "status", "verdict"),
    [
        ("sound.py:nearest", 0, "It repeats itself"),
        ("faulty.py:remembers", 1, "does NOT repeat"),
        ("faulty.py:raises", 1, "On 7v7 as side 0"),
        ("faulty.py:illegal", 1, "illegal order. At tick 0, unit 0 got verb=3, target=31"),
    ],
)
def test_check(tiltyard, name, status, verdict):
    outcome = tiltyard("check", f"{BOTS}/{name}")
    assert outcome.status == status
    assert verdict in outcome.out


def test_a_trial_that_forfeits_fails_instead_of_outranking_honest_losses(home):
    spec = {
        "agent": f"{BOTS}/faulty.py:fragile",
        "opponents": ["focus-fire"],
        "scenarios": ["7v7"],
        "objective": "margin",
    }
    result = sweeps.sweep(spec | {"sampler": "grid", "pairs": 2, "holdout_pairs": 4})
    assert result.best.params == {"crash": False}
    assert result.holdout.best < 0
    assert entrant("skirmish", result.best.agent).player == entrant("skirmish", str(result.folder / "best.yaml")).player
