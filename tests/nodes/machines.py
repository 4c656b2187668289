"""Machines made of namespaces. Each has its own network, processes, name, home and temporary folder.

This process is the switch between them and the user's laptop. Nothing has a route out.
"""

import os
import socket
import subprocess
import sys
from pathlib import Path
from threading import Thread

import psutil
from support import wait_until

from tiltyard.sim.kernel import cache_root

LAPTOP = "10.77.0.1"
TILTYARD = [sys.executable, "-m", "tiltyard.sweeps"]


def ip(*commands, prefix=()):
    subprocess.run([*prefix, "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


def make_switch():
    routes = subprocess.run(["ip", "route"], capture_output=True, text=True, check=True).stdout
    assert not routes, "these tests need a network of their own: run `make cluster-test`"
    ip("link set lo up", "link add switch type bridge", f"address add {LAPTOP}/24 dev switch", "link set switch up")


def answers(host, port):
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((host, port)) == 0


class Command:
    """A running command whose standard error is kept."""

    def __init__(self, arguments, **keywords):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen([*map(str, arguments)], text=True, **pipes | keywords)
        self.lines = []
        self._reader = Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stderr:
            self.lines.append(line)

    @property
    def errors(self):
        return "".join(self.lines)

    def wait_for(self, condition):
        def holds():
            assert self.process.poll() is None or condition(), f"it ended too soon:\n{self.errors}"
            return condition()

        wait_until(holds)

    def says(self, *words):
        """Wait for a line with all these words."""
        self.wait_for(lambda: any(all(word in line for word in words) for line in self.lines))

    def finish(self, status=0, seconds=300):
        wait_until(lambda: self.process.poll() is not None, seconds)
        self._reader.join(5)
        assert self.process.returncode == status, self.errors
        with self.process:
            return self.process.stdout and self.process.stdout.read()


def tiltyard(*arguments, **environment):
    """The command line on the laptop."""
    return Command([*TILTYARD, *arguments], env=os.environ | environment)


class Machine:
    count = 1

    def __init__(self, name, root: Path, environment):
        """Its disk is `root/NAME`, which it sees as `root/own`."""
        Machine.count += 1
        self.name, self.address, self._link = name, f"10.77.0.{Machine.count}", f"link{Machine.count}"
        self.disk, own = root / f"{name}-{Machine.count}", root / "own"
        self.disk.mkdir()
        own.mkdir(exist_ok=True)
        self._environment = environment | {"HOME": str(own), "RAY_TMPDIR": str(own), "NODE": name}
        (self.disk / "hosts").write_text(f"127.0.0.1 localhost\n{self.address} {name}\n")
        (self.disk / "resolv.conf").write_text("nameserver 127.0.0.1\n")
        mounts = {self.disk: own} | {self.disk / file: f"/etc/{file}" for file in ("hosts", "resolv.conf")}
        # To save time the machines share compiled code, but not the users' files beside it.
        mounts[self.disk / "files"] = cache_root() / "files"
        for folder in (self.disk / "files", cache_root() / "files"):
            folder.mkdir(parents=True, exist_ok=True)
        steps = [f"mount --bind {source} {target}" for source, target in mounts.items()]
        boot = " && ".join([*steps, f"hostname {name}", "echo", "{ sleep infinity & wait; }"])
        self._holder = subprocess.Popen(
            ["unshare", "--net", "--pid", "--uts", "--mount-proc", "--kill-child", "sh", "-c", boot],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        assert self._holder.stdout.readline(), self._holder.stderr.read()
        (self._first,) = psutil.Process(self._holder.pid).children()
        self._enter = ["nsenter", f"--target={self._first.pid}", "--net", "--pid", "--uts", "--mount"]
        ip(
            f"link add {self._link} type veth peer name eth0 netns {self._first.pid}",
            f"link set {self._link} master switch up",
        )
        ip("link set lo up", f"address add {self.address}/24 dev eth0", "link set eth0 up", prefix=self._enter)

    def start(self, *arguments, **environment):
        with (self.disk / "output").open("a") as output:
            # Linux shares the CPU among sessions, so one machine's work does not starve another's.
            keywords = {"env": self._environment | environment, "stdout": output, "start_new_session": True}
            return Command([*self._enter, *arguments], **keywords)

    def processes(self, words):
        """Those whose command line holds the words."""
        own = _namespace(self._first.pid)
        found = []
        for process in psutil.process_iter(["cmdline"]):
            if words in " ".join(process.info["cmdline"] or ()) and _namespace(process.pid) == own:
                found.append(process)
        return found

    def cut_off(self):
        """Drop every packet, as a failed cable does: nobody is told."""
        ip(f"link set {self._link} nomaster")

    def kill(self):
        if self._holder.poll() is None:
            self._first.kill()
            self._holder.communicate()


def _namespace(pid):
    try:
        return os.stat(f"/proc/{pid}/ns/pid").st_ino  # noqa: PTH116
    except OSError:
        return None
