"""A model that a user names by a path or an MLflow URI, pinned by its content."""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

from ..agents.model_files import FILE_NAME, MAX_BYTES
from ..sim.documents import read_bytes
from ..sim.errors import InputError
from .agent_files import unpack
from .credentials import cause_of
from .files import Copy, user_path
from .tracking import open_client, tracking_uri


def is_mlflow_uri(written: str) -> bool:
    return written.startswith(("models:/", "runs:/"))


def pin_model(written: str, folder: Path, home: Path) -> Copy:
    """Also puts a copy in this machine's cache, from which alone the model is loaded."""
    content = _download(written, home) if is_mlflow_uri(written) else _read(folder / user_path(written))
    copy = Copy(((FILE_NAME, content),))
    unpack(copy)
    return copy


def _read(path: Path) -> bytes:
    return read_bytes(path / FILE_NAME if path.is_dir() else path, MAX_BYTES)


def _download(uri: str, home: Path) -> bytes:
    server = tracking_uri(home)
    if server.startswith("sqlite:") and not home.exists():
        raise InputError(f"{uri}: there are no runs in {home}.")
    home.mkdir(parents=True, exist_ok=True)
    open_client(home)
    from mlflow.artifacts import download_artifacts

    # For models:/ URIs MLflow passes over its `registry_uri` argument, and asks the environment.
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, MLFLOW_TRACKING_URI=server):
        try:
            path = download_artifacts(uri, dst_path=folder, tracking_uri=server)
        except Exception as error:  # MLflow, its database driver and its artifact store each raise their own
            raise InputError(f"MLflow cannot supply {uri}: {cause_of(error)}") from None
        return _read(Path(path))
