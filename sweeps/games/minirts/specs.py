"""The spec of `learn`."""

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from ....agents.minirts.learning import MOST_MATCHES, USUAL_MATCHES
from ....sim.documents import Model
from ...specs.entries import ScenarioEntry, Seed, WrittenScenario
from ...specs.flags import Flag


class LearnSpec(Model):
    scenario: Annotated[WrittenScenario, Flag(str, "A minirts scenario: a name or a file. Default: open.")] = (
        ScenarioEntry(scenario="open")
    )
    matches: Annotated[
        int, Field(ge=1, le=MOST_MATCHES), Flag(int, f"Matches to learn from. Default: {USUAL_MATCHES}.")
    ] = USUAL_MATCHES
    model: Annotated[
        str | None,
        BeforeValidator(lambda value: str(value) if isinstance(value, Path) else value),
        Flag(str, "A model to train further: default, a file or a run's folder."),
    ] = None
    seed: Seed = 0
