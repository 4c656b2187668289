from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Unpack

import numpy as np
from pydantic import Field

from ...agents.economy.search import SEARCH
from ...sim.documents import Document
from ...sim.economy import GAME
from ...sim.economy.scenario import Army, EconomyScenario, Order, Seconds
from ...sim.economy.timing import Step, check_order, time_order, written_order
from ...sim.match import RESULT
from ..batch import Fixture
from ..files import to_yaml
from ..job import Job, JobResult, start_job
from ..options import Options
from ..parts import Rows, Span, encode
from ..planning.conditions import Conditions, scenario_of
from ..report.blocks import Block, Text
from ..report.planning import amount, convergence, order_summary, timeline
from ..run import all_but
from ..spec import AgentEntry, ScenarioEntry, Seed, Spec, SpecSource, Venue, WrittenAgent, WrittenScenario, venue


class PlanSpec(Conditions):
    game: Literal["economy"] = "economy"
    race: WrittenScenario = ScenarioEntry(scenario="terran")
    seconds: Seconds | None = None
    army: Army | None = None
    order: Order | None = None
    draft: Order | None = None
    agent: WrittenAgent = AgentEntry(agent="annealer")
    restarts: int = Field(4, ge=1, le=10_000)
    seed: Seed = 0


class PlanResult(JobResult):
    strength: float  # with `army`, minus the seconds to it
    army: dict[str, int]
    steps: list[Step]
    skipped: list[str]
    restarts: list[float]  # what each reached


def plan(
    spec: SpecSource = None,
    *,
    race: str | None = None,
    seconds: int | None = None,
    income: str | None = None,
    objective: str | None = None,
    bases: int | None = None,
    walk: int | None = None,
    army: str | Mapping[str, int] | None = None,
    order: str | Sequence[str] | None = None,
    draft: str | Sequence[str] | None = None,
    agent: str | None = None,
    restarts: int | None = None,
    **options: Unpack[Options],
) -> PlanResult:
    """Search for the best build order, or time the given `order`. Arguments override the spec."""
    conditions = {"seconds": seconds, "income": income, "objective": objective, "bases": bases, "walk": walk}
    flags = {"race": race, "army": army, "order": order, "draft": draft, "agent": agent, "restarts": restarts}
    source = Spec(spec, options.get("home"), **conditions, **flags, seed=options.get("seed"))
    given = source.validate(PlanSpec)
    with source.blaming("race"):
        written = venue(GAME, given.race, source.folder("race"))
    chosen = _under_conditions(source, given, written)
    (entrant,) = source.entrants(GAME, "agent", [given.agent])
    if not entrant.player.built_in:
        message = "plan takes annealer or paper-annealer. Measure your own agent with balance or sweep."
        raise source.document.error(message, "agent")
    resolved = given.model_dump(mode="json", exclude_none=True) | {
        "race": written.resolved(),
        "agent": entrant.resolved(),
    }
    with start_job("plan", resolved, options, GAME, [written.copy], all_but("restarts")) as job:
        scenario, found = scenario_of(chosen), []
        if given.order is None:
            found = _search(job, Fixture(chosen, entrant, None, given.seed, "plan"), given.restarts)
        return _publish(job, scenario, chosen.label, given.order, found)


def _under_conditions(source: Spec, given: PlanSpec, race: Venue) -> Venue:
    army = given.army and " ".join(f"{number} {name}" for name, number in given.army.items())
    race = race.varied(
        given.overrides() | {key: value for key, value in (("seconds", given.seconds), ("army", army)) if value}
    )
    scenario = scenario_of(race)
    if given.order is not None:
        if given.draft:
            raise source.document.error("an `order` is only timed, so it goes with no `draft`.", "draft")
        with source.blaming("order"):
            check_order(scenario, given.order)
    if given.draft:
        # An order is too long to be written as an override.
        values = scenario.model_dump(exclude_unset=True) | {"draft": given.draft}
        scenario = Document(values, source.document.source, source.document.lines).validate(EconomyScenario)
    return replace(race, scenario=scenario)


@dataclass(frozen=True)
class _Restart:
    fixture: Fixture
    number: int

    def __call__(self) -> dict[str, Any]:
        scenario, seat = scenario_of(self.fixture.venue), self.fixture.first.player.seat()
        table, names = GAME.table(scenario), list(scenario.actions)
        (result,) = table.play(seat, seat, self.fixture.seeds(range(self.number, self.number + 1)))
        order = [names[index] for index in table.state.order.actions[: table.state.order.length]]
        found = {"result": result.tolist(), "strength": float(result["margin"]), "order": order}
        search = seat.memory.view(SEARCH)[0]
        path = search["path"][: search["path_length"]]
        return found | {"path": {name: path[name].tolist() for name in path.dtype.names}}


def _search(job: Job, fixture: Fixture, restarts: int) -> list[dict[str, Any]]:
    """What each restart found. Its order is kept first, so a stored match always has one."""
    found = list(job.run_all("Annealing", {number: _Restart(fixture, number) for number in range(restarts)}).values())
    for gap in job.schedule.log.gaps(fixture.series, range(restarts)):
        spans, results = [Span(fixture.series, gap)], [tuple(found[number]["result"]) for number in gap]
        job.schedule.log.commit(encode(Rows(spans, fixture.seeds(gap), np.array(results, RESULT))))
    return found


def _publish(
    job: Job, scenario: EconomyScenario, label: str, order: Sequence[str] | None, found: Sequence[dict[str, Any]]
) -> PlanResult:
    strengths = [restart["strength"] for restart in found]
    if order is None:
        order = found[int(np.argmax(strengths))]["order"]
    timing = time_order(scenario, order)
    summary = order_summary(scenario, timing)
    plots: list[Block] = [timeline(scenario, timing)] if timing.steps else []
    if found:
        low, high = sorted(map(abs, (min(strengths), max(strengths))))
        summary.append(Text(f"Restarts: {len(found)}, reaching {amount(low)} to {amount(high)}."))
        measure = "seconds to the army" if scenario.army else "strength"
        plots.append(convergence([restart["path"] for restart in found], int(np.argmax(strengths)), measure))
    kept = {
        key: value for key, value in job.run.record.spec.items() if key not in ("draft", "agent", "restarts", "seed")
    }
    job.run.write("best.yaml", to_yaml(kept | {"order": written_order(order)}))
    result = PlanResult(
        strength=timing.strength,
        army=timing.army,
        steps=list(timing.steps),
        skipped=list(timing.skipped),
        restarts=strengths,
        summary=[*plots, *summary],  # a long order would bury the plots
    )
    reached = "" if scenario.army else f", with a strength of {amount(timing.strength)}"
    subtitle = f"{'The best build order found' if found else 'A given build order'} for {label}{reached}."
    return job.publish(result, subtitle, metrics={"strength": timing.strength})
