"""These tests run under `make k8s-test`, which builds the image and gives them a network of their own."""

import os
import shutil
import socket
from pathlib import Path

import pytest
from k8s.api_server import api_server
from k8s.image import Image, instructions
from k8s.kubelet import Kubelet
from k8s.manifests import Manifests

collect_ignore_glob = [] if "TILTYARD_IMAGE" in os.environ else ["test_*.py"]


@pytest.fixture(scope="session", autouse=True)
def _only_loopback():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "the manifests' servers listen on every interface"


@pytest.fixture(scope="session")
def manifests():
    return Manifests.with_storage()


@pytest.fixture(scope="session")
def image():
    return Image.load(os.environ["TILTYARD_IMAGE"])


@pytest.fixture(scope="session")
def api(tmp_path_factory, manifests):
    with api_server(tmp_path_factory.mktemp("api")) as server:
        server.apply(manifests.of("Namespace"))
        yield server


@pytest.fixture(scope="session")
def kubelet(tmp_path_factory, manifests, image, api):
    programs = Path(shutil.which("postgres")).parent
    postgres = Image.empty(tmp_path_factory.mktemp("postgres"), programs, "postgres:x:999:999::/:/bin/sh")
    Path(postgres.root).chmod(0o755)
    postgres.borrowed = [*postgres.borrowed, programs.parent]
    kubelet = Kubelet(tmp_path_factory.mktemp("pods"), manifests, {"tiltyard": image, "postgres": postgres}, api)
    yield kubelet
    for pod in kubelet.pods:
        pod.kill()


@pytest.fixture
def pod(kubelet):
    """The image by itself, with no volumes and no settings."""
    container = {"name": "user", "image": "tiltyard", "command": ["true"], "securityContext": {}}
    uid, gid = dict(instructions())["USER"].split(":")
    spec = {"containers": [container], "securityContext": {"runAsUser": uid, "runAsGroup": gid}}
    return kubelet.start({"metadata": {"name": "user"}, "spec": spec})
