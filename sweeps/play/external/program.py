"""A game that is a program: its YAML file, and the command line of a match."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import model_validator

from ....sim.documents import KeyedError, read_document
from ....sim.errors import quoted, unknown
from ....sim.notation import format_value
from ...specs.entries import OneOrMore
from ...store.files import PinnedFiles
from ..own.pinning import matching_files, pin_all
from .answers import NonsenseError
from .declarations import Declarations

_PLACEHOLDER = re.compile(r"(?<!\$)\{([A-Za-z]\w*)(?:\.([\w.-]+))?\}")
_NAMES = ("agent0", "agent1", "scenario", "seed")
_SHELL_WORD = re.compile(r"\|\|?|&&?|;|<|\d?>>?(&\d|/\S*)?")


@dataclass(frozen=True)
class Program:
    words: tuple[str, ...]
    stays_alive: bool
    folder: str  # of its pinned files


class ProgramFile(Declarations):
    command: str | list[str] | None = None
    server: str | list[str] | None = None
    files: Annotated[list[str], OneOrMore] = []

    @property
    def words(self) -> list[str]:
        line = self.command or self.server or []
        return shlex.split(line) if isinstance(line, str) else line

    @model_validator(mode="after")
    def _check_line(self) -> Self:
        if bool(self.command) == bool(self.server):
            raise KeyedError(
                "give either `command`, which is started for each match, or `server`, which is kept alive."
            )
        key = "command" if self.command else "server"
        try:
            words = self.words or [""]
        except ValueError as error:
            raise KeyedError(f"{error}.", key) from None
        for word in words:
            if _SHELL_WORD.fullmatch(word) or not words[0] or re.match(r"\w+=", words[0]):
                advice = "Put such a line in a script, and name the script."
                raise KeyedError(f"it runs without a shell, so {quoted(' '.join(words))} cannot work. {advice}", key)
            for name, parameter in _PLACEHOLDER.findall(word):
                if self.server and name in _NAMES:
                    raise KeyedError(f"a server gets each match on standard input, so it cannot use {{{name}}}.", key)
                if re.fullmatch(r"agent[2-9]", name):
                    raise KeyedError(f"{{{name}}}: Tiltyard plays games of one or two players.", key)
                if self.command and (name not in _NAMES or (name == "seed" and parameter)):
                    raise KeyedError(unknown("placeholder", f"{name}.{parameter}".rstrip("."), _NAMES), key)
        return self


def read_program(path: Path) -> tuple[Declarations, Program, PinnedFiles]:
    """Files that the command names are pinned too, whether or not they are listed."""
    document, folder = read_document(path), path.parent
    # The reader drops a key that has no value, as `rusher:` has none under `agents`.
    for key, name in (location for location in document.lines if len(location) == 2):
        if key in ("agents", "scenarios") and isinstance(document.values.get(key), dict):
            document.values[key].setdefault(name, {})
    given = document.validate(ProgramFile)
    paths = [path, *(folder / word for word in given.words if _is_file_within(folder, word))]
    for index, pattern in enumerate(given.files):
        paths += matching_files(folder, pattern, str(document.error("", "files", index)))
    files = pin_all(paths, folder)
    return given, Program(tuple(given.words), bool(given.server), files.folder), files


def _is_file_within(folder: Path, word: str) -> bool:
    try:
        return not Path(word).is_absolute() and ".." not in Path(word).parts and (folder / word).is_file()
    except OSError:  # a word may be too long for a name
        return False


def command_line(program: Program, request: Mapping[str, Any]) -> list[str]:
    """With the placeholders filled in. Each stays within its argument."""
    named = {f"agent{side}": agent for side, agent in enumerate(request["agents"])} | {"scenario": request["scenario"]}

    def fill(placeholder: re.Match[str]) -> str:
        name, parameter = placeholder.groups()
        if name == "seed":
            return str(request["seed"])
        if name not in named:
            raise NonsenseError(f"The command has {placeholder[0]}, but this match has one player.")
        if parameter and parameter not in named[name]["params"]:
            raise NonsenseError(f"The command has {placeholder[0]}, but {named[name]['name']} has no such parameter.")
        value = named[name]["params"][parameter] if parameter else named[name]["name"]
        return value if isinstance(value, str) else format_value(value)

    return [_PLACEHOLDER.sub(fill, word) for word in program.words]
