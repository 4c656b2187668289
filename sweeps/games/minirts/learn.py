from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ....agents.minirts.experience import SHIPPED, Experience, load_experience
from ....agents.minirts.learning import MOST_MATCHES, Course
from ....agents.model_files import FILE_NAME, MAX_BYTES
from ....sim.errors import InputError
from ....sim.grid.minirts import GAME
from ....sim.grid.minirts.scenario import MiniScenario
from ....sim.kernel import cache_root
from ....sim.notation import format_call
from ...jobs.job import Job, JobResult
from ...jobs.launch import JobType, launch, with_options
from ...jobs.reader import SpecReader
from ...report.blocks import Answer, Cell, Note, Table, Text
from ...specs.settings import Settings
from ...specs.source import SpecSource
from ...store.changes import only_growing
from .specs import LearnSpec

_MATCHES_IN_A_TASK = 50


class Learning(NamedTuple):
    course: Course
    earlier: list[Experience]  # the model to train further, if any
    label: str


class LearnResult(JobResult):
    model: Path
    matches: int  # with those of the model that it started from
    sightings: dict[str, int]  # by strategy


@with_options(LearnSpec, Settings)
def learn(spec: SpecSource = None, **options: Any) -> LearnResult:
    """Learn to identify the strategies of a `minirts` scenario, from matches.

    Args:
        spec: A YAML file or a dictionary. The other arguments override it.
        **options: The flags of the command.

    Returns:
        The path of the model, for `counter(model=…)`.

    Raises:
        InputError: The input is wrong. Nothing has been played or written.

    Example:
        >>> learn(matches=4).model.name
        'model.npz'
    """
    return launch(JOB, spec, options)


def resolve(reader: SpecReader, given: LearnSpec) -> tuple[dict[str, Any], Learning]:
    game = reader.built_in_game(GAME.name)
    reader.use_agents(game, ["strategy", "switcher"])
    scenario = reader.scenario(game, given.scenario, "scenario")
    assert isinstance(scenario.definition, MiniScenario)
    start, earlier = given.model, []
    with reader.blaming("model"):
        if start in SHIPPED:
            reader.use_agents(game, ["counter"])  # whose version stands for the shipped models
        elif start:
            reader.pin(files := reader.finder.pin_model(start, reader.folder("model")))
            start = files.written(FILE_NAME)
        if start:
            earlier.append(load_experience(start if start in SHIPPED else str(cache_root() / start)))
            earlier[0].check(scenario.definition)
    done = sum(experience.matches for experience in earlier)
    if done + given.matches > MOST_MATCHES:
        raise reader.error(f"the model has {done:,}, and the limit is {MOST_MATCHES:,} in all.", "matches")
    course = Course(scenario.definition, given.seed, range(done, done + given.matches))
    return reader.resolved(scenario=scenario, model=start or None), Learning(course, earlier, scenario.label)


def run(job: Job, learning: Learning) -> LearnResult:
    experience = Experience.joined([*learning.earlier, gather(job, learning.course)])
    if experience.size > MAX_BYTES:
        raise InputError(f"matches: these would make a model of over {MAX_BYTES:,} bytes. Learn from fewer.")
    job.run.write(FILE_NAME, experience.to_bytes())
    result = _result(experience, job.run.folder / FILE_NAME)
    return job.publish(result, f"Strategies learned from {experience.matches:,} matches on {learning.label}.")


def gather(job: Job, course: Course) -> Experience:
    """Play a course's matches on the job's workers. Each piece is kept, so resuming plays only the rest."""
    tasks = {}
    for start in range(0, len(course.numbers), _MATCHES_IN_A_TASK):
        numbers = course.numbers[start : start + _MATCHES_IN_A_TASK]
        path = job.run.folder / "steps" / "learning" / f"{numbers.start}-{numbers.stop}.npz"
        tasks[path] = partial(_play, replace(course, numbers=numbers))
    job.make_files("Learning", tasks, _read)
    return Experience.joined([*map(_read, tasks)])


def _play(course: Course) -> bytes:
    return course().to_bytes()


def _read(path: Path) -> Experience:
    return load_experience(str(path))


def _result(experience: Experience, path: Path) -> LearnResult:
    seen = Counter(experience.sightings.strategies.tolist())
    sightings = {name: seen[index] for index, name in enumerate(experience.scenario.strategies)}
    rows: list[list[Cell | str]] = [[name, f"{count:,}"] for name, count in sightings.items()]
    summary = [
        Answer(f"The model knows {sum(map(bool, sightings.values()))} strategies from {experience.matches:,} matches."),
        Table(
            "What it has seen",
            ["strategy", "sightings"],
            rows,
            "A sighting is one view of an enemy with that strategy.",
        ),
        *(Note(f"{name} was never drawn. Learn from more matches.") for name, count in sightings.items() if not count),
        Text(f"Play with it: {format_call('counter', {'model': str(path)})}", verbatim=True),
    ]
    return LearnResult(model=path, matches=experience.matches, sightings=sightings, summary=summary)


JOB = JobType("learn", LearnSpec, resolve, run, LearnResult, only_growing("matches"))
