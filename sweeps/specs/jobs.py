"""The specs of the jobs that serve every game. They stand apart from the jobs so that `--help` loads no game."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ...sim.documents import KeyedError, Model
from ...sim.errors import quoted, unknown
from .dimension import WrittenDimension
from .entries import (
    MAX_AGENTS,
    USUAL_GAME,
    Agents,
    AgentsOption,
    GameOption,
    OneOrMore,
    Pairs,
    Scenarios,
    ScenariosOption,
    Seed,
    Timeout,
    WrittenAgent,
    WrittenScenario,
)
from .flags import Flag
from .runtime_env import RuntimeEnv

MAX_TRIALS = 50_000
MAX_SEARCH_MATCHES = 100_000_000
# What a column of a table of results can hold.
ROLES = (
    *("agent0", "agent1", "score", "wins", "draws", "losses", "winner", "points0", "points1"),
    *("scenario", "pair", "margin", "ticks", "ended", "reason"),
)

type Sampler = Literal["auto", "tpe", "cma-es", "random", "grid"]
StagePairs = Annotated[int, Field(ge=1, le=1_000_000)]
Elo = Annotated[float, Field(ge=-200, le=200)]
ErrorRate = Annotated[float, Field(gt=0, lt=0.5)]


class MatchSpec(Model):
    """What the specs of all jobs that play matches have."""

    game: GameOption = USUAL_GAME
    scenarios: ScenariosOption = None
    seed: Seed = 0
    timeout: Timeout = None
    runtime_env: RuntimeEnv = None


class TournamentSpec(MatchSpec):
    agents: AgentsOption = None
    challengers: Annotated[
        list[str], OneOrMore, Flag(list[str], "Play only these agents against the rest. Repeatable.", "--challenger")
    ] = []
    pairs: Annotated[Pairs | None, Flag(int, "Seeds for each pairing and scenario, each played from both sides.")] = (
        None
    )


class LadderSpec(MatchSpec):
    agents: AgentsOption = None
    retire: Annotated[list[str], OneOrMore, Flag(list[str], "An agent that plays no more. Repeatable.")] = []
    retired: list[str] = []  # how the ladder's own spec keeps their labels taken
    within: Annotated[
        float, Field(ge=2, le=1000), Flag(float, "Play until the intervals are within this many Elo. Default: 20.")
    ] = 20


class DuelSpec(MatchSpec):
    agents: Agents = Field(min_length=2, max_length=2)
    pairs: Annotated[int, Field(ge=1, le=10_000_000), Flag(int, "The cap, over all scenarios. Default: 20000.")] = (
        20_000
    )
    model: Annotated[
        Literal["logistic", "normalized"], Flag(str, "The unit of the bounds: logistic (default) or normalized.")
    ] = "logistic"
    elo0: Annotated[Elo, Flag(float, "A lead that is not worth having. Default: 0.")] = 0
    elo1: Annotated[Elo, Flag(float, "A lead that should be found. Default: 10.")] = 10
    alpha: Annotated[ErrorRate, Flag(float, "The chance of passing the test at elo0. Default: 0.05.")] = 0.05
    beta: Annotated[ErrorRate, Flag(float, "The chance of failing it at elo1. Default: 0.05.")] = 0.05

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.elo0 >= self.elo1:
            raise KeyedError(f"{self.elo0:g} must be below elo1, {self.elo1:g}.", "elo0")
        return self


class CompareSpec(MatchSpec):
    scenarios: Scenarios
    agents: AgentsOption = None
    pairs: Annotated[int | None, Flag(int, "Seeds for each scenario and agent; self-play needs no swap.")] = Field(
        None, ge=2, le=1_000_000
    )
    stats: Annotated[
        list[str], OneOrMore, Flag(list[str], "A statistic to plot, such as hp0. Repeatable.", "--stat")
    ] = []


class SweepSpec(MatchSpec):
    agent: Annotated[WrittenAgent, Flag(str, "The agent whose parameters are searched.")]
    opponents: Annotated[
        list[WrittenAgent],
        OneOrMore,
        Field(max_length=MAX_AGENTS),
        Flag(list[str], "An agent to play against. Repeatable.", "--opponent"),
    ] = []
    space: dict[str, WrittenDimension] | None = None
    objective: Annotated[
        str | None,
        Flag(str, "score, margin, fairness, or a statistic: NAME for most, -NAME for least, NAME=40 for a target."),
    ] = None
    matches: Annotated[
        int | None, Flag(int, "The budget before the holdout. Default: 3200 for each opponent and scenario.")
    ] = Field(None, ge=1, le=MAX_SEARCH_MATCHES)
    sampler: Annotated[
        Sampler | None, Flag(str, "auto, tpe, cma-es, random or grid. Default: auto, or tpe if trials are given.")
    ] = None
    trials: Annotated[int | None, Flag(int, "Sets of values to try, with a sampler other than auto.")] = Field(
        None, ge=1, le=MAX_TRIALS
    )
    pairs: Annotated[StagePairs, Flag(int, "Seeds for each trial of a sampler other than auto. Default: 16.")] = 16
    in_flight: int = Field(8, ge=1, le=10_000)
    prune: bool = True
    finalists: int = Field(5, ge=1, le=100)
    pick_pairs: StagePairs | None = None
    holdout_pairs: Annotated[StagePairs, Flag(int, "Unseen seeds that check the choice. Default: 500.")] = Field(
        500, ge=2
    )


def _read_columns(given: Any) -> Any:
    """The command line gives a list of `ROLE=NAME`."""
    if isinstance(given, list):
        if wrong := [entry for entry in given if "=" not in str(entry)]:
            raise ValueError(f"write ROLE=NAME, as in agent0=home, not {quoted(wrong[0])}.")
        given = {role.strip(): name for role, _, name in (str(entry).partition("=") for entry in given)}
    if isinstance(given, dict) and (wrong := [role for role in given if role not in ROLES]):
        raise ValueError(unknown("role", str(wrong[0]), ROLES))
    return given


class RateSpec(Model):
    results: Annotated[list[Path], OneOrMore, Field(min_length=1)]
    columns: Annotated[
        dict[str, str],
        BeforeValidator(_read_columns),
        Flag(list[str], "Which column holds what, as in agent0=home or winner=result. Repeatable.", "--column"),
    ] = {}
    prior: Annotated[
        float, Field(ge=0, le=1000), Flag(float, "Virtual draws for each agent. Default: 1. With 0, the plain fit.")
    ] = 1


class StudySpec(Model):
    study: str
    settings: dict[str, Any] = {}
    seed: Seed = 0


class CheckSpec(Model):
    game: Annotated[str | None, Flag(str, f"Default: the game of your own agent, or else {USUAL_GAME}.")] = None
    agent: WrittenAgent | None = None
    opponent: Annotated[WrittenAgent | None, Flag(str, "Whom it plays. Default: the game's first agent.")] = None
    scenarios: ScenariosOption = None
    timeout: Timeout = None


class OneMatchSpec(Model):
    game: GameOption = USUAL_GAME
    agents: Agents = Field(max_length=2)
    scenario: Annotated[WrittenScenario | None, Flag(str, "Default: the game's first.")] = None
    seed: Annotated[int, Field(ge=0, lt=2**63), Flag(int, "The match's own seed, as in the match log. Default: 0.")] = 0
    timeout: Timeout = None
