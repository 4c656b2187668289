"""tiltyard train examples/own-net.yaml"""

from tiltyard.agents.own import members


def surroundings(state, world, side, unit):
    """What the default inputs lack: how many friends stand close by, and how far it is to the edge of the map."""
    x, y, friends = state.x[side, unit], state.y[side, unit], 0
    for friend in members(state.alive[side]):
        if friend != unit and max(abs(state.x[side, friend] - x), abs(state.y[side, friend] - y)) <= 2:
            friends += 1
    return friends, min(x, y, world.width - 1 - x, world.height - 1 - y, 4)
