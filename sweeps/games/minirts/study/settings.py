from typing import Annotated

from pydantic import Field

from .....agents.minirts.grid_model import MAX_CELLS, MAX_STATES
from .....agents.minirts.learning import MOST_MATCHES, USUAL_MATCHES
from .....sim.documents import Model
from ....specs.entries import OneOrMore

Some = Field(min_length=1, max_length=12)


class Settings(Model):
    matches: int = Field(USUAL_MATCHES, ge=1, le=MOST_MATCHES)
    """Matches to learn from."""
    trials: int = Field(200, ge=2, le=10_000)
    """Test matches, in each of which one army changes its strategy for three minutes."""
    period: int = Field(80, ge=8, le=360)
    """The mean number of cycles between those changes."""
    grids: Annotated[list[Annotated[int, Field(ge=1, le=MAX_CELLS)]], OneOrMore, Some] = [3, 5, 7, 9, 11, 15, 21]
    """Cells each way."""
    states: Annotated[list[Annotated[int, Field(ge=2, le=MAX_STATES)]], OneOrMore, Some] = [3, 5, 9, 15, 21]
    pairs: int = Field(200, ge=2, le=100_000)
    """Pairs that `counter` plays against each opponent."""
