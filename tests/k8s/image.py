"""Images without a container engine: a folder, entered with bubblewrap, on top of this machine's /usr and Python.

As a script, which needs root, this carries out the Dockerfile into the folder that it is given.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

ROOT = Path(__file__).parents[2]
_PYTHON = str(Path(sys.base_prefix).resolve())
_SYSTEM = ["/bin", "/lib", "/lib64", "/sbin", "/sys", "/usr", "/etc/alternatives", "/etc/ld.so.cache", _PYTHON]
# What pip may need to find its index, as set up on this machine.
_PIP_FILES = ["/etc/hosts", "/etc/pip.conf", "/etc/resolv.conf", "/etc/ssl", "/etc/xdg", "/opt", "/root/.config/pip"]
_PIP_VARIABLES = ("PIP_", "SSL_", "REQUESTS_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


def bind(source, target, how="--ro-bind"):
    """Bubblewrap's options for a mount. Left to itself, it would make the folders above for root alone."""
    return ["--dir", Path(target).parent, how, source, target]


def _borrow(paths):
    return [word for path in paths for word in bind(path, path, "--ro-bind-try")]


def kernels_in(home):
    """Numba keeps each compiled function in a file, and writes it again if it cannot use it."""
    return {(path.relative_to(home), path.stat().st_mtime) for path in home.rglob("*.nbc")}


@dataclass
class Image:
    root: str
    environment: dict[str, str]
    user: str = "0:0"
    workdir: str = "/"
    borrowed: list[str] = field(default_factory=lambda: _SYSTEM)

    @classmethod
    def empty(cls, root, path, *users):
        for folder in ("etc", "home", "tmp"):
            (root / folder).mkdir(parents=True)
        (root / "etc/passwd").write_text("".join(f"{user}\n" for user in ("root:x:0:0::/root:/bin/sh", *users)))
        (root / "etc/group").write_text("root:x:0:\n")
        return cls(str(root), {"PATH": f"{path}:/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"})

    @classmethod
    def load(cls, folder):
        return cls(**json.loads((Path(folder) / "image.json").read_text()))

    def home(self, user):
        accounts = [line.split(":") for line in Path(self.root, "etc/passwd").read_text().splitlines()]
        return next((account[5] for account in accounts if account[2] == user.partition(":")[0]), "/")

    def kernels(self):
        return kernels_in(Path(self.root + self.home(self.user)))

    def start(self, command, mounts=(), environment=None, user=None, writable=False, **popen):
        """Killing the process ends every process inside, as with a container."""
        user = user or self.user
        uid, gid = user.split(":")
        sandbox = [
            *(shutil.which("bwrap"), "--unshare-pid", "--unshare-ipc", "--die-with-parent", "--chdir", self.workdir),
            *("--bind", self.root, "/", "--proc", "/proc", "--dev", "/dev", "--perms", "1777", "--tmpfs", "/dev/shm"),
            *mounts,
            *_borrow(self.borrowed),
            *(() if writable else ("--remount-ro", "/")),
            *("setpriv", "--reuid", uid, "--regid", gid, "--clear-groups"),
        ]
        environment = {"HOME": self.home(user), **self.environment, **(environment or {})}
        return subprocess.Popen([*map(str, sandbox), *command], env=environment, text=True, **popen)


def instructions():
    lines = (ROOT / "Dockerfile").read_text().replace("\\\n", "").splitlines()
    return [tuple(line.split(" ", 1)) for line in lines if line and not line.startswith("#")]


def _copy(image, sources, target):
    """.dockerignore leaves out everything, and then names what to take."""
    first, *rules = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    assert first == "*"
    context = [rule[1:] for rule in rules if rule.startswith("!")]
    ignored = shutil.ignore_patterns(*(rule.removeprefix("**/") for rule in rules if not rule.startswith("!")))
    for name in context if sources == ["."] else sources:
        assert name in context, f".dockerignore leaves out {name}"
        destination = Path(image.root + target, name)
        destination.parent.mkdir(parents=True, exist_ok=True)
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, destination, ignore=ignored, dirs_exist_ok=True)
        else:
            shutil.copy(ROOT / name, destination)


def _run(image, script):
    environment = {name: value for name, value in os.environ.items() if name.upper().startswith(_PIP_VARIABLES)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    start = time.monotonic()
    with image.start(["sh", "-c", script], _borrow(_PIP_FILES), environment, writable=True, **pipes) as process:
        output = process.communicate()[0]
    if process.returncode:
        sys.exit(f"{output}\nRUN {script} failed")
    print(f"{time.monotonic() - start:4.0f} s  RUN {script[:70]}", flush=True)


def build(folder):
    shutil.rmtree(folder, ignore_errors=True)
    image = Image.empty(folder / "root", "/python/bin")
    Path(image.root, "tmp").chmod(0o1777)
    for instruction, text in instructions():
        match instruction:
            case "FROM":
                assert text.startswith("python:"), "a new environment can only stand in for a Python image"
                _run(image, f"{Path(sys.executable).resolve()} -m venv /python")
            case "ENV":
                image.environment |= dict(word.split("=", 1) for word in shlex.split(text))
            case "COPY":
                *sources, target = text.split()
                _copy(image, sources, target)
            case "RUN":
                _run(image, text)
            case "USER":
                image.user = text
            case "WORKDIR":
                image.workdir = text
            case _:
                assert instruction in ("ARG", "CMD"), f"cannot carry out {instruction}"
    (folder / "image.json").write_text(json.dumps(asdict(image)))


if __name__ == "__main__":
    build(Path(sys.argv[1]).resolve())
