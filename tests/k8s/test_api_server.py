"""What a real API server says of the manifests, and of the pods that are made from them."""

import pytest
from k8s.api_server import DEFINITIONS, RefusedError

needs_kuberay = pytest.mark.skipif(not DEFINITIONS, reason="needs KubeRay's definitions; see docs/guides/kubernetes.md")
CLUSTER, JOB = "RayCluster/tiltyard/spec", "RayJob/sweep/spec"
WORKER = f"{CLUSTER}/workerGroupSpecs/0/template/spec"


def built_in(manifests):
    return [item for item in manifests if not item["apiVersion"].startswith("ray.io/")]


def rays(manifests):
    return [item for item in manifests if item["apiVersion"].startswith("ray.io/")]


def pods(manifests):
    """The server checks no more than the types in KubeRay's pod templates, but a pod in full."""
    return manifests.pods()


@pytest.mark.parametrize("part", [built_in, pytest.param(rays, marks=needs_kuberay), pods])
def test_the_server_accepts(api, manifests, part):
    accepted = api.apply(part(manifests), "--dry-run=server")
    assert len(accepted.splitlines()) == len(part(manifests)) > 0


@pytest.mark.parametrize(
    ("part", "path", "value", "complaint"),
    [
        (built_in, "Deployment/mlflow/spec/replica", 2, "unknown field"),
        (built_in, "NetworkPolicy/postgres/spec/ingress/0/ports/0/port", 70000, "between 1 and 65535"),
        (built_in, "StatefulSet/postgres/spec/template/spec/securityContext/runAsUser", 0, "runAsUser=0"),
        pytest.param(rays, f"{CLUSTER}/authOptions/mode", "tokens", "Unsupported value", marks=needs_kuberay),
        pytest.param(rays, f"{JOB}/rayClusterSpec/autoscaling", True, "unknown field", marks=needs_kuberay),
        (pods, f"{WORKER}/containers/0/image", None, "image: Required"),
        (pods, f"{WORKER}/containers/0/name", "Ray_Worker", "RFC 1123"),
        (pods, f"{WORKER}/containers/0/resources/requests/memory", "1Ti", "less than or equal to memory limit"),
        (pods, f"{WORKER}/securityContext/runAsNonRoot", None, "runAsNonRoot"),
        (pods, f"{CLUSTER}/headGroupSpec/template/spec/volumes/0/name", "run", 'Not found: "runs"'),
        (pods, f"{CLUSTER}/autoscalerOptions/securityContext", None, '"autoscaler" must set'),
        (pods, f"{JOB}/submitterPodTemplate/spec/securityContext", None, "violates PodSecurity"),
    ],
)
def test_the_server_refuses_a_fault(api, manifests, part, path, value, complaint):
    with pytest.raises(RefusedError, match=complaint):
        api.apply(part(manifests.changed(path, value)), "--dry-run=server")
