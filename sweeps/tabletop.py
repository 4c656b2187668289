"""Two players at a scenario's table in this process. Tables and seats are kept for the next call."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..agents.agent import Player, find_agent
from ..agents.own.seating import OwnAgent
from ..sim.game import load_game
from ..sim.kernel import Record
from ..sim.match import Film, Seat, Table, new_record
from .spec import Venue


@dataclass(frozen=True)
class Matchup:
    venue: Venue
    players: tuple[Player, Player]  # by side

    @property
    def built_in(self) -> bool:
        return all(player.built_in for player in self.players)

    def play(self, seeds: NDArray[np.int64], into: Record = None, watch: Record = None) -> NDArray[np.void]:
        table, first, second = self._lay_out(watch)
        return table.play(first, second, seeds, into)

    def record(self, seed: int, watch: Record = None) -> Film:
        table, first, second = self._lay_out(watch)
        agents = [find_agent(player.game, player.agent) for player in self.players]
        shown = [agent.memory for agent in agents if agent.overlay and agent.overlay_reads_memory]
        return table.record(first, second, seed, max(shown, default=0))

    def illegal_order(self, seed: int, side: int, watch: Record = None) -> str:
        """When a user's agent on that side gives an illegal order, and what it is; empty if it gives none."""
        table, *seats = self._lay_out(watch)
        (result,) = table.play(seats[0], seats[1], np.array([seed]))
        agent = find_agent(self.venue.game, self.players[side].agent)
        if not isinstance(agent, OwnAgent):
            return ""
        given = agent.last_orders(seats[side])
        fields = given.dtype.names
        # The rules judge a side's orders as a whole, so try each unit's alone.
        for unit in range(len(given[fields[0]])):
            alone = new_record(given.dtype)
            for field in fields:
                alone[field][unit] = given[field][unit]
            if not table.rules.legal(table.state, table.world, alone, side):
                order = ", ".join(f"{field}={given[field][unit]}" for field in fields)
                return f"At tick {result['ticks']}, unit {unit} got {order}."
        return ""

    def _lay_out(self, watch: Record) -> tuple[Table, Seat, Seat]:
        table = _table(self.venue, self.venue.scenario.model_dump_json())
        table.watch = table.watch if watch is None else watch
        first, second = self.players
        return table, seat_of(first), seat_of(second, twin=first == second)


@lru_cache(maxsize=8)
def _table(venue: Venue, content: str) -> Table:
    return load_game(venue.game).table(venue.scenario)


@lru_cache(maxsize=256)
def seat_of(player: Player, twin: bool = False) -> Seat:
    """A player that meets itself needs a twin, with memory of its own."""
    return player.seat()
