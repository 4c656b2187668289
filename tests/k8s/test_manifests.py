"""What must hold of the manifests although an API server would accept anything. Each rule comes with faults."""

import json
import os
import re
import shlex
import socket
import subprocess
from functools import partial
from itertools import product

import pytest
from k8s.image import ROOT, instructions
from k8s.manifests import NAMESPACE, Manifests, containers, head_of, manual_blocks, port_number, worker_of
from ruamel.yaml import YAML

COMPONENT = "app.kubernetes.io/component"
CLUSTER, JOB = "RayCluster/tiltyard/spec", "RayJob/sweep/spec"
GROUP, JOBS_HEAD = f"{CLUSTER}/workerGroupSpecs/0", f"{JOB}/rayClusterSpec/headGroupSpec/template/spec"
MLFLOW = "Deployment/mlflow/spec/template/spec"
RULES, FAULTS = [], []


def rule(*faults):
    def register(check):
        RULES.append(check)
        FAULTS.extend((check, path, value) for path, value in faults)
        return check

    return register


def selects(selector, labels):
    assert all(term["operator"] == "In" for term in selector.get("matchExpressions", []))
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        labels.get(term["key"]) in term["values"] for term in selector.get("matchExpressions", [])
    )


@rule(
    (f"{GROUP}/minReplicas", 17),
    (f"{GROUP}/maxReplicas", 0),
    (f"{CLUSTER}/enableInTreeAutoscaling", False),
    (f"{CLUSTER}/headGroupSpec/rayStartParams/num-cpus", None),
)
def workers_scale_and_the_head_plays_nothing(manifests):
    for cluster in manifests.clusters():
        spec = cluster["spec"]
        assert spec["enableInTreeAutoscaling"]
        assert spec["headGroupSpec"]["rayStartParams"].get("num-cpus") == "0"
        assert all(0 <= group["minReplicas"] < group["maxReplicas"] for group in spec["workerGroupSpecs"])


@rule((f"{CLUSTER}/authOptions/mode", "disabled"), (f"{JOB}/rayClusterSpec/rayVersion", "2.51.0"))
def clusters_have_a_token_and_the_images_version(manifests):
    for cluster in manifests.clusters():
        assert cluster["spec"]["authOptions"] == {"mode": "token"}
        assert f"ray=={cluster['spec']['rayVersion']}" in (ROOT / "constraints.txt").read_text().split()


@rule(
    (f"{JOB}/backoffLimit", 0),
    (f"{JOB}/clusterSelector", {"ray.io/cluster": "tiltyard"}),
    (f"{JOB}/entrypoint", "tiltyard sweep /specs/sweep.yaml --address auto"),
    (f"{JOBS_HEAD}/volumes/0", {"name": "runs", "emptyDir": {}}),
    (f"{JOBS_HEAD}/containers/0/env/0/value", "/home/tiltyard/runs"),
)
def a_failed_job_is_started_again_and_finds_its_run(manifests):
    spec = manifests.one("RayJob", "sweep")["spec"]
    assert spec["backoffLimit"] > 0
    assert "clusterSelector" not in spec  # KubeRay refuses it beside a backoffLimit
    assert "--name" in shlex.split(spec["entrypoint"])
    for cluster in manifests.clusters():
        head = head_of(cluster)["spec"]
        lasting = [volume["name"] for volume in head["volumes"] if "persistentVolumeClaim" in volume]
        folders = [mount["mountPath"] for mount in head["containers"][0]["volumeMounts"] if mount["name"] in lasting]
        assert any({"name": "TILTYARD_HOME", "value": folder} in head["containers"][0]["env"] for folder in folders)


@rule(
    (f"{JOB}/submitterConfig/backoffLimit", 2),
    (f"{JOB}/submitterPodTemplate/spec/containers/0/livenessProbe/failureThreshold", 30),
    (f"{JOB}/submitterPodTemplate/spec/tolerations/0/tolerationSeconds", 300),
)
def a_lost_head_fails_the_submitter_before_kuberay_gives_up(manifests):
    spec = manifests.one("RayJob", "sweep")["spec"]
    pod = spec["submitterPodTemplate"]["spec"]
    probe = pod["containers"][0]["livenessProbe"]
    waits = [
        probe["periodSeconds"] * probe["failureThreshold"],
        *(one["tolerationSeconds"] for one in pod["tolerations"]),
    ]
    assert spec["submitterConfig"]["backoffLimit"] == 0
    assert max(waits) + pod["terminationGracePeriodSeconds"] < 300 / 2


@rule((f"{JOBS_HEAD}/affinity", None), (f"{JOB}/rayClusterSpec/headGroupSpec/template/metadata/labels", {}))
def heads_stay_on_the_node_that_mounts_their_volume(manifests):
    for head, other in product(map(head_of, manifests.clusters()), repeat=2):
        assert "affinity" in head["spec"]
        (term,) = head["spec"]["affinity"]["podAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
        assert term["topologyKey"] == "kubernetes.io/hostname"
        assert selects(term["labelSelector"], other["metadata"]["labels"])


@rule(
    (f"{GROUP}/template/spec/containers/0/resources/limits/memory", None),
    (f"{MLFLOW}/initContainers/0/resources/requests", None),
    (f"{MLFLOW}/containers/0/livenessProbe", None),
)
def containers_have_limits_and_servers_have_probes(manifests):
    for pod in manifests.pods():
        for container, bound in product(containers(pod), ("requests", "limits")):
            assert container["resources"].get(bound, {}).keys() >= {"cpu", "memory"}
        if pod["metadata"]["labels"][COMPONENT] != "ray-submitter":
            assert pod["spec"]["containers"][0].keys() >= {"startupProbe", "readinessProbe", "livenessProbe"}


@rule(
    (f"{MLFLOW}/securityContext/runAsUser", 1001),
    (f"{MLFLOW}/automountServiceAccountToken", None),
    (f"{JOBS_HEAD}/automountServiceAccountToken", False),
)
def pods_run_as_the_images_user_and_only_heads_may_call_kubernetes(manifests):
    for pod in manifests.pods():
        spec = pod["spec"]
        if spec["containers"][0]["image"] == "tiltyard":
            assert "{runAsUser}:{runAsGroup}".format(**spec["securityContext"]) == dict(instructions())["USER"]
        assert spec.get("automountServiceAccountToken", True) == (pod["metadata"]["labels"][COMPONENT] == "ray-head")


@rule(
    (f"{MLFLOW}/containers/0/env/1", {"name": "PGPASSWORD", "value": "x"}),
    (f"{MLFLOW}/containers/0/env/0/value", "postgresql://mlflow:x@postgres/postgres"),
    ("ConfigMap/specs/kind", "Secret"),
)
def no_secret_is_written_down(manifests):
    assert not manifests.of("Secret")
    assert not re.search(r"://[^/@\s]+:[^/@\s]+@", json.dumps(manifests))
    variables = [v for pod in manifests.pods() for container in containers(pod) for v in container.get("env", [])]
    assert not [v for v in variables if "value" in v and re.search("PASSWORD|TOKEN|SECRET|KEY", v["name"])]


@rule(
    ("Service/mlflow/spec/selector", {COMPONENT: "tracking"}),
    ("Service/postgres/spec/ports/0/targetPort", "sql"),
    ("PersistentVolumeClaim/runs/metadata/name", "run"),
    ("ConfigMap/specs/metadata/name", "specs-5f7c9"),
)
def services_and_volumes_lead_somewhere(manifests):
    for service in manifests.of("Service"):
        selector = {"matchLabels": service["spec"]["selector"]}
        servers = [pod["spec"]["containers"][0] for pod in manifests.pods() if selects(selector, labels_of(pod))]
        (port,) = service["spec"]["ports"]
        assert [port_number(server, port["targetPort"]) for server in servers] == [port["port"]]
    for key, kind in (("claimName", "PersistentVolumeClaim"), ('configMap": {"name', "ConfigMap")):
        wanted = set(re.findall(f'"{key}": "(.*?)"', json.dumps(manifests)))
        assert wanted == {item["metadata"]["name"] for item in manifests.of(kind)}


def labels_of(pod):
    return pod["metadata"]["labels"]


def lets_through(manifests, direction, pod, peer, port):
    """Whether the policies on one end of a connection allow it."""

    def is_peer(term):
        assert term.keys() <= {"podSelector", "namespaceSelector"} and not term.get("namespaceSelector")
        in_reach = "namespaceSelector" in term or peer["metadata"]["namespace"] == NAMESPACE
        return in_reach and selects(term.get("podSelector", {}), labels_of(peer))

    policies = [
        policy["spec"]
        for policy in manifests.of("NetworkPolicy")
        if direction.title() in policy["spec"]["policyTypes"]
        and pod["metadata"]["namespace"] == NAMESPACE
        and selects(policy["spec"]["podSelector"], labels_of(pod))
    ]
    return not policies or any(
        any(map(is_peer, entry.get("from" if direction == "ingress" else "to", [{"namespaceSelector": {}}])))
        and port in [allowed["port"] for allowed in entry.get("ports", [{"port": port}])]
        for policy in policies
        for entry in policy.get(direction, [])
    )


@rule(
    ("NetworkPolicy/only-dns/spec/egress", None),
    ("NetworkPolicy/only-dns/spec/policyTypes", ["Egress"]),
    ("NetworkPolicy/postgres/spec/ingress/0/from", None),
    ("NetworkPolicy/ray-head/spec/ingress/0/from/1/namespaceSelector", None),
    ("NetworkPolicy/ray-head/spec/egress/1", None),
    (f"{JOB}/submitterPodTemplate/metadata/labels", {COMPONENT: "submitter"}),
)
def only_the_needed_connections_are_allowed(manifests):
    ours = {labels_of(pod)[COMPONENT]: pod for pod in manifests.pods()}
    others = {
        name: {"metadata": {"namespace": "elsewhere", "labels": {COMPONENT: name}}}
        for name in ("kuberay-operator", "outside")
    }
    ports = (53, 80, 443, 5000, 5432, 6379, 6443, 8265, 10002)
    pods = ours | others
    allowed = {
        (source, target, port)
        for source, target, port in product(pods, [*ours, "outside"], ports)
        if {source, target} & ours.keys()
        and lets_through(manifests, "egress", pods[source], pods[target], port)
        and lets_through(manifests, "ingress", pods[target], pods[source], port)
    }
    assert allowed == {
        *product(("ray-head", "ray-worker"), ("ray-head", "ray-worker"), ports),
        *product(("ray-submitter", "kuberay-operator"), ["ray-head"], [8265]),
        ("ray-head", "mlflow", 5000),
        ("mlflow", "postgres", 5432),
        *product(["ray-head"], ["outside"], (443, 6443)),
        *product(ours, ["outside"], [53]),
    }


@pytest.mark.parametrize("check", RULES)
def test_the_rule_holds(manifests, check):
    check(manifests)


@pytest.mark.parametrize(("check", "path", "value"), FAULTS)
def test_the_rule_finds_a_fault(manifests, check, path, value):
    faulty = manifests.changed(path, value)
    with pytest.raises(AssertionError):
        check(faulty)


def test_deleting_the_deployment_keeps_the_data():
    deleted = Manifests.render()
    assert not deleted.of("Namespace") + deleted.of("PersistentVolumeClaim")
    assert all("persistentVolumeClaimRetentionPolicy" not in item["spec"] for item in deleted.of("StatefulSet"))


def test_the_submitters_probe_tells_whether_the_head_answers(manifests):
    (container,) = manifests.one("RayJob", "sweep")["spec"]["submitterPodTemplate"]["spec"]["containers"]
    with socket.create_server(("127.0.0.1", 0)) as head:
        variables = os.environ | {"RAY_DASHBOARD_ADDRESS": f"127.0.0.1:{head.getsockname()[1]}"}
        probe = partial(subprocess.call, container["livenessProbe"]["exec"]["command"], env=variables)
        assert probe() == 0
    assert probe() != 0


def test_the_manuals_overlay_reaches_both_clusters(tmp_path):
    (overlay,) = manual_blocks("yaml", "# deploy/kustomization.yaml")
    (tmp_path / "k8s").symlink_to(ROOT / "k8s")
    (tmp_path / "deploy").mkdir()
    (tmp_path / "deploy/kustomization.yaml").write_text(overlay)
    (tmp_path / "deploy/sweep.yaml").write_text("game: empire")
    changed = Manifests.render(tmp_path / "deploy")
    images = {container["image"] for pod in changed.pods() for container in containers(pod)}
    assert images == {"registry.example.com/tiltyard:1", "postgres:18-bookworm"}
    assert [cluster["spec"]["workerGroupSpecs"][0]["maxReplicas"] for cluster in changed.clusters()] == [64, 64]
    assert changed.one("ConfigMap", "specs")["data"] == {"sweep.yaml": "game: empire"}


def test_the_manuals_policy_opens_the_package_index_to_workers(manifests, api):
    policy = YAML(typ="safe").load(*manual_blocks("yaml", "kind: NetworkPolicy"))
    api.apply([policy], "--dry-run=server")
    worker, index = worker_of(manifests.clusters()[0]), {"metadata": {"namespace": "elsewhere", "labels": {}}}
    assert lets_through(Manifests([*manifests, policy]), "egress", worker, index, 443)
