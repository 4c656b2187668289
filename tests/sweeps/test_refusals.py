"""Bad input gets exit status 2 and one message, before anything is written."""

import socket
from pathlib import Path

import pytest
from support import ROOT

from tiltyard.sweeps import InputError
from tiltyard.sweeps.play.own.pinning import pin

SWEEP = "agent: attack-move\nopponents: [focus-fire]\n"
MANY = "agents:\n" + "".join(f"- attack-move(period={number})\n" for number in range(1, 502))


def assert_refused(outcome, *fragments):
    assert (outcome.status, outcome.out) == (2, "")
    assert len(outcome.err.splitlines()) == 1
    assert [fragment for fragment in fragments if fragment not in outcome.err] == [], outcome.err
    assert not Path("tiltyard-runs").exists()


@pytest.mark.parametrize(
    ("job", "spec", "message"),
    [
        ("tournament", "pairs: 5\nseedz: 1\n", "line 2: seedz: unknown key 'seedz'. Did you mean 'seed'?"),
        ("tournament", "seed: 1\nseed: 2\n", "line 2: duplicate key 'seed'"),
        ("tournament", "pairs: 0\n", "line 1: pairs: Input should be greater than or equal to 1"),
        ("tournament", "pairs: 1,000\n", "pairs: Input should be a valid integer"),
        ("tournament", "game: skirmsh\n", "Did you mean 'skirmish'?"),
        ("tournament", "agents:\n- random\n- focus-fir\n", "line 3: agents: unknown skirmish agent 'focus-fir'"),
        ("tournament", "agents: [random, attack-move(perod=3)]\n", "Did you mean 'period'?"),
        ("tournament", "agents:\n- random\n- {agent: attack-move, params: {period: 0}}\n", "line 3"),
        ("tournament", "agents: [random, random]\n", "'random' is given twice"),
        ("tournament", "agents: [random]\n", "at least two"),
        ("tournament", "agents: [random, 5, [a]]\n", "agents"),
        ("tournament", 'agents: [random, {name: "a\\e[31m", agent: random}]\n', "printable"),
        ("tournament", "challengers: [focus]\n", "unknown agent 'focus'"),
        ("tournament", "scenarios: [7v7, 7v7( )]\n", "same seeds"),
        ("tournament", "scenarios: [missing.yaml]\n", "missing.yaml: No such file"),
        ("tournament", "scenarios: [random(width=9, height=9)]\n", "quote"),
        pytest.param("tournament", MANY, "at most 500", id="many agents"),
        pytest.param("tournament", "#" * 300_000, "larger than the limit", id="large file"),
        ("sweep", "opponents: [random]\n", "agent: this key is required"),
        ("sweep", "agent: attack-move\n", "opponents: name at least one"),
        ("sweep", "agent: focus-fire\nopponents: [random]\n", "no parameter left"),
        ("sweep", SWEEP + "space:\n  perod: [1, 2]\n", "line 4: space.perod: unknown parameter 'perod'. Did you"),
        ("sweep", SWEEP + "space:\n  period: {low: 9, high: 3}\n", "space.period.low: 9 is above high"),
        ("sweep", SWEEP + "space:\n  period: {low: 0, high: 3}\n", "greater than or equal to 1"),
        ("sweep", SWEEP + "space:\n  period: {low: 1, hihg: 3}\n", "Did you mean 'high'?"),
        ("sweep", SWEEP + "space:\n  period: {low: 1, high: 4, step: 2}\n", "do not lead from 1 to 4"),
        ("sweep", SWEEP + "space:\n  period: [fast]\n", "valid integer"),
        ("sweep", SWEEP + "sampler: grid\nscenarios: random\nspace:\n  scenario.rocks: {low: 0, high: .2}\n", "`step`"),
        ("sweep", SWEEP + "space:\n  period: {low: 1, high: 1.000}\n", "'1.000' seems to have a thousands point"),
        ("sweep", SWEEP + "space:\n  period: {low: 5, high: 1.000}\n", "no thousands separator"),
        ("sweep", SWEEP + "space:\n  period: [5, 1.000]\n", "thousands point"),
        ("tournament", "agents: random, focus-fire\n", "Write a list in brackets"),
        ("sweep", SWEEP + "sampler: bayes\n", "'tpe', 'cma-es', 'random' or 'grid'"),
    ],
)
def test_a_bad_spec(tiltyard, job, spec, message):
    Path("spec.yaml").write_text(spec)
    assert_refused(tiltyard(job, "spec.yaml"), "spec.yaml", message)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tournament missing.yaml", "No such file"),
        ("tournament --workers 0", "workers"),
        ("tournament --seed -1", "seed"),
        ("tournament --name ../elsewhere", "no slash"),
        ("tournament --device tpu", "'cpu'"),
        ("tournament --address head", "HOST:PORT"),
        ("tournament --home /dev/null/runs", "cannot write"),
        ("resume nothing", "unknown run 'nothing'"),
        ("ui", "there is no run"),
        ("list agent", "Did you mean 'agents'?"),
        ("bench skirmsh", "Did you mean 'skirmish'?"),
        ("study nothing", "unknown study"),
        ("compare 7v7(time_limit=3.000)", "thousands point"),
        ("compare 7v7(time_limit=500..1500:1.000)", "thousands point"),
        ("compare 7v7(time_limit=3,000)", "no thousands separator"),
        ("compare 7v7(time_limit=[500,1,000])", "one number or several"),
        ("compare 50v50", "give --game battle"),
        ("duel line swarm", "give --game battle"),
    ],
)
def test_a_bad_command(tiltyard, arguments, message):
    assert_refused(tiltyard(*arguments.split()), message)


@pytest.mark.parametrize(
    ("command", "example", "change", "message"),
    [
        ("tournament", "bridge", ("", ""), "not a spec. Give it as --scenario own.yaml"),
        ("tournament", "pincer", ("", ""), "Give it as --game minirts --scenario own.yaml"),
        ("plan", "frontier-race", ("", ""), "Give it as --race own.yaml"),
        ("tournament --scenario", "pincer", ("", ""), "give --game minirts"),
        ("tournament --scenario", "bridge", ("map: |", "map:"), "Start the map with `map: |`"),
        ("tournament --scenario", "bridge", ("symbol: p", "symbol: pk"), "expected one letter"),
        ("plan --race", "frontier-race", ("  cannon:", "  Big Gun:"), "line 42: actions.Big Gun: expected a name like"),
    ],
)
def test_a_misplaced_or_mistyped_example(tiltyard, command, example, change, message):
    Path("own.yaml").write_text((ROOT / f"examples/{example}.yaml").read_text().replace(*change))
    assert_refused(tiltyard(*command.split(), "own.yaml"), message)


def test_an_agent_that_has_left_its_files_behind(tiltyard):
    Path("best.yaml").write_text("agent: files/62b70123abcd/bot.py:hunter\n")
    assert_refused(tiltyard("duel", "best.yaml", "random"), "copy that folder too")


def test_an_agent_saved_as_utf_16_is_the_same_agent(tmp_path):
    path, source = tmp_path / "bot.py", "NAME = 'Zoë'\n"
    path.write_text(source, "utf-16")
    assert pin(path).contents == (("bot.py", source.encode()),)
    path.write_text(source, "utf-16-le")
    with pytest.raises(InputError, match="Save it as UTF-8"):
        pin(path)


def test_a_cluster_that_is_not_there(tiltyard):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert_refused(tiltyard("tournament", "--address", f"127.0.0.1:{closed.getsockname()[1]}"), "nothing answers")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "no column is found"),
        ("a,b,score\nx,y,1\n", "no column is found"),
        ("agent0,agent1,score\n", "no match"),
        ("agent0,agent1,score\nx,y,1\n\nx,y,2\n", "line 4: score: expected 1, 0.5 or 0, not '2'"),
        ("agent0,agent1,score\nx,,1\n", "line 2: agent1"),
        ("agent0,agent1,score\nx,y,nan\n", "line 2: score"),
        ("agent0,agent1,score\nx,y,0,5\n", "Expected 3 columns"),
        ("agent0,agent1,score,Score\nx,y,1,0\n", "two columns are named score"),
        ("agent0;agent1;wins;draws;losses\nx;y;1.000;0;5\n", "line 2: wins: expected a whole number"),
        ("agent0,agent1,wins,draws,losses\nx,y,-1,0,5\n", "line 2: wins"),
        ("agent0,agent1,score\nZoë,y,1\n", "Save it as CSV UTF-8"),
    ],
)
def test_a_bad_table(tiltyard, table, message):
    Path("results.csv").write_text(table, encoding="cp1252")
    assert_refused(tiltyard("rate", "results.csv"), "results.csv", message)
