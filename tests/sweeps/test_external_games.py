"""Games that are a user's function or program."""

import json
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import all_ended, launched, match_log, wait_until

from tiltyard import sweeps
from tiltyard.sim.errors import GameError, InputError
from tiltyard.sim.notation import format_value
from tiltyard.sim.numerals import typed
from tiltyard.sweeps.play.external.answers import NonsenseError, read_answer

pytestmark = pytest.mark.usefixtures("home")

RACE = """
import random

def play(match):
    dice = random.Random(match.seed)
    runs = [dice.random() * agent.params.get("speed", 1) for agent in match.agents]
    runs[1] += match.scenario.params.get("lead", 0)
    stats = {"run": runs, "wind": dice.random()} | ({"rare": 1} if match.seed % 7 == 0 else {})
    return {"score": runs[0] / sum(runs), "margin": runs[0] - runs[1], "ticks": 5, "stats": stats}
"""
DUO = ["fast(speed=2)", "slow"]


def function(source, name="game.py"):
    Path(name).write_text(source)
    return f"{name}:play"


def program(source, key="command", arguments="", more=""):
    Path("engine.py").write_text(source)
    Path("game.yaml").write_text(f"{key}: {sys.executable} -S engine.py {arguments}\n{more}")
    return "game.yaml"


def league(game, agents=("a", "b"), pairs=3, **options):
    return sweeps.tournament(game=game, agents=list(agents), pairs=pairs, **options)


def from_view(row, label, name):
    return row[f"{name}{int(row['agent1'] == label)}"]


def test_the_leaderboard_and_the_means_agree_with_the_log_and_with_rate():
    result = league(function(RACE), DUO, pairs=200)
    log, fast = match_log(result.folder), result.leaderboard[0]
    scores = [row["score"] if row["agent0"] == fast.agent else 1 - row["score"] for row in log]
    assert (fast.agent, fast.wins) == (DUO[0], sum(score > 0.5 for score in scores))
    assert fast.score == pytest.approx(np.mean(scores), abs=1e-6)
    assert fast.elo == pytest.approx(200 * np.log10(fast.score / (1 - fast.score)), abs=0.5)
    means = result.statistics[fast.agent]
    assert means["run"] == pytest.approx(np.mean([from_view(row, fast.agent, "run") for row in log]), rel=1e-5)
    assert (means["wind"], means["rare"]) == (pytest.approx(np.mean([row["wind"] for row in log]), rel=1e-5), 1)
    assert all(0 <= row["seed"] < 2**31 for row in log)
    assert sweeps.rate(result.folder).leaderboard[0].score == fast.score
    assert (
        sweeps.match(*(log[0][f"agent{side}"] for side in "01"), game="game.py:play", seed=log[0]["seed"]).score
        == log[0]["score"]
    )


def test_a_run_resumes_from_its_own_copy_and_refuses_an_edited_game():
    first = league(function(RACE), DUO, name="race")
    function(RACE + "# edited\n")
    with pytest.raises(InputError, match="game: the file"):
        league("game.py:play", DUO, name="race")
    Path("game.py").unlink()
    for part in first.folder.glob("matches/*.parquet"):
        part.unlink()
    assert sweeps.resume("race").leaderboard == first.leaderboard


def test_a_duel_counts_fractions_of_a_point():
    game = function(
        "def play(match): return 0.5 + (0.04 + match.seed % 3 / 100) * (1 if match.agents[0].name == 'a' else -1)"
    )
    result = sweeps.duel("a", "b", game=game)
    assert result.verdict == "stronger"
    assert result.elo == pytest.approx(400 * np.log10(0.55 / 0.45), abs=1.5)


@pytest.mark.parametrize(
    ("spec", "key", "low", "high"),
    [
        ({"opponents": ["b"], "space": {"speed": {"low": 0.1, "high": 3}}}, "speed", 2.3, 3),
        ({"opponents": ["b"], "objective": "-run", "space": {"speed": {"low": 1, "high": 9}}}, "speed", 1, 1),
        ({"opponents": ["b"], "objective": "run=2", "space": {"speed": {"low": 1, "high": 9}}}, "speed", 4, 4),
        ({"objective": "fairness", "space": {"scenario.lead": [3, 1, 0, 2]}}, "scenario.lead", 0, 0),
    ],
)
def test_a_sweep_finds_undeclared_values(spec, key, low, high):
    result = sweeps.sweep(spec, game=function(RACE), agent="a", trials=20, pairs=100, holdout_pairs=100)
    assert low <= result.best.params[key] <= high
    assert type(result.best.params[key]) is type(low)
    assert sweeps.resume(result.run).holdout == result.holdout
    league("game.py:play", [str(result.folder / "best.yaml"), "b"], pairs=1)


def test_one_player_may_score_any_number():
    game = function(
        "def play(match):\n (one,) = match.agents\n return 50 - (one.params['x'] - 0.3) ** 2 + match.seed % 2"
    )
    result = sweeps.sweep({"space": {"x": {"low": 0, "high": 1}}}, game=game, agent="model", trials=25)
    assert result.best.params["x"] == pytest.approx(0.3, abs=0.08)
    assert 50 < result.holdout.best < 51


def test_declarations_give_defaults_a_space_and_refusals():
    more = "agents:\n  idle:\n  bot:\n    depth: {default: 2, low: 1, high: 4}\n    style: [calm, wild]\n"
    game = program(
        "import sys, json; print(json.load(sys.stdin)['agents'][0]['params'].get('depth', 0) / 4)", more=more
    )
    assert sweeps.match("bot", "idle", game=game).score == 0.5
    assert [*sweeps.list("agents", game=game)[0]["parameters"]] == ["depth", "style"]
    result = sweeps.sweep(
        {"holdout_pairs": 2}, game=game, agent="bot(style=wild)", opponents=["idle"], sampler="grid", pairs=1
    )
    assert result.best.params == {"depth": 4}
    for agent, words in {
        "bto": "'bot'",
        "bot(dept=1)": "'depth'",
        "bot(depth=9)": "above",
        "bot(depth=1.5)": "whole",
    }.items():
        with pytest.raises(InputError, match=words):
            league(game, [agent, "idle"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("command: a | b", "without a shell"),
        ("command: a {agnet0}", "'agent0'"),
        ("command: a {agent2}", "one or two players"),
        ("command: a\nplayers: 4", "one or two players"),
        ("command: a\nserver: b", "either"),
        ("server: a {seed}", "standard input"),
        ("command: a\nfiles: [../x]", "within"),
        ("command: a\ncores: 1000", "needs 1000 cores"),
    ],
)
def test_a_wrong_program_file_is_refused(text, words, monkeypatch):
    monkeypatch.setattr("tiltyard.sweeps.jobs.launch.would_start_ray", lambda address: True)
    Path("game.yaml").write_text(text)
    with pytest.raises(InputError, match=words):
        league("game.yaml")


def test_names_and_parameters_stay_text_within_their_arguments():
    game = program("import sys; print(sys.argv[1:]); print('W')", arguments="{agent0} x={agent1.note} {scenario.big}")
    result = sweeps.match("a b; touch hacked {seed}", 'c(note="$(id) \' >x")', game=game, scenario="s(big=True)")
    assert result.output == repr(["a b; touch hacked {seed}", "x=$(id) ' >x", "true"])


def test_a_server_plays_on_a_worker_of_several_cores():
    source = "import sys, json\nprint('Engine 1.0')\nfor line in sys.stdin: print(json.loads(line)['seed'] % 3 / 2)"
    result = league(program(source, "server", more="cores: 2"), pairs=50)
    assert all(row["score"] == row["seed"] % 3 / 2 for row in match_log(result.folder))
    assert "Engine 1.0" in (result.folder / "report.html").read_text()


def test_a_forfeit_is_the_agents_loss_and_keeps_the_output():
    source = """
import json, sys
errors = [int(name.startswith("bad")) for name in sys.argv[1:]]
print("log of", *sys.argv[1:], file=sys.stderr)
data = {"test_data": {"seed": 1, "map": "x"}, "player_data": [{"n": 1}, {"n": 3}]}
print(json.dumps({"ranks": [0, 1], "errors": errors} | data))
"""
    result = league(program(source, arguments="{agent0} {agent1}"), ["a", "b", "bad", "bad2"], pairs=1)
    assert result.forfeits == {"bad": 6, "bad2": 6}
    assert {row.agent: (row.wins, row.draws, row.forfeits) for row in result.leaderboard}["bad"] == (0, 2, 6)
    assert result.statistics["a"] == {"game_seed": 1, "n": 2}
    for row in match_log(result.folder):
        assert row["reason"] in (None, f"log of {row['agent0']} {row['agent1']}\nThe game reports an error.")


@pytest.mark.parametrize("fault", ["os._exit(3)", "1 / 0", "return 'banana'", "time.sleep(60)"])
def test_a_game_that_fails_now_and_then_gives_the_same_log(fault):
    source = """
import os, time
calls = []
def play(match):
    calls.append(1)
    if len(calls) == LIMIT: FAULT
    return match.seed % 3 / 2
"""
    # On one worker, since each of two might play fewer than seven matches.
    sound, flaky = (
        league(function(source.replace("LIMIT", limit).replace("FAULT", fault)), pairs=5, timeout=1, workers=1)
        for limit in "07"
    )
    assert match_log(flaky.folder) == match_log(sound.folder)
    assert [*flaky.folder.glob("outputs/restart-*")] and not [*sound.folder.glob("outputs/*")]


@pytest.mark.parametrize(
    ("key", "source", "words"),
    [
        ("command", "print(1); raise SystemExit('boom')", "status 1.*boom"),
        ("command", "print('banana')", "'banana' last"),
        ("command", "print('{\"ranks\": [0, 1, 2]}')", "3 players"),
        ("command", "while True: print('x' * 9999)", "over 0.5 s.*xxx"),
        ("server", "import sys\nwhile True: sys.stderr.write('y' * 9999)", "over 0.5 s.*yyy"),
        ("server", "input()", "gave no answer"),
        ("server", "import sys\nfor line in sys.stdin: sys.stdout.write('1\\n0\\n')", "second answer"),
    ],
)
def test_a_game_that_keeps_failing_stops_the_job_and_is_nobodys_loss(key, source, words, tiltyard, home):
    with pytest.raises(GameError, match=f"(?s){words}") as caught:
        league(program(source, key), timeout=0.5 if "over" in words else 20, name="broken")
    assert len(str(caught.value)) < 6000
    assert not any(row["ended"] == "forfeit" for part in home.glob("runs/*/matches") for row in match_log(part.parent))
    if "boom" in words:
        Path("engine.py").unlink()
        again = tiltyard(*shlex.split(str(caught.value).partition("To repeat the match: ")[2])[1:])
        assert (again.status, "boom" in again.err) == (1, True)


@pytest.mark.parametrize("ending", [None, signal.SIGKILL])
def test_no_descendant_outlives_the_run(ending, tmp_path):
    source = f"""
import subprocess, time
daemon = subprocess.Popen(["sleep", "600"], start_new_session=True)
print(daemon.pid, file=open({str(tmp_path / "pids")!r}, "a"), flush=True)
time.sleep({600 if ending else 0})
print(1)
"""
    if ending:
        with launched("match", "--game", program(source), "a", "b") as process:
            wait_until(lambda: Path("pids").exists() and Path("pids").read_text())
            daemons = [psutil.Process(int(Path("pids").read_text()))]
            process.send_signal(ending)
            wait_until(lambda: all_ended(daemons), 20)
    else:
        sweeps.match("a", "b", game=program(source))
        assert not psutil.pid_exists(int(Path("pids").read_text()))


def test_check_tells_of_repeating_and_of_sides():
    fair = sweeps.check(game=function("def play(match): return match.seed % 2"))
    assert (fair.ok, fair.deterministic, fair.sides[0].favours) == (True, True, None)
    loose = sweeps.check(game=function("import random\ndef play(match): return random.random() ** 2"))
    assert (loose.ok, loose.deterministic, loose.sides[0].favours) == (True, False, 1)
    alone = sweeps.check(game=function("TILTYARD = {'players': 1}\ndef play(match): return 7 * len(match.agents)"))
    assert (alone.ok, alone.opponent, alone.sides) == (True, None, [])


def test_only_a_game_that_tells_more_than_scores_can_be_seen_to_ignore_its_seed():
    source = "def play(match): return {'score': match.agents[0].name == 'a', 'ticks': TICKS}"
    results = [league(function(source.replace("TICKS", ticks)), pairs=50) for ticks in ("None", "9")]
    assert [any("Every seed" in note for note in result.notes) for result in results] == [False, True]


def test_a_package_offers_a_game(tmp_path):
    (info := tmp_path / "races-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: races\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[tiltyard.games]\nrace = races:play\n")
    function(RACE, "races.py")
    command = [sys.executable, "-m", "tiltyard.sweeps", "match", "--game", "race", "a", "b", "--json"]
    assert json.loads(subprocess.check_output(command))["ticks"] == 5


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["W", "x"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(
                ["score", "margin", "ticks", "stats", "forfeit", "ranks", "errors", "attributes", "test_data"]
            ),
            inner,
        )
    ),
)


@given(VALUES)
def test_any_answer_is_sound_or_is_nonsense(value):
    try:
        answer = read_answer(value, is_solo=False)
    except NonsenseError:
        return
    assert 0 <= answer.score <= 1 and answer.ticks >= 0


@given(st.booleans() | st.integers(-(10**18), 10**18) | st.floats(allow_nan=False, allow_infinity=False))
def test_a_value_that_is_written_arrives_as_it_was(value):
    assert repr(typed(format_value(value))) == repr(value)
    assert [typed(text) for text in ("007", "nan", "1e999", "1_0")] == ["007", "nan", "1e999", "1_0"]


def test_check_finds_a_rare_forfeit_while_it_compares_the_sides(home):
    answer = "{'forfeit': 1, 'reason': 'tired'} if match.seed % 101 == 0 else match.seed % 2"
    Path("rare.py").write_text(f"def play(match):\n    return {answer}\n")
    result = sweeps.check("a", game="rare.py:play")
    assert (result.ok, result.errors) == (False, ["In self-play as side 1: tired"])
