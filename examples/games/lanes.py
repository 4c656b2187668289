"""Two players send soldiers down three lanes. Those who get through damage the other's base."""

import random

TILTYARD = {
    "agents": {
        "spread": {"focus": {"default": 0.3, "low": 0, "high": 1}},
        "chase": {"focus": {"default": 0.8, "low": 0, "high": 1}},
        "dodge": {"focus": {"default": 0.8, "low": 0, "high": 1}},
    },
    "scenarios": {"default": {"base_hp": 30, "head_start": {"default": 0, "low": 0, "high": 15}}},
    "margin": "the difference in the bases' hit points",
}


def send(agent, enemy_before, dice):
    """Six soldiers, each of whom takes the agent's favourite lane with the chance `focus`."""
    busiest, emptiest = (pick(range(3), key=enemy_before.__getitem__) for pick in (max, min))
    favourite = {"spread": 1, "chase": busiest, "dodge": emptiest}[agent.name]
    lanes = [favourite if dice.random() < agent.params["focus"] else dice.randrange(3) for _ in range(6)]
    return [lanes.count(lane) for lane in range(3)]


def play(match):
    dice, settings = random.Random(match.seed), match.scenario.params
    hp = [settings["base_hp"], settings["base_hp"] + settings["head_start"]]
    sent, rounds = [[2, 2, 2], [2, 2, 2]], 0
    while min(hp) > 0 and rounds < 100:
        rounds += 1
        for side, agent in enumerate(match.agents):  # side 0 strikes first, which is not fair
            sent[side] = send(agent, sent[1 - side], dice)
            hp[1 - side] -= sum(
                min(max(ours - theirs, 0), 3) for ours, theirs in zip(sent[side], sent[1 - side], strict=True)
            )
            if side == 0 and rounds <= 3:
                hp[1] -= 2  # and it has a catapult for three rounds
            if hp[1 - side] <= 0:
                break
    score = 0.5 if hp[0] == hp[1] else float(hp[0] > hp[1])
    return {"score": score, "margin": hp[0] - hp[1], "stats": {"rounds": rounds, "hp": hp}}
