"""The scenario values that a spec or a flag may set for whichever races it names."""

from typing import Any, cast

from ...sim.documents import Model
from ...sim.economy.scenario import Bases, EconomyScenario, Income, Objective, Walk
from ..spec import Venue


class Conditions(Model):
    income: Income | None = None
    objective: Objective | None = None
    bases: Bases | None = None
    walk: Walk | None = None

    def overrides(self) -> dict[str, Any]:
        return self.model_dump(include=set(Conditions.model_fields), exclude_none=True)


def scenario_of(venue: Venue) -> EconomyScenario:
    return cast(EconomyScenario, venue.scenario)
