"""Writing files whole or not at all, and the user's files as a run keeps them."""

import hashlib
import io
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from ruamel.yaml import YAML

from ...sim.documents import read_bytes
from ...sim.errors import InputError

# Readers of a Parquet data set pass over names that start with a dot.
UNFINISHED, SET_ASIDE = ".unfinished-", ".set-aside-"
PINNED_FOLDER = re.compile(r"files/[0-9a-f]{12}/")


@contextmanager
def open_whole(path: Path) -> Iterator[BinaryIO]:
    """After a crash or a full disk, `path` holds either all that was written or what it held before."""
    temporary = path.with_name(UNFINISHED + path.name)
    try:
        with temporary.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes | str) -> None:
    """Write a file through `open_whole`. An error names that file, and not the temporary one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with open_whole(path) as file:
            file.write(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def set_aside(path: Path) -> Path:
    """Hide a file that must not be read any more. It keeps its content, under a name that starts with a dot."""
    names = (path.with_name(f"{SET_ASIDE}{number}-{path.name}") for number in count(1))
    return path.rename(next(name for name in names if not name.exists()))


def read_users_file(path: Path, limit: int) -> bytes:
    try:
        return read_bytes(path, limit)
    except InputError as error:
        if path.exists() or not PINNED_FOLDER.search(path.as_posix()):
            raise
        hint = "A run's YAML files point into its folder files/: name the one in the run, or copy that folder too."
        raise InputError(f"{error} {hint}") from None


def to_yaml(values: Mapping[str, Any]) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 10_000
    yaml.indent(sequence=4, offset=2)
    yaml.representer.ignore_aliases = lambda data: True
    yaml.dump(dict(values), text)
    return text.getvalue()


@dataclass(frozen=True)
class PinnedFiles:
    """Files that the user supplied, by relative path. Their place in the run folder is named by their content."""

    contents: tuple[tuple[str, bytes], ...]

    @cached_property
    def folder(self) -> str:
        digest = hashlib.sha256()
        for name, content in self.contents:
            digest.update(name.encode() + hashlib.sha256(content).digest())
        return f"files/{digest.hexdigest()[:12]}"

    def written(self, name: str) -> str:
        """How the run's own spec names one of the files."""
        return f"{self.folder}/{name}"

    def write(self, run_folder: Path) -> None:
        for name, content in self.contents:
            path = run_folder / self.folder / name
            if not path.exists() or path.read_bytes() != content:
                write_whole(path, content)
