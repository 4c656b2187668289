"""tiltyard duel examples/searcher.py:searcher focus-fire"""

from tiltyard.agents.lookahead import lookahead
from tiltyard.agents.own import compiled_agent, members, roll

look = lookahead("skirmish", ["focus-fire"])
SCRIPT, ROLLOUTS, TICKS = 0, 8, 150


@compiled_agent("skirmish", memory=[("plan", look.SIMULATION), ("trial", look.SIMULATION)])
def searcher(turn):
    """Starts from focus-fire's orders. Each unit then tries every action in rollouts, and keeps the best."""
    plan, trial, side = turn.memory.plan, turn.memory.trial, turn.side
    look.start(plan, turn.state, turn.world, side, turn.key)
    look.follow(plan, side, SCRIPT)
    look.follow(plan, 1 - side, SCRIPT)
    for unit in members(look.deciding(plan, side)):
        best, highest = -1, -1e9
        for action in members(look.legal_actions(plan, side, unit)):
            total = 0.0
            for rollout in range(ROLLOUTS):
                look.copy(plan, trial)
                trial.dice = roll(turn.key, turn.state.tick, rollout, 0)  # every action gets the same luck
                look.give(trial, side, unit, action)
                look.advance(trial)
                look.roll_out(trial, side, SCRIPT, SCRIPT, turn.state.tick + TICKS - look.ticks(trial))
                total += look.margin(trial, side)
            if total >= highest:  # attacks come last, so they win ties
                best, highest = action, total
        look.give(plan, side, unit, best)
    look.commit(plan, side, turn.orders)
