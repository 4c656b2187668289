"""Opening MLflow: the home's own database, or whatever MLFLOW_TRACKING_URI names."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from .database import DATABASE, prepare_database, sqlite_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient

# MLflow reports usage and downloads a catalogue unless told not to.
OFFLINE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
_DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",  # its own default waits four minutes for a server that is down
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


def tracking_uri(home: Path) -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or sqlite_uri(home / DATABASE)


def uses_own_database(home: Path) -> bool:
    return tracking_uri(home) == sqlite_uri(home / DATABASE)


def is_server(uri: str) -> bool:
    return uri.startswith(("http://", "https://"))


def home_lock(home: Path) -> FileLock:
    """Held while the database or an experiment is made, which two processes must not do at once."""
    return FileLock(home / ".mlflow.lock")


def load_mlflow() -> None:
    os.environ.update({name: os.environ.get(name, value) for name, value in _DEFAULTS.items()} | OFFLINE)
    import mlflow  # noqa: F401

    logging.getLogger("mlflow").setLevel(logging.WARNING)


def open_client(home: Path, check_thoroughly: bool = False) -> MlflowClient:
    """Raises ConnectionError if the home's database cannot be used."""
    load_mlflow()
    from mlflow import MlflowClient

    with home_lock(home):
        if uses_own_database(home):
            prepare_database(home, check_thoroughly)
        return MlflowClient(tracking_uri(home))
