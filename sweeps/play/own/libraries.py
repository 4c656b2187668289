"""The libraries that a user's agent or game imports, so that a run notices when one of them changes."""

import ast
import site
import sys
from pathlib import Path
from typing import NamedTuple, Self

from ....agents.loading import registered
from ....agents.own.fingerprint import library_digest, library_files
from ....sim.kernel import cache_root
from .pinning import imported_names


class Libraries(NamedTuple):
    """Names with hashes."""

    own: tuple[tuple[str, str], ...] = ()  # its own package, and those that pip did not install
    installed: tuple[tuple[str, str], ...] = ()  # a cluster's nodes may have other builds of these

    @classmethod
    def used_by(cls, name: str, kind: str, before: set[str]) -> Self:
        """Call this in the process that has just imported it. `before` names the modules that were there already."""
        names = {module.partition(".")[0] for module in sys.modules.keys() - before} - before
        if path := name.rpartition(":")[0]:  # a function may import more when it is called
            for file in (cache_root() / path).parent.rglob("*.py"):
                names |= imported_names(ast.parse(file.read_bytes())) - before
        package = "" if path else registered(kind)[name].module.partition(".")[0]
        own: list[tuple[str, str]] = []
        installed: list[tuple[str, str]] = []
        for library in sorted(names):
            if files := library_files(library):
                group = installed if library != package and _is_installed(files[0]) else own
                group.append((library, library_digest(library)))
        return cls(tuple(own), tuple(installed))

    def depends_on(self, user: str) -> dict[str, str]:
        return {f"the library {library}, which {user} uses": digest for library, digest in self.own + self.installed}

    def difference(self) -> str | None:
        """How this machine's differ."""
        changed = [library for library, digest in self.own if library_digest(library) != digest]
        return f"its library {changed[0]} differs." if changed else None


def _is_installed(file: Path) -> bool:
    return any(map(file.is_relative_to, [*site.getsitepackages(), site.getusersitepackages()]))
