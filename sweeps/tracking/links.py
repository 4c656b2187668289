"""Finding a run in MLflow, and its pages there. A link is given from its `#` on."""

from typing import TYPE_CHECKING

from ..store.run import REPORT, Run
from .versions import ID_TAG

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run as MlflowRun

VIEW_TAG = "mlflow.sharedViewState."
_WORKFLOW = "workflowType=machine_learning"  # without it, a fresh browser opens on an empty page for language models


def find_logged(client: MlflowClient, run: Run) -> MlflowRun | None:
    experiment = client.get_experiment_by_name(run.record.experiment)
    if not experiment or experiment.lifecycle_stage != "active":
        return None
    return next(iter(client.search_runs([experiment.experiment_id], f"tags.`{ID_TAG}` = '{run.record.id}'")), None)


def report_link(logged: MlflowRun) -> str:
    return f"#/experiments/{logged.info.experiment_id}/runs/{logged.info.run_id}/artifacts/{REPORT}?{_WORKFLOW}"


def table_link(logged: MlflowRun) -> str:
    """To the run's children, best first."""
    return f"#/experiments/{logged.info.experiment_id}/runs?viewStateShareKey={logged.info.run_id}&{_WORKFLOW}"
