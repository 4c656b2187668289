"""What users' learning agents get in real jobs: pinned models, data, the ends of matches, and `check --opponent`."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from support import ROOT, match_log

from tiltyard import sweeps
from tiltyard.agents.envs import Encoder, save_policy
from tiltyard.sim.errors import InputError
from tiltyard.sweeps.tracking.client import open_client

BOTS = ROOT / "tests/envs/bots/learners.py"


def test_agents_get_their_pinned_models_and_hear_how_each_match_ended(home):
    Path("model/data").mkdir(parents=True)
    Path("model/data/weights.txt").write_text("charge")
    Path("idle.txt").write_text("idle")
    client = open_client(home)
    logged = client.create_run(client.create_experiment("mine", str(Path("artifacts").absolute()))).info
    client.log_artifacts(logged.run_id, "model", "model")
    client.create_registered_model("mine")
    client.create_model_version("mine", f"{logged.artifact_uri}/model", logged.run_id)
    logs = {name: Path(f"{name}.log").absolute() for name in ("compiled", "plain")}
    agents = [
        {"name": name, "agent": f"{BOTS}:{name}", "params": {"model": model, "log": str(logs[name])}}
        for name, model in (("compiled", "models:/mine/1"), ("plain", "idle.txt"))
    ]
    run = sweeps.tournament(agents=[*agents, "stand-ground"], scenarios=["1v1(time_limit=700)"], pairs=2)
    stored = match_log(run.folder)
    for name, content in (("compiled", "charge"), ("plain", "idle")):
        heard = [json.loads(line) for line in logs[name].read_text().splitlines()]
        assert {(calls > 0, data) for *_, calls, data in heard} == {(True, content)}
        assert {(side, score, round(margin, 4), ticks, ended) for side, score, margin, ticks, ended, *_ in heard} == {
            (side, abs(side - row["score"]), round(row["margin"] * (1 - 2 * side), 4), row["ticks"], row["ended"])
            for row in stored
            for side in range(2)
            if row[f"agent{side}"] == name
        }
    assert {row["score"] for row in stored if (row["agent0"], row["agent1"]) == ("compiled", "plain")} == {1}
    shutil.rmtree("artifacts")
    Path("idle.txt").unlink()
    assert "compiled (blue, side 0) won" in sweeps.replay(run.run, agent0="compiled", agent1="plain").outcome
    with pytest.raises(InputError, match=r"model 'models:/mine/2': MLflow cannot supply"):
        sweeps.check(f"{BOTS}:plain(model=models:/mine/2)")


def test_a_failure_at_the_end_forfeits_that_match_and_check_names_who_failed(home, tiltyard):
    scenario = "1v1(time_limit=400)"
    run = sweeps.tournament(agents=[f"{BOTS}:sore", "attack-nearest"], scenarios=[scenario], pairs=2)
    assert {(row["ended"], "I never lose" in row["reason"]) for row in match_log(run.folder)} == {("forfeit", True)}
    checked = tiltyard(
        "check", f"{BOTS}:sore", "--scenario", "1v1(time_limit=40)", "--opponent", "stand-ground", "--json"
    )
    assert (checked.json["ok"], checked.json["opponent"]) == (True, "stand-ground")
    checked = tiltyard("check", "attack-nearest", "--scenario", scenario, "--opponent", f"{BOTS}:sore")
    assert (checked.status, checked.out.partition("\n")[0]) == (1, f"{BOTS}:sore forfeits.")


def test_a_torch_module_in_a_plain_agent_plays_as_it_does_in_policy(home):
    torch.manual_seed(0)
    encoder = Encoder("skirmish", "7v7")
    net = torch.nn.Linear(encoder.sizes.features, encoder.sizes.actions)
    net.bias.data[10:] += 0.5
    torch.save(net, "net.pt")
    save_policy(net, encoder, "net.npz")
    compiled, plain = (
        sweeps.match("attack-nearest", agent, scenario="random(time_limit=500)", seed=3)
        for agent in ("policy(model=net.npz)", f"{ROOT}/examples/torch_agent.py:player(model=net.pt)")
    )
    assert compiled.stats["hp0"] > 0
    assert (compiled.margin, compiled.ticks, compiled.stats) == (plain.margin, plain.ticks, plain.stats)


def test_compiling_does_not_count_as_a_slow_decision(home):
    result = sweeps.tournament(agents=[f"{BOTS}:slow_to_compile", "random"], scenarios=["1v1"], pairs=1, timeout=0.2)
    assert (result.matches, result.forfeits) == (2, {})
