"""A job's agents or trials as child runs, and the view that lists them best first."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from .entries import RANK_TAG, Entry, update
from .links import VIEW_TAG

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run as MlflowRun

_PARENT_TAG, _CHILD_TAG = "mlflow.parentRunId", "tiltyard.child"
_NAME_COLUMN, _RANK_COLUMN = "attributes.`Run Name`", f"tags.`{RANK_TAG}`"
_ON_A_PAGE = 1000  # a server takes about a second for these
_MOST_COLUMNS = 30
_PIXELS_PER_LETTER, _WIDEST_NAME = 7.5, 700


class Children:
    def __init__(self, client: MlflowClient, parent: MlflowRun) -> None:
        self._client, self._parent = client, parent.info
        self._filter = f"tags.{_PARENT_TAG} = '{parent.info.run_id}'"
        self._logged = {child.data.tags.get(_CHILD_TAG, ""): child for child in self._search()}
        self._ended = {child.info.run_id for child in self._logged.values() if child.info.status == "FINISHED"}
        # MLflow lists the newest runs first and a hundred at a time, so minor ones are dated before all the jobs.
        self._long_ago = (client.get_experiment(parent.info.experiment_id).creation_time or 2) - 1

    def log(self, child: Entry) -> None:
        client, date = self._client, self._long_ago if child.is_minor else None
        held = self._logged[child.name].data.params if child.name in self._logged else {}
        if any(held.get(key, str(value)) != str(value) for key, value in child.params.items()):
            self._delete(child.name)  # since params cannot be changed
        if child.name not in self._logged:
            tags = {_PARENT_TAG: self._parent.run_id, _CHILD_TAG: child.name, **child.tags}
            self._logged[child.name] = client.create_run(self._parent.experiment_id, date, tags, child.name)
        logged = self._logged[child.name]
        update(client, logged, child)
        if logged.info.run_id not in self._ended:
            client.set_terminated(logged.info.run_id, end_time=date)
            self._ended.add(logged.info.run_id)

    def log_all(self, children: Sequence[Entry]) -> None:
        for child in children:
            self.log(child)
        if children:
            # An agent may have been withdrawn, or have left a table of results.
            for name in self._logged.keys() - {"", *(child.name for child in children)}:
                self._delete(name)
            self._share_view(children)

    def _delete(self, name: str) -> None:
        self._client.delete_run(self._logged.pop(name).info.run_id)

    def _search(self) -> Iterator[MlflowRun]:
        token, experiments = None, [self._parent.experiment_id]
        while True:
            page = self._client.search_runs(experiments, self._filter, max_results=_ON_A_PAGE, page_token=token)
            yield from page
            if not (token := page.token):
                return

    def _share_view(self, children: Sequence[Entry]) -> None:
        """The format is MLflow's own, so a test opens it in a browser."""
        latest = [{**(child.history[-1].metrics if child.history else {}), **child.metrics} for child in children]
        metrics = [f"metrics.`{key}`" for own in latest for key, value in own.items() if value is not None]
        params = [f"params.`{key}`" for child in children for key in child.params]
        columns = [_RANK_COLUMN, *dict.fromkeys(metrics + params)][:_MOST_COLUMNS]
        name_width = min(_PIXELS_PER_LETTER * max(len(child.name) for child in children) + 70, _WIDEST_NAME)
        view = {
            "orderByKey": _RANK_COLUMN,
            "orderByAsc": True,
            "searchFilter": self._filter,
            "selectedColumns": columns,
            "columnOrder": [_NAME_COLUMN, *columns, "runDateAndNestInfo"],
            "columnWidths": dict.fromkeys(columns, 100) | {_NAME_COLUMN: name_width},
        }
        self._client.set_experiment_tag(self._parent.experiment_id, VIEW_TAG + self._parent.run_id, json.dumps(view))
