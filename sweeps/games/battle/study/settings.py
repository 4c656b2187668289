from typing import Annotated

from pydantic import Field

from .....sim.documents import Model
from ....specs.entries import OneOrMore

SCENARIO = "50v50"
# Our stand-ins, each with the opponent whose place it takes in the paper.
KNOWN = {"potential-field": "Blekinge", "squads": "UBC", "line": "WarsawB"}
UNSEEN = {"grid-advance": "WarsawA", "swarm": "UM", "kite-line": "NUS"}

Matches = Annotated[int, Field(ge=4, le=100_000)]


class Settings(Model):
    runs: int = Field(5, ge=2, le=100)
    """Independent runs of each learner. The paper has 3."""
    games: Matches = 200
    """Games in a run of Tables II and III, which compare its first quarter with its last."""
    budgets: Annotated[list[Matches], OneOrMore, Field(min_length=1, max_length=10)] = [200, 2000, 20_000]
    """Matches at which the weight learner, random search and TPE are compared. The largest sets the study's cost."""
    responses: Matches = 4000
    """Matches spent on finding the formation that `adaptive` switches to, for each known opponent."""
    pairs: int = Field(100, ge=2, le=10_000)
    """The size of each set of unseen seeds: this many pairs, or twice as many single matches."""
