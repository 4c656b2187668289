from tiltyard.sim.economy.state import MAX_POOLS, QUEUE_SIZE, SKIPPED

MIRRORED = []


def give_random_orders(state, world, orders, side, dice):
    orders.length = 1000
    orders.actions[:1000] = dice.integers(world.action_count, size=1000)


def check_invariants(state, world):
    economy = state.economy
    assert min(economy.minerals, economy.gas, economy.mineral_income, economy.gas_income) >= 0
    assert 0 <= economy.supply_used <= economy.supply <= economy.supply_planned <= world.supply_cap
    assert (economy.idle >= 0).all()
    assert (economy.idle[:MAX_POOLS] <= economy.planned[:MAX_POOLS]).all()
    assert economy.finished & ~economy.started == 0
    assert 0 <= economy.tail - economy.head < QUEUE_SIZE
    frames = [frame for frame in state.start_frames[: state.order.length] if frame != SKIPPED]
    assert frames == sorted(frames)
