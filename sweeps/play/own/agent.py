"""A user's agent as the rest of the service knows it: by a description, since only its own process imports it."""

import hashlib
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, cast

from numba.core.errors import NumbaError, UnsupportedBytecodeError
from pydantic import Field, create_model

from ....agents.agent import GAMES, Player, load_game
from ....agents.loading import game_object, import_pinned, registered
from ....agents.own.binding import bind_compiled, bind_plain, compiled_kernel
from ....agents.own.declaration import Declaration, ModelFile
from ....agents.own.fingerprint import FrozenValues, library_digest
from ....sim.agent import Parameters
from ....sim.documents import Document
from ....sim.errors import AgentError, InputError, unknown
from ....sim.kernel import cache_root
from ....sim.match import BoundAgent, Decide, compile_agent
from ....sim.scenario import Scenario
from ...store.files import PINNED_FOLDER
from .child import without_local_paths
from .libraries import Libraries
from .process import LOADING_SECONDS, Context, Process, ProcessError, supervisor, time_limit

IMPORT_SECONDS_ON_WORKERS = 600  # it has been imported before, and now all the workers of a node do so at once


class Parameter(NamedTuple):
    name: str
    kind: type
    default: Any
    bounds: tuple[float, float] | None
    choices: tuple[Any, ...]
    description: str | None


@dataclass(frozen=True)
class OwnAgent:
    name: str  # an entry point's, or the pinned file's with `:function`
    game: str
    summary: str
    parameters: tuple[Parameter, ...]
    can_share_process: bool  # it is compiled throughout and rolls its own dice, so it cannot change a process
    libraries: Libraries
    frozen_values: str  # a hash
    context: Context = field(compare=False)
    wants_results: bool = False  # it has an `on_end`
    model_files: tuple[str, ...] = ()  # its parameters of the type ModelFile

    @property
    def short_name(self) -> str:
        return self.name.rpartition("/")[2]

    def depends_on(self) -> dict[str, str]:
        frozen = {f"a value that {self.name} reads when it is imported": self.frozen_values}
        return self.libraries.depends_on(self.name) | frozen


@dataclass(frozen=True)
class OwnPlayer(Player):
    """Its `parameters` are of a stand-in class. The user's own class checks them, in the agent's process."""

    own: OwnAgent

    @classmethod
    def of(cls, own: OwnAgent, values: Mapping[str, Any]) -> Self:
        try:
            checked, given = process_of([own]).call(
                partial(_validate, own.name, values), loading_limit(LOADING_SECONDS)
            )
        except ProcessError as error:
            raise InputError(f"{own.short_name} cannot check its parameters:\n{error}") from None
        return cls._unchecked(own, checked, given)

    @classmethod
    def _unchecked(cls, own: OwnAgent, values: Mapping[str, Any], given: set[str]) -> Self:
        return cls(own.game, own.name, stand_in_parameters(own.parameters).model_construct(given, **values), own)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._unchecked, (self.own, dict(self.parameters), self.parameters.model_fields_set)

    @property
    def built_in(self) -> bool:
        return False

    @property
    def declaration(self) -> None:
        return None

    @property
    def slow(self) -> bool:
        return False

    def varied(self, params: Mapping[str, Any]) -> Self:
        present = self.parameters.model_dump()
        for key, value in params.items():
            if value != present.get(key) and (is_uri(value) or (value and key in self.own.model_files)):
                raise InputError(f"a search cannot choose among models, as for {key}. Compare them in a tournament.")
        return self.of(self.own, present | dict(params))

    def with_values(self, values: Mapping[str, Any]) -> Self:
        """These are not checked."""
        return self._unchecked(self.own, dict(self.parameters) | dict(values), self.parameters.model_fields_set)

    def check(self, scenario: Scenario) -> None:
        pass

    def load_data(self) -> None:
        """Raises InputError if its `data` fails on these values. Otherwise that would only show in the first match."""
        try:
            process_of([self.own]).call(partial(_bind, self), loading_limit(IMPORT_SECONDS_ON_WORKERS))
        except ProcessError as error:
            raise InputError(f"{self.own.short_name} cannot load its data:\n{error}") from None

    def bind(self) -> BoundAgent:
        """Only in the agent's own process."""
        declaration, rules = _imported[self.agent], load_game(self.game).rules
        values = {key: str(cache_root() / value) if is_pinned(value) else value for key, value in self.parameters}
        parameters = declaration.parameters.model_construct(self.parameters.model_fields_set, **values)
        if declaration.compiled:
            return bind_compiled(declaration, rules, _kernels[self.agent], parameters)
        return bind_plain(declaration, rules, parameters)


def is_uri(value: Any) -> bool:
    """Whether it names a model in MLflow."""
    return isinstance(value, str) and value.startswith(("models:/", "runs:/"))


def is_pinned(value: Any) -> bool:
    return isinstance(value, str) and bool(PINNED_FOLDER.match(value))


def parameters_of(declared: type[Parameters]) -> tuple[Parameter, ...]:
    return tuple(
        Parameter(key, declared.kind(key), one.default, declared.bounds(key), declared.choices(key), one.description)
        for key, one in declared.model_fields.items()
    )


@cache
def stand_in_parameters(parameters: tuple[Parameter, ...]) -> type[Parameters]:
    fields: dict[str, Any] = {}
    for one in parameters:
        low, high = one.bounds or (None, None)
        annotation = Literal[one.choices] if one.choices and one.kind is not bool else one.kind
        fields[one.name] = annotation, Field(one.default, ge=low, le=high, description=one.description)
    return create_model("OwnParameters", __base__=Parameters, **fields)


def describe(
    name: str, context: Context, timeout: float, game: str | None = None, must_compile: bool = True
) -> OwnAgent:
    """Import an agent as it is now, in a new process. Raises InputError if it does not import or compile."""
    with new_process_for(name, context) as process:
        own: OwnAgent = process.call(partial(_describe, name, context, game), loading_limit(timeout + LOADING_SECONDS))
        if must_compile:
            process.call(partial(_compile, own))
            supervisor(context).keep(_key([own], 0), process)
        else:
            process.end()
    return own


@contextmanager
def new_process_for(name: str, context: Context) -> Iterator[Process]:
    """For the first import of a user's agent or game. A failure ends the process, and becomes an InputError."""
    process = supervisor(context).start()
    try:
        yield process
    except (ProcessError, InputError) as error:
        process.end()
        file = name.rpartition("/")[2].partition(":")[0]
        raise error if isinstance(error, InputError) else InputError(f"{file} cannot be imported:\n{error}") from None


def process_of(agents: Sequence[OwnAgent], instance: int = 0) -> Process:
    """One that has loaded these agents and no others. Raises AgentError if they are no longer as described."""
    keeper, key = supervisor(agents[0].context), _key(agents, instance)
    if process := keeper.kept(key):
        return process
    process = keeper.start()
    for own in agents:
        try:
            process.call(partial(_import_again, own), loading_limit(IMPORT_SECONDS_ON_WORKERS))
            process.call(partial(_compile, own))
        except (ProcessError, InputError) as error:
            process.end()
            raise AgentError(f"{own.short_name} cannot be loaded as it was when the job began: {error}") from None
    keeper.keep(key, process)
    return process


def _key(agents: Sequence[OwnAgent], instance: int) -> tuple[Any, ...]:
    return frozenset(agents), instance


def loading_limit(seconds: float) -> Callable[[], None]:
    return time_limit(seconds, f"It took over {seconds:g} s. If it needs that long to load, raise --timeout.")


# The rest runs in the agent's process. A refusal is returned, since an exception there is the agent's failure.

_imported: dict[str, Declaration] = {}
_kernels: dict[str, Decide] = {}


def _import(name: str) -> Declaration | InputError:
    path, _, function = name.rpartition(":")
    found = vars(import_pinned(path)) if path else {function: registered()[name].load()}
    agents = {key: value for key, value in found.items() if isinstance(value, Declaration)}
    if function not in agents:
        hint = "" if agents else " Mark a function with @compiled_agent(GAME) or @python_agent(GAME)."
        return InputError(f"{Path(path).name or name}: {unknown('agent', function, agents)}{hint}")
    _imported[name] = agents[function]
    return agents[function]


def _describe(name: str, context: Context, game: str | None) -> OwnAgent | InputError:
    before = set(sys.modules)
    declaration = _import(name)
    if isinstance(declaration, InputError):
        return declaration
    libraries = Libraries.used_by(name, "agents", before)
    frozen = FrozenValues(declaration) if declaration.compiled else None
    has_plain_parts, fields = declaration.data or declaration.on_end, declaration.parameters.model_fields
    return OwnAgent(
        name,
        game if game and game not in GAMES and game_object(game).name == declaration.game else declaration.game,
        declaration.summary,
        parameters_of(declaration.parameters),
        can_share_process=bool(frozen and not (frozen.calls_python or frozen.uses_global_dice or has_plain_parts)),
        libraries=libraries,
        frozen_values=frozen.digest if frozen else "",
        context=context,
        wants_results=declaration.on_end is not None,
        model_files=tuple(key for key, one in fields.items() if cast(Any, one.annotation) is ModelFile),
    )


def _import_again(own: OwnAgent) -> InputError | None:
    declaration = _import(own.name)
    if isinstance(declaration, InputError):
        return declaration
    if fault := own.libraries.difference():
        return InputError(fault)
    if declaration.compiled and FrozenValues(declaration).digest != own.frozen_values:
        return InputError("a value that it reads when it is imported differs.")
    return None


def _compile(own: OwnAgent) -> InputError | None:
    declaration, rules = _imported[own.name], load_game(own.game).rules
    if not declaration.compiled:
        return None
    libraries = [(library, library_digest(library)) for library, _ in own.libraries.installed] + [*own.libraries.own]
    digest = hashlib.sha256(repr((own.name, libraries, own.frozen_values)).encode()).hexdigest()[:16]
    decide = compiled_kernel(declaration, rules, digest if FrozenValues(declaration).is_complete else None)
    _kernels[own.name] = decide
    return compile_or_refuse(own.short_name, partial(compile_agent, rules, decide))


def compile_or_refuse(what: str, compile_it: Callable[[], object]) -> InputError | None:
    """The refusal has the part of Numba's message that helps."""
    try:
        compile_it()
    except KeyError as error:  # all that Numba says of a record's missing field
        cause = f"it reads a field {error} that is not in the state, world, orders, params or memory."
    except (NumbaError, UnsupportedBytecodeError, NotImplementedError) as error:
        lines = without_local_paths(str(error)).splitlines()
        kept = [line[:200] for line in lines if line.strip() and not line.startswith(("Failed in", "During: Pass"))]
        cause = "\n".join(takewhile(lambda line: not line.startswith("During: resolving callee type: type("), kept))
    else:
        return None
    return InputError(f"{what} does not compile: {cause}")


def _bind(player: OwnPlayer) -> None:
    if _imported[player.agent].data:
        player.bind()


def _validate(name: str, values: Mapping[str, Any]) -> tuple[dict[str, Any], set[str]] | InputError:
    try:
        parameters = Document(dict(values), name.rpartition("/")[2]).validate(_imported[name].parameters)
    except InputError as error:
        return error
    return dict(parameters), parameters.model_fields_set
