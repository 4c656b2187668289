"""What every job takes beside its spec. None of it but `seed` changes a match."""

import os
from pathlib import Path
from typing import Annotated, Literal, TypedDict

from pydantic import AfterValidator, Field, field_validator

from ..cluster import ClusterError, check_address, is_jobs_address
from ..sim.documents import Document, Model
from ..sim.errors import quoted
from .files import user_path

MAX_LABEL = 250


def check_label(text: str) -> str:
    if not 0 < len(text) <= MAX_LABEL or not text.isprintable():
        raise ValueError(f"a name is 1 to {MAX_LABEL} printable characters on one line, not {quoted(text)}.")
    return text


Label = Annotated[str, AfterValidator(check_label)]


class Options(TypedDict, total=False):
    name: str | None  # the run's name; giving it again resumes the run
    seed: int | None
    workers: int | None  # at most this many actors; by default one for each CPU
    device: str | None  # cpu, or cuda
    experiment: str | None  # MLflow's
    address: str | None  # a Ray cluster, as http://HEAD:8265, HOST:PORT or auto; by default a private one
    home: str | Path | None  # by default $TILTYARD_HOME, or ./tiltyard-runs


def find_home(home: str | Path | None) -> Path:
    return user_path(home or os.environ.get("TILTYARD_HOME") or "tiltyard-runs").absolute()


class Settings(Model):
    """The options, checked."""

    name: Label | None = None
    workers: int | None = Field(None, ge=1)
    device: Literal["cpu", "cuda"] = "cpu"
    experiment: Label | None = None
    address: str | None = None
    home: Path

    @classmethod
    def read(cls, options: Options) -> "Settings":
        given = {key: value for key, value in options.items() if value is not None and key != "seed"}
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
