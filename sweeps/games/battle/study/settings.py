from typing import Annotated

from pydantic import Field

from .....sim.documents import Model
from ....specs.entries import OneOrMore

SCENARIO = "50v50"
MARINES = 50  # on each side, so no margin is larger
# The study's formations run k-means until it settles, where the agents' default stops after one round.
SETTLED = {"kmeans_rounds": 100}
# Our stand-ins, each with the opponent whose place it takes in the paper.
KNOWN = {"potential-field": "Blekinge", "squads": "UBC", "line": "WarsawB"}
UNSEEN = {"grid-advance": "WarsawA", "swarm": "UM", "kite-line": "NUS"}

PAPERS_RUNS = 3

Matches = Annotated[int, Field(ge=4, le=100_000)]


class Settings(Model):
    runs: int = Field(5, ge=2, le=100)
    """Independent runs of each learner. The paper has 3."""
    games: Matches = 200
    """Games in a run of Tables II and III, which compare its first quarter with its last."""
    floor: float = Field(0.0001, gt=0, le=1)
    """The least weight of a value in Tables II and III. The paper gives none, and a high one slows learning."""
    budgets: Annotated[list[Matches], OneOrMore, Field(min_length=1, max_length=10)] = [200, 2000, 20_000]
    """Matches at which the weight learner, random search and TPE are compared. The largest sets the study's cost."""
    fits: int = Field(20, ge=2, le=1000)
    """How often the opponent models are fitted, each time to new matches, and tried on further ones."""
    responses: Matches = 4000
    """Matches spent on finding the formation that `adaptive` switches to, for each known opponent."""
    pairs: int = Field(100, ge=2, le=10_000)
    """The unseen pairs on which a formation is rated. A fit of the models is tried on half as many matches."""
