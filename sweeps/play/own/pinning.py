"""A user's Python file, pinned with the files that it imports and those that it lists in FILES."""

import ast
import codecs
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from ....agents.model_files import FILE_NAME
from ....sim.errors import InputError
from ....sim.kernel import cache_root, compile_lock
from ...store.files import PinnedFiles, read_users_file

MAX_BYTES = 200 * 2**20
MAX_FILES = 1000


def pin(path: Path) -> PinnedFiles:
    """Gather the files, and put them in this machine's cache, from which alone they are loaded."""
    if "." in path.stem:
        raise InputError(f"{path}: Python cannot import a file with a second dot in its name.")
    return pin_all([path], path.parent, with_imports=True)


def pin_any_model(path: Path) -> tuple[PinnedFiles, str]:
    """A file or a whole folder, and how a run's spec names it. A folder with a model.npz stands for that file."""
    path = path / FILE_NAME if (path / FILE_NAME).is_file() else path
    if not path.is_dir():
        return (files := pin_all([path], path.parent)), files.written(path.name)
    if not (paths := sorted(filter(Path.is_file, path.rglob("*")))):
        raise InputError(f"{path}: the folder is empty.")
    unpack(files := PinnedFiles(tuple((f"model/{name}", content) for name, content in _gathered(paths, path))))
    return files, files.written("model")


def pin_all(paths: Sequence[Path], folder: Path, with_imports: bool = False) -> PinnedFiles:
    """The files under their names within the folder. An error blames the first."""
    unpack(pinned := PinnedFiles(_gathered(paths, folder, with_imports)))
    return pinned


def _gathered(paths: Sequence[Path], folder: Path, with_imports: bool = False) -> tuple[tuple[str, bytes], ...]:
    found: dict[str, bytes] = {}
    waiting, path = [*paths], paths[0]
    while waiting:
        file = waiting.pop()
        if (name := file.relative_to(folder).as_posix()) in found:
            continue
        found[name] = read_users_file(file, MAX_BYTES)
        if len(found) > MAX_FILES or sum(map(len, found.values())) > MAX_BYTES:
            raise InputError(
                f"{path}: with its files it is over the limit of {MAX_FILES:,} files or {MAX_BYTES:,} bytes."
            )
        if with_imports and file.suffix == ".py":
            found[name] = _as_utf8(found[name])
            waiting += _needs(file, found[name], folder)
    return tuple(sorted(found.items()))


def unpack(pinned: PinnedFiles) -> None:
    with compile_lock():
        pinned.write(cache_root())


def imported_names(tree: ast.Module) -> set[str]:
    """The top-level modules that a file imports, anywhere in it."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.add(node.module)
    return {name.partition(".")[0] for name in names}


def _as_utf8(source: bytes) -> bytes:
    """Windows' editors and shells may save UTF-16, which Python cannot import."""
    with suppress(UnicodeError):
        if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return source.decode("utf-16").encode()
    return source


def _needs(file: Path, source: bytes, folder: Path) -> Iterator[Path]:
    if b"\0" in source:
        raise InputError(f"{file}: not UTF-8 text. Save it as UTF-8.")
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        place = f"{file}, line {error.lineno}" if error.lineno else file
        raise InputError(f"{place}: {error.msg}.") from None
    for name in sorted(imported_names(tree)):
        yield from _beside(name, folder)
    for node in tree.body:
        match node:
            case (
                ast.Assign(targets=[ast.Name(id="FILES")], value=value)
                | ast.AnnAssign(target=ast.Name(id="FILES"), value=ast.expr() as value)
            ):
                yield from _listed(file, value)


def _beside(top: str, folder: Path) -> list[Path]:
    """A module or package beside the agent. As in Python, a bare folder gives way to an installed package."""
    if (folder / top / "__init__.py").exists():
        return sorted((folder / top).rglob("*.py"))
    if (folder / f"{top}.py").exists():
        return [folder / f"{top}.py"]
    spec = getattr(sys.modules[top], "__spec__", None) if top in sys.modules else find_spec(top)
    places = [Path(place).resolve() for place in spec.submodule_search_locations or ()] if spec else []
    installed = spec is not None and (folder / top).resolve() not in places
    return [] if installed else sorted((folder / top).rglob("*.py"))


def _listed(file: Path, value: ast.expr) -> Iterator[Path]:
    place = f"{file}, line {value.lineno}: FILES"
    entries = value.elts if isinstance(value, ast.List | ast.Tuple) else [value]
    for entry in entries:
        pattern = entry.value if isinstance(entry, ast.Constant) else None
        yield from matching_files(file.parent, pattern, place)


def matching_files(folder: Path, pattern: object, place: str) -> list[Path]:
    """A folder that matches stands for all the files in it. `place` is for errors."""
    if (
        not isinstance(pattern, str)
        or not Path(pattern).parts
        or Path(pattern).is_absolute()
        or ".." in Path(pattern).parts
    ):
        raise InputError(f"{place}: list quoted paths within this file's folder.")
    try:
        matches = [path for match in folder.glob(pattern) for path in (match, *match.rglob("*"))]
    except ValueError as error:
        raise InputError(f"{place}: {error}.") from None
    if not (files := sorted({path for path in matches if path.is_file() and "__pycache__" not in path.parts})):
        raise InputError(f"{place}: no file matches {pattern!r}.")
    return files
