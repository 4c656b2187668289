import numpy as np
import pytest
from games.battle.field import Field, seat_of

from tiltyard.agents.agent import load_game
from tiltyard.sim.battle import GAME
from tiltyard.sim.dice import match_seeds, seed_stream
from tiltyard.sim.match import FORFEIT

WEAKER = ("potential-field", "squads", "line", "grid-advance", "swarm")
SEEDS = match_seeds(seed_stream(0, "strength", "50v50"), range(30))


@pytest.mark.parametrize(
    ("agent", "opponent"),
    [(agent, "attack-nearest") for agent in (*WEAKER, "kite-line")]
    + [(agent, opponent) for agent in ("kite-line", "adaptive") for opponent in WEAKER]
    + [("champion", "kite-line")],
)
def test_the_stronger_agent_wins(agent, opponent):
    runner, bound_agents = GAME.runner("50v50"), (seat_of(agent), seat_of(opponent))
    scores = np.r_[runner.play(*bound_agents, SEEDS)["score"], 1 - runner.play(*bound_agents[::-1], SEEDS)["score"]]
    assert scores.mean() >= 0.85


def test_fire_goes_to_the_weakest_until_it_is_sure_to_die():
    field = Field([(100, 100), (100, 110), (100, 120)], [(150, 110), (160, 100), (160, 120), (400, 110)])
    field.state.hp[1, :4] = 80, 10, 40, 1
    assert field.ask(seat_of("line")).target[:3].tolist() == [1, 1, 2]


@pytest.mark.parametrize(
    "values",
    [
        "marines=1, sheep=0",
        "marines=64, sheep=64, speed=8, range=512, cooldown=1, hp=10000, max_damage=10000",
        "marines=5, sheep=5, width=128, height=64, range=1, speed=0.25, armour=9, time_limit=300",
        "marines=7, sheep=3, radius=16, cooldown=1000, time_limit=20000",
    ],
)
def test_no_agent_forfeits_in_an_extreme_scenario(values):
    runner = GAME.runner(f"50v50({values})")
    widest = "formation(spacing=50, line_gap=50, wedge=-50, groups=1, per_line=1, selection=relative)"
    for agent in (*load_game("battle").agents, widest):
        assert runner.play(seat_of(agent), seat_of("kite-line"), SEEDS[:1])["ended"] != FORFEIT, agent
