"""What a user's game has printed: in a few sample matches, and when it had to be started again."""

from pathlib import Path
from typing import Literal, NamedTuple

from .files import write_whole

_MOST = {"sample": 6, "restart": 20}


class Output(NamedTuple):
    kind: Literal["sample", "restart"]
    title: str
    text: str


class KeptOutputs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, output: Output) -> None:
        """Only the first few of each kind are kept."""
        if (kept := len(self._paths(output.kind))) < _MOST[output.kind]:
            write_whole(self._folder / f"{output.kind}-{kept + 1:02}.txt", f"{output.title}\n{output.text}\n")

    def read(self, kind: Literal["sample", "restart"]) -> list[Output]:
        texts = (path.read_text("utf-8", "replace").partition("\n") for path in self._paths(kind))
        return [Output(kind, title, text) for title, _, text in texts]

    def _paths(self, kind: str) -> list[Path]:
        return sorted(self._folder.glob(f"{kind}-*.txt"))
