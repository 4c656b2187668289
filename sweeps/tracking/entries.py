"""What an MLflow run is to hold, and sending what it lacks of that."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run as MlflowRun

RANK_TAG = "rank"  # text that sorts the children. Unlike a metric, it can be taken away again
_STEP_TAG = "tiltyard.step"


class Moment(NamedTuple):
    step: int
    time: float  # in seconds since 1970
    metrics: Mapping[str, float]


@dataclass(frozen=True)
class Entry:
    """One MLflow run. Its metrics follow a job as it grows."""

    name: str
    params: Mapping[str, object] = field(default_factory=dict)
    metrics: Mapping[str, float | None] = field(default_factory=dict)
    tags: Mapping[str, str] = field(default_factory=dict)
    history: Sequence[Moment] = ()  # for metrics that MLflow draws over time
    is_minor: bool = False  # one of many children, which must not push other jobs off MLflow's list


def update(client: MlflowClient, logged: MlflowRun, entry: Entry) -> None:
    """`logged` is kept up to date too."""
    from mlflow.entities import Metric, Param, RunTag

    def news(values: Mapping[str, Any], held: dict[str, Any]) -> list[tuple[str, Any]]:
        changed = [(key, value) for key, value in values.items() if value is not None and held.get(key) != value]
        held.update(changed)
        return changed

    held, now = logged.data, int(time.time() * 1000)
    moments = [moment for moment in entry.history if moment.step > int(held.tags.get(_STEP_TAG, 0))]
    metrics = [Metric(key, value, now, 0) for key, value in news(entry.metrics, held.metrics)]
    metrics += [Metric(*item, int(one.time * 1000), one.step) for one in moments for item in one.metrics.items()]
    params = [Param(*item) for item in news({key: str(value) for key, value in entry.params.items()}, held.params)]
    last_step = {_STEP_TAG: str(moments[-1].step)} if moments else {}
    tags = [RunTag(*item) for item in news({**entry.tags, **last_step}, held.tags)]
    if metrics or params or tags:
        client.log_batch(logged.info.run_id, metrics, params, tags, synchronous=True)
    if RANK_TAG not in entry.tags and RANK_TAG in held.tags:
        del held.tags[RANK_TAG]
        client.delete_tag(logged.info.run_id, RANK_TAG)
