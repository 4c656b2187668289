"""tiltyard duel examples/searcher.py:searcher focus-fire"""

from tiltyard.agents.lookahead import lookahead
from tiltyard.agents.own import compiled_agent, members, roll
from tiltyard.agents.skirmish import rating_net

look, NET = lookahead("skirmish", ["focus-fire"]), rating_net()
SCRIPT, ROLLOUTS, TICKS, GAIN = 0, 8, 80, 0.1


@compiled_agent("skirmish", memory=[("plan", look.SIMULATION), ("trial", look.SIMULATION)])
def searcher(turn):
    """Starts from focus-fire's orders. Each unit tries every action in rollouts, and takes a clearly better one."""
    plan, trial, side = turn.memory.plan, turn.memory.trial, turn.side
    look.start(plan, turn.state, turn.world, side, turn.key)
    look.follow(plan, side, SCRIPT)
    look.follow(plan, 1 - side, SCRIPT)
    for unit in members(look.deciding(plan, side)):
        best, highest = 0, -1e9
        for action in members(look.legal_actions(plan, side, unit)):
            value = 0.0 if action else GAIN  # in place of action 0, the unit keeps the script's order
            for rollout in range(ROLLOUTS):
                look.copy(plan, trial)
                trial.dice = roll(turn.key, turn.state.tick, rollout, 0)  # every action gets the same luck
                if action:
                    look.give(trial, side, unit, action)
                look.advance(trial)
                look.roll_out(trial, side, SCRIPT, SCRIPT, turn.state.tick + TICKS - look.ticks(trial))
                value += look.rate(trial, side, NET) / ROLLOUTS
            if value > highest:
                best, highest = action, value
        if best:
            look.give(plan, side, unit, best)
    look.commit(plan, side, turn.orders)
