"""What a ladder keeps beside its matches: the pairs that count, and its ratings after each change."""

from datetime import datetime
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from .files import set_aside, write_whole

_FILE = "ladder.json"


class Step(BaseModel):
    """One finished call that changed the ladder."""

    time: datetime
    newcomers: list[str]
    scenarios: int
    within: float
    ratings: dict[str, tuple[float, float, float]]  # each active agent's Elo, and its interval


class LadderState(BaseModel):
    steps: list[Step] = []
    pairs: list[tuple[str, str, int]] = []  # on each scenario. An interrupted call may have stored further ones
    withdrawn: dict[str, str] = {}  # the reason, by label

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Without a sound file, all agents are placed again, from the stored matches where those serve."""
        try:
            return cls.model_validate_json((folder / _FILE).read_bytes())
        except FileNotFoundError:
            return cls()
        except ValidationError:
            set_aside(folder / _FILE)
            return cls()

    def write(self, folder: Path) -> None:
        write_whole(folder / _FILE, self.model_dump_json())
