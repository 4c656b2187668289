from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ....agents.economy.search import SEARCH
from ....sim.documents import Document
from ....sim.economy import GAME
from ....sim.economy.scenario import EconomyScenario
from ....sim.economy.timing import Step, check_order, time_order, written_order
from ....sim.match import RESULT
from ...jobs.job import Job, JobResult
from ...jobs.launch import JobType, launch, with_options
from ...jobs.reader import SpecReader
from ...play.fixture import Fixture, NamedScenario
from ...report.blocks import Block, Text
from ...specs.settings import Settings
from ...specs.source import SpecSource
from ...store.changes import only_growing
from ...store.files import to_yaml
from ...store.layout import Span
from ...store.parts import Rows, encode
from .curves import scenario_of
from .report import amount, convergence, order_summary, strength_of, timeline
from .specs import PlanSpec


class PlanResult(JobResult):
    strength: float  # with `army`, minus the seconds to it
    army: dict[str, int]
    steps: list[Step]
    skipped: list[str]
    restarts: list[float]  # what each reached


@with_options(PlanSpec, Settings)
def plan(spec: SpecSource = None, **options: Any) -> PlanResult:
    """Search for the build order that gives the strongest army, or time a given one.

    Args:
        spec: A YAML file or a dictionary. The other arguments override it.
        **options: The flags of the command.

    Returns:
        The order's steps with their times, and the army that it builds.

    Raises:
        InputError: The input is wrong. Nothing has been played or written.

    Example:
        >>> [step.action for step in plan(race="protoss", order="2 probe pylon").steps]
        ['probe', 'probe', 'pylon']
    """
    return launch(JOB, spec, options)


def resolve(reader: SpecReader, given: PlanSpec) -> tuple[dict[str, Any], tuple[PlanSpec, Fixture]]:
    game = reader.built_in_game(given.game)
    written = reader.scenario(game, given.race, "race")
    race = _under_conditions(reader, given, written)
    (entrant,) = reader.entrants(game, "agent", [given.agent])
    if not entrant.player.built_in:
        message = "plan takes annealer or paper-annealer. Measure your own agent with balance or sweep."
        raise reader.error(message, "agent")
    return reader.resolved(race=written, agent=entrant), (given, Fixture(race, entrant, None, given.seed, "plan"))


def run(job: Job, inputs: tuple[PlanSpec, Fixture]) -> PlanResult:
    given, fixture = inputs
    found = _search(job, fixture, given.restarts) if given.order is None else []
    return _publish(job, scenario_of(fixture.scenario), fixture.scenario.label, given.order, found)


def _under_conditions(reader: SpecReader, given: PlanSpec, race: NamedScenario) -> NamedScenario:
    army = given.army and " ".join(f"{number} {name}" for name, number in given.army.items())
    race = race.varied(
        given.overrides() | {key: value for key, value in (("seconds", given.seconds), ("army", army)) if value}
    )
    scenario = scenario_of(race)
    if given.order is not None:
        if given.draft:
            raise reader.error("an `order` is only timed, so it goes with no `draft`.", "draft")
        with reader.blaming("order"):
            check_order(scenario, given.order)
    if given.draft:
        # An order is too long to be written as an override.
        values = scenario.model_dump(exclude_unset=True) | {"draft": given.draft}
        scenario = Document(values, reader.document.source, reader.document.lines).validate(EconomyScenario)
    return replace(race, definition=scenario)


@dataclass(frozen=True)
class _Restart:
    fixture: Fixture
    number: int

    def __call__(self) -> dict[str, Any]:
        scenario, bound = scenario_of(self.fixture.scenario), self.fixture.first.player.bind()
        runner, names = GAME.runner(scenario), list(scenario.actions)
        (result,) = runner.play(bound, bound, self.fixture.seeds(range(self.number, self.number + 1)))
        order = [names[index] for index in runner.state.order.actions[: runner.state.order.length]]
        found = {"result": result.tolist(), "strength": float(result["margin"]), "order": order}
        search = bound.memory.view(SEARCH)[0]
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
        summary.append(Text(f"Searches made: {len(found)}. They reached {amount(low)} to {amount(high)}."))
        measure = "seconds to the army" if scenario.army else "strength"
        summary.append(convergence([restart["path"] for restart in found], int(np.argmax(strengths)), measure))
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
        summary=[*plots, *summary],  # a long order would bury the timeline
    )
    subtitle = f"{'The best build order found' if found else 'A given build order'} for {label}."
    if not scenario.army:
        subtitle += f" {strength_of(scenario)}"
    return job.publish(result, subtitle, metrics={"strength": timing.strength})


JOB = JobType("plan", PlanSpec, resolve, run, PlanResult, only_growing("restarts"))
