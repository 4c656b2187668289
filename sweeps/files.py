"""Writing files whole or not at all, and the user's files as a run keeps them."""

import hashlib
import io
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

# Readers of a Parquet data set pass over names that start with a dot.
UNFINISHED = ".unfinished-"


def user_path(written: str | Path) -> Path:
    """Unlike `Path.expanduser`, this takes ~draft.yaml for a file's name if there is no such user."""
    return Path(os.path.expanduser(written))  # noqa: PTH111


def write_whole(path: Path, content: bytes | str) -> None:
    """After a crash or a full disk, `path` holds either all of the new content or what it held before."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(UNFINISHED + path.name)
    try:
        with temporary.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        temporary.unlink(missing_ok=True)


def to_yaml(values: Mapping[str, Any]) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 10_000
    yaml.indent(sequence=4, offset=2)
    yaml.representer.ignore_aliases = lambda data: True
    yaml.dump(dict(values), text)
    return text.getvalue()


@dataclass(frozen=True)
class Copy:
    """Files that the user supplied, by relative path. Their place in the run folder is named by their content."""

    files: tuple[tuple[str, bytes], ...]

    @cached_property
    def folder(self) -> str:
        digest = hashlib.sha256()
        for name, content in self.files:
            digest.update(name.encode() + hashlib.sha256(content).digest())
        return f"files/{digest.hexdigest()[:12]}"

    def write(self, run_folder: Path) -> None:
        for name, content in self.files:
            path = run_folder / self.folder / name
            if not path.exists() or path.read_bytes() != content:
                write_whole(path, content)
