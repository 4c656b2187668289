"""What runs in an actor. It is sent by value, since a node with other sources must still be able to say so."""

import gc
import hashlib
import os
import socket
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_PACKAGES = ("sim", "agents", "cluster", "sweeps")
_SOURCES = (".py", ".yaml", ".npz")


def source_digests() -> dict[str, str]:
    """A hash for each file of the Tiltyard that is installed here. The rules versions are among these."""
    digests = {}
    for package in _PACKAGES if find_spec("tiltyard") else ():
        found = find_spec(f"tiltyard.{package}")
        for folder in map(Path, (found and found.submodule_search_locations) or ()):
            for path in folder.rglob("[!.]*"):
                if path.suffix in _SOURCES:
                    name = f"{package}/{path.relative_to(folder)}"
                    digests[name] = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    return digests


def how_sources_differ(expected: Mapping[str, str]) -> str | None:
    if not (own := source_digests()):
        return "Tiltyard is not installed there"
    files = sorted({name for name, _ in own.items() ^ expected.items()})
    more = f" and {len(files) - 3} more files" if len(files) > 3 else ""
    return f"its Tiltyard differs in {', '.join(files[:3])}{more}" if files else None


def collect_rarely() -> None:
    """With Python's own threshold, looking for garbage takes a seventh of the time that the libraries take to load."""
    gc.set_threshold(50_000)


class Worker:
    def __init__(self) -> None:
        collect_rarely()
        # A private Ray has a home of its own. Caches and models are in the user's.
        if home := os.environ.get("TILTYARD_USER_HOME"):
            os.environ["HOME"] = home

    def greet(self, sources: Mapping[str, str] | None) -> tuple[str, str, str | None]:
        """The node's id, its name for people, and what makes it unfit."""
        import ray

        name = f"{socket.gethostname()} ({ray.util.get_node_ip_address()})"
        return ray.get_runtime_context().get_node_id(), name, how_sources_differ(sources) if sources else None

    def run(self, task: Callable[[], Any]) -> Any:
        return task()
