"""Stands in for KubeRay's operator: starts a cluster's head, and a worker when Ray's autoscaler asks for one."""

import json
import secrets

from k8s.api_server import DEFINITIONS
from k8s.manifests import head_of, head_service, worker_of
from support import wait_until


class RayCluster:
    """The autoscaler needs KubeRay's definitions. Without them it is left out, and the worker comes unasked."""

    def __init__(self, kubelet, manifest):
        self._kubelet, self._api, self._manifest = kubelet, kubelet.api, manifest
        self.name, self.token, self.worker = manifest["metadata"]["name"], secrets.token_hex(), None
        kubelet.secrets[self.name] = {"auth_token": self.token}
        kubelet.add_name(head_service(manifest))
        head = head_of(manifest)
        if DEFINITIONS:
            self._api.apply([manifest])
        else:
            del head["spec"]["containers"][1:]
        self.head = self._start(head)

    def wanted_workers(self):
        assert self.head.running, self.head.logs()
        path = "{.spec.workerGroupSpecs[0].replicas}"
        return int(self._api.kubectl("get", "raycluster", self.name, f"--output=jsonpath={path}"))

    def add_worker(self, submitter):
        def asked():
            assert submitter.running, submitter.logs()
            return self.wanted_workers()

        if DEFINITIONS:
            wait_until(asked)
        self.worker = self._start(_beside_the_head(worker_of(self._manifest)))

    def _start(self, pod):
        self._api.apply([pod])
        containers = [
            {"name": container["name"], "image": container["image"], "state": {"running": {}}}
            for container in pod["spec"]["containers"]
        ]
        status = json.dumps({"status": {"phase": "Running", "podIP": "127.0.0.1", "containerStatuses": containers}})
        self._api.kubectl("patch", "pod", pod["metadata"]["name"], "--subresource=status", f"--patch={status}")
        return self._kubelet.start(pod).await_ready()


def _beside_the_head(worker):
    """Here both have one address, so the worker's two fixed ports move up by one."""
    worker = json.loads(json.dumps(worker).replace("52365", "52366").replace("port=8080", "port=8081"))
    command = worker["spec"]["containers"][0]["command"]
    # The switch that keeps Ray on loopback makes `ray start --address` refuse, unless it runs within this wrapper.
    command[-1] = command[-1].replace("ray start", "tiltyard node")
    return worker
