from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from pydantic import Field

from ...agents.minirts.experience import SHIPPED, Experience, pinned_experience
from ...agents.minirts.learning import MOST_MATCHES, USUAL_MATCHES, Course
from ...agents.model_files import FILE_NAME, MAX_BYTES
from ...sim.documents import Model
from ...sim.errors import InputError
from ...sim.grid.minirts import GAME
from ...sim.grid.minirts.scenario import MiniScenario
from ...sim.notation import format_call
from ..job import Job, JobResult, start_job
from ..model_sources import pin_model
from ..options import Options, find_home
from ..progress import progress_bar
from ..report.blocks import Cell, Note, Table, Text
from ..run import all_but
from ..spec import ScenarioEntry, Seed, Spec, SpecSource, WrittenScenario, venue

_MATCHES_IN_A_TASK = 50


class LearnSpec(Model):
    scenario: WrittenScenario = ScenarioEntry(scenario="open")
    matches: int = Field(USUAL_MATCHES, ge=1, le=MOST_MATCHES)
    model: str | None = None  # to train further
    seed: Seed = 0


class LearnResult(JobResult):
    model: Path
    matches: int  # with those of the model that it started from
    sightings: dict[str, int]  # by strategy


def learn(
    spec: SpecSource = None,
    *,
    scenario: str | None = None,
    matches: int | None = None,
    model: str | Path | None = None,
    **options: Unpack[Options],
) -> LearnResult:
    """Learn a `minirts` scenario's strategies from matches, for `counter(model=…)`. A given `model` is added to."""
    flags = {"scenario": scenario, "matches": matches, "model": model and str(model), "seed": options.get("seed")}
    source = Spec(spec, options.get("home"), **flags)
    given = source.validate(LearnSpec)
    with source.blaming("scenario"):
        place = venue(GAME, given.scenario, source.folder("scenario"))
    source.copies.append(place.copy)
    assert isinstance(place.scenario, MiniScenario)
    start, earlier = given.model, []
    with source.blaming("model"):
        if start and start not in SHIPPED:
            source.copies.append(copy := pin_model(start, source.folder("model"), find_home(options.get("home"))))
            start = f"{copy.folder}/{FILE_NAME}"
        if start:
            earlier.append(pinned_experience(start))
            earlier[0].check(place.scenario)
    done = sum(experience.matches for experience in earlier)
    if done + given.matches > MOST_MATCHES:
        raise source.document.error(f"the model has {done:,}, and the limit is {MOST_MATCHES:,} in all.", "matches")
    resolved = {"scenario": place.resolved(), "matches": given.matches, "seed": given.seed}
    resolved |= {"model": start} if start else {}
    with start_job("learn", resolved, options, GAME, source.copies, all_but("matches")) as job:
        course = Course(place.scenario, given.seed, range(done, done + given.matches))
        experience = Experience.joined([*earlier, gather(job, course)])
        if experience.size > MAX_BYTES:
            raise InputError(f"matches: these would make a model of over {MAX_BYTES:,} bytes. Learn from fewer.")
        job.run.write(FILE_NAME, experience.to_bytes())
        result = _result(experience, job.run.folder / FILE_NAME)
        return job.publish(result, f"Strategies learned from {experience.matches:,} matches on {place.label}.")


def gather(job: Job, course: Course) -> Experience:
    """Play a course's matches on the job's workers."""
    starts = range(0, len(course.numbers), _MATCHES_IN_A_TASK)
    tasks = [replace(course, numbers=course.numbers[start : start + _MATCHES_IN_A_TASK]) for start in starts]
    parts = []
    with progress_bar("Learning", len(course.numbers), "matches") as show:
        for part in job.pool.map(tasks):
            parts.append(part)
            show(sum(part.matches for part in parts))
    return Experience.joined(parts)


def _result(experience: Experience, path: Path) -> LearnResult:
    seen = Counter(experience.sightings.strategies.tolist())
    sightings = {name: seen[index] for index, name in enumerate(experience.scenario.strategies)}
    rows: list[list[Cell | str]] = [[name, f"{count:,}"] for name, count in sightings.items()]
    summary = [
        Table(f"Learned from {experience.matches:,} matches", ["strategy", "sightings"], rows),
        *(Note(f"{name} was never drawn. Learn from more matches.") for name, count in sightings.items() if not count),
        Text(f"Play with it: {format_call('counter', {'model': str(path)})}", verbatim=True),
    ]
    return LearnResult(model=path, matches=experience.matches, sightings=sightings, summary=summary)
