"""Copying a run's folder, also while the run goes on."""

from collections.abc import Iterator
from pathlib import Path

from ...sim.errors import InputError
from .files import write_whole
from .run import MATCHES, RECORD, RESULT, Run, hold, read_run


def files_of(folder: Path) -> Iterator[Path]:
    """The matches are listed last, so a copy holds all those that its other files rest on."""
    for entry in sorted(folder.glob("[!.]*"), key=lambda entry: entry.name == MATCHES):
        yield from filter(Path.is_file, [entry, *entry.rglob("[!.]*")])


def refuse_namesake(name: str, record_id: str | None, home: Path) -> None:
    folder = home / "runs" / name
    if any(folder.glob("[!.]*")) and not ((folder / RECORD).exists() and read_run(folder).record.id == record_id):
        raise InputError(f"{folder} holds another run of that name. Move it, or choose another name or --home.")


def copy_run(source: Path, name: str, home: Path) -> Run:
    """Make or update the home's copy of the run in `source`."""
    folder = home / "runs" / name
    if folder.resolve() == source.resolve():
        return read_run(folder)
    refuse_namesake(name, read_run(source).record.id, home)
    folder.mkdir(parents=True, exist_ok=True)
    with hold(folder):
        # Batches are cut differently each time, so a mixture of the two logs would hold some matches twice.
        work = [path.relative_to(folder) for path in files_of(folder) if path.parent != folder]
        if any(path.parts[0] not in ("replays", "tables", "figures") and not (source / path).exists() for path in work):
            raise InputError(f"{folder} has matches or steps played here. Move it, or choose another --home.")
        (folder / RESULT).unlink(missing_ok=True)
        write_whole(folder / RECORD, (source / RECORD).read_bytes())
        # If this is cut short, the copy must not claim results whose matches it lacks: so here they come first.
        late = {}
        for path in files_of(source):
            target = folder / path.relative_to(source)
            if path.suffix != ".parquet":
                late[target] = path.read_bytes()
            elif path.parent.name != MATCHES or not target.exists():
                write_whole(target, path.read_bytes())
        for target in sorted(late, key=lambda target: target.name == RESULT):
            write_whole(target, late[target])
    return read_run(folder)
