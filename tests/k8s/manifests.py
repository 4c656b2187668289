"""The manifests as kustomize renders them, and the pods that Kubernetes and KubeRay 1.7 make of them."""

import re
import subprocess
from copy import deepcopy

from k8s.image import ROOT
from ruamel.yaml import YAML

NAMESPACE = "tiltyard"
_BASH = ["/bin/bash", "-c", "--"]
_RAY_LOGS = {"name": "ray-logs", "mountPath": "/tmp/ray"}


class Manifests(list):
    @classmethod
    def render(cls, folder=ROOT / "k8s"):
        text = subprocess.run(["kubectl", "kustomize", folder], stdout=subprocess.PIPE, check=True).stdout
        return cls(YAML(typ="safe").load_all(text))

    @classmethod
    def with_storage(cls):
        return cls([*YAML(typ="safe").load_all((ROOT / "k8s/storage.yaml").read_text()), *cls.render()])

    def of(self, kind):
        return [item for item in self if item["kind"] == kind]

    def one(self, kind, name):
        (item,) = [item for item in self.of(kind) if item["metadata"]["name"] == name]
        return item

    def changed(self, path, value):
        """A copy with `value` at `Kind/name/key/…`, or without that key if the value is None."""
        copy = deepcopy(self)
        kind, name, *keys = [int(key) if key.isdigit() else key for key in path.split("/")]
        holder = copy.one(kind, name)
        for key in keys[:-1]:
            holder = holder[key]
        if value is None:
            del holder[keys[-1]]
        else:
            holder[keys[-1]] = value
        return copy

    def clusters(self):
        """The standing cluster, and those that RayJobs get."""
        return [*self.of("RayCluster"), *(cluster_of(job, "first") for job in self.of("RayJob"))]

    def server(self, name):
        (workload,) = [w for w in self.of("Deployment") + self.of("StatefulSet") if w["metadata"]["name"] == name]
        pod = _pod(name, workload["spec"]["template"])
        for claim in workload["spec"].get("volumeClaimTemplates", []):
            volume = claim["metadata"]["name"]
            source = {"claimName": f"{volume}-{name}-0"}
            pod["spec"].setdefault("volumes", []).append({"name": volume, "persistentVolumeClaim": source})
        return pod

    def pods(self):
        servers = [self.server(item["metadata"]["name"]) for item in self.of("Deployment") + self.of("StatefulSet")]
        nodes = [pod for cluster in self.clusters() for pod in (head_of(cluster), worker_of(cluster))]
        return servers + nodes + [submitter_of(job, cluster_of(job, "first")) for job in self.of("RayJob")]


def manual_blocks(language, containing):
    blocks = re.findall(f"```{language}\n(.*?)```", (ROOT / "docs/guides/kubernetes.md").read_text(), re.DOTALL)
    return [block for block in blocks if containing in block]


def containers(pod):
    return pod["spec"].get("initContainers", []) + pod["spec"]["containers"]


def port_number(container, port):
    return {named["name"]: named["containerPort"] for named in container.get("ports", [])}.get(port, port)


def head_service(cluster):
    return f"{cluster['metadata']['name']}-head-svc.{NAMESPACE}.svc.cluster.local"


def cluster_of(job, attempt):
    """Each attempt at a RayJob has a cluster of a new name."""
    metadata = {"name": f"{job['metadata']['name']}-{attempt}", "namespace": NAMESPACE}
    return {
        "apiVersion": "ray.io/v1",
        "kind": "RayCluster",
        "metadata": metadata,
        "spec": job["spec"]["rayClusterSpec"],
    }


def head_of(cluster):
    name, spec = cluster["metadata"]["name"], cluster["spec"]
    flags = {"head": "true", "dashboard-host": "0.0.0.0"}
    scaling = spec.get("enableInTreeAutoscaling")
    pod = _node(
        cluster, spec["headGroupSpec"], "head", "127.0.0.1", flags | ({"no-monitor": "true"} if scaling else {})
    )
    if scaling:
        (ray,) = pod["spec"]["containers"]
        options = spec.get("autoscalerOptions", {})
        _set(ray, RAY_enable_autoscaler_v2=str(options.get("version") == "v2").lower())
        autoscaler = {
            "name": "autoscaler",
            "image": ray["image"],
            "command": [*_BASH, f"ray kuberay-autoscaler --cluster-name {name} --cluster-namespace {NAMESPACE}"],
            "volumeMounts": [_RAY_LOGS],
            **deepcopy({key: options[key] for key in ("env", "resources", "securityContext") if key in options}),
        }
        _set(autoscaler, RAY_HEAD_POD_NAME=pod["metadata"]["name"], KUBERAY_CRD_VER="v1")
        _give_token(autoscaler, cluster)
        ray.setdefault("volumeMounts", []).append(_RAY_LOGS)
        pod["spec"]["containers"].append(autoscaler)
        pod["spec"].setdefault("volumes", []).append({"name": _RAY_LOGS["name"], "emptyDir": {}})
    return pod


def worker_of(cluster):
    (group,) = cluster["spec"]["workerGroupSpecs"]
    head = head_service(cluster)
    pod = _node(cluster, group, "worker", head, {"address": f"{head}:6379"})
    (ray,) = pod["spec"]["containers"]
    resources = {"cpu": "200m", "memory": "256Mi"}
    waiting = {
        "name": "wait-gcs-ready",
        "command": [*_BASH, f"until ray health-check --address {head}:6379; do sleep 5; done"],
        "resources": {"requests": resources, "limits": resources},
        **{key: ray[key] for key in ("image", "env", "securityContext", "volumeMounts") if key in ray},
    }
    pod["spec"].setdefault("initContainers", []).append(waiting)
    return pod


def submitter_of(job, cluster):
    name = cluster["metadata"]["name"]
    pod = _pod(f"{name}-submitter", job["spec"]["submitterPodTemplate"])
    address = f"--address http://{head_service(cluster)}:8265"
    script = (
        f"if ! ray job status {address} {name} >/dev/null 2>&1 ; "
        f"then ray job submit {address} --no-wait --submission-id {name} -- {job['spec']['entrypoint']} ; fi ; "
        f"ray job logs {address} --follow {name}"
    )
    (container,) = pod["spec"]["containers"]
    container["command"] = ["/bin/bash", "-ce", "--", script]
    _set(container, PYTHONUNBUFFERED="1", RAY_DASHBOARD_ADDRESS=f"{head_service(cluster)}:8265")
    _give_token(container, cluster)
    return pod


def _pod(name, template):
    template = deepcopy(template)
    metadata = {"labels": {}, **template.get("metadata", {}), "name": name, "namespace": NAMESPACE}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}


def _node(cluster, group, role, head, flags):
    name, group_name = cluster["metadata"]["name"], group.get("groupName", "headgroup")
    pod = _pod(f"{name}-{role}", group["template"])
    pod["metadata"]["labels"] |= {"ray.io/cluster": name, "ray.io/node-type": role, "ray.io/group": group_name}
    pod["spec"]["restartPolicy"] = "Never"
    (ray,) = pod["spec"]["containers"]
    usual = {"metrics-export-port": "8080", "dashboard-agent-listen-port": "52365", "block": "true"}
    cpus = {"num-cpus": ray.get("resources", {}).get("limits", {}).get("cpu", "1")}
    flags = usual | cpus | flags | group.get("rayStartParams", {})
    words = [f"--{flag}" if value == "true" else f"--{flag}={value}" for flag, value in flags.items()]
    ray["command"] = [*_BASH, f"ulimit -n 65536; ray start {' '.join(words)}"]
    _set(ray, RAY_ADDRESS=f"{head}:6379", RAY_CLOUD_INSTANCE_ID=f"{name}-{role}", RAY_NODE_TYPE_NAME=group_name)
    _give_token(ray, cluster)
    return pod


def _set(container, **variables):
    container.setdefault("env", []).extend({"name": name, "value": value} for name, value in variables.items())


def _give_token(container, cluster):
    if cluster["spec"].get("authOptions", {}).get("mode") == "token":
        _set(container, RAY_AUTH_MODE="token")
        secret = {"name": cluster["metadata"]["name"], "key": "auth_token"}
        container["env"].append({"name": "RAY_AUTH_TOKEN", "valueFrom": {"secretKeyRef": secret}})
