"""Runs a pod's containers as processes, with its own commands, variables, user, volumes and probes.

All pods share one network that has only loopback, where every service's name leads to 127.0.0.1.
"""

import re
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.request import urlopen

from k8s.api_server import PORT, ApiServer
from k8s.image import Image, bind, kernels_in
from k8s.manifests import Manifests, port_number

_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"
_LOCAL = {
    "KUBERNETES_SERVICE_HOST": "127.0.0.1",
    "KUBERNETES_SERVICE_PORT_HTTPS": str(PORT),
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # or Ray looks for its own address by way of an outside host
    "RAY_worker_niceness": "0",  # or the other pods starve the workers
}


@dataclass
class Kubelet:
    folder: Path
    manifests: Manifests
    images: dict[str, Image]
    api: ApiServer
    secrets: dict[str, dict[str, str]] = field(default_factory=dict)
    pods: list[Pod] = field(default_factory=list)

    def __post_init__(self):
        self.add_name("localhost")
        for service in self.manifests.of("Service"):
            self.add_name(service["metadata"]["name"])

    def add_name(self, host):
        with (self.folder / "hosts").open("a") as hosts:
            hosts.write(f"127.0.0.1 {host}\n")

    def claim(self, name):
        return self.folder / "claims" / name

    def start(self, manifest):
        """Returns once the init containers have ended and the others have been started."""
        pod = Pod(self, manifest)
        self.pods.append(pod)
        for container in manifest["spec"].get("initContainers", []):
            assert pod.start(container).wait(timeout=180) == 0, pod.logs()
        pod.processes = [pod.start(container) for container in manifest["spec"]["containers"]]
        return pod


class Pod:
    def __init__(self, kubelet, manifest):
        self.kubelet, self.spec, self.processes = kubelet, manifest["spec"], []
        self.name, self.main = manifest["metadata"]["name"], self.spec["containers"][0]
        self.folder = Path(tempfile.mkdtemp(prefix=f"{self.name}-", dir=kubelet.folder))
        self._security = self.spec["securityContext"]
        self._volumes = {volume["name"]: self._prepare(volume) for volume in self.spec.get("volumes", [])}

    def start(self, container):
        with (self.folder / f"{container['name']}.log").open("w") as log:
            return self._enter(container, container["command"] + container.get("args", []), stdout=log, stderr=log)

    def exec(self, *command, check=True, **environment):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with self._enter(self.main, command, environment, **pipes) as process:
            try:
                done = subprocess.CompletedProcess(command, None, *process.communicate(timeout=300))
            finally:
                process.kill()
        done.returncode = process.returncode
        assert not (check and done.returncode), done.stderr
        return done

    def passes(self, kind):
        probe = self.main[kind]
        if "exec" in probe:
            return self.exec(*probe["exec"]["command"], check=False).returncode == 0
        url = f"http://127.0.0.1:{port_number(self.main, probe['httpGet']['port'])}{probe['httpGet']['path']}"
        with suppress(OSError), urlopen(url, timeout=probe["timeoutSeconds"]):
            return True
        return False

    def await_ready(self):
        patience = self.main["startupProbe"]
        deadline = time.monotonic() + patience["periodSeconds"] * patience["failureThreshold"]
        while not all(map(self.passes, ("startupProbe", "readinessProbe", "livenessProbe"))):
            assert self.running and time.monotonic() < deadline, self.logs()
            time.sleep(0.5)
        return self

    @property
    def running(self):
        return all(process.poll() is None for process in self.processes)

    def kill(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def logs(self):
        return "\n".join(f"--- {log.name}\n{log.read_text()}" for log in self.folder.glob("*.log"))

    def kernels(self):
        return kernels_in(self._home(self.main))

    def _home(self, container):
        """The container's copy of the only folder of the image that its user owns."""
        return self.folder / f"{container['name']}-home"

    def _prepare(self, volume):
        claim = volume.get("persistentVolumeClaim")
        folder = self.kubelet.claim(claim["claimName"]) if claim else self.folder / volume["name"]
        folder.mkdir(parents=True, exist_ok=True)
        if "configMap" in volume:
            for name, text in self.kubelet.manifests.one("ConfigMap", volume["configMap"]["name"])["data"].items():
                (folder / name).write_text(text)
        elif "emptyDir" in volume:
            folder.chmod(0o777)
        elif "fsGroup" in self._security:
            subprocess.run(["chgrp", "-R", str(self._security["fsGroup"]), folder], check=True)
            subprocess.run(["chmod", "-R", "g+rwX", folder], check=True)
        return folder

    def _enter(self, container, command, more=None, **popen):
        image = self.kubelet.images[container["image"].partition(":")[0]]
        user = f"{self._security['runAsUser']}:{self._security['runAsGroup']}"
        mounts = bind(self.kubelet.folder / "hosts", "/etc/hosts")
        if not container["securityContext"].get("readOnlyRootFilesystem"):
            for inside, copy in ((image.home(user), self._home(container)), ("/tmp", self.folder / container["name"])):
                if not copy.exists():
                    subprocess.run(["cp", "-a", image.root + inside, copy], check=True)
                mounts += bind(copy, inside, "--bind")
        for mount in container.get("volumeMounts", []):
            how = "--ro-bind" if mount.get("readOnly") else "--bind"
            mounts += bind(self._volumes[mount["name"]], mount["mountPath"], how)
        if self.spec.get("automountServiceAccountToken", True):
            mounts += bind(self._account(), _ACCOUNT)
        environment = self._environment(container) | (more or {})
        command = [re.sub(r"\$\((\w+)\)", lambda name: environment.get(name[1], name[0]), word) for word in command]
        return image.start(command, mounts, environment, user, **popen)

    def _account(self):
        if not (folder := self.folder / "account").exists():
            folder.mkdir()
            (folder / "token").write_text(self.kubelet.api.token)
            shutil.copyfile(self.kubelet.api.certificate, folder / "ca.crt")
        return folder

    def _environment(self, container):
        variables = dict(_LOCAL)
        for variable in container.get("env", []):
            secret = variable.get("valueFrom", {}).get("secretKeyRef")
            value = self.kubelet.secrets[secret["name"]][secret["key"]] if secret else variable["value"]
            variables[variable["name"]] = value
        return variables
