"""Models in MLflow's registry: putting a run's model there, and getting one back by its URI."""

import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from ...cluster.patching import environment
from ...sim.errors import InputError
from ..play.progress import console
from ..specs.credentials import cause_of
from ..store.run import Run
from .client import home_lock, open_client, tracking_uri, uses_own_database
from .versions import ID_TAG, remember_versions


@contextmanager
def downloaded(home: Path, uri: str) -> Iterator[Path]:
    """A temporary copy of the model's file or folder."""
    if uses_own_database(home) and not home.exists():
        raise InputError(f"{uri}: there are no runs in {home}.")
    home.mkdir(parents=True, exist_ok=True)
    open_client(home)
    from mlflow.artifacts import download_artifacts

    # For models:/ URIs MLflow passes over its `registry_uri` argument, and asks the environment.
    server = tracking_uri(home)
    with tempfile.TemporaryDirectory() as folder, environment({"MLFLOW_TRACKING_URI": server}):
        try:
            path = Path(download_artifacts(uri, dst_path=folder, tracking_uri=server))
        except Exception as error:  # MLflow, its database driver and its artifact store each raise their own
            raise InputError(f"MLflow cannot supply {uri}: {cause_of(error)}") from None
        yield path


def register(
    run: Run,
    logged: str,
    name: str,
    curves: Mapping[str, Sequence[float]],
    folders: Sequence[str],
    chosen: str,
    alias: str | None,
) -> dict[str, str] | None:
    """The URI of the model in each of the run's folders, or None after a warning. The alias goes to the chosen one.

    A run that is logged again keeps its versions.
    """
    try:
        client = open_client(run.home)
        from mlflow.entities import Metric

        now = int(time.time() * 1000)
        for key, values in curves.items():
            known = len(client.get_metric_history(logged, key))
            client.log_batch(logged, [Metric(key, value, now, epoch) for epoch, value in enumerate(values, 1)][known:])
        with home_lock(run.home):
            if not client.search_registered_models(f"name = '{name}'"):
                client.create_registered_model(name)
            artifacts = client.get_run(logged).info.artifact_uri
            versions = {
                str(version.source).rpartition("/")[2]: version
                for version in client.search_model_versions(f"name = '{name}'")
                if version.run_id == logged or version.tags.get(ID_TAG) == run.record.id
            }
            uris = {}
            for folder in folders:
                if folder not in versions:
                    versions[folder] = client.create_model_version(
                        name, f"{artifacts}/{folder}", logged, {ID_TAG: run.record.id}
                    )
                uris[folder] = f"models:/{name}/{versions[folder].version}"
                if not versions[folder].description:
                    client.update_model_version(
                        name, versions[folder].version, f"In an agent's parameters: model={uris[folder]}"
                    )
            if alias:
                client.set_registered_model_alias(name, alias, versions[chosen].version)
            client.set_tag(logged, "model", uris[chosen])
            if uses_own_database(run.home):
                remember_versions(client, run.home)
    except Exception as error:  # MLflow, its database driver and its artifact store each raise their own
        console.print(f"Not registered in MLflow: {cause_of(error)}")
        console.print(f"To try again: {run.resume_command}")
        return None
    return uris
