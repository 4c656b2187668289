from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...sim.errors import quoted, unknown
from ..play.fixture import Entrant, NamedScenario
from ..play.games import AnyGame, short_name
from ..play.progress import console
from ..ratings.ladder import Climb, Ladder, Placed, split_version
from ..report.cells import listed
from ..report.ladder import CAPTION, history_plots, ladder_answer, upset_notes
from ..report.standings import means_tables
from ..specs.entries import MAX_AGENTS, MAX_SCENARIOS, AgentEntry, ScenarioEntry, default_label
from ..specs.jobs import LadderSpec
from ..specs.settings import Settings
from ..specs.source import SpecSource
from ..store.changes import more_entries
from ..store.ladder import LadderState
from ..store.means import means_by_agent
from ..tracking.entries import Entry, Moment
from .job import Job
from .launch import JobType, launch, with_options
from .ranking import children_of, publish_ranking
from .reader import SpecReader
from .samples import sample_replays
from .tournament import MAX_FIXTURES, TournamentResult

_RATING = ("elo", "elo_low", "elo_high")


class LadderResult(Placed, TournamentResult):
    played: int  # the matches of this call
    retired: list[str]

    def stored_children(self) -> list[Entry]:
        return _children(self, LadderState.read(self.folder), {})


@with_options(LadderSpec, Settings)
def ladder(spec: SpecSource = None, **options: Any) -> LadderResult:
    """Start a standing leaderboard, or add to the one of this `name`. Only the matches that are needed are played.

    An agent whose file has changed joins as a new version, `LABEL@2`, and the old one stays.

    Args:
        spec: A YAML file or a dictionary. The other arguments override it.
        **options: The flags of the command.

    Returns:
        The leaderboard, as a tournament gives it, and how each newcomer did against its previous version.

    Raises:
        InputError: The input is wrong. Nothing has been played or written.

    Example:
        >>> _ = ladder(name="bots", agents=["random", "attack-nearest"], scenarios=["7v7"], within=100)
        >>> ladder(name="bots", agents=["focus-fire"]).leaderboard[0].agent
        'focus-fire'
    """
    return launch(JOB, spec, options)


def resolve(reader: SpecReader, given: LadderSpec) -> tuple[dict[str, Any], tuple[AnyGame, Ladder]]:
    """The stored ladder, with what is given added to it."""
    if not reader.earlier:
        console.print("There is no ladder of this name yet, so this starts one.")
    game = reader.game(given.game, players=2)
    stored, folder = (reader.earlier.record.spec, reader.earlier.folder) if reader.earlier else ({}, Path())
    retired = [*dict.fromkeys([*stored.get("retired", ()), *given.retired, *given.retire])]
    known = [*(entry["name"] for entry in stored.get("agents", ())), *stored.get("retired", ()), *given.retired]
    for index, label in enumerate(given.retire):
        if label not in known:
            raise reader.error(unknown("agent", label, known), "retire", index)

    staying = [AgentEntry(**entry) for entry in stored.get("agents", ()) if entry["name"] not in retired]
    entrants = reader.entrants(game, "agents", staying, folder)
    leaving = [entry for entry in stored.get("agents", ()) if entry["name"] in given.retire]
    for entrant in reader.entrants(game, "agents", given.agents or (() if stored else game.default_agents)):
        if entrant.resolved() not in leaving and entrant.label not in {*given.retire} & {*stored.get("retired", ())}:
            entrants += _as_newcomer(entrant, entrants, known, is_quiet=reader.folder("agents") == folder)

    scenarios = (
        reader.scenarios(game, [ScenarioEntry(**one) for one in stored["scenarios"]], folder=folder) if stored else []
    )
    if given.scenarios or not stored:
        scenarios += _new_scenarios(reader, scenarios, reader.scenarios(game, given.scenarios))
    _check_size(reader, len(entrants), len(scenarios))
    spec = reader.resolved(scenarios=scenarios, agents=entrants, retired=retired, retire=None)
    return spec, (game, Ladder(entrants, scenarios, given.within, given.seed))


def _as_newcomer(entrant: Entrant, active: Sequence[Entrant], known: Sequence[str], is_quiet: bool) -> list[Entrant]:
    """Nothing if it is on the ladder already. A label that is taken gets the next version's number."""
    name, taken = split_version(entrant.label)[0], [*known, *(one.label for one in active)]
    for one in active:
        if entrant.label in (one.label, split_version(one.label)[0]) and replace(entrant, label=one.label) == one:
            if not is_quiet:
                console.print(f"{entrant.label} has not changed: it is on the ladder as {one.label}.")
            return []
    if entrant.label not in taken:
        return [entrant]
    latest = max(number for stem, number in map(split_version, taken) if stem == name)
    return [replace(entrant, label=default_label(f"{name}@{latest + 1}"))]


def _new_scenarios(
    reader: SpecReader, old: Sequence[NamedScenario], given: Sequence[NamedScenario]
) -> list[NamedScenario]:
    for index, scenario in enumerate(given):
        for one in old:
            if one != scenario and (one.label == scenario.label or one.seeds_name == scenario.seeds_name):
                message = f"the ladder has {quoted(one.label)}, which cannot change. Save yours under another name."
                raise reader.error(message, "scenarios", index)
    return [scenario for scenario in given if scenario not in old]


def _check_size(reader: SpecReader, agents: int, scenarios: int) -> None:
    if agents < 2:
        raise reader.error("a ladder needs at least two that are not retired.", "agents")
    if agents > MAX_AGENTS or scenarios > MAX_SCENARIOS or agents * (agents - 1) // 2 * scenarios > MAX_FIXTURES:
        limits = f"{MAX_AGENTS} agents, {MAX_SCENARIOS} scenarios, or {MAX_FIXTURES:,} for pairings times scenarios"
        raise reader.error(f"the ladder would be over the limit of {limits}. Retire some agents.", "agents")


def run(job: Job, inputs: tuple[AnyGame, Ladder]) -> LadderResult:
    (game, ladder), schedule = inputs, job.schedule
    state, parts_before = LadderState.read(job.run.folder), len(schedule.log.parts)
    climb = Climb(ladder, state, schedule, job.live.offer_board)
    placed = climb.play()
    state.write(job.run.folder)
    series = climb.series()
    means = means_by_agent(schedule.log, series)
    result = LadderResult(
        **dict(placed),
        played=sum(span.matches for part in schedule.log.parts[parts_before:] for span in part.spans),
        retired=job.run.record.spec["retired"],
        play_seconds=schedule.play_seconds,
        statistics={row.agent: means[row.agent] for row in placed.leaderboard if row.agent in means},
    )
    retired = f" Retired: {listed(result.retired)}." if result.retired else ""
    subtitle = (
        f"A ladder of {short_name(game)} on {listed([one.label for one in ladder.scenarios], 10)}, "
        f"with {placed.matches:,} matches between these agents. The seed is {ladder.seed}.{retired}"
    )
    entrants = {entrant.label: entrant for entrant in ladder.entrants}
    subject, rival = _worth_watching(placed)
    fixtures = ladder.fixtures(entrants[subject], entrants[rival])
    replays = sample_replays(job, fixtures, subject, series[fixtures[0].series])
    return publish_ranking(
        job,
        result,
        subtitle,
        answer=ladder_answer(placed),
        caption=CAPTION,
        margin=game.margin,
        children=_children(result, state, {label: str(entrant.player) for label, entrant in entrants.items()}),
        findings=[*upset_notes(placed), *history_plots(state.steps)],
        extras=[*means_tables(result.statistics), *replays],
    )


def _worth_watching(placed: Placed) -> tuple[str, str]:
    """The best newcomer against its previous version, or else against the best of the others."""
    ranked = [row.agent for row in placed.leaderboard]
    subject = next((label for label in ranked if label in placed.newcomers), ranked[0])
    previous = (one.previous for one in placed.versions if one.agent == subject)
    return subject, next(previous, ranked[subject == ranked[0]])


def _children(result: LadderResult, state: LadderState, players: Mapping[str, str]) -> list[Entry]:
    """A retired agent keeps its run, and so its line in MLflow's charts."""
    retired = (Entry(label, tags={"retired": "yes"}, is_minor=True) for label in result.retired)
    children = []
    for child in (*children_of(result, players), *retired):
        history = [
            Moment(number, step.time.timestamp(), dict(zip(_RATING, step.ratings[child.name], strict=True)))
            for number, step in enumerate(state.steps, 1)
            if child.name in step.ratings
        ]
        metrics = {key: value for key, value in child.metrics.items() if key not in _RATING}
        children.append(replace(child, metrics=metrics, history=history))
    return children


def _change(old: Mapping[str, Any], new: Mapping[str, Any]) -> str | None:
    """`resolve` has added to the stored ladder. This finds another game or seed, or what another process has added."""
    if missing := {*old["retired"]} - {*new["retired"]}:
        return f"agents: {min(missing)!r} has been retired"
    staying = [entry for entry in old["agents"] if entry["name"] not in new["retired"]]
    free = {key: new[key] for key in ("within", "retired")}
    return more_entries("agents", "scenarios")({**old, **free, "agents": staying}, new)


JOB = JobType(
    "ladder",
    LadderSpec,
    resolve,
    run,
    LadderResult,
    _change,
    inherits=("game", "seed", "timeout", "runtime_env", "within"),
)
