"""What MLflow gets of a training run beyond its folder: curves, and a version of a registered model."""

import time
from collections.abc import Mapping, Sequence

from ..credentials import cause_of
from ..progress import console
from ..run import Run
from ..tracking import open_client

MODEL_FOLDER = "model"


def register(run: Run, logged: str, name: str, curves: Mapping[str, Sequence[float]]) -> str | None:
    """The version's URI, or None after a warning. A run that is logged again keeps its version."""
    try:
        client = open_client(run.home)
        from mlflow.entities import Metric

        now = int(time.time() * 1000)
        for curve, values in curves.items():
            key = f"{curve}_rmse"
            known = len(client.get_metric_history(logged, key))
            client.log_batch(logged, [Metric(key, value, now, epoch) for epoch, value in enumerate(values, 1)][known:])
        if not client.search_registered_models(f"name = '{name}'"):
            client.create_registered_model(name)
        source = f"{client.get_run(logged).info.artifact_uri}/{MODEL_FOLDER}"
        versions = client.search_model_versions(f"name = '{name}' AND run_id = '{logged}'")
        version = versions[0] if versions else client.create_model_version(name, source, logged)
    except Exception as error:  # MLflow, its database driver and its artifact store each raise their own
        console.print(f"Not registered in MLflow: {cause_of(error)}")
        console.print(f"To try again: {run.resume_command}")
        return None
    return f"models:/{name}/{version.version}"
