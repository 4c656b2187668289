"""Each game's signature: a hash of the results of a few fixed matches. `make signatures` stores new ones."""

import hashlib
import json
import sys
from pathlib import Path

from tiltyard.agents.agent import GAMES, load_game, player
from tiltyard.sim.dice import match_seeds, seed_stream
from tiltyard.sim.match import RESULT


def signature_file(name):
    return Path(__file__).parent / "games" / name / "signature.json"


def signature(name):
    """Every agent plays the game's first, on every scenario and from both sides."""
    game, agents = load_game(name), list(load_game(name).agents)
    runners = {scenario: game.runner(scenario) for scenario in game.scenario_files}
    hashes = {}
    for agent in agents:
        digest = hashlib.sha256()
        for scenario, runner in runners.items():
            bound_agents = player(name, agent).bind(), player(name, agents[0]).bind()
            seeds = match_seeds(seed_stream(0, "signature", scenario), range(2))
            for first, second in (bound_agents, bound_agents[::-1])[: game.players]:
                digest.update(repr(runner.play(first, second, seeds)[[*RESULT.names]].tolist()).encode())
        hashes[agent] = digest.hexdigest()[:16]
    versions = {agent.name: agent.version for agent in game.agents.values() if agent.version > 1}
    return {"rules_version": game.rules_version, "agents": hashes} | ({"agent_versions": versions} if versions else {})


def store(name):
    path, new = signature_file(name), signature(name)
    old = json.loads(path.read_text()) if path.exists() else {"rules_version": 0, "agents": {}}
    changed = [agent for agent, digest in old["agents"].items() if new["agents"].get(agent, digest) != digest]
    raised = {
        agent
        for agent, version in new.get("agent_versions", {}).items()
        if version > old.get("agent_versions", {}).get(agent, 1)
    }
    # The first agent is everyone's opponent here.
    is_explained = new["rules_version"] > old["rules_version"] or next(iter(new["agents"])) in raised
    if not is_explained and (unexplained := [agent for agent in changed if agent not in raised]):
        advice = "Raise each agent's `version` or, if the rules have changed, the game's `rules_version`."
        sys.exit(f"{name}: the matches of {', '.join(unexplained)} have changed. {advice}")
    path.write_text(json.dumps(new, indent=2) + "\n")


if __name__ == "__main__":
    for name in sys.argv[1:] or GAMES:
        store(name)
