"""What every job takes beside its spec. None of it changes a match."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, field_validator

from ...cluster import ClusterError, check_address, is_jobs_address
from ...sim.documents import Document, Model
from ...sim.errors import quoted
from .flags import Flag

MAX_LABEL = 250


def check_label(text: str) -> str:
    if not 0 < len(text) <= MAX_LABEL or not text.isprintable():
        raise ValueError(f"a name is 1 to {MAX_LABEL} printable characters on one line, not {quoted(text)}.")
    return text


Label = Annotated[str, AfterValidator(check_label)]


def user_path(written: str | Path) -> Path:
    """Unlike `Path.expanduser`, this takes ~draft.yaml for a file's name if there is no such user."""
    return Path(os.path.expanduser(written))  # noqa: PTH111


def find_home(home: str | Path | None) -> Path:
    return user_path(home or os.environ.get("TILTYARD_HOME") or "tiltyard-runs").absolute()


class Settings(Model):
    """How and where a job runs."""

    name: Annotated[Label | None, Flag(str, "The run's name. Giving it again resumes or extends the run.")] = None
    workers: Annotated[int | None, Flag(int, "Use at most this many. Default: one for each CPU.")] = Field(None, ge=1)
    device: Annotated[
        Literal["cpu", "cuda"],
        Flag(str, "Where matches are played: cpu (the default), or cuda. cpu also keeps torch off a GPU."),
    ] = "cpu"
    experiment: Annotated[Label | None, Flag(str, "The MLflow experiment. Default: tiltyard.")] = None
    address: Annotated[
        str | None,
        Flag(str, "A Ray cluster: http://HEAD:8265 or, on one of its nodes, auto. Default: a private local one."),
    ] = None
    home: Annotated[Path, Flag(Path, "Where runs are kept. Default: $TILTYARD_HOME, or ./tiltyard-runs.")]

    @classmethod
    def read(cls, **options: Any) -> Settings:
        given = {key: value for key, value in options.items() if value is not None}
        return Document(given | {"home": find_home(options.get("home"))}).validate(cls)

    @property
    def is_remote(self) -> bool:
        """Whether the run is made, and kept, on the cluster's head."""
        return is_jobs_address(self.address or "")

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if name.startswith((".", "-")) or set(name) & set("/\\") or len(name.encode()) > 100:
            raise ValueError("it names a folder: at most 100 bytes, no slash, and no dot or dash in front.")
        return name

    @field_validator("address")
    @classmethod
    def _check_address(cls, address: str) -> str:
        try:
            check_address(address)
        except ClusterError as error:
            raise ValueError(error) from None
        return address
