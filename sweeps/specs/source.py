"""A spec as it was given: a file or a mapping, with flags laid over it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...sim.documents import Document, read_document
from ...sim.errors import InputError, quoted

type SpecSource = str | Path | Mapping[str, Any] | None


class GivenSpec:
    """Its errors name the file, line and key."""

    def __init__(self, source: SpecSource, flags: Mapping[str, Any] | None = None, folder: Path = Path()) -> None:
        """`folder` is what the paths in a mapping are relative to."""
        if isinstance(source, str | Path):
            self.written, self._folder = read_document(Path(source)), Path(source).parent
        else:
            self.written, self._folder = Document(dict(source or {})), folder
        given = {key: value for key, value in (flags or {}).items() if value is not None}
        self.document = self.written.updated(given)
        self._folders = dict.fromkeys(given, Path())

    def inherit(self, values: Mapping[str, Any], folder: Path) -> None:
        """Take these values for the keys that were not given. Their paths are relative to `folder`."""
        missing = {key: value for key, value in values.items() if key not in self.document.values}
        self.document = self.document.updated(missing)
        self._folders |= dict.fromkeys(missing, folder)

    def folder(self, key: str) -> Path:
        """What paths under this key are relative to: the spec's folder or, in a flag, the working one."""
        return self._folders.get(key, self._folder)

    def error(self, message: str, *location: str | int) -> InputError:
        return self.document.error(message, *location)

    @contextmanager
    def blaming(self, *location: str | int) -> Iterator[None]:
        """Put this location in front of an InputError of the block."""
        try:
            yield
        except InputError as error:
            raise self.error(str(error), *location) from None

    def refuse_repeats(self, key: str, names: list[str], advice: str = "Give each its own `name`.") -> None:
        name, times = max(Counter(names).items(), key=lambda item: item[1], default=("", 0))
        if times > 1:
            second = names.index(name, names.index(name) + 1)
            raise self.error(f"{quoted(name)} is given twice. {advice}", key, second)
