"""A real Kubernetes API server on loopback. It stores and validates; nothing acts on what it stores."""

import json
import os
import secrets
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from k8s.image import ROOT
from k8s.manifests import NAMESPACE
from support import wait_until

DEFINITIONS = sorted(Path(os.environ.get("KUBERAY_DEFINITIONS", ROOT.parent / "shared/kuberay")).glob("ray.io_*.yaml"))
PORT = 6443
_ETCD = "http://127.0.0.1:2379"


class RefusedError(Exception):
    pass


@dataclass
class ApiServer:
    token: str
    certificate: Path

    def kubectl(self, *arguments, items=()):
        login = [f"--server=https://127.0.0.1:{PORT}", f"--token={self.token}", f"--namespace={NAMESPACE}"]
        files = [f"--certificate-authority={self.certificate}", f"--cache-dir={self.certificate.parent}/kubectl"]
        text = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
        command = ["kubectl", *login, *files, "--kubeconfig=/dev/null", *arguments]
        done = subprocess.run(command, input=text, text=True, capture_output=True)
        if done.returncode:
            raise RefusedError(done.stderr)
        return done.stdout

    def apply(self, items, *flags):
        """A pod template that breaks the namespace's security level only draws a warning."""
        return self.kubectl("apply", "--validate=strict", "--warnings-as-errors", *flags, "--filename=-", items=items)

    def answers(self):
        try:
            return self.certificate.exists() and self.kubectl("get", "--raw=/readyz") == "ok"
        except RefusedError:
            return False


@contextmanager
def api_server(folder):
    server, key = ApiServer(secrets.token_hex(), folder / "apiserver.crt"), folder / "accounts.key"
    (folder / "tokens.csv").write_text(f"{server.token},admin,admin,system:masters\n")
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
    etcd = ["etcd", f"--data-dir={folder}/etcd", f"--listen-client-urls={_ETCD}", f"--advertise-client-urls={_ETCD}"]
    kubernetes = [
        *("kube-apiserver", f"--etcd-servers={_ETCD}", f"--cert-dir={folder}", f"--secure-port={PORT}"),
        *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"),
        *(f"--token-auth-file={folder}/tokens.csv", "--authorization-mode=RBAC"),
        *(f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}"),
        *("--service-account-issuer=https://127.0.0.1", "--service-cluster-ip-range=10.96.0.0/16"),
        "--disable-admission-plugins=ServiceAccount",  # no controller makes the accounts
    ]
    with ExitStack() as stack:
        for command in (etcd, kubernetes):
            log = stack.enter_context((folder / f"{command[0]}.log").open("w"))
            stack.callback(stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log)).kill)
        wait_until(server.answers)
        for definition in DEFINITIONS:
            server.kubectl("apply", "--server-side", f"--filename={definition}")
        wait_until(lambda: server.kubectl("api-resources", "--api-group=ray.io").count("ray.io") == len(DEFINITIONS))
        yield server
