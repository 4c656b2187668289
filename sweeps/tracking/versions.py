"""The home's list of registered models, so that `models:/NAME/1` is the same model if the database is made anew."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ...sim.errors import InputError
from ..store.files import write_whole
from ..store.run import RECORD, read_run

if TYPE_CHECKING:
    from mlflow import MlflowClient

ARTIFACTS, MODEL_FOLDER, ID_TAG = "mlflow-artifacts", "model", "tiltyard.id"
_LIST = "models.json"  # by name and version, each model's folder within the home


def remember_versions(client: MlflowClient, home: Path) -> None:
    listed = _read_list(home) or {}
    for found in client.search_model_versions():
        if found.source and found.source.startswith(start := f"{home.as_uri()}/"):
            listed.setdefault(found.name, {})[str(found.version)] = found.source.removeprefix(start)
    if listed:
        write_whole(home / _LIST, json.dumps(listed, indent=2))


def restore_versions(client: MlflowClient, home: Path) -> None:
    """Fill an empty registry. A number whose model is gone is used up, so that it never names another."""
    for name, folders in (_read_list(home) or _in_order_of_training(home)).items():
        client.create_registered_model(name)
        for number in range(1, max(map(int, folders)) + 1):
            folder, tags = home / folders.get(str(number), "gone"), None
            with suppress(InputError, OSError):
                tags = {ID_TAG: read_run(folder.parent).record.id}
            made = client.create_model_version(name, folder.as_uri(), tags=tags)
            if not folder.exists():
                client.delete_model_version(name, made.version)


def _read_list(home: Path) -> dict[str, dict[str, str]] | None:
    try:
        return dict(json.loads((home / _LIST).read_bytes()))
    except OSError, ValueError:
        return None


def _in_order_of_training(home: Path) -> dict[str, dict[str, str]]:
    """For a home of format 1, which has no list. Its runs were registered one after the other."""
    runs = {}
    for record in sorted(home.glob(f"{ARTIFACTS}/*/artifacts/{RECORD}")):
        with suppress(InputError):
            if (run := read_run(record.parent)).record.spec.get("registered_as"):
                runs[run.record.id] = run
    listed: dict[str, dict[str, str]] = {}
    for run in sorted(runs.values(), key=lambda run: run.record.created):
        folders = listed.setdefault(run.record.spec["registered_as"], {})
        folders[str(len(folders) + 1)] = (run.folder / MODEL_FOLDER).relative_to(home).as_posix()
    return listed
