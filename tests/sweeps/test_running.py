"""Watching, stopping and copying runs, and what else a job needs in order to run on a cluster."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import match_log, wait_until

from tiltyard import sweeps
from tiltyard.agents.minirts.experience import load_experience
from tiltyard.sim.notation import parse_call
from tiltyard.sweeps.games.minirts import learn
from tiltyard.sweeps.ratings import counting
from tiltyard.sweeps.remote import client
from tiltyard.sweeps.remote.messages import REPLY_MARK, decode_summary, encode_summary
from tiltyard.sweeps.specs.credentials import without_password
from tiltyard.sweeps.specs.settings import Settings
from tiltyard.sweeps.store.run import read_run

SMALL = {"agents": ["random", "attack-nearest"], "scenarios": ["3v2"], "pairs": 5}


def test_a_run_is_watched_copied_and_stopped_from_outside(home, tiltyard):
    with ThreadPoolExecutor(1) as thread:
        job = thread.submit(sweeps.tournament, SMALL, pairs=10**8, name="long", workers=1)
        try:
            wait_until(lambda: job.done() or any(home.glob("runs/long/matches/*.parquet")))
            running = tiltyard("status", "long", "--json").json
            early = sweeps.fetch(home / "runs/long", home="elsewhere")
            copied = {path.name for path in early.folder.glob("matches/*")}
        finally:
            stopped = tiltyard("stop", "long")
        assert isinstance(job.exception(), KeyboardInterrupt)
    assert (running["status"], running["job"], early.status) == ("running", "tournament", "unfinished")
    assert "/200,000,000 matches" in running["progress"]
    assert stopped.out.startswith("long: unfinished\nPlaying: ")
    assert copied
    assert copied <= {path.name for path in home.glob("runs/long/matches/*")}


def test_a_copy_is_updated_unless_it_has_gone_its_own_way(home):
    folder = sweeps.tournament(SMALL, name="run").folder
    assert sweeps.fetch("run").folder == folder
    assert sweeps.stop("run").status == "finished"
    sweeps.fetch(folder, home="elsewhere")
    sweeps.tournament(SMALL, name="run", pairs=8)
    copy = sweeps.fetch(folder, home="elsewhere")
    assert (copy.status, match_log(copy.folder)) == ("finished", match_log(folder))

    (copy.folder / "matches" / "part-played-here.parquet").touch()
    with pytest.raises(sweeps.InputError, match="played here"):
        sweeps.fetch(folder, home="elsewhere")
    Path("third/runs").mkdir(parents=True)
    sweeps.tournament(SMALL, name="other").folder.rename("third/runs/run")
    with pytest.raises(sweeps.InputError, match="another run of that name"):
        sweeps.fetch(folder, home="third")


def test_a_result_and_its_summary_survive_the_way_from_the_head(home):
    result = sweeps.tournament(SMALL)
    summary = decode_summary(json.loads(json.dumps(encode_summary(result.summary))))
    arrived = type(result).model_validate({**result.model_dump(mode="json"), "summary": summary})
    assert arrived.model_dump() == result.model_dump()
    assert [[*map(str, row)] for row in summary[1].rows] == [[*map(str, row)] for row in result.summary[1].rows]
    assert summary[0] == result.summary[0]


@pytest.mark.parametrize("user", ["ann", "Lee, Ann"])
def test_a_model_from_the_head_is_named_by_its_fetched_copy(tmp_path, monkeypatch, user):
    there, here = Path("/home/ray/tiltyard-runs/runs/far"), tmp_path / user / "runs/far"
    made = learn._result(load_experience(), there / "model.npz").model_copy(update={"folder": there})
    reply = {"job": "learn", "result": made.model_dump(mode="json"), "summary": encode_summary(made.summary)}
    head = SimpleNamespace(address="", find=lambda _: "job", follow=lambda _: [REPLY_MARK + json.dumps(reply)])
    monkeypatch.setattr(client, "Head", lambda _: head)
    monkeypatch.setattr(client.Remote, "fetch", lambda *_: SimpleNamespace(folder=here))
    result = learn.LearnResult.model_validate(client.Remote(Settings(home=tmp_path / user)).resume("far")[1])
    assert (result.folder, result.model) == (here, here / "model.npz")
    assert parse_call(result.summary[-1].text.partition(": ")[2]) == ("counter", {"model": str(result.model)})


def test_the_runtime_environment_is_kept_and_only_its_packages_may_change(home):
    folder = sweeps.tournament(SMALL | {"runtime_env": {"pip": "shapely==2.1.2"}}, name="run").folder
    assert read_run(sweeps.resume("run").folder).record.spec["runtime_env"] == {"pip": ["shapely==2.1.2"]}
    sweeps.tournament(SMALL, name="run")
    assert "runtime_env" not in (folder / "spec.yaml").read_text()
    with pytest.raises(sweeps.InputError, match="runtime_env: DEPTH"):
        sweeps.tournament(SMALL | {"runtime_env": {"env_vars": {"DEPTH": "3"}}}, name="run")


@pytest.mark.parametrize(
    ("runtime_env", "message"),
    [
        ("{pipp: [a]}", "Did you mean 'pip'?"),
        ("{pip: [a], conda: b}", "only one"),
        ("{pip: ['a @ https://me:hunter22@127.0.0.1/a.whl']}", "runtime_env.pip: an address holds a password"),
        ("{env_vars: {RAY_AUTH_TOKEN: hunter22}}", "env_vars.RAY_AUTH_TOKEN: this looks like a secret"),
        ("{conda: env.yml}", "not a file"),
        ("{env_vars: {PGPASSWORD: hunter22}}", "looks like a secret"),
        ("{env_vars: {SERVICE_KEY: hunter22}}", "looks like a secret"),
        ("{env_vars: {SERVICE: 'http://127.0.0.1/?password=hunter22'}}", "looks like a secret"),
        ("{env_vars: {SERVICE: 'http://me:a/hunter22@127.0.0.1'}}", "looks like a secret"),
        ("{env_vars: {DATABASE: 'postgresql://me:hunter22@127.0.0.1'}}", "looks like a secret"),
    ],
)
def test_a_bad_runtime_environment_is_refused_without_repeating_its_secret(tiltyard, runtime_env, message):
    Path("spec.yaml").write_text(f"runtime_env: {runtime_env}\n")
    outcome = tiltyard("tournament", "spec.yaml")
    assert outcome.status == 2
    assert message in outcome.err
    assert "hunter22" not in outcome.err


def test_the_values_of_secret_variables_are_blanked_out(monkeypatch):
    monkeypatch.setenv("RAY_AUTH_TOKEN", "0123456789abcdef")
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "something")
    assert without_password("0123456789abcdef, something, http://a:b@c") == "$RAY_AUTH_TOKEN, something, http://c"


@given(pairs=st.integers(1, 10**9), pairings=st.integers(1, 200))
def test_windows_cover_the_pairs_once(pairs, pairings):
    windows = counting._windows(pairs, pairings)
    assert [window.start for window in windows] + [pairs] == [0] + [window.stop for window in windows]
    assert np.ptp([len(window) for window in windows]) <= 1


def test_a_run_counted_in_windows_has_the_same_leaderboard(home, monkeypatch):
    spec = {"agents": ["stand-ground", {"name": "twin", "agent": "stand-ground"}, "focus-fire"], "pairs": 600}
    at_once = sweeps.tournament(spec, scenarios=["7v7", "3v2"], name="run")
    monkeypatch.setattr(counting, "_WINDOW_MATCHES", 1200)
    in_windows = sweeps.resume("run")
    assert sweeps.tournament(spec, scenarios=["7v7", "3v2"]).leaderboard == in_windows.leaderboard  # counted in play
    assert in_windows.notes == at_once.notes
    assert any("Every seed" in note for note in at_once.notes)
    for row, expected in zip(in_windows.leaderboard, at_once.leaderboard, strict=True):
        assert (row.agent, row.wins, row.draws, row.elo) == (
            expected.agent,
            expected.wins,
            expected.draws,
            expected.elo,
        )
        assert row.elo_high - row.elo_low == pytest.approx(expected.elo_high - expected.elo_low, rel=0.02)
